"""The same content gives the same fit whether it is seen whole, held in parts or streamed.

Only a streamed file may be refused instead, and then the message names the cause.
"""

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest

import eigenlens as el
from eigenlens.data.files import limits

pytestmark = pytest.mark.filterwarnings("ignore::eigenlens.DataWarning")

ROWS = 2400
NOISE = np.random.default_rng(0).normal(size=(ROWS, 4))
SIGNED = pd.DataFrame(NOISE @ np.tri(4).T, columns=list("abcd")).round(3)
DATA = (SIGNED + 20).round(3)
PLACE = np.arange(ROWS)
MIDDLE = (PLACE > 300) & (PLACE < 2100)
SPOT = (PLACE > 1190) & (PLACE < 1200)
"""Between the parts that are sampled."""
SIZES = {"whole": (10**7, 10**7), "held": (2000, 10**7), "streamed": (2000, 5000)}


@pytest.fixture
def fit(tmp_path, monkeypatch):
    def fit(content, size, **options):
        sample, held = SIZES[size]
        for name, value in {
            "SAMPLE": sample,
            "PART": 3000,
            "HELD": held,
            "HELD_WIDE": 10**7,
        }.items():
            monkeypatch.setattr(limits, f"{name}_BYTES", value)
        text = content if isinstance(content, str) else content.to_csv(index=False)
        (tmp_path / "t.csv").write_text(text)
        return el.pca(tmp_path / "t.csv", **options)

    return fit


def assert_fit_of(found, data):
    assert list(found.variables.center.index) == list(data)
    assert found.n_observations == len(data)
    np.testing.assert_allclose(found.variables.center, data.mean(), atol=1e-12)


def with_rows(data, *rows):
    return pd.concat([data, pd.DataFrame(rows)])


def with_subtotals(data, edges, above=False):
    pieces = []
    for start, stop in zip([0, *edges], edges, strict=False):
        group = data[start:stop]
        pieces += [group, group.sum().to_frame().T.round(3)][:: -1 if above else 1]
    return pd.concat([*pieces, data[edges[-1] :]])


SUBTOTALS = {
    "two long groups": with_subtotals(DATA, [900, 1700]),
    "one group": with_subtotals(DATA, [1200]),
    "within the first part": with_subtotals(DATA, [75, 80, 700]),
    "short groups": with_subtotals(DATA, range(4, ROWS + 1, 4)),
    "a group of one row": with_subtotals(DATA, [300, 600, 601, 900]),
    "and a grand total": with_rows(with_subtotals(DATA, [1000, ROWS]), DATA.sum()),
    "above their groups": with_subtotals(DATA, [900, 1700, ROWS], above=True),
    "a pivot table": with_rows(with_subtotals(DATA, [700, 2330, ROWS], above=True), DATA.sum()),
    "two levels": pd.concat(
        with_rows(with_subtotals(half, [500, 1200]), half.sum())
        for half in (DATA[:1200], DATA[1200:])
    ),
    "numbers of either sign": with_subtotals(SIGNED, [900, 1700]),
}


@pytest.mark.parametrize("form", SUBTOTALS)
def test_subtotals_are_skipped_or_named(fit, form):
    for size in ("whole", "held"):
        assert_fit_of(fit(SUBTOTALS[form], size), SIGNED if "sign" in form else DATA)
    with pytest.raises(el.InputError, match=r"^Line \d+ .* holds the (sub)?totals of other rows"):
        fit(SUBTOTALS[form], "streamed")


def test_the_line_of_a_subtotal_is_exact_also_in_new_rows(fit, tmp_path):
    model = el.pca(DATA)
    with pytest.raises(el.InputError, match=r"^Line 902 "):
        fit(SUBTOTALS["two long groups"], "streamed")
    with pytest.raises(el.InputError, match=r"^Line 902 "):
        _ = model.project(tmp_path / "t.csv").scores


@pytest.mark.parametrize("size", SIZES)
@pytest.mark.parametrize("rows", [["mean"], ["sum", "mean"], ["mean", "sum"]])
def test_unlabelled_rows_at_the_foot(fit, size, rows):
    assert_fit_of(fit(with_rows(DATA, *(DATA.agg(row).round(4) for row in rows)), size), DATA)


def test_means_that_the_ends_do_not_resemble(fit):
    data = DATA.add(50 * MIDDLE, axis=0).round(3)
    content = with_rows(data, data.mean())
    for size in ("whole", "held"):
        assert_fit_of(fit(content, size), data)
    with pytest.raises(el.InputError, match=r"^Line 2402 .* holds the means"):
        fit(content, "streamed")


@pytest.mark.parametrize("size", SIZES)
@pytest.mark.parametrize(
    "data",
    [
        DATA.mask(np.c_[SPOT, SPOT, SPOT, SPOT], 99999.0),
        np.exp(2 * SIGNED).round(3),
        (SIGNED / NOISE[:, :1] ** 2).round(2),
        (SIGNED > 2).astype(int).assign(e=1 + PLACE % 2),
        DATA.cumsum().round(3),
        DATA.assign(year=1950 + PLACE // 40),
        DATA.assign(year=1950 + PLACE // 170),
    ],
)
def test_what_is_only_data(fit, size, data):
    assert_fit_of(fit(data, size), data)


LATE_MEASUREMENTS = {
    "calendar years": DATA.assign(speed=np.where(SPOT, 2500, 2000 + PLACE % 2)),
    "row numbers": pd.DataFrame({"t": PLACE + SPOT / 2}).join(DATA),
    "identifiers": DATA.assign(id=np.where(SPOT, 7, PLACE)),
}


@pytest.mark.parametrize("kind", LATE_MEASUREMENTS)
def test_a_column_that_is_a_measurement_after_all(fit, kind):
    data = LATE_MEASUREMENTS[kind]
    for size in ("whole", "held"):
        assert_fit_of(fit(data, size), data)
    with pytest.raises(el.InputError, match=f"begins as .*{kind}"):
        fit(data, "streamed")
    with pytest.raises(el.InputError, match=f"begins as .*{kind}"):
        el.pca(dd.from_pandas(data, npartitions=40))
    assert_fit_of(fit(data, "streamed", columns=list(data)), data)


@pytest.mark.parametrize("size", SIZES)
@pytest.mark.parametrize(
    ("ends", "middle", "message"),
    [
        ("OFF", DATA["a"].astype(str), "Column 'e' begins as text|'OFF' is not a plain number"),
        ("14%", "0.15", "percent sign"),
        ("0.15", "14%", "percent sign"),
        ("$3", "€4", "currency"),
        ("987", "1.234", "--decimal"),
    ],
)
def test_a_column_that_changes_its_form(fit, size, ends, middle, message):
    data = (DATA * 10).round().astype(int).assign(e=np.where(MIDDLE, middle, ends))
    with pytest.raises(el.InputError, match=message):
        fit(data.to_csv(sep=";", index=False), size)
    assert fit(data.to_csv(sep=";", index=False), size, exclude="e").n_observations == ROWS


def test_a_code_whose_zeros_come_late(fit):
    data = DATA.assign(zip=np.where(SPOT, "02134", (90000 + 3 * PLACE).astype(str)))
    for size in ("whole", "held"):
        assert_fit_of(fit(data, size), DATA)
    with pytest.raises(el.InputError, match="Line 1193, column 'zip': '02134'"):
        fit(data, "streamed")


@pytest.mark.parametrize("size", SIZES)
def test_a_gap_among_categories(fit, size):
    lost = PLACE % 50 == 3
    data = DATA.assign(
        a=DATA["a"].mask(lost), sex=np.where(lost, None, np.resize(["m", "f"], ROWS))
    )
    found = fit(data.to_csv(index=False, na_rep="NA"), size)
    assert list(found.supplementary.categories.scores.loc["sex"].index) == ["f", "m"]


def assert_levels_of(found, name, levels):
    rows = ((DATA - DATA.mean()) / DATA.std()).to_numpy()
    scores = rows @ np.linalg.svd(rows, full_matrices=False)[2][0]
    means = pd.Series(scores).groupby(levels).mean()
    shown = found.supplementary.categories.scores.loc[name, "PC1"]
    assert_fit_of(found, DATA)
    np.testing.assert_allclose(abs(shown[means.index]), abs(means), atol=1e-10)


def write_folder(folder, data):
    for number, start in enumerate(range(0, ROWS, 600)):
        part = data[start : start + 600].infer_objects()
        part.to_parquet(folder / f"{number}.parquet", index=False)


@pytest.mark.parametrize("options", [{}, {"supplementary": "state"}])
def test_text_that_has_no_type_in_the_first_files(tmp_path, small_limits, options):
    state = pd.Series(np.where(PLACE < 1300, None, np.where(PLACE % 3, "on", "off")), dtype=object)
    write_folder(tmp_path, DATA.assign(state=state))
    assert_levels_of(el.pca(tmp_path, **options), "state", state)


def test_sorted_codes_that_begin_like_numbers(tmp_path, small_limits):
    codes = pd.Series(np.where(PLACE < 2390, (1 + PLACE // 200).astype(str), "X"))
    write_folder(tmp_path, DATA.assign(chromosome=codes))
    assert_levels_of(el.pca(tmp_path, categories="chromosome"), "chromosome", codes)


def test_a_late_word_among_numbers_stored_as_text(tmp_path, small_limits):
    data = DATA.assign(d=DATA["d"].astype(str).mask(PLACE == 2000, "broken"))
    data.to_parquet(tmp_path / "t.parquet", row_group_size=600)
    with pytest.raises(el.InputError, match="Row 2000, column 'd': 'broken'"):
        el.pca(tmp_path / "t.parquet")
