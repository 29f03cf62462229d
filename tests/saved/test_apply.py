"""eigenlens apply, beside the library's own answers."""

import json

import numpy as np
import pandas as pd
import pytest

import eigenlens as el
from eigenlens.cli import main
from eigenlens.cli.outputs import Outputs
from eigenlens.data.files import limits
from eigenlens.data.streamed import StreamedSource
from eigenlens.present.document import charts
from tests.support import assert_close, factor_table

ROWS = pd.DataFrame(factor_table(230, 6, factors=2, noise=0.3), columns=list("abcdef"))
ROWS.index = pd.Index([f"lot{i}" for i in range(230)], name="lot")
GOOD = ROWS[200:] * 0.3
BAD = GOOD.assign(d=GOOD["d"] + 5 * (GOOD.index == "lot207"))


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    ROWS[:200].to_csv("train.csv")
    GOOD.to_csv("good.csv")
    BAD.to_csv("bad.csv")
    assert main(["analyze", "train.csv", "--n-components", "2", "--save", "model"]) == 0
    capsys.readouterr()
    return tmp_path


def test_columns_are_matched_by_name_and_the_reading_flags_apply():
    new = BAD.iloc[:, ::-1].assign(remark="x")
    new.iloc[3, 2] = np.nan
    new.to_csv("new.csv", sep=";", decimal=",")
    flags = ["--separator", ";", "--decimal", ",", "--confidence", "0.99", "--scores", "out.csv"]
    assert main(["apply", "model", "new.csv", *flags]) == 0
    fit, written = el.pca("train.csv", n_components=2), pd.read_csv("out.csv", index_col=0)
    expected = fit.project(new).scores.join(fit.monitor(new, 0.99).table)
    pd.testing.assert_frame_equal(written[expected.columns], expected)


def test_an_alarm_fails_the_pipeline_only_if_asked_and_after_the_outputs(folder, capsys):
    assert main(["apply", "model", "good.csv", "--fail-on-alarm"]) == 0
    assert "No alarm in 30 rows" in capsys.readouterr().out
    assert main(["apply", "model", "bad.csv"]) == 0
    assert "lot207" in capsys.readouterr().out
    outputs = ["--scores", "out.parquet", "--report", "out.html", "--json"]
    assert main(["apply", "model", "bad.csv", "--fail-on-alarm", *outputs]) == 3
    answer = json.loads(capsys.readouterr().out)
    assert (answer["n_observations"], answer["alarms"], answer["q_alarms"]) == (30, 1, 1)
    assert answer["tables"]["alarms"]["rows"] == ["lot207"]
    assert answer["tables"]["alarm_causes"]["rows"] == ["d"]
    assert pd.read_parquet("out.parquet")["q_alarm"].tolist() == [i == 7 for i in range(30)]
    assert (folder / "out.html").stat().st_size


def test_saved_results_add_their_columns(capsys):
    extras = ["--rotate", "varimax", "--regress", "f", "--cluster", "ward", "--n-clusters", "3"]
    assert main(["analyze", "train.csv", *extras, "--save", "model"]) == 0
    capsys.readouterr()
    GOOD.drop(columns="f").to_csv("new.csv")
    assert main(["apply", "model", "new.csv", "--scores", "out.csv", "--report", "out.html"]) == 0
    assert "predicted_f" in capsys.readouterr().out
    fit, written = el.pca("train.csv", supplementary="f"), pd.read_csv("out.csv", index_col=0)
    assert_close(written[["RC1", "RC2"]], fit.rotate().project(GOOD))
    assert_close(written["predicted_f"], fit.rotate().regress("f").predict(GOOD))
    assert written["cluster"].tolist() == fit.cluster(3).assign(GOOD).tolist()


def test_rows_without_values_are_pointed_out(capsys):
    GOOD.reindex(GOOD.index.insert(5, "lot0")).to_csv("new.csv")
    assert main(["apply", "model", "new.csv"]) == 0
    assert "1 row with no values" in capsys.readouterr().out


def test_a_model_without_limits_scores_but_cannot_pass_a_pipeline(capsys):
    fit = el.pca("train.csv", center=False)
    fit.save("model")
    assert main(["apply", "model", "good.csv", "--scores", "out.csv"]) == 0
    assert "cannot monitor" in capsys.readouterr().out
    assert_close(pd.read_csv("out.csv", index_col=0), fit.project(GOOD).scores)
    assert main(["apply", "model", "good.csv", "--fail-on-alarm"]) == 2


@pytest.mark.parametrize("outputs", [[], ["--scores", "out.parquet"]])
def test_a_streamed_folder_is_read_once(folder, outputs, capsys, monkeypatch):
    monkeypatch.setattr(limits, "HELD_BYTES", 100)
    monkeypatch.setattr(limits, "HELD_WIDE_BYTES", 100)
    (folder / "parts").mkdir()
    for start in range(0, 30, 4):
        BAD[start : start + 4].to_parquet(f"parts/{start:02}.parquet", index=False)
    loaded, load = [], StreamedSource._load
    monkeypatch.setattr(StreamedSource, "_load", lambda s, n: loaded.append(n) or load(s, n))
    assert main(["apply", "model", "parts", "--json", *outputs]) == 0
    answer = json.loads(capsys.readouterr().out)
    assert sorted(loaded) == list(range(8))
    assert answer["tables"]["alarms"]["rows"] == ["7"]
    scores = el.load("model").project(BAD).scores
    assert_close(answer["tables"]["new_rows"]["values"], scores.agg(["mean", "min", "max"]).T)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["apply", "good.csv", "model"], "not a saved Eigenlens model"),
        (["apply", "absent", "good.csv"], "Cannot read absent"),
        (["apply", "model", "short.csv", "--scores", "out.csv"], "lack 'c'"),
        (["apply", "model", "infinite.csv", "--scores", "out.csv"], "not a finite"),
        (["apply", "model", "good.csv", "--scores", "good.csv"], "it is the input"),
        (["apply", "model", "good.csv", "--confidence", "95"], "fraction"),
        (["analyze", "train.csv", "--save", "train.csv"], "it is the input"),
    ],
)
def test_bad_input_is_refused_and_writes_nothing(folder, arguments, cause, capsys):
    GOOD.drop(columns="c").to_csv("short.csv")
    GOOD.assign(c=np.inf).to_csv("infinite.csv")
    before = {path: path.read_bytes() for path in folder.iterdir()}
    assert main(arguments) == 2
    assert cause in capsys.readouterr().err
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


@pytest.mark.parametrize("k", [1, 2, 3])
def test_the_new_rows_are_drawn_with_the_limit_and_their_alarms(k, monkeypatch):
    fit, new = el.pca("train.csv", n_components=k), pd.concat([BAD, 9 * ROWS[:3]])
    fit.save("model")
    new.to_csv("new.csv")
    written = []
    monkeypatch.setattr(Outputs, "write", lambda _, document: written.append(document))
    assert main(["apply", "model", "new.csv", "--report", "out.html"]) == 0
    [chart] = [chart for chart in charts(written[0].sections) if chart.name == "new_scores"]
    limit, quiet, by_q, by_t2, _ = chart.draw()["data"]
    watched, scores = fit.monitor(new), fit.project(new).scores
    assert by_t2["hovertext"] == list(new.index[watched.table["t2_alarm"]]) != []
    assert by_q["hovertext"] == list(watched.table.query("q_alarm and not t2_alarm").index) != []
    assert sum(len(trace["x"]) for trace in (quiet, by_q, by_t2)) == len(new)
    letters = "xy" if k > 1 else "y"
    for letter, name in zip(letters, scores, strict=False):
        assert_close(quiet[letter], scores.loc[quiet["hovertext"], name])
    t2 = sum(limit[a] ** 2 / v for a, v in zip(letters, fit.variance["eigenvalue"], strict=False))
    assert_close(t2, np.full(len(t2), watched.t2_limit))


NAMELESS = {
    "bare": lambda rows: rows.to_csv("rows.csv", header=False, index=False),
    "labelled": lambda rows: rows.to_csv("rows.csv", header=False),
    "numbered": lambda rows: rows.reset_index(drop=True).to_csv("rows.csv", header=False),
}


@pytest.mark.filterwarnings("ignore::eigenlens.DataWarning")
@pytest.mark.parametrize("form", NAMELESS)
@pytest.mark.parametrize("fitted", ["array", "frame", *NAMELESS])
def test_columns_without_names_are_matched_in_order(fitted, form):
    rows = ROWS.assign(constant=2.5)[["constant", *ROWS]]
    NAMELESS.get(fitted, NAMELESS["bare"])(rows[:200])
    array = rows[:200].to_numpy()
    data = {"array": array, "frame": pd.DataFrame(array)}.get(fitted, "rows.csv")
    el.pca(data, n_components=2).save("model")
    rows.iloc[207, 0] = 3.5
    NAMELESS[form](rows[200:])
    fit = el.load("model")
    assert_close(
        fit.project("rows.csv").scores,
        el.pca(array, n_components=2).project(rows[200:].to_numpy()).scores,
    )
    assert np.flatnonzero(fit.monitor("rows.csv").moved).tolist() == [7]


def test_a_further_column_without_a_name_is_not_guessed_at():
    NAMELESS["bare"](GOOD.assign(g=GOOD["a"] ** 2))
    with pytest.raises(el.InputError, match="have 7 columns, but the fit has 6"):
        el.pca(ROWS.to_numpy()).project("rows.csv")


def test_a_name_in_other_letter_case_is_pointed_out():
    with pytest.raises(el.InputError, match="rename 'C' to 'c'"):
        el.load("model").project(GOOD.rename(columns={"c": "C"}))


def test_a_file_of_the_fitted_width_but_another_layout_is_pointed_out():
    NAMELESS["numbered"](GOOD.iloc[:, 1:])
    notes = el.pca(ROWS.to_numpy()).project("rows.csv").notes
    assert any("'x1' is taken for a variable, but seems to hold row numbers" in n for n in notes)
    NAMELESS["labelled"](ROWS)
    fit = el.pca("rows.csv")
    NAMELESS["bare"](GOOD.assign(g=GOOD["a"] ** 2))
    assert "Matched the columns in order, leaving out 'x1'." in fit.project("rows.csv").notes


def test_rows_without_any_value_do_not_pass_for_being_in_control(tmp_path, capsys):
    model, rows = str(tmp_path / "model"), tmp_path / "rows.csv"
    el.pca(np.random.default_rng(0).normal(size=(50, 3))).save(model)
    rows.write_text("name,x1,x2,x3\na,NA,NA,NA\nb,NA,NA,NA\n")
    assert main(["apply", model, str(rows), "--fail-on-alarm"]) == 2
    printed = capsys.readouterr()
    assert "Rows with no values (2) cannot be judged" in printed.out
    assert "no row has any value" in printed.err
