import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.linalg import subspace_angles

import eigenlens as el
from eigenlens.methods.stability import influence
from tests.support import EXAMPLES, assert_close, factor_table, textbook

pytestmark = pytest.mark.filterwarnings("ignore::eigenlens.DataWarning")


def by_refitting(rows, k, places=None, weights=None, **options):
    def fitted(kept):
        given = {} if weights is None else {"weights": weights[kept]}
        fit = el.pca(rows[kept], n_components=k, **options, **given)
        names = [f"x{j + 1}" for j in range(rows.shape[1])]
        vectors = fit.variables.eigenvectors.reindex(names, fill_value=0)
        return fit.variance["eigenvalue"].to_numpy()[:k], vectors.to_numpy()

    everything = np.arange(len(rows))
    values, vectors = fitted(everything)
    refits = (fitted(everything != i) for i in (everything if places is None else places))
    return np.array(
        [
            [*(new - values), np.degrees(subspace_angles(vectors, axes).max())]
            for new, axes in refits
        ]
    )


@pytest.mark.parametrize("shape", [(14, 5), (9, 25)])
@pytest.mark.parametrize("kind", ["standard", "none", "pareto", "given", "known", "raw", "weights"])
def test_influence_equals_refitting_row_by_row(shape, kind):
    rows = factor_table(*shape) + 3
    options = {
        "given": {"scale": np.linspace(1, 2, shape[1]), "ddof": 0},
        "known": {"center": np.full(shape[1], 2.5)},
        "raw": {"center": False},
        "weights": {"weights": np.linspace(0.5, 3, shape[0])},
    }.get(kind, {"scale": kind})
    table = el.pca(rows, n_components=2, **options).influence()
    assert list(table.columns) == ["PC1", "PC2", "angle"]
    assert_close(table, by_refitting(rows, 2, **options), 1e-8)


def test_a_variable_that_one_row_keeps_from_being_constant():
    rows = factor_table(12, 4)
    rows[:, 2] = 7.0
    rows[5, 2] = 8.0
    assert_close(el.pca(rows, n_components=2).influence(), by_refitting(rows, 2), 1e-8)


def test_a_wild_row_costs_no_digits():
    rows = factor_table(15, 4)
    rows[3, 1] = 1e9
    assert_close(el.pca(rows, n_components=2).influence(), by_refitting(rows, 2), 1e-8)


@pytest.mark.parametrize("shape", [(15, 4), (10, 30)])
def test_a_wild_cell_does_not_hide_the_later_components_of_a_covariance_fit(shape):
    rows = factor_table(*shape)
    rows[3, 1] = 999_999_999
    found = el.pca(rows, n_components=2, scale="none").influence()
    np.testing.assert_allclose(found, by_refitting(rows, 2, scale="none"), 1e-4)


def test_frequency_weights_lose_one_observation():
    rows, counts = factor_table(8, 4), np.array([3, 1, 2, 1, 4, 1, 2, 2])
    weighted = el.pca(rows, n_components=2, weights=counts, weight_kind="frequency").influence()
    repeated = el.pca(rows.repeat(counts, axis=0), n_components=2).influence()
    assert_close(weighted, repeated.iloc[counts.cumsum() - 1])


@pytest.mark.parametrize("options", [{}, {"scale": "pareto"}, {"scale": "none", "center": [1] * 6}])
def test_screening_finds_the_leading_rows_and_computes_them_exactly(monkeypatch, options):
    rows = factor_table(1500, 6)
    rows[[10, 700]] += [0, 9, 0, -9, 0, 0]
    fit = el.pca(rows, n_components=2, **options)
    exact = fit.influence()
    monkeypatch.setattr(influence, "MOST_EXACT_ROWS", 1000)
    screened = fit.influence()
    refitted = screened.pop("exact")
    assert refitted.sum() == influence.LEADING_ROWS
    assert refitted[exact["angle"].nlargest(10).index].all()
    assert_close(screened[refitted], exact[refitted], 1e-8)
    for column in exact:
        assert_close(screened[column][~refitted], exact[column][~refitted], 0.03)


def test_screening_a_sparse_fit_of_leading_components():
    rows = factor_table(900, 700) * (np.random.default_rng(0).random((900, 700)) < 0.1)
    fit = el.pca(sparse.csr_array(rows), n_components=1)
    assert fit.rank is None
    table = fit.influence()
    top = table.index[table.pop("exact")][0]
    expected = by_refitting(rows, 1, [top, 0], scale="none")
    assert_close(table.loc[top], expected[0], 1e-4)
    assert_close(table.loc[0], expected[1], 0.1)


def test_the_wafers_are_not_stable_though_their_first_share_is():
    found = el.pca(EXAMPLES / "wafers.csv").sensitivity()
    assert [str(label) for label in found.dropped] == ["2", "4"]
    expected = textbook("wafers_without_2_and_4")["recomputed"]["eigenvalues"]
    assert_close(found.fit.variance["eigenvalue"], expected)
    assert round(found.angles["PC1"]) == 53
    assert round(found.subspace_angle) == 16
    assert found.stable is False
    said = " ".join(found.summary().split())
    assert all(part in said for part in ("Not stable", "53 degrees", "59% to 58%", "18 degrees"))


def test_clean_rows_are_stable_and_a_planted_row_is_found():
    rows = factor_table(300, 6, factors=2)
    assert el.pca(rows, n_components=2).sensitivity().stable
    rows[17] = [40, -40, 40, 40, -40, 0]
    frame = pd.DataFrame(rows, index=[*range(150), *range(150)]).add_prefix("v")
    found = el.pca(frame, n_components=2).sensitivity()
    assert (found.dropped, found.stable, found.fit.n_observations) == ([17], False, 299)


def test_components_that_only_change_places_are_followed():
    rows = np.array([[1, 0, 0], [-1, 0, 0], [0, 1.2, 0], [0, -1.2, 0], [0, 0, 0.1], [0, 0, -0.1]])
    rows = np.vstack([rows, [[2, 0, 0], [-2, 0, 0]]])
    found = el.pca(rows, scale="none", n_components=2).sensitivity([6, 7])
    assert found.angles.max() < 1e-9
    assert_close(found.variance["eigenvalue_without"], [2 / 5, 2.88 / 5])
    assert "order changes" in found.summary()


def test_what_cannot_be_done_says_why():
    fit = el.pca(EXAMPLES / "wafers.csv")
    with pytest.raises(el.InputError, match="no row has such a label"):
        fit.sensitivity(drop=[99])
    with pytest.raises(el.InputError, match="the fit fails"):
        fit.sensitivity(drop=range(1, 10))
    matrix = el.pca_from_matrix(fit.variables.matrix, 10)
    for method in (matrix.influence, matrix.sensitivity, matrix.bootstrap):
        with pytest.raises(el.InputError, match="matrix"):
            method()


@pytest.mark.parametrize("missing", ["em", "mean", "pairwise"])
def test_gaps_are_treated_anew_in_each_refit(missing):
    rows = factor_table(25, 4)
    rows[np.random.default_rng(0).random(rows.shape) < 0.1] = np.nan
    fit = el.pca(rows, n_components=2, missing=missing)
    # EM itself stops at a relative change of 1e-6.
    assert_close(fit.influence(), by_refitting(rows, 2, missing=missing), 1e-5)
    intervals, values = fit.bootstrap(20).eigenvalues, fit.variance["eigenvalue"][:2]
    assert ((intervals["low"] < values) & (values < intervals["high"])).all()


def test_screening_leading_components_sees_turns_towards_the_next_ones():
    rows = factor_table(700, 520)
    fit = el.pca(sparse.csr_array(rows), n_components=2)
    assert fit.rank is None
    table = fit.influence()
    some = table.index[~table["exact"]][:6]
    expected = np.asarray(by_refitting(rows, 2, some, scale="none"))[:, -1]
    np.testing.assert_allclose(table["angle"][some], expected, 0.05)


@pytest.mark.filterwarnings("ignore::eigenlens.DataWarning")
def test_screening_refits_the_few_rows_that_hold_a_variable():
    rows = factor_table(600, 6)
    rows[5:, 0] = np.nan
    table = el.pca(rows, n_components=2).influence()
    expected = by_refitting(rows, 2, range(5))
    worst = np.argsort(expected[:, -1])[-3:]
    assert table["exact"][worst].all()
    assert_close(table.iloc[worst, :3], expected[worst], 1e-3)
