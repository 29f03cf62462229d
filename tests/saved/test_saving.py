"""A loaded model beside the fit that it was saved from."""

import datetime
import warnings

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from scipy import sparse

import eigenlens as el
from eigenlens.methods.saving.without_rows import notes_without_rows
from tests.support import EXAMPLES, factor_table

pytestmark = pytest.mark.filterwarnings("ignore::eigenlens.DataWarning")
TABLE = pd.DataFrame(factor_table(60, 6) + 20, [f"lot {i}x" for i in range(60)], list("abcdef"))
NEW = pd.DataFrame(factor_table(9, 6, seed=1) + 20, columns=list("abcdef"))


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.eigenlens"


def reloaded(fit, path, *results):
    fit.save(path, *results)
    return el.load(path)


def assert_identical(left, right):
    assert_frame_equal(pd.DataFrame(left), pd.DataFrame(right), check_exact=True)


def with_gaps(table):
    return table.mask(np.random.default_rng(0).random(table.shape) < 0.08)


FITS = {
    "default": lambda: el.pca(TABLE),
    "far from zero": lambda: el.pca(TABLE + 1e9, scale="none", ddof=0),
    "huge": lambda: el.pca(TABLE * 1e200),
    "weights": lambda: el.pca(TABLE, weights=np.arange(60) % 3, weight_kind="frequency"),
    "known centres": lambda: el.pca(TABLE, center=[20] * 6, scale=range(1, 7)),
    "uncentred": lambda: el.pca(TABLE, center=False),
    "set aside": lambda: el.pca(TABLE.assign(g=0.1, h=np.nan), n_components=3),
    "renamed": lambda: el.pca(TABLE).rename({"PC1": "size", "PC4": 4}),
    "wide": lambda: el.pca(TABLE[:5]),
    "ill-conditioned": lambda: el.pca(TABLE.assign(a=TABLE["b"] + 1e-6 * TABLE["a"]), retain="all"),
    "em": lambda: el.pca(with_gaps(TABLE)),
    "wide em": lambda: el.pca(with_gaps(TABLE[:6])),
    "nipals": lambda: el.pca(with_gaps(TABLE), missing="nipals", n_components=2),
    "pairwise": lambda: el.pca(with_gaps(TABLE), missing="pairwise"),
    "mean": lambda: el.pca(with_gaps(TABLE), missing="mean"),
    "classes": lambda: el.pca(TABLE, classes=np.arange(60) % 3, within=0.1),
    "robust": lambda: el.pca(TABLE, pair_weights="inverse-distance"),
    "matrix": lambda: el.pca_from_matrix(TABLE.cov(), 60, center=TABLE.mean()),
}


@pytest.mark.parametrize("kind", FITS)
def test_a_loaded_model_gives_the_same_bits(kind, path):
    fit = FITS[kind]()
    loaded, new = reloaded(fit, path), with_gaps(NEW * (1e200 if kind == "huge" else 1))
    for name in ("scores", "standardized_scores", "cos2", "t2", "q", "completed"):
        assert_identical(getattr(loaded.project(new), name), getattr(fit.project(new), name))
    for name in ("statistics", "loadings", "correlations", "communalities"):
        assert_identical(getattr(loaded.variables, name), getattr(fit.variables, name))
    scores = fit.project(new).scores
    assert_identical(loaded.reconstruct(scores), fit.reconstruct(scores))
    assert_identical(loaded.variance, fit.variance)
    assert_identical(loaded.retention, fit.retention)
    assert_identical(loaded.keep(1).equations(), fit.keep(1).equations())
    assert (loaded.n_observations, loaded.rank) == (fit.n_observations, fit.rank)
    assert sorted(loaded.notes) == sorted(fit.notes)
    assert "What was analysed" in loaded.summary()
    try:
        expected = fit.monitor(new, confidence=0.9)
    except el.InputError as error:
        with pytest.raises(el.InputError, match=str(error)[:30]):
            loaded.monitor(new)
    else:
        assert_identical(loaded.monitor(new, confidence=0.9).limits, expected.limits)
    before = path.read_bytes()
    loaded.save(path)
    assert path.read_bytes() == before


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_leading_components_of_an_array(form, path):
    rows = factor_table(590, 600, factors=3, noise=0.2)
    fit = el.pca(form(rows), n_components=3)
    assert fit.rank is None
    loaded = reloaded(fit, path)
    assert_identical(loaded.project(form(rows[:7])).scores, fit.project(form(rows[:7])).scores)
    assert loaded.monitor(rows[:7]).q_limit == fit.monitor(rows[:7]).q_limit
    assert "600 variables" in loaded.summary()


@pytest.mark.parametrize("kind", ["default", "em", "nipals", "classes", "set aside"])
def test_results_come_back_in_order(kind, path):
    fit, y, new = FITS[kind](), np.arange(60.0) + TABLE["a"], with_gaps(NEW)
    rotated = fit.rotate("oblimin").rename({"RC1": "size"})
    results = rotated, fit.regress(y, 1), fit.cluster(2)
    results += rotated.regress(y), fit.cluster(2, on="data")
    reloaded(fit, path, *results).rename({"PC1": "first"}).save(path)
    loaded = el.load(path)
    calls = ("project", "predict", "assign", "predict", "assign")
    for before, after, call in zip(results, loaded.saved, calls, strict=True):
        assert_identical(getattr(after, call)(new), getattr(before, call)(new))
        assert after.summary()
    assert_identical(loaded.saved[1].table, results[1].table)
    assert_identical(loaded.rotate().loadings, fit.rotate().loadings)
    assert b"lot " not in path.read_bytes()


def test_results_of_other_fits_are_refused(path):
    fit = el.pca(TABLE, n_components=2)
    for stranger in (fit.keep(3).rotate(), el.pca(TABLE[1:], n_components=2).cluster(2)):
        with pytest.raises(el.InputError, match="another fit"):
            fit.save(path, stranger)
    with pytest.raises(el.InputError, match="not with a Monitoring"):
        fit.save(path, fit.monitor())
    assert not path.exists()


def test_a_cluster_of_one_row_does_not_give_it_away(path):
    table = TABLE.copy()
    table.iloc[0] += [90, 70, 50, 30, 10, 0]
    fit = el.pca(table, n_components=2)
    clusters = fit.cluster(2, method="single")
    (saved,) = reloaded(fit, path, clusters).saved
    assert sorted(saved.sizes) == [1, 59]
    assert_identical(saved.assign(table), clusters.assign(table))
    assert abs(saved.means - table.iloc[0]).min().min() > 1e-3
    with pytest.raises(el.InputError, match="single row"):
        fit.save(path, fit.cluster(2, method="single", on="data"))


def test_a_matrix_without_centres(path):
    fit = el.pca_from_matrix(TABLE.corr())
    loaded = reloaded(fit, path)
    assert_identical(loaded.variables.loadings, fit.variables.loadings)
    with pytest.raises(el.InputError, match="means"):
        loaded.project(NEW)


@pytest.mark.parametrize(
    "names",
    [
        [900, 902, 904],
        [0.5, 1.5, 2.0],
        ["1", "a\nb", "маса"],
        pd.MultiIndex.from_tuples([("a", 1), ("a", 2), ("b", 1)]),
        pd.date_range("2024-01-01", periods=3, tz="UTC"),
        pd.period_range("2024Q1", periods=3, freq="Q"),
        pd.to_timedelta([1, 2, 3], unit="min"),
        pd.interval_range(0, 3),
        [datetime.date(2024, 1, day) for day in (1, 2, 3)],
    ],
)
def test_names_keep_their_types(names, path):
    table = TABLE[["a", "b", "c"]].set_axis(pd.Index(names, dtype=object), axis=1)
    fit = el.pca(table)
    loaded = reloaded(fit, path)
    assert list(loaded.variables.loadings.index) == list(names)
    assert_identical(loaded.project(table.iloc[:, ::-1]).scores, fit.project(table).scores)


def test_the_file_holds_no_row_label_or_path(tmp_path, path):
    table = TABLE.copy()
    table.loc["lot 7x"] = np.nan
    table.to_csv(tmp_path / "secret.csv")
    fit = el.pca(tmp_path / "secret.csv", supplementary_rows=["lot 9x"])
    assert "lot 7x" in " ".join(fit.notes)
    assert "Set aside 1 row with no values." in reloaded(fit, path).notes
    stored = path.read_bytes()
    assert b"lot " not in stored
    assert b"secret" not in stored
    assert not any(cell.tobytes() in stored for cell in TABLE.to_numpy().ravel())


def test_the_size_does_not_grow_with_the_rows(path):
    el.pca(factor_table(20_000, 6)).save(path)
    assert path.stat().st_size < 3000


def test_notes_end_before_the_first_name_that_is_not_a_column():
    notes = [
        "Filled 'it's a' and 'b'; the variables' means stay.",
        "Dropped 2 rows with gaps in 'b': 'b's lot' and 'O'Neil'. Mend them.",
        "Row 'secret' is odd.",
    ]
    expected = [notes[0], "Dropped 2 rows with gaps in 'b'."]
    assert list(notes_without_rows(notes, ["it's a", "b"])) == expected


def test_what_needs_rows_points_to_project(path):
    loaded = reloaded(el.pca(TABLE), path)
    calls = (lambda: loaded.observations.scores, loaded.reconstruct, loaded.monitor)
    calls += (loaded.cluster, lambda: loaded.regress([1, 2]))
    for call in (*calls, loaded.plot.scores, lambda: loaded.supplementary.observations):
        with pytest.raises(el.InputError, match="project"):
            call()


def test_a_loaded_model_reports_and_exports(tmp_path, path):
    with warnings.catch_warnings(action="error"):
        loaded = reloaded(el.pca(EXAMPLES / "wafers.csv"), path)
    loaded.report(tmp_path / "report.html")
    loaded.export(tmp_path / "tables")
    assert "model.eigenlens" in (tmp_path / "report.html").read_text()
    written = pd.read_csv(tmp_path / "tables" / "variance.csv", index_col=0)
    np.testing.assert_allclose(written["eigenvalue"], loaded.variance["eigenvalue"])


def test_saving_never_destroys_data_or_an_earlier_model(tmp_path, path, monkeypatch):
    TABLE.to_csv(data := tmp_path / "data.txt")
    fit = el.pca(data)
    for target in (data, tmp_path / "other.csv", tmp_path, tmp_path / "absent" / "model"):
        with pytest.raises(el.InputError, match="Cannot write"):
            fit.save(target)
    fit.save(path)
    before = path.read_bytes()

    def full_disk(descriptor):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("os.fsync", full_disk)
    with pytest.raises(el.InputError, match="No space"):
        fit.keep(1).save(path)
    assert path.read_bytes() == before
    assert sorted(tmp_path.iterdir()) == [data, path]
