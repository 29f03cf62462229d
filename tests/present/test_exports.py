"""Workbooks, JSON, CSV, score files and images, read back by other libraries."""

import csv
import json
import shutil
from dataclasses import replace

import dask.dataframe as dd
import numpy as np
import openpyxl
import pandas as pd
import pytest
from openpyxl.utils.escape import unescape

import eigenlens as el
from eigenlens.cli import main
from eigenlens.data import memory
from eigenlens.present import workbook
from eigenlens.present.document import charts
from eigenlens.present.images import write_images
from eigenlens.present.row_file import write_scores
from tests.support import EXAMPLES, A, assert_close, factor_table


@pytest.fixture
def folder(tmp_path, monkeypatch):
    shutil.copy(EXAMPLES / "wafers.csv", tmp_path)
    monkeypatch.chdir(tmp_path)
    return tmp_path


def read_back(path, name):
    if path.suffix == ".xlsx":
        return pd.read_excel(path, name, index_col=0, engine="openpyxl")
    if path.suffix == ".json":
        table = json.loads(path.read_text())["tables"][name]
        return pd.DataFrame(table["values"], table["rows"], table["columns"])
    return pd.read_csv(path / f"{name}.csv", index_col=0)


def scores_of(fit, path, more=()):
    write_scores(path, fit._analysis.model, fit._analysis.training.source, more)


@pytest.mark.parametrize("name", ["all.xlsx", "all.json", "tables"])
def test_every_form_holds_the_tables_in_full_precision(penguins, tmp_path, name):
    penguins.export(tmp_path / name, penguins.keep(3))
    tables = {
        "variance": penguins.variance,
        "loadings": penguins.variables.loadings,
        "scores": penguins.observations.scores,
        "loadings_2": penguins.keep(3).variables.loadings,
    }
    for key, expected in tables.items():
        found = read_back(tmp_path / name, key)
        assert_close(found, expected, 1e-14)
        assert list(found.index.astype(str)) == list(expected.index.astype(str))
        assert list(found.columns) == list(expected.columns)


@pytest.mark.parametrize("name", ["all.xlsx", "all.json", "tables"])
def test_lazy_tables_are_exported(tmp_path, name):
    frame = pd.DataFrame(factor_table(50, 4), columns=list("abcd"))
    el.pca(dd.from_pandas(frame, 3)).export(tmp_path / name)
    assert_close(read_back(tmp_path / name, "scores"), el.pca(frame).observations.scores)


def test_text_stays_text_in_a_workbook(awkward, tmp_path):
    awkward.export(tmp_path / "all.xlsx")
    book = openpyxl.load_workbook(tmp_path / "all.xlsx")
    assert not [c for sheet in book for row in sheet.rows for c in row if c.data_type == "f"]
    labels = pd.read_excel(tmp_path / "all.xlsx", "scores", engine="openpyxl", dtype=str).iloc[:, 0]
    # A workbook spells a control character as _x001B_, which openpyxl does not read back.
    assert list(labels.map(unescape)) == list(awkward.observations.scores.index)


def test_a_workbook_is_laid_out_for_reading_and_printing(penguins, tmp_path):
    penguins.export(tmp_path / "all.xlsx")
    book = openpyxl.load_workbook(tmp_path / "all.xlsx")
    summary, adequacy = book["Summary"], dict(list(book["adequacy"].rows)[1:])
    assert summary["A3"].value == "Findings"
    for cell in summary["B"]:
        if cell.value:
            assert summary.row_dimensions[cell.row].height > 15 * len(cell.value) / 110
    assert all(sheet.sheet_properties.pageSetUpPr.fitToPage for sheet in book)
    formats = {name.value: cell.number_format for name, cell in adequacy.items()}
    assert "E+" in formats["bartlett_p_value"]
    assert formats["kmo"] == "0.0000"


def test_text_stays_text_in_csv(awkward, tmp_path):
    awkward.export(tmp_path)
    scores_of(awkward, tmp_path / "rows.csv")
    risky = {"=1+1", "@SUM(A1)", "-2+3"}
    expected = [f"'{name}" if name in risky else name for name in awkward.observations.q.index]
    for name in ("scores.csv", "rows.csv"):
        with (tmp_path / name).open(encoding="utf-8-sig", newline="") as file:
            assert [row[0] for row in csv.reader(file)][1:] == expected
    assert "'=1+1" in read_back(tmp_path, "matrix").columns


def test_a_table_too_long_for_a_sheet_is_refused(penguins, tmp_path, monkeypatch):
    monkeypatch.setattr(workbook, "MOST_ROWS", 342)
    monkeypatch.setattr(workbook, "Workbook", lambda *_: pytest.fail("Writing began."))
    (tmp_path / "all.xlsx").write_text("earlier")
    with pytest.raises(el.InputError, match=r"342 rows.*folder of CSV"):
        penguins.export(tmp_path / "all.xlsx")
    assert [file.read_text() for file in tmp_path.iterdir()] == ["earlier"]


@pytest.mark.parametrize(("name", "read"), [("s.csv", pd.read_csv), ("s.parquet", pd.read_parquet)])
def test_scores_are_written_block_by_block_with_further_columns(name, read, tmp_path, monkeypatch):
    monkeypatch.setattr(memory, "BLOCK_BYTES", 2**10)
    frame = pd.DataFrame(
        factor_table(300, 4), pd.date_range("2024-01-01", periods=300, freq="h", name="day")
    )
    frame.iloc[:80] = np.nan
    fit = el.pca(frame, n_components=2)
    scores_of(fit, tmp_path / name, [lambda _, rows: {"q": rows.q, "alarm": rows.q > 1}])
    found, rows = read(tmp_path / name), fit.observations
    assert list(pd.to_datetime(found["day"])) == list(frame.index[80:])
    assert_close(found[["PC1", "PC2", "q"]], rows.scores.assign(q=rows.q), 1e-14)
    assert list(found["alarm"]) == list(rows.q > 1)


def test_an_interrupted_file_of_scores_leaves_nothing(tmp_path, monkeypatch):
    def interrupt(block, _):
        if block.number == 3:
            raise KeyboardInterrupt
        return {}

    monkeypatch.setattr(memory, "BLOCK_BYTES", 2**10)
    with pytest.raises(KeyboardInterrupt):
        scores_of(el.pca(factor_table(300, 4)), tmp_path / "s.csv", [interrupt])
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--scores ./wafers.csv", "it is the input"),
        ("--scores s.xlsx", ".csv or .parquet"),
        ("--out nowhere/all.xlsx", "does not exist"),
        ("--out all.csv", "folder's name"),
        ("--out s.csv --scores s.csv", "Two outputs"),
        ("--figures wafers.csv", "it is the input"),
        ("--figure-format svg", "needs --figures"),
        ("--matrix --scores s.csv", "needs rows"),
    ],
)
def test_targets_are_checked_before_any_work(folder, capsys, flags, message):
    # The fit would fail on the column, had it begun.
    command = f"analyze wafers.csv --exclude absent --report r.html {flags}"
    assert main(command.split()) == 2
    assert message in capsys.readouterr().err
    assert [file.name for file in folder.iterdir()] == ["wafers.csv"]


def test_a_folder_of_tables_never_replaces_the_input(folder):
    original = (folder / "wafers.csv").rename("scores.csv").read_bytes()
    with pytest.raises(el.InputError, match="it is the input"):
        el.pca("scores.csv").export(".")
    assert [file.read_bytes() for file in folder.iterdir()] == [original]


def test_only_results_join_a_report(folder):
    with pytest.raises(el.InputError, match="not a str"):
        el.pca(A).report("r.html", "varimax")


def test_a_missing_browser_is_explained(folder, capsys, monkeypatch):
    monkeypatch.setattr("choreographer.browsers.Chromium.find_browser", lambda **_: None)
    assert main(["analyze", "wafers.csv", "--figures", "figures"]) == 2
    assert "Chrome, Chromium or Edge" in capsys.readouterr().err


@pytest.mark.usefixtures("chromium")
def test_figures_become_image_files(penguins, tmp_path):
    document = penguins._document()
    [chart] = [chart for chart in charts(document.sections) if chart.name == "biplot"]
    document = replace(document, sections=[replace(document.sections[0], items=[chart])])
    write_images(document, tmp_path / "figures", ["png", "svg", "pdf"])
    files = {file.name: file.read_bytes() for file in (tmp_path / "figures").iterdir()}
    assert files["biplot.png"].startswith(b"\x89PNG")
    assert files["biplot.pdf"].startswith(b"%PDF")
    assert all(text in files["biplot.svg"] for text in (b"Gentoo", b"flipper_length_mm"))


def test_no_result_is_written_over_its_input(folder):
    table = pd.read_csv("wafers.csv")
    for name in ("old.xlsx", "new.xlsx"):
        table.to_excel(name, index=False)
    fit = el.pca("old.xlsx")
    results = [fit.rotate(), fit.cluster(), fit.regress(np.arange(10.0)), fit.monitor()]
    for result in (fit, *results, fit.sensitivity(), fit.bootstrap(100)):
        with pytest.raises(el.InputError, match="it is the input"):
            result.export("old.xlsx")
    with pytest.raises(el.InputError, match="it is the input"):
        fit.export("new.xlsx", fit.monitor("new.xlsx"))


def test_the_table_of_influence_joins_an_export(folder):
    fit = el.pca("wafers.csv")
    fit.export("all.json", fit.influence())
    found = read_back(folder / "all.json", "influence_by_row")
    assert_close(found, fit.influence().sort_values("angle", ascending=False))


def test_a_forgotten_path_is_explained(penguins):
    for write in (penguins.report, penguins.export):
        with pytest.raises(el.InputError, match="path to write to first"):
            write(penguins.rotate())


def test_a_variable_called_row_keeps_its_name(tmp_path):
    el.pca(pd.DataFrame(factor_table(20, 2), columns=["row", "seat"])).export(tmp_path)
    assert list(read_back(tmp_path, "matrix")) == ["row", "seat"]


@pytest.mark.parametrize("name", ["all.xlsx", "all.json", "tables"])
def test_a_full_disk_loses_nothing_and_leaves_nothing(name, tmp_path, monkeypatch):
    def contents():
        return {path: path.is_file() and path.read_bytes() for path in tmp_path.rglob("*")}

    resource = pytest.importorskip("resource")
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    el.pca(A).export(tmp_path / name)
    before, fit = contents(), el.pca(factor_table(2000, 4))
    usual = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, usual[1]))
    try:
        with pytest.raises(el.InputError, match="Cannot write"):
            fit.export(tmp_path / name)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, usual)
    assert contents() == before
