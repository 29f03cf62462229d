import random
import re
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from eigenlens.data.files import numbers_from_text
from eigenlens.data.files.grammar import BOUND, MARKER, NUMBER, TEXT, read_cells

NAN = np.nan


@pytest.mark.parametrize(
    ("text", "with_point", "with_comma"),
    [
        ("12", 12, 12),
        (" +.5\xa0", 0.5, NAN),
        ("1,234", 1234, 1.234),
        ("0,234", NAN, 0.234),
        ("1.234.567", NAN, 1234567),
        ("12,34,567.5", 1234567.5, NAN),
        ("1'234.5", 1234.5, NAN),
        ("1\u202f234,5 €", NAN, 1234.5),
        ("1,5E−3", NAN, 0.0015),
        ("1.5D+03", 1500, NAN),
        ("($1,200.50)", -1200.5, NAN),
        ("$ (3)", -3, -3),
        ("-R$3", -3, -3),
        ("CHF 3", 3, 3),
        ("12.5-", -12.5, NAN),
        ("14.19 %", 14.19, NAN),
        ("－１２．５", -12.5, NAN),
    ],
)
def test_numbers(text, with_point, with_comma):
    cells = read_cells(pa.array([text]))
    np.testing.assert_array_equal([*cells.with_point, *cells.with_comma], [with_point, with_comma])


@pytest.mark.parametrize(
    ("kind", "texts"),
    [
        (TEXT, "7.1x|1,23,4|1 2|10²|(-3)|--3|$3%|1e|0x1F|1_000|2024-03-01|1.2.2024|12:30|EUR1|1D5"),
        (TEXT, "TRUE|none|n.d.|(3|1/2"),
        (BOUND, "<0.5|≥ 3|inf|-Infinity|1e999"),
        (MARKER, "NA|n/A|nan|NULL|.|-|?|#n/a|#DIV/0!|None"),
    ],
)
def test_what_is_no_number(kind, texts):
    assert set(read_cells(pa.array(texts.split("|"))).kinds) == {kind}


def test_random_scraps_are_words_or_keep_their_digits():
    choose = random.Random(0)
    texts = [
        "".join(choose.choices("0123456789.,-+( )$%e−", k=choose.randint(1, 8)))
        for _ in range(20_000)
    ]
    cells = read_cells(pa.array(texts))
    assert 2000 < (cells.kinds == NUMBER).sum() < 10_000
    for values, mark in [(cells.with_point, "."), (cells.with_comma, ",")]:
        for text, value in zip(texts, values, strict=True):
            if not np.isnan(value):
                digits = re.search(
                    r"[\d.]+(e[-+]?\d+)?", re.sub(r"[^\de+.-]", "", _plain(text, mark))
                )
                assert abs(value) == float(Decimal(digits[0])), text


def _plain(text, mark):
    text = text.replace("−", "-")
    return text if mark == "." else text.replace(".", "").replace(",", ".")


def test_text_columns_of_a_frame():
    columns = {
        "text": ["1,5", "n/a", None, "2"],
        "mixed": [1.234, "2,5", 3, None],
        "stray": ["1", "2", "x", "4"],
        "code": ["007", "008", "009", "010"],
        "label": list("abcd"),
    }
    frame = pd.DataFrame(columns, index=list("pqrs"))
    table = numbers_from_text(frame)
    np.testing.assert_array_equal(table.frame["text"], [1.5, NAN, NAN, 2])
    np.testing.assert_array_equal(table.frame["mixed"], [1.234, 2.5, 3, NAN])
    pd.testing.assert_frame_equal(table.frame.iloc[:, 2:], frame.iloc[:, 2:])
    assert list(table.faults) == ["stray"]
    assert table.faults["stray"].startswith("Row r, column 'stray': 'x'")
    assert frame["text"]["p"] == "1,5"
