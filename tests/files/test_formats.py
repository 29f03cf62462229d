import datetime
import decimal
import gzip
import io
import pickle
import random
import sys
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pyreadstat
import pytest
import xlsxwriter
from scipy import io as scipy_io
from scipy import sparse

from eigenlens.data.files import limits, read_array, read_table
from eigenlens.data.files.frames import whole_frame
from eigenlens.errors import InputError
from eigenlens.options import ReadOptions
from eigenlens.threads import in_threads

FOUND = ReadOptions()
ROWS = [["name", "a", "b"], ["p", 1.234, 5], ["q", 2.345, 3], ["r", 7.125, 4]]
# Both hold ROWS. They were written by xlwt, and by XlsxWriter and msoffcrypto-tool.
WORKBOOKS = Path(__file__).parent / "workbooks"


def frame(rows=20):
    generator = np.random.default_rng(1)
    return pd.DataFrame(
        {
            "a": generator.normal(size=rows),
            "b": generator.normal(size=rows).astype("float32"),
            "count": generator.integers(9, size=rows),
            "kind": generator.choice(["NA", "x"], rows),
        }
    )


def workbook(path, **sheets):
    with xlsxwriter.Workbook(path, {"default_date_format": "yyyy-mm-dd"}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)
    return path


def test_workbook_cells_keep_their_kinds(tmp_path):
    day = datetime.date(2024, 3, 1)
    more = [["text", "day", "ok", "code"], *([t, day, True, "007"] for t in ["1,5", "#N/A", "2"])]
    rows = [row + extra for row, extra in zip(ROWS, more, strict=True)]
    read = read_table(workbook(tmp_path / "t.xlsx", Data=rows), FOUND).frame
    assert read.iloc[0].tolist() == ["p", 1.234, 5, 1.5, "2024-03-01", "TRUE", "007"]
    assert np.isnan(read["text"][1])


def test_sheets(tmp_path):
    path = workbook(tmp_path / "t.xlsx", Cover=[["Survey", 2024]], Data=ROWS, More=ROWS[:3])
    table = read_table(path, FOUND)
    assert len(table.frame) == 3
    assert "Read the sheet 'Data'" in table.notes[0]
    for sheet in ("More", 3, "3"):
        assert len(read_table(path, ReadOptions(sheet=sheet)).frame) == 2
    with pytest.raises(InputError, match="Did you mean 'Data'"):
        read_table(path, ReadOptions(sheet="data"))


def test_a_password(tmp_path):
    with zipfile.ZipFile(tmp_path / "t.ods", "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        entry = "<manifest:file-entry><manifest:encryption-data></manifest:encryption-data>"
        archive.writestr("META-INF/manifest.xml", entry + "</manifest:file-entry>")
        archive.writestr("content.xml", "sealed")
    with pytest.raises(InputError, match="password"):
        read_table(tmp_path / "t.ods", FOUND)


def test_xls():
    assert read_table(WORKBOOKS / "table.xls", FOUND).frame.to_numpy().tolist() == ROWS[1:]


def test_an_encrypted_xlsx():
    with pytest.raises(InputError, match="password"):
        read_table(WORKBOOKS / "encrypted.xlsx", FOUND)


def test_ods(tmp_path):
    def cell(value):
        if isinstance(value, str):
            inner = f'office:value-type="string"><text:p>{value}</text:p>'
        else:
            inner = f'office:value-type="float" office:value="{value}">'
        return f"<table:table-cell {inner}</table:table-cell>"

    rows = "".join(f"<table:table-row>{''.join(map(cell, row))}</table:table-row>" for row in ROWS)
    with zipfile.ZipFile(tmp_path / "t.ods", "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        archive.writestr("content.xml", f'<table:table table:name="S">{rows}</table:table>')
    assert read_table(tmp_path / "t.ods", FOUND).frame.to_numpy().tolist() == ROWS[1:]


def test_workbook_limits(tmp_path, monkeypatch):
    with xlsxwriter.Workbook(tmp_path / "far.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write("A1", 1)
        sheet.write("XFD1048576", 1)
    with pytest.raises(InputError, match="Clear any cells"):
        read_table(tmp_path / "far.xlsx", FOUND)
    monkeypatch.setattr(limits, "LARGEST_WORKBOOK", 1000)
    with pytest.raises(InputError, match="unpacks to more"):
        read_table(workbook(tmp_path / "t.xlsx", Data=ROWS), FOUND)


SAVERS = {
    "parquet": lambda data, path: data.to_parquet(path),
    "groups.parquet": lambda data, path: data.to_parquet(path, row_group_size=300),
    "feather": lambda data, path: data.to_feather(path, chunksize=500),
    "plain.feather": lambda data, path: data.to_feather(path, compression="uncompressed"),
}


@pytest.mark.parametrize("rows", [20, 9000])
@pytest.mark.parametrize("labelled", [False, True])
@pytest.mark.parametrize("suffix", SAVERS)
def test_columnar_files(tmp_path, small_limits, suffix, labelled, rows):
    data = frame(rows).rename(index="row {}".format) if labelled else frame(rows)
    SAVERS[suffix](data, tmp_path / f"t.{suffix}")
    table = read_table(tmp_path / f"t.{suffix}", FOUND)
    assert (len(table.parts) > 3) == (rows > 20)
    pd.testing.assert_frame_equal(whole_frame(table), data)


def test_slices_of_one_row_group_in_any_order(tmp_path, small_limits):
    data = frame(30_000)
    data.to_parquet(tmp_path / "t.parquet")
    parts = pickle.loads(pickle.dumps(read_table(tmp_path / "t.parquet", FOUND).parts))
    order = random.Random(0).sample(range(len(parts)), len(parts))
    read = dict(zip(order, in_threads(lambda n: parts[n](["a"]), order, 3), strict=True))
    np.testing.assert_array_equal(pd.concat(read[n] for n in sorted(read))["a"], data["a"])


@pytest.mark.parametrize("rows", [20, 9000])
def test_parquet_types(tmp_path, small_limits, rows):
    columns = {
        "gaps": [1, None] * rows,
        "money": [decimal.Decimal("1.50"), decimal.Decimal("2.25")] * rows,
        "text": ["1.5", "NA"] * rows,
        "list": [[1], [2]] * rows,
    }
    pq.write_table(pa.table(columns), tmp_path / "t.parquet")
    table = read_table(tmp_path / "t.parquet", FOUND)
    np.testing.assert_array_equal(whole_frame(table)[-2:], [[1, 1.5, 1.5], [np.nan, 2.25, np.nan]])
    assert "Left out 'list'" in table.notes[0]


@pytest.mark.parametrize("rows", [20, 9000])
def test_a_partitioned_folder(tmp_path, small_limits, rows):
    data = frame(rows).sort_values("kind", kind="stable", ignore_index=True)
    data.to_parquet(tmp_path / "t", partition_cols=["kind"])
    read = whole_frame(read_table(tmp_path / "t", FOUND))
    pd.testing.assert_frame_equal(read.astype({"kind": "str"}), data)


def test_a_folder_of_unlike_files(tmp_path):
    frame().to_parquet(tmp_path / "1.parquet")
    frame().drop(columns="b").to_parquet(tmp_path / "2.parquet")
    with pytest.raises(InputError, match="differ in 'b'"):
        read_table(tmp_path, FOUND)


def test_a_transposed_parquet_file(tmp_path):
    pd.DataFrame(ROWS[1:], columns=ROWS[0]).to_parquet(tmp_path / "t.parquet")
    read = read_table(tmp_path / "t.parquet", ReadOptions(transpose=True)).frame
    assert list(read.columns) == ["label", "p", "q", "r"]
    assert read.iloc[1].tolist() == ["b", 5, 3, 4]


@pytest.mark.parametrize("suffix", ["sav", "dta"])
def test_value_labels_and_declared_gaps(tmp_path, suffix):
    data = pd.DataFrame({"sex": [1, 2, 1, 2], "age": [30, 41, 89, 52], "x": [1.5, 99, 2.5, 3.5]})
    labels = {"sex": {1: "male", 2: "female"}, "age": {89: "89 or older"}}
    path = tmp_path / f"t.{suffix}"
    if suffix == "sav":
        pyreadstat.write_sav(data, path, variable_value_labels=labels, missing_ranges={"x": [99]})
    else:
        pyreadstat.write_dta(data.replace(99, np.nan), path, variable_value_labels=labels)
    table = read_table(path, FOUND)
    assert list(table.frame["sex"].cat.categories) == ["male", "female"]
    assert table.codes["sex"].tolist() == [1, 2, 1, 2]
    np.testing.assert_array_equal(table.frame[["age", "x"]], data[["age", "x"]].replace(99, np.nan))


def test_arrays(tmp_path, small_limits):
    cube = np.arange(3000, dtype="float32").reshape(10, 20, 15)
    np.save(tmp_path / "cube.npy", cube)
    assert isinstance(read_array(tmp_path / "cube.npy", FOUND), np.memmap)
    np.testing.assert_array_equal(read_array(tmp_path / "cube.npy", FOUND), cube, strict=True)
    np.savez(tmp_path / "one.npz", cube[0])
    turned = read_array(tmp_path / "one.npz", ReadOptions(transpose=True))
    np.testing.assert_array_equal(turned, cube[0].T)
    sparse.save_npz(tmp_path / "s.npz", sparse.csc_matrix(cube[0]))
    scipy_io.mmwrite(tmp_path / "s.mtx", sparse.coo_array(cube[0]))
    (tmp_path / "s.mtx.gz").write_bytes(gzip.compress((tmp_path / "s.mtx").read_bytes()))
    for name in ("s.npz", "s.mtx", "s.mtx.gz"):
        np.testing.assert_array_equal(read_array(tmp_path / name, FOUND).toarray(), cube[0])
    assert read_array(workbook(tmp_path / "t.xlsx", Data=ROWS), FOUND) is None


def test_arrays_that_are_refused(tmp_path):
    np.save(tmp_path / "pickled.npy", np.array([{}, 1]))
    np.save(tmp_path / "complex.npy", np.array([1j]))
    np.savez(tmp_path / "two.npz", x=np.eye(2), y=np.eye(2))
    reasons = {"pickled.npy": "objects", "complex.npy": "not real", "two.npz": "'x' and 'y'"}
    for name, reason in reasons.items():
        with pytest.raises(InputError, match=reason):
            read_array(tmp_path / name, FOUND)


def test_standard_input_survives_a_first_look(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(gzip.compress(b"a,b\n1,5\n3,4"))))
    assert read_array("-", FOUND) is None
    assert read_table("-", FOUND).frame.to_numpy().tolist() == [[1, 5], [3, 4]]


@pytest.mark.parametrize("suffix", ["parquet", "feather", "xlsx", "sav", "dta", "npy", "csv.gz"])
def test_a_truncated_file(tmp_path, suffix):
    path, data = tmp_path / f"t.{suffix}", frame(200)
    savers = SAVERS | {
        "xlsx": lambda data, path: data.to_excel(path),
        "sav": pyreadstat.write_sav,
        "dta": pyreadstat.write_dta,
        "npy": lambda data, path: np.save(path, data[["a", "b"]]),
        "csv.gz": lambda data, path: data.to_csv(path),
    }
    savers[suffix](data, path)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 3 // 4])
    with pytest.raises(InputError, match="cut short"):
        read_table(path, FOUND)


def test_what_is_no_table(tmp_path, read):
    for content, reason in [(b"", "empty"), (b"\n ,\n", "empty"), (b"a,b\n", "no data")]:
        with pytest.raises(InputError, match=reason):
            read(content)
    with pytest.raises(InputError, match="binary"):
        read(random.Random(0).randbytes(5000))
    with pytest.raises(InputError, match="no file"):
        read_table(tmp_path / "absent.csv", FOUND)
    with pytest.raises(InputError, match="folder"):
        read_table(tmp_path, FOUND)
    with pytest.raises(InputError, match="no encoding"):
        read("a,b\n1,2", encoding="latin-99")


def test_text_limits(read, monkeypatch):
    monkeypatch.setattr(limits, "MOST_COLUMNS", 50)
    with pytest.raises(InputError, match="Line 2 has 51 cells"):
        read("a,b\n" + "1," * 50)
    monkeypatch.setattr(limits, "LONGEST_LINE", 10_000)
    with pytest.raises(InputError, match="longer than the limit"):
        read("x" * 300_000)
