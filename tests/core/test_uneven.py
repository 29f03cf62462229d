"""The n of parallel analysis for rows of uneven weight, against simulation."""

import numpy as np
import pytest

import eigenlens as el
from eigenlens.fitting.null import null_thresholds
from eigenlens.fitting.uneven import n_for_first_eigenvalue, share_sums


@pytest.mark.parametrize(("n", "p"), [(3, 2), (40, 5000), (10**9, 3)])
def test_equal_rows_keep_their_number(n, p):
    sums = share_sums(np.array([1 / n]), copies=n)
    assert n_for_first_eigenvalue(n, sums, p) == pytest.approx(n, 1e-9)


@pytest.mark.parametrize(("n", "p"), [(60, 8), (200, 20), (40, 400)])
def test_the_threshold_is_that_of_weighted_noise(n, p):
    random = np.random.default_rng(0)
    shares = np.where(np.arange(n) < n / 5, 4.0, 1.0) / (1.6 * n)
    noise = random.standard_normal((200, n, p))
    noise = (noise - (shares @ noise)[:, None]) * np.sqrt(shares)[:, None]
    noise /= np.linalg.norm(noise, axis=1, keepdims=True)
    expected = np.quantile(np.linalg.matrix_norm(noise, ord=2) ** 2, 0.95)
    lowered = n_for_first_eigenvalue(1 / (shares @ shares), share_sums(shares), p)
    # It may err high, towards fewer components. The effective n alone is up to 23% low.
    assert 0.99 < null_thresholds(np.ones(p), lowered, 0)[0] / expected < 1.07


@pytest.mark.parametrize(("n", "p"), [(100, 60), (30, 80)])
def test_weighted_noise_is_not_taken_for_structure(n, p):
    random = np.random.default_rng(0)
    fits = (
        el.pca(random.standard_normal((n, p)), weights=random.lognormal(0, 0.7, n))
        for _ in range(30)
    )
    assert sum(fit.retention.loc["parallel", "n_components"] > 0 for fit in fits) <= 4
