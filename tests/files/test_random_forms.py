"""A random table, written in a random form, must come back as it was."""

import csv
import gzip
import io
import random

import numpy as np
import pytest
import xlsxwriter

from eigenlens.data.files import read_matrix, read_table
from eigenlens.data.files.frames import whole_frame
from eigenlens.errors import InputError
from eigenlens.options import ReadOptions

CHINESE = "长度 质量 价格 余额 数量 宽度", "北京 上海 广州 深圳 天津 南京 武汉 成都"
LANGUAGES = {
    "utf-8": ("length größe 質量 ціна width depth", "lot"),
    "utf-8-sig": ("length mass price yield width depth", "NA"),
    "utf-16": CHINESE,
    "gbk": CHINESE,
    "cp1251": ("довжина маса ціна баланс кількість ширина", "Київ Львів Одеса Харків Дніпро Суми"),
    "cp1252": ("Größe Länge Höhe Gewicht Stück Preis", "München Köln Berlin Gießen Bonn"),
}
GAPS = ["", "NA", "n/a", "NaN", "NULL", ".", "-", "?", "#N/A", "#div/0!"]


def spelled(value, style, comma, unicode):
    if style == "scientific":
        text = f"{value:.9e}"
    else:
        text = f"{value:,.2f}" if style in ("thousands", "spaces", "money") else f"{value:.2f}"
    text = text.replace(",", " ") if style == "spaces" else text
    text = text.translate(str.maketrans(".,", ",.")) if comma else text
    if style == "money":
        return f"(${text[1:]})" if value < 0 else f"${text}"
    if style == "minus" and unicode:
        return text.replace("-", "−")
    return text + "%" if style == "percent" else text


def random_file(seed, folder, rows):
    """The path, and the names, labels and values that it holds."""
    choose, generator = random.Random(seed), np.random.default_rng(seed)

    def sometimes(chance=0.25):
        return choose.random() < chance

    encoding = choose.choice(list(LANGUAGES))
    names, stems = map(str.split, LANGUAGES[encoding])
    names = names[: choose.randint(2, 6)]
    width = len(names)
    spread = 10.0 ** generator.integers(0, 5, width)
    values = (generator.normal(generator.integers(0, 4, width), 1, (rows, width)) * spread).round(2)
    if width > 2 and sometimes():
        values[generator.integers(rows, size=3), generator.integers(width, size=3)] = np.nan
    form = choose.choice([",", ",", ";", ";", "\t", "|", "aligned", "xlsx"])
    comma, aligned = sometimes(0.4), form == "aligned"
    kinds = ["plain"] * 6 + ["scientific", "thousands", "money", "minus", "percent", "spaces"]
    styles = [choose.choice(kinds[:-1] if aligned else kinds) for _ in names]
    if form == "xlsx":
        styles = [choose.choice([style, "stored"]) for style in styles]
    joint = choose.choice(["", " "] if aligned else ["", "", " ", ", ", '; "x" ', "\n"])
    labels = (
        [f"{stems[row % len(stems)]}{joint}{row}" for row in range(rows)]
        if sometimes(0.8)
        else None
    )

    def cells(label, numbers):
        return [label] * bool(labels) + [
            choose.choice(GAPS[1:] if aligned else GAPS)
            if np.isnan(value)
            else value if style == "stored" else spelled(value, style, comma, "utf" in encoding)
            for value, style in zip(numbers.tolist(), styles, strict=True)
        ]  # fmt: skip

    table = [cells(labels and labels[row], values[row]) for row in range(rows)]
    if sometimes():
        table.append(
            cells(choose.choice(["Total", "Zzz", ""][: 3 - aligned]), np.nansum(values, 0))
        )
    if sometimes():
        table.insert(choose.randrange(rows), [])
    header = sometimes(0.85)
    if header and not aligned and sometimes():
        table.insert(0, [""] * bool(labels) + [choose.choice(["mm", "kg", "[-]"]) for _ in names])
    if header:
        corner = (
            []
            if not labels or (form != "xlsx" and table[0][:1] == labels[:1] and sometimes())
            else ["name"]
        )
        table.insert(0, corner + names)
    if sometimes():
        table = (
            choose.choice(
                [
                    [["Results of the spring survey"], []],
                    [["# instrument: X"], ["# operator: A. N. Other"]],
                    [["Run:", "7"], ["Exported:", "2024-03-01"], []],
                ]
            )
            + table
        )
    if sometimes():
        table += [[], ["Source: own survey"]]

    path = folder / f"table.{'xlsx' if form == 'xlsx' else 'csv'}"
    if form == "xlsx":
        with xlsxwriter.Workbook(path, {"strings_to_formulas": False}) as book:
            sheet, top, left = book.add_worksheet(), choose.randrange(3), choose.randrange(3)
            for number, row in enumerate(table):
                sheet.write_row(top + number, left, row)
    else:
        end = choose.choice(["\n", "\r\n", "\r"])
        if aligned:
            text = "".join("".join(f"{cell:>20}" for cell in row) + end for row in table)
        else:
            quoting = choose.choice([csv.QUOTE_MINIMAL] * 3 + [csv.QUOTE_ALL])
            pad, trailing = " " * sometimes(), [""] * sometimes(0.15)
            stream = io.StringIO()
            csv.writer(stream, delimiter=form, quoting=quoting, lineterminator="\n\r").writerows(
                [pad + cell + pad for cell in row] + trailing for row in table
            )
            text = stream.getvalue().replace("\n\r", end)
        data = text.encode(encoding)
        path.write_bytes(gzip.compress(data) if sometimes(0.1) else data)
    return path, names if header else None, labels, values


def check(seed, folder, rows):
    path, names, labels, values = random_file(seed, folder, rows)
    table = read_table(path, ReadOptions())
    frame = whole_frame(table)
    assert not table.faults
    assert table.has_header == bool(names)
    if labels:
        assert frame.pop(frame.columns[0]).tolist() == labels
    np.testing.assert_array_equal(frame.to_numpy(), values)
    if names:
        assert list(frame.columns) == names


@pytest.mark.parametrize("seed", range(120))
def test_a_short_table_comes_back(seed, tmp_path):
    check(seed, tmp_path, rows=8 + seed % 20)


@pytest.mark.parametrize("seed", range(1000, 1020))
def test_a_streamed_table_comes_back(seed, tmp_path, small_limits):
    check(seed, tmp_path, rows=400)


@pytest.mark.parametrize("seed", range(100))
def test_a_mangled_file_is_read_or_refused_but_never_crashes(seed, tmp_path):
    choose = random.Random(seed)
    path = random_file(seed, tmp_path, rows=choose.randint(1, 6))[0]
    data = bytearray(path.read_bytes())
    for _ in range(choose.randint(1, 8)):
        at = choose.randrange(len(data) + 1)
        scrap = choose.choice(
            [b"", b",", b'"', b"\n", b";", b" ", b"#", b"\0", b"1e999", b"\xff", b"\\E"]
        )
        data[at : at + choose.choice([0, 1, 5, 60])] = scrap
    path.write_bytes(data)
    options = ReadOptions(transpose=seed % 5 == 0, header=choose.choice([None, None, True, False]))
    for shape in (
        lambda: read_table(path, options).frame.shape,
        lambda: read_matrix(path, options)[0].shape,
    ):
        try:
            assert min(shape()) > 0
        except InputError as error:
            message = str(error)
        else:
            continue
        assert "\n" not in message
