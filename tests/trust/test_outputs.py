"""Stability and monitoring from every kind of source, and in every kind of output."""

import json

import dask.array
import numpy as np
import pandas as pd
import pytest
from python_calamine import CalamineWorkbook
from scipy import sparse

import eigenlens as el
from eigenlens.cli import main
from eigenlens.methods.monitoring import calibrating
from eigenlens.methods.stability import influence, resampling
from eigenlens.present.document import charts
from tests.support import EXAMPLES, assert_close, factor_table

WAFERS = str(EXAMPLES / "wafers.csv")


def whole(table):
    return table if isinstance(table, pd.DataFrame) else table.compute()


@pytest.mark.parametrize("large", [False, True])
@pytest.mark.parametrize("kind", ["sparse", "streamed", "dask"])
def test_every_source_gives_the_answer_of_an_array(monkeypatch, tmp_path, kind, large):
    rows = factor_table(240, 5)
    rows[77] *= 9
    if large:
        monkeypatch.setattr(calibrating, "ENOUGH_ROWS", 50)
        monkeypatch.setattr(influence, "MOST_EXACT_ROWS", 50)
        monkeypatch.setattr(resampling, "GROUPED_ABOVE", 50)
    if kind == "streamed":
        monkeypatch.setattr("eigenlens.data.files.limits.HELD_BYTES", 0)
        given = tmp_path / "rows.parquet"
        pd.DataFrame(rows, columns=[f"x{j}" for j in range(1, 6)]).to_parquet(
            given, row_group_size=50
        )
    else:
        chunks = ((100, 0, 1, 139), 5)
        given = sparse.csr_array(rows) if kind == "sparse" else dask.array.from_array(rows, chunks)
    fit, expected = (el.pca(data, n_components=2, scale="standard") for data in (given, rows))
    for ours, theirs in (
        (fit.monitor(), expected.monitor()),
        (fit.monitor(given), expected.monitor(rows)),
    ):
        assert isinstance(ours.table, pd.DataFrame) == (kind != "dask")
        assert_close(whole(ours.table), theirs.table)
        assert_close(whole(ours.t2_by_variable), theirs.t2_by_variable)
        assert ours.summary() == theirs.summary()
    assert_close(whole(fit.influence()), expected.influence(), 1e-8)
    assert fit.sensitivity().dropped == [77]
    assert_close(fit.sensitivity().angles, expected.sensitivity().angles, 1e-8)
    assert_close(
        fit.bootstrap(300).eigenvalues, expected.bootstrap(300).eigenvalues, 0.1 if large else 1e-9
    )


def test_the_flags_reach_every_output(tmp_path, capsys):
    files = {"--report": "r.html", "--out": "t.xlsx", "--scores": "s.csv"}
    outputs = [part for flag, name in files.items() for part in (flag, str(tmp_path / name))]
    flags = ["--sensitivity", "--bootstrap", "--monitor", "--json"]
    assert main(["analyze", WAFERS, *flags, *outputs]) == 0
    tables = json.loads(capsys.readouterr().out, parse_constant=pytest.fail)["tables"]
    assert {"sensitivity", "bootstrap_eigenvalues", "control_limits"} <= set(tables)
    assert "PC1 turns by 53 degrees" in (tmp_path / "r.html").read_text(encoding="utf-8")
    sheets = CalamineWorkbook.from_path(tmp_path / "t.xlsx").sheet_names
    assert {"influence", "monitoring", "bootstrap_loadings"} <= set(sheets)
    assert pd.read_csv(tmp_path / "s.csv")["q_alarm"].tolist() == [False] * 9 + [True]


@pytest.mark.parametrize(
    ("shape", "k"), [((30, 1), 1), ((30, 3), 3), ((12, 60), 6), ((3000, 4), 2)]
)
def test_every_chart_is_a_valid_figure_in_which_names_stay_text(shape, k):
    from plotly.graph_objects import Figure

    frame = pd.DataFrame(factor_table(*shape)).add_prefix("<b>").add_prefix("<b>", axis=0)
    fit = el.pca(frame, n_components=k)
    monitoring, bootstrap = fit.monitor(frame * 30), fit.bootstrap(20)
    results = [monitoring, bootstrap, fit.sensitivity(), fit.sensitivity("<b>1")]
    figures = [Figure(chart.draw()) for r in results for chart in charts(r._sections())]
    for figure in (*figures, fit.plot.control(monitoring), fit.plot.stability(bootstrap)):
        assert figure.data
        assert "<b>" not in str(figure.to_dict())
    with pytest.raises(el.InputError, match="monitor"):
        fit.plot.control(bootstrap)


def test_a_saved_model_gives_identical_verdicts(tmp_path):
    rows = factor_table(60, 6)
    fit, new = el.pca(rows[:40], n_components=2), np.where(rows > 5, np.nan, rows)
    fit.save(tmp_path / "model")
    before, after = fit.monitor(new, 0.99), el.load(tmp_path / "model").monitor(new, 0.99)
    assert after.table.equals(before.table)
    assert after.limits.equals(before.limits)


def test_a_summary_averages_by_weight_and_passes_over_rows_of_weight_0():
    table, counts = np.random.default_rng(0).gamma(2, size=(40, 4)), np.arange(40) % 4
    table[0] *= 50
    weighted = el.pca(table, weights=counts, weight_kind="frequency", n_components=2)
    q = weighted.observations.q
    text = " ".join(weighted.summary().split())
    assert f"against an average of {np.average(q, weights=counts):.4g}" in text
    assert f"lies row {q[counts > 0].idxmax()} " in text
    assert "the average is 3.3%" in text
    assert "chance alone" not in weighted.monitor().summary()


def test_a_component_may_be_called_angle():
    fit = el.pca(np.random.default_rng(0).normal(size=(30, 4)), n_components=2)
    np.testing.assert_array_equal(fit.rename({"PC1": "angle"}).influence(), fit.influence())
