"""Stacked refits against fitting the resampled rows from scratch."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import eigenlens as el
from eigenlens.fitting.refit import refit_copies, refit_without_each


def make(shape, scale="standard", center=True, ddof=1, kind=None):
    rng = np.random.default_rng(3)
    n, p = shape
    x = rng.normal(size=shape) @ rng.normal(size=(p, p)) + 5
    options = {
        "n_components": 3,
        "scale": rng.uniform(1, 3, p) if scale == "given" else scale,
        "center": rng.normal(5, 1, p) if center == "known" else center,
        "ddof": ddof,
        "weight_kind": kind or "relative",
    }
    return x, rng.integers(1, 4, n).astype(float) if kind else np.ones(n), options


def assert_same(refits, place, basis, x, truth):
    assert_allclose(refits.eigenvalues[place], truth.variance.eigenvalue[:3], rtol=1e-8)
    scores, expected = refits.scores(basis.scaling.apply(x))[place], truth.project(x).scores
    signs = np.sign((scores * expected.to_numpy()).sum(axis=0))
    assert_allclose(scores * signs, expected, rtol=1e-6, atol=1e-7)
    assert_allclose(refits.total_variance[place], truth._analysis.model.basis.total_variance)


@pytest.mark.parametrize("shape", [(12, 4), (7, 15)])
@pytest.mark.parametrize("scale", ["standard", "none", "pareto", "given"])
@pytest.mark.parametrize("center", [True, False, "known"])
@pytest.mark.parametrize(("ddof", "kind"), [(0, None), (1, "relative"), (1, "frequency")])
def test_refits_equal_fresh_fits(shape, scale, center, ddof, kind):
    x, weights, options = make(shape, scale, center, ddof, kind)
    basis = el.pca(x, weights=weights, **options)._analysis.model.basis
    rows = basis.scaling.apply(x)

    [(places, refits)] = refit_without_each(basis, rows, weights, 3)
    fewer = weights.copy()
    fewer[places[2]] -= 1 if kind == "frequency" else fewer[places[2]]
    assert_same(refits, 2, basis, x, el.pca(x, weights=fewer, **options))

    copies = np.resize([2, 0, 1, 3, 1], (2, len(x)))
    drawn = np.repeat(np.arange(len(x)), copies[1])
    refits = refit_copies(basis, rows, weights, copies.astype(float), 3)
    assert_same(refits, 1, basis, x, el.pca(x[drawn], weights=weights[drawn], **options))


@pytest.mark.filterwarnings("ignore::eigenlens.DataWarning")
@pytest.mark.parametrize("shape", [(12, 5), (7, 15)])
def test_a_wild_row_and_a_column_left_constant(shape):
    x, weights, options = make(shape)
    x[0, 0] = 1e7
    x[1:, 1] = 0.1
    basis = el.pca(x, **options)._analysis.model.basis
    batches = list(refit_without_each(basis, basis.scaling.apply(x), weights, 3))
    assert sorted(np.concatenate([places for places, _ in batches])) == list(range(len(x)))
    [refits] = [refits for places, refits in batches if places[0] == 0]
    assert_same(refits, 0, basis, x, el.pca(x[1:], **options))
