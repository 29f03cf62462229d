"""Every source gives the numbers and signs of a plain array."""

import tracemalloc

import dask
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import eigenlens as el
from eigenlens.data import capacity
from eigenlens.data.streamed import StreamedSource
from eigenlens.spectrum import choose
from tests.scale.kinds import KINDS, TABLES, computed, dask_array, dask_frame
from tests.support import B, assert_close, factor_table


def mostly_zeros(n, p, offset=0.0):
    """Columns x1, x2, ..., of which the first two are full and lie at `offset`."""
    rows = factor_table(n, p, factors=6)
    rows[:, 2:] *= abs(rows[:, 2:]) > 3
    rows[:, :2] += offset
    return pd.DataFrame(rows, columns=[f"x{j + 1}" for j in range(p)])


def lapack(rows, weights, standardised, count):
    """Eigenvalues and scores, with the sign rule written out."""
    rows, parts = rows - rows[0], weights / weights.sum()
    centred, divisor = rows - parts @ rows, 1 - parts @ parts
    if standardised:
        centred /= np.sqrt(parts @ centred**2 / divisor)
    _, values, right = np.linalg.svd(centred * np.sqrt(parts / divisor)[:, None], False)
    right = right[:count]
    first = (abs(right) >= 0.999 * abs(right).max(axis=1, keepdims=True)).argmax(axis=1)
    return values[:count] ** 2, centred, right.T * np.sign(right[np.arange(count), first])


def check(fit, frame, weights, standardised, tolerance=1e-9):
    eigenvalues, centred, vectors = lapack(frame.to_numpy(), weights, standardised, 3)
    scores = centred @ vectors
    assert_close(fit.variance["eigenvalue"][:3], eigenvalues)
    assert_close(fit.variables.eigenvectors, vectors, tolerance)
    found = computed(fit.observations.scores)
    assert_close(found, scores, tolerance)
    assert list(found.index) == list(range(len(frame)))
    assert_close(
        computed(fit.observations.q), ((centred - scores @ vectors.T) ** 2).sum(1), tolerance
    )
    parts = weights[:, None] * scores**2
    assert_close(computed(fit.observations.contributions), parts / parts.sum(axis=0), tolerance)


@pytest.mark.usefixtures("in_small_parts")
@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(
    ("shape", "offset", "scale", "weights"),
    [
        ((400, 7), 0, "none", None),
        ((400, 7), 1e9, "standard", "column"),
        ((400, 7), 30, "standard", "values"),
        ((24, 60), 1e9, "none", "values"),
    ],
)
def test_every_source_agrees(tmp_path, kind, shape, offset, scale, weights):
    frame = given = mostly_zeros(*shape, offset)
    values = np.random.default_rng(0).integers(0, 4, len(frame)) * 0.5
    option = {None: None, "values": values, "column": f"x{shape[1] + 1}"}[weights]
    if weights == "column":
        given = frame.assign(**{option: values})
    data = KINDS[kind](given, tmp_path)
    fit = el.pca(data, scale=scale, weights=option, n_components=3, columns=list(frame))
    check(fit, frame, values if weights else np.ones(len(frame)), scale == "standard")
    assert_close(computed(fit.project(data).scores), computed(fit.observations.scores))
    assert "3 components are kept" in fit.summary()


@pytest.mark.parametrize("kind", ["csr", "npy", "dask array"])
def test_the_krylov_route_over_any_source(tmp_path, monkeypatch, kind):
    monkeypatch.setattr("eigenlens.data.sources.COPY_BELOW_BYTES", 0)
    monkeypatch.setattr("eigenlens.data.files.limits.HELD_BYTES", 0)
    monkeypatch.setattr(choose, "LARGEST_IN_ONE_PASS", 100)
    frame, weights = mostly_zeros(600, 700, 1e9), np.linspace(0, 2, 600)
    fit = el.pca(KINDS[kind](frame, tmp_path), scale="standard", weights=weights, n_components=3)
    assert fit.route == "krylov"
    check(fit, frame, weights, standardised=True, tolerance=1e-6)


@pytest.mark.usefixtures("in_small_parts")
@pytest.mark.parametrize("kind", TABLES)
def test_labels_and_supplementary_elements_from_any_table(tmp_path, kind):
    frame = mostly_zeros(400, 5)
    frame.insert(0, "name", [f"row {row}" for row in range(400)])
    frame["group"] = ["b", "c", "b", "a"] * 100
    options = {"supplementary": "x5", "supplementary_rows": ["row 7", "row 399"]}
    fit, expected = el.pca(TABLES[kind](frame, tmp_path), **options), el.pca(frame, **options)
    assert list(computed(fit.observations.scores).index) == list(expected.observations.scores.index)
    found, shown = fit.supplementary, expected.supplementary
    assert_close(found.variables.correlations, shown.variables.correlations)
    assert list(found.categories.v_tests.index) == list(shown.categories.v_tests.index)
    assert_close(found.categories.v_tests, shown.categories.v_tests)
    assert_close(found.observations.scores, shown.observations.scores)


@pytest.mark.usefixtures("in_small_parts")
@pytest.mark.parametrize("kind", TABLES)
def test_roles_do_not_hang_on_the_first_rows(tmp_path, kind):
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"time": np.tile(np.arange(6000), 2), "load": random.random(12_000)})
    frame["speed"] = np.r_[np.full(6000, 2000), random.integers(800, 5000, 6000)]
    frame["site"], frame["year"] = (
        np.repeat(["north", "south"], 6000),
        np.repeat([2020, 2021], 6000),
    )
    fit = el.pca(TABLES[kind](frame, tmp_path))
    assert list(fit.variables.scale.index) == ["time", "load", "speed"]
    assert list(fit.supplementary.categories.eta2.index) == ["site", "year"]


def test_sparse_input_is_never_made_dense():
    matrix = sparse.random_array((20_000, 5000), density=0.002, format="csc", rng=0)
    tracemalloc.start()
    fit = el.pca(matrix, n_components=2, scale="standard")
    assert len(fit.observations.cos2) == 20_000
    assert "20,000 observations" in fit.summary()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 0.05 * 20_000 * 5000 * 8


@pytest.mark.parametrize("convert", [sparse.lil_matrix, sparse.dok_array, sparse.bsr_array])
def test_sparse_input_is_a_covariance_fit_by_default(convert):
    assert_close(el.pca(convert(B + 2)).variance["eigenvalue"], [50 / 11, 50 / 99])


def test_dask_keeps_names_and_its_row_results_stay_lazy():
    fit = el.pca(dask_frame(pd.DataFrame(B, columns=["a", "b"]), None), scale="none")
    assert_close(fit.variance["eigenvalue"], [50 / 11, 50 / 99])
    assert list(fit.variables.scale.index) == ["a", "b"]
    rows = fit.observations
    assert all(
        map(dask.is_dask_collection, [rows.scores, rows.t2, rows.residuals, fit.reconstruct()])
    )
    assert_close(fit.reconstruct(rows.scores).compute(), fit.reconstruct().compute())


def test_an_error_on_a_worker_names_its_row():
    frame = mostly_zeros(90, 4)
    frame.iloc[77, 2] = np.inf
    for data in (dask_frame(frame, None), dask_array(frame, None)):
        with pytest.raises(el.InputError, match="'x3', row '77'"):
            el.pca(data)


@pytest.mark.usefixtures("in_small_parts")
@pytest.mark.parametrize("kind", ["csv", "parquet", "npy"])
def test_a_file_that_changes_between_passes_is_an_error(tmp_path, kind):
    frame = mostly_zeros(400, 4)
    fit = el.pca(KINDS[kind](frame, tmp_path))
    KINDS[kind](frame + 1, tmp_path)
    with pytest.raises(el.InputError, match="changed"):
        _ = fit.observations.scores


@pytest.mark.usefixtures("in_small_parts")
def test_a_complete_file_is_fitted_in_one_pass(tmp_path, monkeypatch):
    loads, load = [], StreamedSource._load
    monkeypatch.setattr(StreamedSource, "_load", lambda self, n: loads.append(n) or load(self, n))
    fit = el.pca(KINDS["csv"](mostly_zeros(2000, 6), tmp_path))
    assert fit.n_observations == 2000
    assert len(loads) == len(set(loads)) > 3


def test_a_job_that_cannot_fit_is_refused_beforehand(monkeypatch):
    monkeypatch.setattr(capacity, "ALWAYS_FITS", 0)
    fit = el.pca(sparse.random_array((3, 400_000), density=0.9, rng=0), center=False)
    with pytest.raises(el.InputError, match=r"needs about 5,120\.0 GB.*loadings instead"):
        _ = fit.variables.matrix
