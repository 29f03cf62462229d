"""The rules for the number of components."""

import numpy as np
import pytest

import eigenlens as el
from eigenlens.fitting import decompose, null
from eigenlens.spectrum import choose
from tests.support import A, factor_table


def simulated_rows(n, deviations, draws):
    """Null eigenvalues from rows drawn outright, scaled to exactly these deviations."""
    noise = np.random.default_rng(1).standard_normal((draws, n, len(deviations)))
    noise -= noise.mean(axis=1, keepdims=True)
    noise *= deviations / np.linalg.norm(noise, axis=1, keepdims=True)
    return np.linalg.eigvalsh(noise.mT @ noise if n > len(deviations) else noise @ noise.mT)[
        :, ::-1
    ]


@pytest.mark.parametrize(
    ("n", "deviations"),
    [
        (30, np.ones(5)),
        (8, np.ones(20)),
        (60, np.arange(1.0, 7)),
        (12, np.geomspace(3, 1, 400)),
        (150, np.ones(60)),
        (25, np.ones(300)),
    ],
)
def test_independent_variables_pass_the_thresholds_about_one_time_in_twenty(n, deviations):
    thresholds = null.null_thresholds(deviations**2, n, seed=0)
    passing = (simulated_rows(n, deviations, 800)[:, :3] > thresholds[:3]).mean(axis=0)
    assert 0.025 < passing[0] < 0.08
    assert ((passing > 0.01) & (passing < 0.09)).all()


@pytest.mark.parametrize(
    ("n", "variances"),
    [
        (3, np.ones(2)),
        (30, np.ones(5)),
        (500, np.array([100.0, 1.0])),
        (8, np.geomspace(9, 1, 20)),
    ],
)
def test_the_quick_bounds_hold_the_thresholds(n, variances):
    for seed in range(20):
        low, high = null.null_bounds(variances, n, seed)
        thresholds = null.null_thresholds(variances, n, seed)
        assert ((low < thresholds) & (thresholds < high)).all()


def test_a_close_call_goes_by_the_thresholds_themselves():
    threshold = null.null_thresholds(np.ones(2), 50, seed=0)[0]
    for step, count in [(-1e-6, 0), (1e-6, 1)]:
        r = threshold - 1 + step
        fit = el.pca_from_matrix(np.array([[1, r], [r, 1]]), 50)
        assert fit.retention.loc["parallel", "n_components"] == count


def test_parallel_analysis_of_covariances_ignores_the_units():
    counts = []
    for seed in range(20):
        rows = np.random.default_rng(seed).standard_normal((200, 5)) * [50, 40, 30, 20, 10]
        small, large = (el.pca(rows * unit, scale="none").retention for unit in (1, 1000))
        assert small.loc["parallel", "n_components"] == large.loc["parallel", "n_components"]
        counts.append(small.loc["parallel", "n_components"])
    assert counts.count(0) >= 16


@pytest.mark.parametrize(("share", "count"), [(0.9, 1), (0.91, 2), (1.0, 2)])
def test_min_share(share, count):
    assert el.pca(A, min_share=share).n_components == count


def test_each_rule_on_a_known_spectrum():
    fit = el.pca_from_matrix(np.diag([9, 5, 3, 1, 0.9, 0.8, 0.7, 0.6]), scale="none")
    counts = fit.retention["n_components"]
    assert counts.dropna().to_dict() == {
        "variance": 3,
        "kaiser": 3,
        "elbow": 4,
        "broken-stick": 2,
        "majority": 3,
    }
    assert "n_observations" in fit.retention.loc["parallel", "reason"]
    assert fit.n_components == 3


def test_auto():
    assert el.pca(factor_table(400, 30, factors=4, noise=2)).n_components == 4
    noise = el.pca(factor_table(200, 6, factors=0))
    assert noise.n_components == 2
    assert "No component exceeds" in noise.summary()
    assert el.pca(factor_table(200, 6, factors=0), retain="parallel").n_components == 1
    assert el.pca(factor_table(200, 6, factors=0), scale="none").n_components == 5


def test_every_rule_answers_on_wide_data():
    fit = el.pca(factor_table(5, 40))
    assert fit.rank == 4
    assert fit.retention["n_components"].between(0, 4).all()


def test_parallel_analysis_is_refused_without_centring():
    with pytest.raises(el.InputError, match="needs centred data"):
        el.pca(A, center=False, retain="parallel")


@pytest.fixture
def too_large_for_the_whole_spectrum(monkeypatch):
    monkeypatch.setattr(choose, "WHOLE_UNLESS_COUNTED", 500)
    monkeypatch.setattr(choose, "LARGEST_DIRECT", 500)
    monkeypatch.setattr(decompose, "WHOLE_FOR_A_NAMED_RULE", 500)


@pytest.mark.usefixtures("too_large_for_the_whole_spectrum")
def test_leading_components_are_computed_until_the_rule_is_decided():
    rows = factor_table(700, 900, factors=6)
    fit = el.pca(rows)
    assert (fit.n_components, fit.rank, fit.route) == (6, None, "krylov")
    assert fit.retention.loc["parallel", "n_components"] == 6
    assert "every eigenvalue" in fit.retention.loc["elbow", "reason"]
    with pytest.raises(el.InputError, match="every eigenvalue"):
        el.pca(rows, retain="elbow")


@pytest.mark.usefixtures("too_large_for_the_whole_spectrum")
def test_the_search_stops_at_fifty():
    fit = el.pca(factor_table(700, 900, factors=0), min_share=0.9)
    assert fit.n_components == 50
    assert any("stopped at 50" in note for note in fit.notes)
