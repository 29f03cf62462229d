import numpy as np
import pytest
from numpy.testing import assert_allclose

import eigenlens as el
from tests.tensor.planted import planted, with_gaps, with_noise

pytestmark = pytest.mark.filterwarnings("ignore::eigenlens.errors.DataWarning")
every_method = pytest.mark.parametrize("method", ["cp", "greedy", "tucker"])
NOISY = with_noise(planted((25, 8, 7), 3)[0]) + 5


def worst_match(fit, truth):
    """Over the planted terms, the lowest cosine with the fitted term nearest to it."""
    cosines = np.prod([t.T @ f.to_numpy() for t, f in zip(truth, fit.factors, strict=True)], axis=0)
    return np.abs(cosines).max(axis=1).min()


@pytest.mark.parametrize("gaps", [0, 0.4])
@pytest.mark.parametrize("center", [True, False])
@pytest.mark.parametrize(
    ("shape", "rank", "positive"),
    [((20, 9, 8), 3, False), ((20, 12, 10), 3, True), ((10, 6, 5, 4), 5, False)],
)
def test_cp_recovers_planted_factors(shape, rank, positive, center, gaps):
    tensor, truth = planted(shape, rank, positive=positive)
    tensor += center * np.random.default_rng(5).normal(10, 3, shape[1:])
    fit = el.tensor_pca(with_gaps(tensor, gaps), rank, center=center)
    assert fit.converged
    assert worst_match(fit, truth) > 1 - 1e-8
    assert fit.share == pytest.approx(1, abs=1e-10)
    assert_allclose(fit.reconstruct(), tensor, atol=1e-5)


@pytest.mark.parametrize("gaps", [0, 0.3])
def test_cp_recovers_them_under_noise(gaps):
    tensor, truth = planted((60, 20, 15), 4)
    assert worst_match(el.tensor_pca(with_gaps(with_noise(tensor), gaps), 4), truth) > 0.998


@pytest.mark.parametrize("gaps", [0, 0.3])
def test_tucker_recovers_planted_subspaces(gaps):
    random = np.random.default_rng(0)
    truth = [np.linalg.qr(random.standard_normal(size)).Q for size in [(20, 4), (9, 3), (8, 2)]]
    tensor = np.einsum("abc,ia,jb,kc->ijk", random.standard_normal((4, 3, 2)), *truth) + 1
    fit = el.tensor_pca(with_gaps(tensor, gaps), (4, 3, 2), "tucker")
    for factor, basis in zip(map(np.asarray, fit.factors), truth[1:], strict=True):
        assert_allclose(factor.T @ factor, np.eye(basis.shape[1]), atol=1e-12)
        assert_allclose(factor @ factor.T, basis @ basis.T, atol=1e-8)
    rebuilt = np.einsum("ia,abc,jb,kc->ijk", fit.scores, fit.core, *fit.factors) + fit.center
    assert_allclose(rebuilt, tensor, atol=1e-8)


def test_greedy_recovers_orthogonal_terms_in_order():
    random = np.random.default_rng(0)
    truth = [np.linalg.qr(random.standard_normal((size, 3))).Q for size in (12, 7, 6)]
    tensor = np.einsum("r,ir,jr,kr->ijk", [4, 2, 1], *truth)
    fit = el.tensor_pca(tensor, 3, "greedy", center=False)
    assert worst_match(fit, truth[1:]) > 1 - 1e-12
    assert_allclose(fit.variance["share"], np.array([16, 4, 1]) / 21)


@pytest.mark.parametrize("gaps", [0, 0.2])
def test_greedy_components_are_nested(gaps):
    few, many = (el.tensor_pca(with_gaps(NOISY, gaps), count, "greedy") for count in (2, 4))
    for short, long in zip([few.scores, *few.factors], [many.scores, *many.factors], strict=True):
        assert_allclose(short, long.iloc[:, :2], atol=1e-10)


@every_method
@pytest.mark.parametrize("shape", [(30, 6), (7, 40), (30, 1, 6)])
def test_a_matrix_gives_ordinary_pca(method, shape):
    tensor = np.random.default_rng(0).normal(3, 1, shape)
    matrix = tensor.reshape(shape[0], -1)
    left, sizes, right = np.linalg.svd(matrix - matrix.mean(axis=0), full_matrices=False)
    signs = np.sign(right[range(3), np.abs(right[:3]).argmax(axis=1)])
    fit = el.tensor_pca(tensor, 3, method)
    assert_allclose(fit.factors[-1], right[:3].T * signs, atol=1e-9)
    assert_allclose(fit.scores, left[:, :3] * sizes[:3] * signs, atol=1e-9)
    assert_allclose(fit.variance["share"], sizes[:3] ** 2 / (sizes**2).sum())


@every_method
@pytest.mark.parametrize("gaps", [0, 0.2])
def test_shares_scores_and_signs_agree_with_their_definitions(method, gaps):
    tensor = with_gaps(NOISY, gaps)
    original = tensor.copy()
    fit = el.tensor_pca(tensor, 3, method)
    total = np.nansum((tensor - np.nanmean(tensor, axis=0)) ** 2)
    for count in 1, 2, 3:
        rebuilt = fit.reconstruct(fit.scores * (np.arange(3) < count))
        share = 1 - np.nansum((tensor - rebuilt) ** 2) / total
        assert fit.variance["cumulative_share"].iloc[count - 1] == pytest.approx(share)
    assert fit.share == pytest.approx(share)
    assert fit.variance["share"].is_monotonic_decreasing
    assert_allclose(fit.project(tensor), fit.scores, atol=1e-9)
    for column in (column for factor in fit.factors for column in factor.to_numpy().T):
        assert column[abs(column) >= 0.999 * abs(column).max()][0] > 0
    assert fit.scores.equals(el.tensor_pca(tensor, 3, method).scores)
    assert np.array_equal(tensor, original, equal_nan=True)


@every_method
def test_order_offset_units_and_seed_do_not_matter(method):
    scores = el.tensor_pca(NOISY, 3, method).scores
    moved = el.tensor_pca(np.asfortranarray(NOISY[::-1]) + 1e9, 3, method, seed=7)
    assert_allclose(moved.scores[::-1], scores, atol=1e-2)
    for unit in 1e-100, 1e100:
        assert_allclose(el.tensor_pca(NOISY * unit, 3, method).scores / unit, scores, atol=1e-2)


@every_method
def test_one_gap_in_a_rank_one_tensor_is_recovered(method):
    tensor = np.einsum("i,j,k->ijk", [1.0, 2, 3, 4], [1, 2, 3], [1, 2])
    with pytest.warns(el.DataWarning, match="1 of 24 cells"):
        fit = el.tensor_pca(np.ma.masked_equal(tensor, 24), 1, method, center=False)
    assert_allclose(fit.reconstruct(), tensor, rtol=1e-8)


def test_a_cell_that_no_observation_has_is_filled():
    tensor, _ = planted((20, 9, 8), 2, positive=True)
    fit = el.tensor_pca(np.where(np.eye(9, 8), np.nan, tensor), 2)
    assert_allclose(fit.reconstruct(), tensor, atol=1e-7)
    assert "extrapolated" in fit.notes[1]


@pytest.mark.parametrize("method", ["cp", "tucker"])
def test_new_observations_are_projected_around_their_gaps(method):
    tensor, _ = planted((30, 8, 7), 3)
    fit = el.tensor_pca(tensor[:20], 3, method)
    assert_allclose(
        fit.reconstruct(fit.project(with_gaps(tensor[20:], 0.5))), tensor[20:], atol=1e-6
    )
    assert_allclose(fit.project(tensor[4]), fit.scores.iloc[[4]], atol=1e-9)
    with pytest.raises(el.InputError, match=r"shape \(8, 7\)"):
        fit.project(tensor.swapaxes(1, 2))
    with pytest.raises(el.InputError, match="3 columns"):
        fit.reconstruct(np.ones((2, 4)))


def test_cancelling_terms_and_no_convergence_are_noted():
    # This tensor has rank 3, and ever larger pairs of terms come ever closer to it.
    tensor = np.zeros((2, 2, 2))
    tensor[0, 0, 1] = tensor[0, 1, 0] = tensor[1, 0, 0] = 1
    fit = el.tensor_pca(tensor, 2, center=False)
    assert not fit.converged
    assert "did not converge" in fit.notes[0]
    assert "cancel" in fit.notes[1]
    assert el.tensor_pca(NOISY, 3).notes == []


@every_method
def test_more_components_than_the_data_hold_do_no_harm(method):
    tensor = np.zeros((6, 5, 4), int)
    tensor[:, 0, 0] = range(6)
    fit = el.tensor_pca(tensor, 3, method)
    assert_allclose(fit.reconstruct(), tensor, atol=1e-9)
    assert fit.notes


@pytest.mark.parametrize("noise", [0, 0.3])
def test_spare_cp_terms_are_noted(noise):
    tensor = with_noise(planted((40, 30, 20), 3)[0], noise)
    assert el.tensor_pca(tensor, 2).notes == el.tensor_pca(tensor, 3).notes == []
    assert "at most 3 directions" in el.tensor_pca(tensor, 4).notes[-1]


def test_a_tucker_rank_that_the_others_cannot_fill_is_lowered():
    fit = el.tensor_pca(NOISY, (9, 2, 2), "tucker")
    assert fit.core.shape == (4, 2, 2)
    assert "(4, 2, 2)" in fit.notes[0]
    assert el.tensor_pca(NOISY, NOISY.shape, "tucker").share == pytest.approx(1)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((NOISY, 0), "whole number"),
        ((NOISY, 2.5), "whole number"),
        ((NOISY, 57), "at most 56"),
        ((NOISY[:, 0], 8), "at most 7"),
        ((NOISY, (2, 2, 2)), "'tucker'"),
        ((NOISY, (2, 2), "tucker"), "3 axes"),
        ((NOISY, (2, 9, 2), "tucker"), "Axis 1 has the length 8"),
        ((NOISY, 2, "tuker"), "Did you mean 'tucker'"),
        ((NOISY[:1], 1), "2 observations"),
        ((NOISY[0, 0], 1), "two or more axes"),
        ((np.full((4, 3, 2), 0.1), 1), "do not vary"),
        ((with_gaps(np.full((9, 3, 2), 0.1), 0.2), 1), "do not vary"),
        ((NOISY * 1e200, 1), "too large"),
        ((NOISY * 1j, 1), "real numbers"),
        (([[1, 2], [3]], 1), "differ in shape"),
        ((np.where(NOISY[1, 2, 3] == NOISY, np.inf, NOISY), 1), r"\[1, 2, 3\] is infinite"),
        ((np.where(np.arange(7) == 4, np.nan, NOISY), 1), "Position 4 on axis 2"),
    ],
)
def test_bad_input_is_named(arguments, message):
    with pytest.raises(el.InputError, match=message):
        el.tensor_pca(*arguments)
