"""The estimator beside scikit-learn's own, with its full SVD as the truth."""

import gc
import pickle
import warnings
import weakref

import numpy as np
import pandas as pd
import pytest
from scipy import sparse, stats
from sklearn import decomposition
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.utils.estimator_checks import parametrize_with_checks

import eigenlens as el
from eigenlens.sklearn import PCA
from tests.support import B, assert_close, factor_table

ATTRIBUTES = ("components_", "explained_variance_", "explained_variance_ratio_")
ATTRIBUTES += ("singular_values_", "mean_")
ROWS = factor_table(80, 7) + 5


def theirs(*arguments, **keywords):
    return decomposition.PCA(*arguments, svd_solver="full", **keywords)


def assert_same(ours, truth, tolerance=1e-9):
    for name in ATTRIBUTES:
        assert_close(getattr(ours, name), getattr(truth, name), tolerance)
    assert (ours.n_components_, ours.n_samples_) == (truth.n_components_, truth.n_samples_)
    assert ours.noise_variance_ == pytest.approx(truth.noise_variance_, rel=100 * tolerance)


def counted_by_rows(estimator):
    kinds = ("dense", "sparse") if estimator.n_components is None else ()
    reason = "the number of components depends on the number of rows"
    return {f"check_sample_weight_equivalence_on_{kind}_data": reason for kind in kinds}


@parametrize_with_checks(
    [PCA(), PCA(1, whiten=True, scale=True, missing="error")],
    expected_failed_checks=counted_by_rows,
)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def test_the_arguments_and_defaults_are_scikit_learns():
    assert decomposition.PCA().get_params().items() <= PCA().get_params().items()


@pytest.mark.parametrize("wanted", [None, 0, 1, 3, 7, 0.5, 0.9, 0.999999, "mle"])
def test_every_form_of_n_components(wanted):
    ours, truth, new = PCA(wanted).fit(ROWS), theirs(wanted).fit(ROWS), factor_table(9, 7, seed=1)
    assert ours.transform(new).shape == (9, truth.n_components_)
    assert_close(ours.get_covariance(), truth.get_covariance())
    assert_close(ours.get_precision(), truth.get_precision())
    assert_close(ours.score_samples(new), truth.score_samples(new))
    if wanted != 0:
        assert_same(ours, truth)
        scores = truth.transform(new)
        assert_close(ours.transform(new), scores)
        assert_close(ours.inverse_transform(scores), truth.inverse_transform(scores))


@pytest.mark.parametrize("seed", range(20))
def test_mle_is_minkas_choice(seed):
    random = np.random.default_rng(seed)
    rows = factor_table(random.integers(25, 90), random.integers(2, 20), seed % 7, seed, noise=2)
    assert PCA("mle").fit(rows).n_components_ == theirs("mle").fit(rows).n_components_


@pytest.mark.parametrize("shape", [(30, 200), (700, 600), (2200, 1000)])
def test_each_route(shape):
    rows = factor_table(*shape, factors=5) + 3
    ours, truth = PCA(4), decomposition.PCA(4, svd_solver="arpack", random_state=0)
    assert_close(ours.fit_transform(rows), truth.fit_transform(rows), 1e-6)
    assert_same(ours, truth, 1e-6)


@pytest.mark.parametrize(
    "rows",
    [
        factor_table(6, 40),
        np.c_[ROWS[:, :2], np.full(80, 0.1), ROWS[:, 2:], ROWS[:, 0] + ROWS[:, 1], np.zeros(80)],
        np.tile(factor_table(3, 9), (4, 1)),
        np.full((5, 3), 2.5),
    ],
    ids=["wide", "constant and dependent columns", "repeated rows", "all constant"],
)
@pytest.mark.parametrize("scale", [False, True])
def test_components_beyond_the_rank(rows, scale):
    with warnings.catch_warnings(action="error"):
        ours = PCA(whiten=True, scale=scale).fit(rows)
    side, rank = min(rows.shape), np.linalg.matrix_rank(rows - rows.mean(axis=0), tol=1e-9)
    assert ours.components_.shape == (side, rows.shape[1])
    assert_close(ours.components_ @ ours.components_.T, np.eye(side))
    scores = ours.transform(rows)
    np.testing.assert_allclose(scores.var(axis=0, ddof=1), np.arange(side) < rank, atol=1e-9)
    assert_close(ours.inverse_transform(scores), rows)
    assert ours.score(rows) == -np.inf
    with pytest.raises(ValueError, match="singular"):
        ours.get_precision()


def test_whitening_changes_only_the_scores():
    plain, white = PCA(3).fit(ROWS), PCA(3, whiten=True).fit(ROWS)
    assert_close(white.transform(ROWS), theirs(3, whiten=True).fit_transform(ROWS))
    assert white.score(ROWS) == plain.score(ROWS)
    assert (white.get_covariance() == plain.get_covariance()).all()
    assert (white.get_precision() == plain.get_precision()).all()


def test_scaling():
    rows, deviations = ROWS * np.arange(1, 8), ROWS.std(axis=0, ddof=1)
    ours, truth = PCA(3, scale="standard").fit(rows), theirs(3).fit(ROWS / deviations)
    assert_close(ours.transform(rows), truth.transform(ROWS / deviations))
    assert_close(PCA(scale=True).fit(rows).get_covariance(), np.cov(rows.T))
    normal = stats.multivariate_normal(ours.mean_, ours.get_covariance())
    assert_close(ours.score_samples(rows), normal.logpdf(rows))


def test_weights_repeat_rows():
    weights = np.arange(80) % 4
    assert_same(PCA(3).fit(ROWS, sample_weight=weights), theirs(3).fit(ROWS.repeat(weights, 0)))


@pytest.mark.parametrize("total", [0.8, 1 + 1e-15, 1 + 1e-7])
@pytest.mark.parametrize("method", ["fit", "partial_fit"])
def test_shares_are_refused_as_weights(total, method):
    with pytest.raises(ValueError, match="sample_weight counts"):
        getattr(PCA(3), method)(ROWS, sample_weight=np.full(80, total / 80)).transform(ROWS)


def test_an_edited_mean_and_components_take_effect():
    ours, truth = PCA(3).fit(ROWS), theirs(3).fit(ROWS)
    for each in ours, truth:
        each.mean_, each.components_ = ROWS[0], -each.components_[:2]
    scores = truth.transform(ROWS)
    assert_close(ours.transform(ROWS), scores)
    assert_close(ours.inverse_transform(scores), truth.inverse_transform(scores))


@pytest.mark.parametrize(("offset", "kind"), [(1e9, np.float64), (1e4, np.float32), (9, np.uint8)])
def test_types_and_offsets(offset, kind):
    rows = (B + offset).astype(kind)
    ours = PCA().fit(rows)
    scores, result = ours.transform(rows), np.float32 if kind == np.float32 else np.float64
    assert_close(ours.explained_variance_, [50 / 11, 50 / 99], 1e-6)
    assert_close(scores, B @ [[1, 1], [1, -1]] / np.sqrt(2), 1e-6)
    results = (scores, ours.components_, ours.inverse_transform(scores), ours.score_samples(rows))
    assert {array.dtype.type for array in results} == {result}


@pytest.mark.parametrize("form", [sparse.csr_matrix, sparse.csc_array, sparse.coo_array])
def test_sparse_rows(form):
    rows = np.where(ROWS > 6, ROWS, 0)
    ours, truth = PCA(3).fit(form(rows)), theirs(3).fit(rows)
    assert_same(ours, truth)
    assert_close(ours.transform(form(rows)), truth.transform(rows))
    assert_close(ours.score_samples(form(rows)), truth.score_samples(rows))


@pytest.mark.parametrize("size", [1, 3, 50])
@pytest.mark.parametrize("wanted", [None, 4, 0.9])
def test_batches_of_any_size(size, wanted):
    rows, weights, ours = np.c_[ROWS + 1e6, np.ones(80)], np.arange(80) % 3, PCA(wanted)
    weights[:: min(size, 2)] += 1
    for start in range(0, 80, size):
        run = slice(start, start + size)
        ours.partial_fit(rows[run], sample_weight=weights[run])
        if start < 5:
            assert np.isfinite(ours.transform(rows)).all()
    assert_same(pickle.loads(pickle.dumps(ours)), theirs(wanted).fit(rows.repeat(weights, 0)), 1e-8)


@pytest.mark.parametrize("first", [4, 40])
def test_batches_go_on_from_a_fit_and_a_fit_starts_anew(first):
    ours = PCA(3, scale=True).fit(ROWS[:first]).partial_fit(ROWS[first:])
    assert_same(ours, PCA(3, scale=True).fit(ROWS))
    assert ours.fit(ROWS[:20]).n_samples_ == 20


def test_a_refused_batch_loses_nothing():
    ours = PCA(2).partial_fit(ROWS)
    for cell, cause in ((np.nan, "complete rows"), (np.inf, "infinite")):
        with pytest.raises(ValueError, match=cause):
            ours.partial_fit(np.r_[ROWS[:3], np.full((1, 7), cell)])
    for size in (1e200, 1e-200):
        with pytest.raises(ValueError, match="to square"):
            ours.partial_fit(ROWS * size)
    assert_same(ours, theirs(2).fit(ROWS))


@pytest.mark.parametrize("wanted", [None, 3, 0.9])
@pytest.mark.parametrize("shape", [(80, 7), (12, 30)])
def test_gaps_are_filled_as_by_the_library(wanted, shape):
    rows = factor_table(*shape)
    rows[np.random.default_rng(0).random(shape) < 0.1] = np.nan
    padded = np.c_[np.where(np.arange(len(rows)) % 2, 4, np.nan), rows, rows[:, 0] * np.nan]
    with warnings.catch_warnings(action="error"):
        scores = PCA(wanted).fit_transform(np.r_[padded, padded[:1] * np.nan])
    with pytest.warns(el.DataWarning):
        expected = el.pca(rows, scale="none", n_components=2).observations.scores
    assert_close(scores[:, :2], np.r_[expected, [[0, 0]]], 1e-6)


@pytest.mark.parametrize("wanted", [2, 7])
def test_the_likelihood_of_a_row_with_gaps_is_that_of_its_other_cells(wanted):
    ours, seen = PCA(wanted, scale=True).fit(ROWS), np.array([1, 0, 1, 1, 0, 0, 1], bool)
    normal = stats.multivariate_normal(ours.mean_[seen], ours.get_covariance()[np.ix_(seen, seen)])
    assert_close(ours.score_samples(np.where(seen, ROWS, np.nan)), normal.logpdf(ROWS[:, seen]))


@pytest.mark.parametrize("order", "CF")
def test_many_blocks(order, monkeypatch):
    monkeypatch.setattr("eigenlens.data.memory.BLOCK_BYTES", 100_000)
    rows = np.array(factor_table(9001, 7) + 5, order=order)
    ours = PCA(3).fit(rows)
    expected = theirs(3).fit_transform(rows)
    rows[8000, 2] = np.nan
    expected[8000] = ours.transform(rows[8000:8001])
    assert_close(ours.transform(rows), expected)


def test_frames():
    frame = pd.DataFrame(ROWS, [f"r{i}" for i in range(80)], list("abcdefg")).assign(id=range(80))
    ours = PCA(2).set_output(transform="pandas")
    expected = theirs(2).set_output(transform="pandas").fit_transform(frame)
    pd.testing.assert_frame_equal(ours.fit_transform(frame), expected)
    with pytest.raises(ValueError, match="feature names"):
        ours.transform(frame.iloc[:, ::-1])
    frame.loc["r3", "c"] = np.inf
    for call in (ours.transform, ours.score, clone(ours).fit):
        with pytest.raises(ValueError, match="Column 'c', row '3', is infinite"):
            call(frame)


def test_transform_follows_components_that_were_flipped():
    ours = PCA(2).fit(ROWS)
    before, ours.components_ = ours.transform(ROWS), -ours.components_
    assert_close(ours.transform(ROWS), -before)


def test_no_rows_are_kept():
    assert len(pickle.dumps(PCA(2).fit(factor_table(5000, 4), sample_weight=np.ones(5000)))) < 6000


@pytest.mark.parametrize("wanted", [-1, 8, 1.0, 1.5, "all"])
def test_bad_counts(wanted):
    ours = PCA(wanted)
    with pytest.raises(ValueError, match="n_components"):
        ours.fit(ROWS)
    with pytest.raises(NotFittedError):
        ours.transform(ROWS)


@pytest.mark.parametrize("shape", [(80, 7), (7, 80)])
@pytest.mark.parametrize("gap", [0.0, np.nan])
def test_a_fit_neither_changes_nor_holds_the_array(shape, gap):
    rows = factor_table(*shape)
    rows[3, 2] = gap
    rows.flags.writeable = False
    held = weakref.ref(rows)
    estimator = PCA(2).fit(rows)
    del rows
    gc.collect()
    assert held() is None
    assert estimator.n_components_ == 2
