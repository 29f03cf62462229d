import numpy as np
import pytest

import eigenlens as el
from eigenlens.methods.stability import resampling
from tests.support import A, B, assert_close, factor_table


def widths(found):
    loadings = (found.loadings_high - found.loadings_low).to_numpy().mean(axis=0)
    return np.append(found.eigenvalues["high"] - found.eigenvalues["low"], loadings)


def test_signs_and_order_are_aligned_across_draws():
    found = el.pca(B, n_components=2).bootstrap()
    assert (found.loadings_low["PC1"] > 0).all()
    assert (found.loadings_low["PC2"] * found.loadings_high["PC2"] > 0).all()
    assert found.eigenvalues["low"]["PC1"] < 1.8 < found.eigenvalues["high"]["PC1"]
    assert not found.notes


@pytest.mark.parametrize("scale", ["standard", "none"])
def test_intervals_cover_at_the_stated_rate(scale):
    random, hits = np.random.default_rng(0), []
    factors = np.array([[1.5, 1.2, 1.0, 0.8, 0.3], [0.5, -0.6, 0.7, -0.8, 0.4]])
    truth = factors.T @ factors + 0.3 * np.eye(5)
    root = np.linalg.cholesky(truth)
    if scale == "standard":
        truth /= np.sqrt(np.outer(truth.diagonal(), truth.diagonal()))
    values, vectors = (part[..., :-3:-1] for part in np.linalg.eigh(truth))
    for seed in range(120):
        fit = el.pca(random.standard_normal((25, 5)) @ root.T, n_components=2, scale=scale)
        found = fit.bootstrap(200, 0.9, seed)
        loadings = vectors * np.sqrt(values)
        loadings *= np.sign((loadings * fit.variables.loadings.to_numpy()).sum(axis=0))
        low, high = found.eigenvalues.to_numpy().T
        inside = (found.loadings_low.to_numpy() <= loadings) & (
            loadings <= found.loadings_high.to_numpy()
        )
        hits.append([((low <= values) & (values <= high)).mean(), inside.mean()])
    assert np.mean(hits, axis=0) == pytest.approx([0.92, 0.92], abs=0.05)


def test_the_seed_decides_and_threads_do_not():
    rows = factor_table(400, 8)
    one, two = (el.pca(rows, threads=threads).bootstrap(400) for threads in (1, 2))
    assert_close(one.loadings_low, two.loadings_low, 1e-12)
    assert not one.eigenvalues.equals(el.pca(rows).bootstrap(400, seed=1).eigenvalues)


def test_tied_components_get_a_note():
    found = el.pca(np.random.default_rng(0).normal(size=(100, 4)), n_components=2).bootstrap(200)
    assert "PC1 with PC2" in found.notes[0]
    assert found.swaps["PC1"] > 0.2


@pytest.mark.parametrize("grouped_above", [20_000, 100])
def test_counts_and_groups_spread_as_repeated_rows_do(monkeypatch, grouped_above):
    rows, counts = factor_table(600, 5, factors=2), np.random.default_rng(0).integers(1, 8, 600)
    repeated = el.pca(rows.repeat(counts, axis=0), n_components=2)
    expected = widths(repeated.bootstrap())
    monkeypatch.setattr(resampling, "GROUPED_ABOVE", grouped_above)
    weighted = el.pca(rows, n_components=2, weights=counts, weight_kind="frequency")
    for fit in (weighted, repeated):
        assert widths(fit.bootstrap()) == pytest.approx(expected, rel=0.2)


@pytest.mark.parametrize("scale", ["standard", "none"])
def test_draws_that_lose_a_variable_or_a_component_stay_finite(scale):
    rare = np.column_stack([factor_table(12, 3), np.arange(12) == 4])
    for rows in (A, rare, factor_table(6, 30)):
        fit = el.pca(rows, n_components=2, scale=scale)
        found = fit.bootstrap(200)
        assert np.isfinite(widths(found)).all()
        assert (found.loadings_low <= fit.variables.loadings).all(axis=None)
        assert (found.eigenvalues["high"] <= 20.001 * fit.variance["eigenvalue"][:2]).all()


def wide_rows():
    """Complete, and with gaps."""
    random = np.random.default_rng(0)
    factors = random.normal(size=(2, 90)) * [[1], [0.5]]
    rows = random.normal(size=(60, 2)) @ factors + random.normal(size=(60, 90))
    return rows, np.where(random.random(rows.shape) < 0.2, np.nan, rows)


@pytest.mark.filterwarnings("ignore::eigenlens.DataWarning")
@pytest.mark.parametrize("options", [{}, {"scale": "none", "center": False}])
@pytest.mark.parametrize("weights", [None, np.linspace(1, 2, 60)])
def test_draws_of_wide_rows_with_gaps_move_as_those_of_the_complete_rows(options, weights):
    def moves(rows):
        fit = el.pca(rows, n_components=2, weights=weights, **options)
        sampler = resampling.resampler(fit._analysis, 2, draws=20, seed=0)
        draws = sampler.copies(np.random.default_rng(0), 20)
        values = np.concatenate([sampler.fit(copies[None])[0] for copies in draws])
        return np.log(values / fit.variance["eigenvalue"].to_numpy()[:2])

    complete, gapped = map(moves, wide_rows())
    assert np.linalg.norm(gapped - complete) < 0.25 * np.linalg.norm(complete)


@pytest.mark.filterwarnings("ignore::eigenlens.DataWarning")
@pytest.mark.parametrize("n", [4, 5, 12])
def test_draws_with_gaps_that_lose_a_variable_stay_finite(n):
    rows = wide_rows()[1][:n, :30]
    rows[:, 0], rows[:2, 1], rows[2:, 1] = np.arange(n) == 2, [1, 2], np.nan
    assert np.isfinite(widths(el.pca(rows, n_components=2).bootstrap(300))).all()


@pytest.mark.parametrize("given", [{"draws": 1}, {"draws": 2.5}, {"confidence": 95}, {"seed": -1}])
def test_bad_arguments_are_named(given):
    with pytest.raises(el.InputError, match=next(iter(given))):
        el.pca(B).bootstrap(**given)


def test_hours_of_work_are_refused():
    with pytest.raises(el.InputError, match=r"many minutes.*fewer draws"):
        el.pca(factor_table(200, 150), n_components=1).bootstrap(100_000)


@pytest.mark.filterwarnings("ignore::eigenlens.DataWarning")
def test_a_draw_may_have_a_lower_rank_than_the_fit():
    table = np.where(np.eye(10, 7), np.nan, np.random.default_rng(0).normal(size=(10, 7)))
    fit = el.pca(table, missing="mean", retain="all")
    intervals = fit.bootstrap(50).eigenvalues
    assert len(intervals) == 7
    assert intervals["low"].iloc[0] < fit.variance["eigenvalue"].iloc[0] < intervals["high"].iloc[0]
