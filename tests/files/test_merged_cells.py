"""Workbooks whose cells are merged."""

import numpy as np
import pandas as pd
import pytest
from xlsxwriter import Workbook

import eigenlens as el
from tests.support import assert_close, factor_table

VALUES = factor_table(24, 4) + 10


def fit_of(path, merges, rows=()):
    """The values stand from B4 on, beside labels."""
    with Workbook(path) as book:
        sheet = book.add_worksheet()
        for row, values in enumerate(VALUES, 3):
            sheet.write_row(row, 0, [f"sample {row}", *values])
        for cell, row in rows:
            sheet.write_row(cell, row)
        for cells, content in merges.items():
            sheet.merge_range(cells, content)
    return el.pca(path)


@pytest.mark.parametrize(
    ("lower", "names"),
    [
        ([260, 280, 320.5], ["A 260", "A 280", "A 320.5"]),
        (["left", "mid", "right"], ["A left", "A mid", "A right"]),
    ],
)
def test_a_name_merged_across_a_second_level(lower, names, tmp_path):
    merges = {"A1:E1": "Results", "A2:A3": "sample", "B2:B3": "mass", "C2:E2": "A"}
    fit = fit_of(tmp_path / "book.xlsx", merges, [("C3", lower)])
    assert fit.variables.scale.index.tolist() == ["mass", *names]
    assert fit.observations.scores.index.name == "sample"
    assert_close(fit.variance, el.pca(VALUES).variance)


def test_a_number_merged_downwards_counts_only_under_a_name(tmp_path):
    merges = {"F4:F15": 1.5, "F16:F27": 2.5, "G4:G15": 7.5, "G16:G27": 9.5}
    fit = fit_of(tmp_path / "book.xlsx", merges, [("A3", ["sample", *"abcd", "dose"])])
    assert_close(fit.variance, el.pca(np.c_[VALUES, np.repeat([1.5, 2.5], 12)]).variance)


@pytest.mark.parametrize("index", [["lot"], ["site", "shift"]])
@pytest.mark.parametrize("suffix", ["xlsx", "csv"])
def test_a_pivot_table_of_pandas_with_numbers_for_names(index, suffix, tmp_path):
    keys = pd.MultiIndex.from_product([list("abcd"), ["day", "night"], [1, 2, 3]])
    frame = pd.DataFrame(VALUES[:, :2], keys, ["mass", "ph"])
    frame = frame.reset_index(names=["site", "shift", "line"]).assign(lot=np.arange(24) // 3)
    table = frame.pivot_table(["mass", "ph"], index, "line").rename_axis(
        index=lambda name: "id" if name == "lot" else name
    )
    path = tmp_path / f"table.{suffix}"
    (table.to_csv if suffix == "csv" else table.to_excel)(path)
    fit = el.pca(path)
    assert_close(fit.variance, el.pca(table).variance)
    assert_close(fit.project(table).scores, fit.observations.scores)


def test_totals_that_were_never_calculated_are_pointed_out(tmp_path):
    rows = [("A3", ["sample", *"abcd"]), ("B28", ["=SUM(B4:B27)"] * 4)]
    assert any("only zeros" in note for note in fit_of(tmp_path / "book.xlsx", {}, rows).notes)
