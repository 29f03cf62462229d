import gzip
import os
import pickle

import numpy as np
import pandas as pd
import pytest

from eigenlens.data.files import limits, ranges
from eigenlens.data.files.frames import whole_frame
from eigenlens.errors import InputError

pytestmark = pytest.mark.usefixtures("small_limits")

VALUES = np.random.default_rng(0).integers(100, 999, (1500, 3))


def lines(separator=","):
    rows = [["name", "a", "b", "c"], *([f"r{n}", *row] for n, row in enumerate(VALUES))]
    return [separator.join(map(str, row)) for row in rows]


def numbers(table):
    return whole_frame(table)[["a", "b", "c"]].to_numpy()


def test_parts_are_independent_and_read_only_what_is_asked(read):
    table = read("\n".join(lines()))
    assert len(table.parts) > 5
    assert len(table.frame) < 200
    frames = [pickle.loads(pickle.dumps(part))(["c", "a"]) for part in reversed(table.parts)]
    np.testing.assert_array_equal(pd.concat(frames[::-1]), VALUES[:, [2, 0]])


@pytest.mark.parametrize("separator", [",", ";", " "])
@pytest.mark.parametrize("many_columns", [2, 2000])
def test_a_late_fraction_and_late_gaps(read, separator, many_columns, monkeypatch):
    monkeypatch.setattr(ranges, "_MANY_COLUMNS", many_columns)
    text, expected = lines(separator), VALUES.astype(float)
    text[700] = separator.join(["r", "2,7" if separator == ";" else "2.7", "NA", "1"])
    text[900] = separator.join(["r", "n/A", "5", "−3"])
    expected[699], expected[899] = [2.7, np.nan, 1], [np.nan, 5, -3]
    np.testing.assert_array_equal(numbers(read("\n".join(text))), expected)


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("r,1,oops,3", "Line 801, column 'b': 'oops'"),
        ("r,1,inf,3", "Line 801, column 'b': 'inf'"),
        ("r,1,2,3,4", "Line 801 has 5 cells"),
        ("r,1,2", "Line 801 has 3 cells"),
        ('"r,1,2,3', "Line 801 opens a quote"),
    ],
)
def test_a_late_fault_is_named_by_line(read, row, message, end):
    text = lines()
    text[800] = row
    with pytest.raises(InputError, match=message):
        numbers(read(end.join(text)))


def test_a_fault_in_the_last_rows_has_its_true_line(read):
    text = lines()
    text[-2] = "r,1,oops,3"
    assert read("\n".join(text)).faults["b"].startswith("Line 1500, column 'b'")


def test_a_held_file_keeps_a_late_fault_until_the_column_is_used(read, monkeypatch):
    monkeypatch.setattr(limits, "HELD_BYTES", 10**6)
    monkeypatch.setattr(limits, "HELD_WIDE_BYTES", 10**6)
    text = lines()
    np.testing.assert_array_equal(read("\n".join(text)).frame[["a", "b", "c"]], VALUES)
    text[800] = "r,1,oops,3"
    assert list(read("\n".join(text)).faults) == ["b"]


def test_every_selection_of_columns_skips_the_same_rows(read):
    text = lines()
    text[500:500] = [",,,", text[0], "# paused, then, resumed, here", ""]
    table = read("\n".join(text))
    for names in (["name"], ["a"], ["name", "c"], []):
        assert sum(len(part(names)) for part in table.parts) == len(VALUES)


def test_quoted_lines_that_look_like_rows_are_not_cut(read):
    label = "x\nr,1,2,3\nr,4,5,6\nend"
    rows = "".join(f'"{label}",{a},{b},{c}\n' for a, b, c in VALUES)
    table = read("name,a,b,c\n" + rows)
    np.testing.assert_array_equal(numbers(table), VALUES)
    assert set(whole_frame(table)["name"]) == {label}


@pytest.mark.parametrize("label", ["Total", "Zzz"])
def test_totals_and_footer(read, label):
    totals = ",".join([label, *map(str, VALUES.sum(axis=0))])
    table = read("\n".join(["A title", "", *lines(), totals, "", "Source: own survey"]))
    np.testing.assert_array_equal(numbers(table), VALUES)
    assert "line 1504" in table.notes[-1]


def test_a_large_last_row_that_is_no_total_stays(read):
    assert len(numbers(read("\n".join([*lines(), "Total,90000,80000,70000"])))) == len(VALUES) + 1


def test_a_late_value_in_an_empty_unnamed_column_is_not_lost(read):
    text = [line + "," for line in lines()]
    text[800] += "5"
    with pytest.raises(InputError, match="Line 801 has a value in column 5"):
        numbers(read("\n".join(text)))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1252"])
def test_gzip_and_a_late_accent(read, encoding):
    text = lines()
    text[800] = text[800].replace("r799", "Düsseldorf Süd")
    table = read(gzip.compress("\n".join(text).encode(encoding)))
    np.testing.assert_array_equal(numbers(table), VALUES)
    assert whole_frame(table)["name"][799] == "Düsseldorf Süd"


def test_a_changed_file_is_an_error(read, tmp_path):
    table = read("\n".join(lines()))
    os.utime(tmp_path / "table.csv", ns=(0, 0))
    with pytest.raises(InputError, match="has changed"):
        table.parts[2](["a"])


def test_subtotals_that_the_ends_do_not_show(read, monkeypatch):
    text = lines()
    for row, run in ((1501, VALUES[700:]), (701, VALUES[:700])):
        text.insert(row, ",".join(map(str, ["Total", *run.sum(axis=0)])))
    assert read("\n".join(text)).notes[-1].startswith("Kept line 1503")
    monkeypatch.setattr(limits, "HELD_BYTES", 10**6)
    monkeypatch.setattr(limits, "HELD_WIDE_BYTES", 10**6)
    np.testing.assert_array_equal(numbers(read("\n".join(text))), VALUES)
