"""Column roles, kinds of input, and what is refused."""

import json

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import eigenlens as el
from eigenlens.cli import main
from tests.support import EXAMPLES, A, assert_close, factor_table


def table(**first):
    """Twelve rows of a, b and c, after the given columns."""
    return pd.DataFrame(first | dict(zip("abc", factor_table(12, 3).T, strict=True)))


def analysed(data, **options):
    return list(el.pca(data, **options).variables.scale.index)


SCATTERED = [41, 36, 12, 18, 28, 23, 19, 8, 7, 16, 11, 14]


def test_penguins():
    with pytest.warns(el.DataWarning, match="2 rows with no values") as caught:
        fit = el.pca(EXAMPLES / "penguins.csv")
    assert len(caught) == 1
    assert caught[0].filename == __file__
    assert (fit.n_observations, len(fit.variables.scale), fit.n_components) == (342, 4, 2)
    assert round(fit.variance.loc["PC1", "share"], 2) == 0.69
    assert list(fit.supplementary.categories.eta2.index) == ["species", "island", "sex", "year"]
    assert ("year", 2008) in fit.supplementary.categories.scores.index
    assert fit.supplementary.categories.counts["sex"].to_dict() == {"female": 165, "male": 168}
    assert 3 not in fit.observations.scores.index


@pytest.mark.parametrize(
    ("name", "column"),
    [
        ("sample_id", SCATTERED),
        ("PatientID", SCATTERED),
        ("#", SCATTERED),
        ("index", SCATTERED),
        ("NO", [5, 3, 12, 1, 9, 2, 4, 11, 6, 10, 8, 7]),
        ("Unnamed: 0", SCATTERED),
        ("anything", range(5, 17)),
        ("name", list("abcdefghijkl")),
    ],
)
def test_label_columns(name, column):
    fit = el.pca(table(**{name: column}))
    assert list(fit.variables.scale.index) == ["a", "b", "c"]
    assert list(fit.observations.scores.index) == list(column)
    assert any(name in note for note in fit.notes)


@pytest.mark.parametrize(
    ("name", "column"),
    [
        ("NO", np.array(SCATTERED) / 7),
        ("NO", SCATTERED),
        ("acid", SCATTERED),
        ("id", [1, 2] * 6),
        ("year", range(1990, 2026, 3)),
    ],
)
def test_measurements_that_resemble_labels(name, column):
    assert analysed(table(**{name: column})) == [name, "a", "b", "c"]


@pytest.mark.parametrize("levels", [["NA", "EU", "APAC"], ["NA", "Europe", "Asia"]])
def test_a_region_called_na_stays_a_level(tmp_path, levels):
    frame = table(region=levels * 4)
    frame.loc[0 if "EU" in levels else 1, "a"] = np.nan
    frame.to_csv(tmp_path / "sales.csv", index=False)
    with pytest.warns(el.DataWarning):
        counts = el.pca(tmp_path / "sales.csv").supplementary.categories.counts
    assert counts["region"].to_dict() == dict.fromkeys(levels, 4)


def test_the_user_overrides_every_guess():
    frame = table(id=SCATTERED, year=[2001, 2002] * 6, flag=[True, False, False] * 4)
    frame["day"] = pd.date_range("2020-01-01", periods=12)
    assert analysed(frame) == ["a", "b", "c"]
    assert analysed(frame, id=False) == ["id", "a", "b", "c"]
    assert analysed(frame, exclude="b") == ["a", "c"]
    fit = el.pca(frame, columns=["day", "year", "flag", "id"])
    assert_close(fit.variables.statistics["mean"], [18267.5, 2001.5, 1 / 3, np.mean(SCATTERED)])


def test_an_identifier_is_not_analysed_beside_an_index():
    frame = table().assign(no=SCATTERED).set_axis(list("mnopqrstuvwx"))
    fit = el.pca(frame)
    assert list(fit.variables.scale.index) == ["a", "b", "c"]
    assert fit.observations.scores.index.equals(frame.index)


@pytest.mark.parametrize(
    "convert",
    [
        pl.from_pandas,
        pa.Table.from_pandas,
        pd.DataFrame.convert_dtypes,
        lambda frame: frame.convert_dtypes(dtype_backend="pyarrow"),
        lambda frame: frame.astype(object),
        lambda frame: frame.to_dict("list"),
    ],
)
def test_every_kind_of_frame_gives_the_same(convert):
    frame = table(name=list("abcdefghijkl"), group=list("xyz") * 4, count=SCATTERED)
    fit, expected = el.pca(convert(frame)), el.pca(frame)
    assert_close(fit.observations.scores, expected.observations.scores)
    assert list(fit.observations.scores.index) == list("abcdefghijkl")
    assert_close(fit.supplementary.categories.v_tests, expected.supplementary.categories.v_tests)


@pytest.mark.parametrize("convert", [pd.DataFrame, pl.from_pandas])
def test_columns_of_lists_and_records_are_left_out(convert):
    fit = el.pca(convert(table(tags=[["x", "y"]] * 12, more=[{"k": 1}] * 12)))
    assert list(fit.variables.scale.index) == ["a", "b", "c"]
    assert "'tags' and 'more'" in fit.notes[0]


def test_a_frame_with_variables_in_rows():
    fit = el.pca(table().T.reset_index(), transpose=True)
    pd.testing.assert_frame_equal(
        fit.variables.loadings, el.pca(table()).variables.loadings, check_names=False
    )


def test_a_large_frame_of_separate_columns(monkeypatch):
    monkeypatch.setattr("eigenlens.data.sources.COPY_BELOW_BYTES", 0)
    monkeypatch.setattr("eigenlens.data.memory.BLOCK_BYTES", 512)
    rows = factor_table(400, 3)
    frame = pd.DataFrame({"a": rows[:, 0], "b": rows[:, 1], "c": (100 * rows[:, 2]).astype(int)})
    assert_close(el.pca(frame).observations.scores, el.pca(frame.to_numpy()).observations.scores)


def test_the_columns_of_an_array_take_roles_too():
    rows = factor_table(20, 5)
    fit = el.pca(rows, exclude="x2", supplementary="x5", supplementary_rows=[0, 7])
    expected = el.pca(np.delete(rows, [0, 7], axis=0)[:, [0, 2, 3]])
    assert_close(fit.observations.scores, expected.observations.scores)
    assert_close(fit.supplementary.observations.scores, fit.project(rows).scores.loc[[0, 7]])
    assert list(fit.supplementary.variables.correlations.index) == ["x5"]


@pytest.mark.parametrize("value", [0.1, 0.0, np.nan])
def test_a_constant_or_empty_column_is_set_aside(value):
    rows = np.insert(A, 1, value, axis=1)
    with pytest.warns(el.DataWarning, match="'x2'"):
        fit = el.pca(rows, n_components=2, supplementary_rows=[])
    assert_close(fit.variance["eigenvalue"], [1.8, 0.2])
    assert_close(fit.project(rows).scores, el.pca(A, n_components=2).observations.scores)
    assert_close(fit.reconstruct(), A if np.isnan(value) else rows)


def test_a_constant_stays_without_centring():
    rows = np.insert(A, 1, 3.0, axis=1)
    fit = el.pca(rows, center=False)
    assert_close(fit.variables.scale, np.sqrt((rows**2).sum(axis=0) / 3))


def test_scales_and_centres_by_name():
    frame = table()
    fit = el.pca(frame, scale={"c": 4, "a": 1, "b": 2}, center=pd.Series({"b": 1, "a": 0, "c": 2}))
    assert fit.variables.scale.tolist() == [1, 2, 4]
    assert fit.variables.center.tolist() == [0, 1, 2]


def test_advice():
    def notes(data, **options):
        return " ".join(el.pca(data, **options).notes)

    parts = np.random.default_rng(0).dirichlet([3, 4, 5, 6], 30)
    spectra = pd.DataFrame(factor_table(30, 25), columns=range(900, 950, 2))
    assert "sum to a constant" in notes((100 * parts).round(1))
    assert "spectrum" in notes(spectra)
    assert "spectrum" not in notes(spectra.set_axis(range(1990, 2015), axis=1))
    assert "'x2' dominates" in notes(factor_table(30, 3) * [1, 100, 1], scale="none")
    assert "codes: 'batch'" in notes(table(batch=[1, 2, 3] * 4))
    assert notes(factor_table(300, 25)) == ""


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        (A[:1], {}, "only one row"),
        (A[:0], {}, "no rows"),
        (A[:, 0], {}, "rows and columns"),
        (np.ones((5, 2)), {}, "constant"),
        (A + 1j, {}, "not real numbers"),
        ([[1, 2], [3]], {}, "not a table of numbers"),
        (pd.DataFrame({"t": list("aabb")}), {}, "no numeric column"),
        (pd.DataFrame(A, columns=["a", "a"]), {}, "called 'a'"),
        (np.where(A == -1, np.inf, A), {}, "'x2', row '1', is infinite"),
        (table(mass=[*"12345678", "7.1x", *"123"]), {}, "7.1x"),
        (A, {"n_components": 3}, "rank 2"),
        (A, {"n_components": 0.9}, "min_share"),
        (A, {"n_component": 1}, "Did you mean 'n_components'"),
        (A, {"n_components": 1, "retain": "kaiser"}, "one or the other"),
        (A, {"scale": "standardize"}, "Did you mean 'standard'"),
        (A, {"scale": [1, 0]}, "'x2' is 0"),
        (A, {"scale": [1, 2, 3]}, "3 values"),
        (A, {"center": {"x1": 0}}, "no value for 'x2'"),
        (A, {"min_share": 80}, "fraction"),
        (pd.DataFrame(A, columns=[1, "1"]), {}, "called '1'"),
        (pl.LazyFrame({"a": [1, 2]}), {}, "collect"),
        (A, {"center": None}, "True or False"),
        (A, {"weights": np.full(4, 1e-200)}, "Rescale"),
        (A, {"weights": np.full(4, 1e200)}, "Rescale"),
        (A, {"sheet": 1}, "not a path"),
        (table(), {"exclude": "B"}, "Did you mean 'b'"),
        (table(name=list("abcdefghijkl")), {"supplementary_rows": [0]}, "never by position"),
    ],
)
def test_bad_input(data, options, message):
    with pytest.raises(el.InputError, match=message):
        el.pca(data, **options)


def test_numbers_can_be_shown_as_categories(tmp_path, capsys):
    data = table(kind=[0, 1, 2] * 4)
    assert "option categories" in " ".join(el.pca(data, supplementary="kind").notes)
    assert "codes" not in " ".join(el.pca(table(y=SCATTERED), supplementary="y").notes)
    fit = el.pca(data, categories="kind")
    means = fit.observations.scores.groupby(data["kind"]).mean()
    assert_close(fit.supplementary.categories.scores, means)
    assert_close(el.pca(data.to_numpy(), categories="x1").supplementary.categories.scores, means)
    assert "codes" not in " ".join(fit.notes)
    data.to_csv(tmp_path / "d.csv", index=False)
    flags = ["--supplementary", "kind", "--categories", "kind", "--json"]
    assert main(["analyze", str(tmp_path / "d.csv"), *flags]) == 0
    assert_close(json.loads(capsys.readouterr().out)["tables"]["category_scores"]["values"], means)


@pytest.mark.parametrize(
    ("name", "column", "noted"),
    [
        ("individual", SCATTERED * 3, True),
        ("subject", SCATTERED * 3, True),
        ("traveller", np.arange(36) // 3 + 1, True),
        ("household_income", SCATTERED * 3, False),
    ],
)
def test_a_repeating_identifier_is_pointed_out(name, column, noted):
    data = pd.DataFrame(factor_table(36, 3)).assign(**{name: column})
    assert (f"codes: '{name}'" in " ".join(el.pca(data).notes)) == noted


@pytest.mark.filterwarnings("ignore::eigenlens.DataWarning")
def test_a_column_for_each_year_gets_few_and_short_notes(tmp_path):
    data = pd.DataFrame(factor_table(60, 20), [f"land {i}" for i in range(60)], range(1960, 1980))
    data.iloc[0, :15] = data.iloc[1, 3] = np.nan
    data.rename_axis("land").to_csv(tmp_path / "d.csv")
    notes = " ".join(el.pca(tmp_path / "d.csv").notes)
    assert "Took the numbers" not in notes
    assert "By column: 15 have gaps, '1963' the most (2)." in notes


def test_a_count_of_noes_is_no_identifier():
    assert "lot_no" not in analysed(table(lot_no=SCATTERED))
    assert "Votes_No" in analysed(table(Votes_No=SCATTERED, Votes_Yes=SCATTERED[::-1]))


def test_a_correlation_matrix_given_as_rows_is_pointed_out():
    rows = pd.DataFrame(factor_table(40, 6))
    assert any("pca_from_matrix" in note for note in el.pca(rows.corr()).notes)
    assert not any("pca_from_matrix" in note for note in el.pca(rows[:6].abs()).notes)


def test_a_saved_index_that_repeats_is_pointed_out(tmp_path):
    path, frame = tmp_path / "joined.csv", pd.concat([table()[:7], table()[7:].set_axis(range(5))])
    frame.to_csv(path)
    for data in (path, pd.read_csv(path)):
        assert any("may be an index" in note for note in el.pca(data).notes)
    mended = el.pca(path, id="x1")
    assert not any("may be an index" in note for note in mended.notes)
    assert_close(mended.variables.matrix, frame.corr())


def test_nines_far_from_the_other_values_are_pointed_out():
    frame = table(d=[-999, *SCATTERED[1:]], e=[99, *SCATTERED[:-1]])
    notes = [note for note in el.pca(frame).notes if "stand for gaps" in note]
    assert notes == [
        "Analysed as values, though they may stand for gaps: -999 in 'd'. If so, empty those cells."
    ]


@pytest.mark.filterwarnings("ignore::eigenlens.DataWarning")
@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
def test_flags_and_dates_that_a_file_spells_out_can_be_analysed(suffix, tmp_path):
    days, flags = np.array(SCATTERED) + 18_000.25, pd.Series(SCATTERED) > 15
    frame = table().assign(day=pd.to_datetime(days, unit="D"), flag=flags.astype(object))
    frame.loc[3, "flag"] = None
    path = tmp_path / f"rows.{suffix}"
    (frame.to_csv if suffix == "csv" else frame.to_excel)(path, index=False)
    numbers = table().assign(day=days, flag=flags.astype(float).mask(flags.index == 3))
    expected = el.pca(numbers)
    assert_close(el.pca(path, columns=list(frame)).variables.center, expected.variables.center)
    assert_close(expected.project(path).scores, expected.observations.scores)


@pytest.mark.parametrize("form", ["array", "records", "classes"])
def test_columns_of_the_other_byte_order_take_any_role(form):
    rows = np.random.default_rng(0).normal(size=(30, 4))
    rows[:, 3] = np.arange(30) % 3
    swapped = rows.astype(rows.dtype.newbyteorder())
    data, options = {
        "array": (swapped, {"categories": "x4"}),
        "records": (np.rec.fromarrays(swapped.T, names="x1,x2,x3,x4"), {"categories": "x4"}),
        "classes": (rows[:, :3], {"classes": swapped[:, 3], "within": 1}),
    }[form]
    fit = el.pca(data, scale="none", n_components=1, supplementary_rows=[0], **options)
    centred = rows[1:, :3] - rows[1:, :3].mean(axis=0)
    scores = centred @ np.linalg.svd(centred)[2][0]
    means = [scores[rows[1:, 3] == level].mean() for level in range(3)]
    np.testing.assert_allclose(abs(fit.supplementary.categories.scores["PC1"]), np.abs(means))


def test_a_row_of_totals_in_a_frame_is_pointed_out():
    frame = pd.DataFrame(np.random.default_rng(0).gamma(2, size=(30, 4)))
    assert not any("total" in note for note in el.pca(frame).notes)
    frame.loc["All"] = frame.sum()
    assert any("last row is the total" in note for note in el.pca(frame).notes)
    assert not any("total" in note for note in el.pca(frame, supplementary_rows=["All"]).notes)
