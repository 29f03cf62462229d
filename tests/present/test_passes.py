"""How often the outputs read a large file, and how much of it they hold."""

import numpy as np
import pandas as pd
import pytest

import eigenlens as el
from eigenlens.data.source import Source
from eigenlens.data.streamed import StreamedSource
from tests.present.test_exports import read_back
from tests.scale.conftest import in_small_parts  # noqa: F401
from tests.support import assert_close, factor_table


@pytest.fixture
def table():
    frame = pd.DataFrame(factor_table(1500, 6), columns=list("abcdey"))
    frame.iloc[[0, 700], :5] = np.nan
    return frame.assign(kind=np.resize(list("uvw"), 1500))


@pytest.fixture
def streamed(table, tmp_path, request):
    request.getfixturevalue("in_small_parts")
    table.to_csv(tmp_path / "rows.csv", index=False)
    return el.pca(tmp_path / "rows.csv", supplementary=["y"], n_components=2, missing="drop")


@pytest.fixture
def passes(streamed, monkeypatch):
    """It gains an entry whenever the first block is read."""
    reads, load = [], StreamedSource._load

    def counting(source, number):
        reads.extend([number] * (number == 0))
        return load(source, number)

    monkeypatch.setattr(StreamedSource, "_load", counting)
    return reads


def test_a_report_and_a_summary_share_one_pass(streamed, passes, tmp_path):
    streamed.report(tmp_path / "r.html")
    assert "kind does not clearly divide" in streamed.summary()
    assert len(passes) == 1


def test_a_summary_is_the_same_after_a_figure(table):
    table.iloc[3::7, 1] = np.nan
    first, second = (el.pca(table, supplementary=["y"], n_components=2) for _ in range(2))
    first.plot.scores(1, 4)
    assert first.summary() == second.summary()


def test_a_variable_colours_the_right_rows_past_those_set_aside(streamed, table, passes):
    figure = streamed.plot.scores(color="c", ellipses=None)
    assert_close(figure.data[0].marker.color, table["c"].dropna())
    assert len(passes) == 2


@pytest.mark.parametrize("name", ["all.xlsx", "all.json", "tables"])
def test_tables_of_rows_are_written_as_the_rows_are_read(
    streamed, passes, name, tmp_path, monkeypatch
):
    rotated, clusters, judged = streamed.rotate(), streamed.cluster(3), streamed.monitor()
    regression, rows = streamed.regress("y"), streamed.observations
    expected = {
        "scores": rows.scores,
        "row_cos2": rows.cos2,
        "row_contributions": rows.contributions,
        "distances": pd.concat([rows.squared_distances, rows.t2, rows.q], axis=1),
        "rotated_scores": rotated.scores,
        "cluster_labels": clusters.labels.to_frame(),
        "monitoring": judged.table,
    }
    residuals = regression.residuals
    monkeypatch.setattr(Source, "evaluate", lambda *_: pytest.fail("All rows were kept."))
    judged.summary()
    passes.clear()
    streamed.export(tmp_path / name, rotated, clusters, judged)
    assert len(passes) == 2
    for key, table in expected.items():
        found = read_back(tmp_path / name, key)
        assert_close(found, table, 1e-12)
        assert list(found.index.astype(int)) == list(table.index)
        assert list(found.columns) == list(table.columns)
    regression.export(tmp_path / name)
    assert_close(read_back(tmp_path / name, "regression_rows")["residual"], residuals)
