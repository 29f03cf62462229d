from itertools import product

import numpy as np
import pandas as pd
import pytest

from eigenlens.data.files import read_matrix
from eigenlens.errors import InputError
from eigenlens.options import ReadOptions

NAMES = ["height", "arm span", "weight", "girth"]
CORRELATIONS = np.array(
    [[1, 0.85, 0.47, 0.3], [0.85, 1, -0.38, 0.28], [0.47, -0.38, 1, 0.73], [0.3, 0.28, 0.73, 1]]
)
KEPT = {
    "whole": lambda row, column: True,
    "lower": lambda row, column: column <= row,
    "upper": lambda row, column: column >= row,
    "below": lambda row, column: column < row,
    "above": lambda row, column: column > row,
}


@pytest.fixture
def matrix_of(tmp_path):
    def matrix_of(text):
        (tmp_path / "m.txt").write_text(text, encoding="utf-8")
        return read_matrix(tmp_path / "m.txt", ReadOptions())

    return matrix_of


@pytest.mark.parametrize(
    ("form", "separator", "header", "labels"), list(product(KEPT, ",;\t ", (0, 1), (0, 1)))
)
def test_every_printed_form(matrix_of, form, separator, header, labels):
    names = [name.replace(" ", "_") for name in NAMES] if separator == " " else NAMES
    rows = [[""] * labels + names] * header
    for row, values in enumerate(CORRELATIONS):
        cells = [f"{value:g}" * KEPT[form](row, column) for column, value in enumerate(values)]
        rows.append([names[row]] * labels + cells)
    text = "\n".join(separator.join(row).rstrip(separator) for row in rows)
    matrix, _ = matrix_of(text.replace(".", ",") if separator == ";" else text)
    np.testing.assert_array_equal(matrix, CORRELATIONS)
    assert list(matrix.index) == (names if header or labels else ["x1", "x2", "x3", "x4"])


@pytest.mark.parametrize("separator", ["\t", "   "])
def test_a_table_from_a_paper(matrix_of, separator):
    text = """Table 2
Variable|1|2|3|4
1. height|—
2. arm span|.85**|—
3. weight|.47*|−.38|—
4. girth|.30|.28|.73**|—
* p < .05. ** p < .01.
"""
    matrix, notes = matrix_of(text.replace("|", separator))
    pd.testing.assert_frame_equal(matrix, pd.DataFrame(CORRELATIONS, NAMES, NAMES))
    assert any("diagonal" in note for note in notes)


def test_zeros_that_stand_for_the_other_triangle(matrix_of):
    text = pd.DataFrame(np.tril(CORRELATIONS), [f"Item {n}" for n in "1234"]).to_string(
        header=False
    )
    matrix, _ = matrix_of(text.replace("  ", " "))
    np.testing.assert_array_equal(matrix, CORRELATIONS)
    assert matrix.index[1] == "Item 2"


@pytest.mark.parametrize("suffix", ["csv", "xlsx", "parquet", "npy"])
@pytest.mark.parametrize("names", [NAMES, None])
@pytest.mark.parametrize("scale", [1, 0.01, 250])
def test_every_format(tmp_path, suffix, names, scale):
    lower = np.where(np.tri(4), CORRELATIONS * scale, np.nan)
    frame, path = pd.DataFrame(lower, names, names), tmp_path / f"m.{suffix}"
    savers = {"csv": frame.to_csv, "xlsx": frame.to_excel, "parquet": frame.to_parquet}
    savers.get(suffix, lambda path: np.save(path, lower))(path)
    np.testing.assert_allclose(read_matrix(path, ReadOptions())[0], CORRELATIONS * scale, 1e-14)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a,b\n1.5,2\n3,4\n5,6\n7,8\n9,1", "neither square nor a triangle"),
        ("1\n0.5x,1\n0.2,0.3,1", "Line 2, column '1': '0.5x'"),
        ("a\t1.0\nb\t0.5 1.0\nc\t0.2 0.3 1.0", "several numbers in one cell"),
        ("0.5\n0.3,0.4", "could be covariances"),
        (",a,b\nb,0.5,1\na,1,0.5", "different orders"),
    ],
)
def test_what_is_refused(matrix_of, text, message):
    with pytest.raises(InputError, match=message):
        matrix_of(text)


def test_wavelengths_as_names(matrix_of):
    names = ["400.5", "401.5", "402.5", "403.5"]
    expected = pd.DataFrame(CORRELATIONS, names, names)
    pd.testing.assert_frame_equal(matrix_of(expected.to_csv())[0], expected)


def test_the_output_of_stata(matrix_of):
    text = """(obs=74)

       |  price     mpg  weight
-------+-----------------------
 price |  1.0000
   mpg | -0.4686  1.0000
weight |  0.5386 -0.8072  1.0000
"""
    matrix, _ = matrix_of(text)
    assert matrix["mpg"].to_dict() == {"price": -0.4686, "mpg": 1, "weight": -0.8072}
