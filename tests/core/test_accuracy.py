"""Every route against LAPACK's SVD and against high-precision truth."""

import mpmath
import numpy as np
import pytest
from scipy import sparse

import eigenlens as el
from eigenlens.data import chunks, memory, moments, tiles
from eigenlens.spectrum import choose, krylov
from tests.support import A, B, assert_close, factor_table


def lapack(rows, standardised=False):
    centred = rows - rows[0].astype(float)
    centred -= centred.mean(axis=0)
    if standardised:
        centred /= centred.std(axis=0, ddof=1)
    centred /= np.sqrt(len(rows) - 1)
    return centred, np.linalg.svd(centred, compute_uv=False) ** 2


def exact(rows):
    """Covariance eigenvalues of the stored numbers, in 60 digits."""
    with mpmath.workdps(60):
        table = mpmath.matrix(rows.tolist())
        ones = mpmath.ones(len(rows), 1)
        table -= ones * (ones.T * table) / len(rows)
        product = table.T * table if table.rows > table.cols else table * table.T
        found = mpmath.eigsy(product / (len(rows) - 1), eigvals_only=True)
        return np.array(sorted(map(float, found), reverse=True))


def with_singular_values(n, p, singular_values, seed=0):
    random, k = np.random.default_rng(seed), len(singular_values)
    left = random.standard_normal((n, k))
    left = np.linalg.qr(left - left.mean(axis=0))[0]
    return (left * singular_values) @ np.linalg.qr(random.standard_normal((p, k)))[0].T


def check_against_lapack(fit, rows, standardised, tolerance=1e-8):
    centred, truth = lapack(rows, standardised)
    eigenvalues, vectors = (
        fit.variance["eigenvalue"].to_numpy(),
        fit.variables.eigenvectors.to_numpy(),
    )
    np.testing.assert_allclose(eigenvalues, truth[: len(eigenvalues)], rtol=tolerance)
    assert_close(fit.variance["share"], truth[: len(eigenvalues)] / truth.sum(), tolerance)
    kept = eigenvalues[: fit.n_components]
    residuals = np.linalg.norm(centred.T @ (centred @ vectors) - vectors * kept, axis=0)
    assert (residuals <= max(1e-6, tolerance) * kept).all()
    assert_close(vectors.T @ vectors, np.eye(fit.n_components))
    largest = abs(vectors) >= (1 - 1e-3) * abs(vectors).max(axis=0)
    assert (vectors[largest.argmax(axis=0), np.arange(len(kept))] > 0).all()


@pytest.fixture
def small_blocks(monkeypatch):
    """Small tables take the threaded, chunked, referenced path of large ones."""
    monkeypatch.setattr(memory, "BLOCK_BYTES", 4096)
    monkeypatch.setattr("eigenlens.data.sources.COPY_BELOW_BYTES", 0)
    monkeypatch.setattr(chunks, "CHUNK_BYTES", 1024)
    monkeypatch.setattr(chunks, "LEAST_PRODUCT_ROWS", 64)


@pytest.mark.usefixtures("small_blocks")
@pytest.mark.parametrize("seed", range(48))
def test_random_shapes_offsets_types_and_orders(seed):
    random = np.random.default_rng(seed)
    n, p = [(900, 7), (40, 39), (25, 25), (12, 300), (3, 2), (2, 9), (300, 1), (700, 30)][seed % 8]
    dtype = random.choice([np.float64, np.float64, np.float32, np.int32, np.uint16])
    offset = {np.float64: random.choice([0, 1e3, 1e9]), np.float32: 100}.get(dtype, 3e4)
    spread = 1 if np.issubdtype(dtype, np.floating) else 100
    rows = (spread * factor_table(n, p, seed=seed) + offset).astype(dtype)
    rows = [rows, np.asfortranarray(rows), np.repeat(rows, 2, axis=1)[::-1, ::2]][seed % 3]
    standardised = bool(random.integers(2))
    fit = el.pca(rows, scale="standard" if standardised else "none", retain="all")
    assert fit.rank == min(n - 1, p)
    check_against_lapack(fit, rows, standardised, 1e-4 if dtype == np.float32 else 1e-8)


@pytest.mark.parametrize("shape", [(1200, 800), (800, 1300)])
@pytest.mark.parametrize(("offset", "standardised"), [(0, False), (50, True), (1e9, False)])
@pytest.mark.parametrize("noise_only", [False, True])
def test_krylov(shape, offset, standardised, noise_only):
    rows = factor_table(*shape, factors=0 if noise_only else 8) + offset
    fit = el.pca(rows, n_components=5, scale="standard" if standardised else "none")
    assert (fit.route, fit.rank) == ("krylov", None)
    check_against_lapack(fit, rows, standardised)


def test_krylov_finds_every_copy_of_a_repeated_eigenvalue(monkeypatch):
    monkeypatch.setattr(krylov, "block_width", lambda *_: 2)
    rows = with_singular_values(900, 700, np.r_[[9.0] * 5, np.linspace(4, 1, 600)])
    fit = el.pca(rows, n_components=6, scale="none")
    assert fit.route == "krylov"
    check_against_lapack(fit, rows, standardised=False)
    assert any("PC1 to PC5" in note for note in fit.notes)


@pytest.mark.parametrize(
    ("spectrum", "route"),
    [
        (np.r_[50, 40, 30, 20, 10, np.linspace(2, 1, 295)], "krylov"),
        (np.r_[[9.0] * 10, np.linspace(4, 1, 290)], "krylov"),
        (np.r_[5e6, 40, 30, 20, 10, np.linspace(2, 1, 295)], "krylov"),
        (np.r_[1e8, 40, 30, 20, 10, np.linspace(2, 1, 295)], "covariance"),
        (1 - 1e-5 * np.arange(300) ** 2, "covariance"),
    ],
    ids=["falling", "repeated", "dominant", "too dominant", "too flat"],
)
def test_a_few_components_of_a_large_matrix(monkeypatch, spectrum, route):
    monkeypatch.setattr(choose, "SUBSET_ABOVE", 600)
    axes = np.linalg.qr(np.random.default_rng(0).standard_normal((700, 300)))[0]
    matrix = (axes * spectrum) @ axes.T
    fit = el.pca_from_matrix(matrix, n_components=5, scale="none")
    assert fit.route == route
    values, vectors = (
        fit.variance["eigenvalue"].to_numpy()[:5],
        fit.variables.eigenvectors.to_numpy(),
    )
    np.testing.assert_allclose(values, spectrum[:5], rtol=1e-8)
    assert (np.linalg.norm(matrix @ vectors - vectors * values, axis=0) <= 1e-6 * values).all()


@pytest.mark.parametrize(("shape", "route"), [((900, 700), "covariance"), ((700, 900), "gram")])
def test_a_stalled_iteration_changes_route(monkeypatch, shape, route):
    monkeypatch.setattr(choose, "_budget", lambda *_: 20)
    rows = factor_table(*shape, factors=0)
    fit = el.pca(rows, n_components=3)
    assert fit.route == route
    check_against_lapack(fit, rows, standardised=True)


def test_few_components_of_a_large_matrix_of_lower_rank():
    rows = factor_table(900, 800, factors=3, noise=0)
    check_against_lapack(el.pca(rows, n_components=3), rows, standardised=True)
    with pytest.raises(el.InputError, match="rank 3"):
        el.pca(rows, n_components=5)


def test_a_flat_spectrum_is_exact_and_projects_to_its_scores():
    rows = factor_table(1000, 2000, factors=0)
    fit = el.pca(rows, n_components=10, scale="none")
    check_against_lapack(fit, rows, standardised=False)
    assert_close(fit.project(rows).scores, fit.observations.scores)
    assert_close(fit.keep(12).variance["eigenvalue"][:12], lapack(rows)[1][:12])


@pytest.mark.usefixtures("small_blocks")
@pytest.mark.parametrize("shape", [(400, 8), (9, 60)])
@pytest.mark.parametrize("span", [1e-2, 1e-4, 1e-7, 1e-10])
def test_ill_conditioned_data_are_as_exact_as_lapack(shape, span):
    rows = with_singular_values(*shape, np.geomspace(1, span, 8))
    fit, truth = el.pca(rows, scale="none", retain="all"), exact(rows)[:8]
    assert fit.rank == 8
    assert (fit.route == "qr") == (span < 1e-3)
    error = abs(fit.variance["eigenvalue"].to_numpy() / truth - 1).max()
    assert error <= max(1e-8, 10 * abs(lapack(rows)[1][:8] / truth - 1).max())


@pytest.mark.parametrize("span", [2.5, 5, 10])
@pytest.mark.parametrize("p", [5, 30])
def test_columns_in_very_different_units_need_no_qr(span, p):
    rows = factor_table(100, p) * np.random.default_rng(0).permutation(np.logspace(-span, span, p))
    fit = el.pca(rows, scale="none", n_components=2)
    assert fit.route == "covariance"
    np.testing.assert_allclose(fit.variance["eigenvalue"], exact(rows), rtol=1e-8)
    assert_close(fit.observations.scores.var() / fit.variance["eigenvalue"][:2], [1, 1])


@pytest.mark.parametrize("sizes", [[2e3], [1e5], [1e9], [1e8, 1e4, 3e3]])
@pytest.mark.parametrize(
    ("shape", "route"), [((900, 800), "krylov"), ((60, 20_000), "qr"), ((3000, 150), "covariance")]
)
def test_a_few_huge_columns_beside_one_hot_ones(sizes, shape, route):
    random, (n, p) = np.random.default_rng(0), shape
    rows = (
        np.eye(p)[random.integers(0, p, (n, 4))].sum(axis=1)
        if p < 1000
        else 1.0 * (random.random(shape) < 0.001)
    )
    rows = np.column_stack([(random.standard_normal((n, len(sizes))) + 2) * sizes, rows])
    fit = el.pca(sparse.csr_array(rows), n_components=6, center=True)
    assert fit.route == route
    np.testing.assert_allclose(fit.variance["eigenvalue"][:6], lapack(rows)[1][:6], rtol=1e-8)
    scores = fit.observations.standardized_scores
    assert_close(scores.cov(), np.eye(6), 1e-6)


def test_coarse_but_real_variation_counts_towards_the_rank():
    random = np.random.default_rng(0)
    rows = np.column_stack([factor_table(500, 2), 1.7e9 + random.integers(0, 600, 500)])
    assert el.pca(rows.astype(np.float32)).rank == 3
    parts = (factor_table(500, 10) + 1e3).astype(np.float32)
    assert el.pca(np.column_stack([parts, sum(parts.T)])).rank == 10


def test_a_sum_of_columns_among_tiny_singular_values():
    rows = with_singular_values(1000, 8, np.geomspace(1, 1e-7, 8))
    fit = el.pca(np.column_stack([rows, rows[:, 0] + rows[:, 1]]), retain="all")
    assert fit.rank == 8
    assert_close(fit.observations.standardized_scores.var(), np.ones(8), 1e-7)


@pytest.mark.parametrize("large", [False, True])
@pytest.mark.parametrize(
    ("dtype", "offset"), [(np.float64, 0), (np.float64, 1e9), (np.float32, 0), (np.float32, 1e4)]
)
def test_rank_follows_precision_and_uncentred_size(dtype, offset, large, request):
    if large:
        request.getfixturevalue("small_blocks")
    rows = (factor_table(600, 4) + offset).astype(dtype)
    fit = el.pca(np.column_stack([rows, rows[:, 0] + rows[:, 1]]))
    assert fit.rank == 4
    assert any("rank is only 4" in note for note in fit.notes)


def test_wide_data_with_repeated_rows():
    rows = factor_table(10, 80)[[*range(10), 0, 1, 2]] + 1e6
    fit = el.pca(rows, retain="all")
    assert fit.rank == 9
    check_against_lapack(fit, rows, standardised=True)


@pytest.mark.parametrize(
    "rows",
    [
        B + 1e9,
        (B + 1e4).astype(np.float32),
        B.astype(np.int64) + 2**62,
        B.astype(np.int64) - 2**62,
        (B + 2).astype(np.uint64) + np.uint64(2**64 - 5),
        (B + 125).astype(np.int8),
        (B + 8).astype(np.float16),
        B.astype(">f8"),
    ],
    ids=lambda rows: str(rows.dtype),
)
def test_offsets_and_types(rows):
    fit = el.pca(rows, scale="none", n_components=2)
    assert_close(fit.variance["eigenvalue"], [50 / 11, 50 / 99], 1e-12)
    assert_close(
        fit.observations.scores, el.pca(B, scale="none", n_components=2).observations.scores
    )


@pytest.mark.parametrize("size", [1e200, 1e-200, 1e-160, 1e153, [1e200, 1e-200]])
def test_extreme_magnitudes(size):
    fit = el.pca(A * size, n_components=2)
    assert_close(fit.variance["eigenvalue"], [1.8, 0.2], 1e-12)
    assert_close(fit.observations.scores, el.pca(A, n_components=2).observations.scores)
    assert_close(fit.reconstruct() / size, A)
    assert "90.0%" in fit.summary()


@pytest.mark.parametrize("size", [1e200, 1e-200])
def test_a_variance_that_cannot_be_represented(size):
    with pytest.raises(el.InputError, match="cannot be represented"):
        el.pca(A * size, scale="none")


def test_row_order_block_size_and_threads_change_nothing(request):
    rows = factor_table(3000, 6) + 1e9
    expected = el.pca(rows, retain="all").variables.loadings
    request.getfixturevalue("small_blocks")
    for threads, order in [(1, np.argsort(rows[:, 0])), (3, np.arange(3000)[::-1])]:
        assert_close(
            el.pca(rows[order], retain="all", threads=threads).variables.loadings, expected, 1e-11
        )


def test_moments_merge_and_subtract_exactly_far_from_zero():
    rows = factor_table(50, 3) + 1e9
    weights = np.random.default_rng(0).random(50)
    merged = moments.moments_of(rows[:0], weights[:0])
    for row in range(50):
        merged += moments.moments_of(rows[row : row + 1], weights[row : row + 1])
    assert_close(merged.covariance(), np.cov(rows - 1e9, rowvar=False, aweights=weights), 1e-13)
    rest = merged - moments.moments_of(rows[:20], weights[:20])
    assert_close(
        rest.covariance(), np.cov(rows[20:] - 1e9, rowvar=False, aweights=weights[20:]), 1e-13
    )


@pytest.mark.usefixtures("small_blocks")
def test_large_input_that_changes_is_an_error():
    rows = factor_table(2000, 5) + 1e6
    fit = el.pca(rows)
    assert len(fit.observations.residuals) == 2000
    rows[1234, 2] += 0.01
    with pytest.raises(el.InputError, match="changed"):
        _ = fit.observations.scores


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize(("n", "p"), [(256, 4), (384, 17), (256, 100), (300, 1999), (140, 4001)])
def test_tiled_products_equal_plain_ones(monkeypatch, order, n, p):
    monkeypatch.setattr(tiles, "tiles_pay", lambda: True)
    rows = np.asarray(factor_table(n, p), order=order)
    vectors, weights = factor_table(p, 16), np.arange(n)[:, None]
    product = tiles.there_and_back(rows, vectors, lambda run, scores: scores * weights[run])
    assert_close(product, (rows @ vectors * weights).T @ rows, 1e-13)
    for part in (rows[:, :100].copy(), rows[:, :333], rows):
        runs = [part[start : start + 300] for start in range(0, len(part), 300)]
        assert_close(tiles.cross_product(runs, part.shape[1], float), part.T @ part, 1e-13)
        right = np.random.default_rng(0).standard_normal((part.shape[1], 75))
        result = np.empty((len(part), 75))
        tiles.product(part, right, result)
        assert_close(result, part @ right, 1e-13)


@pytest.mark.parametrize("options", [{}, {"classes": np.arange(200) % 2, "within": 1}])
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("weightless", [slice(20), slice(None, None, 4)])
def test_wild_rows_of_no_weight_change_nothing(weightless, form, options):
    rows, weights = factor_table(200, 4), np.ones(200)
    rows[weightless, 1], weights[weightless] = 9.97e36, 0
    fit = el.pca(form(rows), weights=weights, scale="none", **options)
    assert_close(fit.variables.matrix, np.cov(rows[weights > 0].T))


@pytest.mark.parametrize("tiled", [False, True])
@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("shape", [(1500, 45), (1100, 185), (900, 830), (170, 2500), (60, 80_000)])
def test_fits_are_exact_with_and_without_tiles(monkeypatch, shape, order, tiled):
    monkeypatch.setattr(tiles, "tiles_pay", lambda: tiled)
    rows = np.asarray(factor_table(*shape), order=order)
    fit = el.pca(rows, scale="none", retain="all")
    centred = rows - rows.mean(axis=0)
    truth = np.linalg.svd(centred, compute_uv=False)[: fit.rank] ** 2 / (len(rows) - 1)
    assert fit.rank == min(len(rows) - 1, shape[1])
    np.testing.assert_allclose(fit.variance["eigenvalue"], truth, rtol=1e-8)
    vectors = fit.variables.eigenvectors.to_numpy()
    assert_close(centred.T @ (centred @ vectors) / (len(rows) - 1), vectors * truth, 1e-10)
    assert (vectors.max(axis=0) >= -0.999 * vectors.min(axis=0)).all()


@pytest.mark.parametrize("shape", [(90, 8), (900, 700)])
@pytest.mark.parametrize("convert", [np.asarray, sparse.csr_array])
def test_an_uncentred_column_of_zeros_does_not_steer_a_rotation(shape, convert):
    rows = np.random.default_rng(0).normal(size=shape) + 1
    rows[:, 3] = 0
    fit = el.pca(convert(rows), center=False, scale="none", n_components=2)
    assert not fit.variables.eigenvectors.loc["x4"].any()

    _, values, vectors = np.linalg.svd(rows, full_matrices=False)
    points = values[0] * vectors[0] + 1j * values[1] * vectors[1]
    directions = np.exp(1j * np.angle(points)) * rows.any(axis=0)
    # Kaiser's closed form for two components.
    angle = np.angle((directions**4).sum() - (directions**2).sum() ** 2 / shape[1]) / 4
    turned = points * np.exp(-1j * angle) / np.sqrt(shape[0] - 1)
    expected = np.sort(abs(np.c_[turned.real, turned.imag]))
    np.testing.assert_allclose(np.sort(abs(fit.rotate().loadings.to_numpy())), expected, atol=1e-4)


@pytest.mark.parametrize("p", [1, 2, 7, 8, 12, 13])
@pytest.mark.parametrize("form", [np.asarray, np.asfortranarray, np.int64])
@pytest.mark.parametrize("weighted", [False, True])
def test_narrow_rows_in_several_runs(p, form, weighted):
    random = np.random.default_rng(0)
    near = random.integers(-50, 50, (70_001, p)).cumsum(axis=1).astype(float)
    weights = random.random(len(near)) if weighted else None
    fit = el.pca(form(near + 1e9), scale="none", weights=weights)
    assert_close(fit.variables.matrix, np.atleast_2d(np.cov(near.T, aweights=weights)))
