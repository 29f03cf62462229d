"""Rotation, regression and clusters on the command line, in reports and in figures."""

import json

import numpy as np
import pandas as pd
import pytest

import eigenlens as el
from eigenlens.cli import main
from eigenlens.data.files import limits
from tests.support import assert_close, factor_table, r_path, r_table

LONGLEY = str(r_path("longley"))
ALL = ["--rotate", "varimax", "--regress", "Employed", "--cluster", "ward"]


def as_json(capsys, *arguments):
    assert main(["analyze", *map(str, arguments), "--json"]) == 0
    return json.loads(capsys.readouterr().out, parse_constant=pytest.fail)


def test_one_command_answers_the_three_questions(capsys, tmp_path):
    files = {"report": "r.html", "out": "t.xlsx", "scores": "s.csv"}
    outputs = [f"--{flag}={tmp_path / name}" for flag, name in files.items()]
    assert main(["analyze", LONGLEY, *ALL, *outputs]) == 0
    for text in (
        " ".join(capsys.readouterr().out.split()),
        (tmp_path / "r.html").read_text("utf-8"),
    ):
        assert "RC2 (22.0%) rises with Armed.Forces" in text
        assert "The 2 components predict Employed well" in text
        assert "Keeping 3 components would predict better" in text
        assert "3 clusters, of 7, 5 and 4 rows" in text

    fit = el.pca(LONGLEY, supplementary="Employed")
    scores = pd.read_csv(tmp_path / "s.csv")
    assert_close(scores[["RC1", "RC2"]], fit.rotate().scores.to_numpy())
    assert_close(scores["predicted_Employed"], fit.regress("Employed").fitted.to_numpy())
    assert scores["cluster"].tolist() == fit.cluster().labels.tolist()
    sheets = pd.ExcelFile(tmp_path / "t.xlsx", engine="calamine").sheet_names
    assert {"rotated_loadings", "regression_table", "cluster_schedule"} <= set(sheets)


def test_json(capsys):
    found = as_json(capsys, LONGLEY, *ALL, "--n-clusters", 4)
    assert "Employed" not in found["variables"]
    assert found["tables"]["regression_table"]["rows"] == ["intercept", "RC1", "RC2"]
    assert len(found["tables"]["cluster_profiles"]["rows"]) == 4
    assert not {"rotated_scores", "regression_rows", "cluster_labels"} & set(found["tables"])


@pytest.mark.parametrize("kind", ["years", "flags", "codes"])
def test_a_response_that_looks_like_categories(capsys, tmp_path, kind):
    frame = pd.DataFrame(factor_table(30, 4), columns=list("abcd"))
    y = {"years": 2000 + np.arange(30) % 4, "flags": frame["a"] > 0, "codes": np.arange(30.0) % 3}[
        kind
    ]
    path = tmp_path / ("d.sav" if kind == "codes" else "d.csv")
    if kind == "codes":
        import pyreadstat

        labels = {"y": {0: "low", 1: "middle", 2: "high"}}
        pyreadstat.write_sav(frame.assign(y=y), str(path), variable_value_labels=labels)
    else:
        frame.assign(y=y).to_csv(path, index=False)
    table = as_json(capsys, path, "--regress", "y")["tables"]["regression_table"]
    assert_close(table["values"], el.pca(frame).regress(np.asarray(y, float)).table.to_numpy())


def test_a_streamed_folder_is_regressed_as_in_memory(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "HELD_BYTES", 0)
    frame = pd.DataFrame(factor_table(90, 5) + 30, columns=list("abcdy"))
    for start in (0, 30, 60):
        frame[start : start + 30].to_parquet(tmp_path / f"{start}.parquet", index=False)
    stored, held = (el.pca(data, supplementary="y").regress("y") for data in (tmp_path, frame))
    assert not stored._response.source.in_memory
    assert_close(stored.table, held.table.to_numpy())
    assert_close(stored.compare(), held.compare().to_numpy())


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([LONGLEY, "--regress", "Employd"], "Did you mean 'Employed'"),
        ([LONGLEY, "--n-clusters", "0"], "--n-clusters must be a whole number"),
        ([str(r_path("iris")), "--regress", "Species"], "must be numbers"),
        ([str(r_path("harman74")), "--matrix", "--cluster", "ward"], "--cluster needs rows"),
    ],
)
def test_refusals(capsys, arguments, message):
    assert main(["analyze", *arguments]) == 2
    assert message in capsys.readouterr().err


def test_figures_draw_the_results():
    fit = el.pca(r_table("longley"), supplementary="Employed")
    regression, clusters, rotated = fit.regress("Employed"), fit.cluster(), fit.rotate("oblimin")

    def markers(figure):
        return [trace for trace in figure.data if trace.mode == "markers"]

    left, right = markers(fit.plot.regression(regression))
    assert_close(left.y, r_table("longley")["Employed"].to_numpy())
    assert_close(right.y, regression.residuals.to_numpy())
    assert_close(markers(rotated.plot.scores(color="cos2"))[0].x, rotated.scores["RC1"].to_numpy())
    assert_close(np.sort(rotated.plot.loadings().data[0].z, 0), np.sort(rotated.loadings, 0))

    tree = fit.plot.dendrogram(clusters)
    for trace in markers(tree):
        names = [int(tree.layout.yaxis.ticktext[place]) for place in trace.y]
        assert sorted(names) == clusters.labels.index[clusters.labels == int(trace.name)].tolist()


def test_a_large_dendrogram_shows_its_top():
    fit = el.pca(factor_table(500, 4))
    names = fit.plot.dendrogram(fit.cluster(3)).layout.yaxis.ticktext
    assert len(names) == 40
    assert sum(int(name.split()[0]) if " " in name else 1 for name in names) == 500
