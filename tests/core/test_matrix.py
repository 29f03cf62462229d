"""Fits of a covariance or correlation matrix."""

import numpy as np
import pytest

import eigenlens as el
from tests.support import assert_close, factor_table


@pytest.mark.parametrize("scale", ["standard", "none", "pareto"])
def test_a_matrix_gives_what_its_rows_give(scale):
    rows = factor_table(50, 6)
    expected = el.pca(rows, scale=scale)
    fit = el.pca_from_matrix(np.cov(rows, rowvar=False), 50, scale=scale, center=rows.mean(axis=0))
    assert fit.retention.equals(expected.retention)
    assert_close(fit.variables.loadings, expected.variables.loadings)
    assert_close(fit.variables.correlations, expected.variables.correlations)
    assert_close(fit.project(rows).scores, expected.observations.scores)


def test_results_that_need_rows_say_so():
    fit = el.pca_from_matrix([[1, 0.8], [0.8, 1]])
    for result in (lambda: fit.observations.scores, lambda: fit.project([1, 2]), fit.equations):
        with pytest.raises(el.InputError, match="matrix"):
            result()
    assert "90.0%" in fit.summary()


@pytest.mark.parametrize(
    ("matrix", "options", "message"),
    [
        ([[1, 0.5], [0.4, 1]], {}, "not symmetric"),
        ([[1, 0.9, 0.9], [0.9, 1, -0.9], [0.9, -0.9, 1]], {}, "negative eigenvalue -0.8"),
        ([[1, 0, 0], [0, 1, 0]], {}, "square"),
        ([[-1, 0], [0, 1]], {}, "cannot be negative"),
        ([[1, np.nan], [np.nan, 1]], {}, "must be a number"),
        (np.eye(2), {"weights": [1, 2]}, "needs the rows"),
    ],
)
def test_bad_matrices(matrix, options, message):
    with pytest.raises(el.InputError, match=message):
        el.pca_from_matrix(matrix, **options)


def test_a_matrix_indefinite_through_rounding_is_repaired():
    rows = factor_table(40, 12, factors=3, noise=0.01)
    printed = np.corrcoef(rows, rowvar=False).round(2)
    assert np.linalg.eigvalsh(printed)[0] < -1e-3
    fit = el.pca_from_matrix(printed)
    assert any("repaired" in note for note in fit.notes)
    assert_close(np.diag(fit.variables.matrix), np.ones(12))
    assert_close(fit.variance["eigenvalue"].sum(), 12)
    assert fit.variance["eigenvalue"].min() > 1e-9
