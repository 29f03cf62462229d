"""Integers beyond 2^53 give the results of the same integers near zero, or are refused."""

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from scipy import sparse

import eigenlens as el
from eigenlens.data.files import limits
from tests.scale.members import outcome

pytestmark = pytest.mark.filterwarnings("ignore::eigenlens.DataWarning")
extended = pytest.mark.skipif(np.finfo(np.longdouble).nmant < 63, reason="no extended floats")

VALUES = np.random.default_rng(0).normal(size=(300, 7)) @ np.tri(7).T
NEAR = pd.DataFrame(VALUES, columns=[f"x{n}" for n in range(1, 8)])
NEAR["x2"] = (10 * NEAR["x2"]).astype(np.int64)
FAR = NEAR.assign(x2=NEAR["x2"] + 2**62)


def with_gaps(frame):
    frame = frame.astype({"x2": "Int64"})
    frame.loc[[0, 150], "x2"], frame.loc[5, "x3"] = None, np.nan
    return frame


@extended
@pytest.mark.parametrize("form", [pd.DataFrame, with_gaps])
@pytest.mark.parametrize("kind", ["frame", "arrow", "dask", "csv", "long csv", "parquet"])
def test_beside_floats(kind, form, tmp_path, monkeypatch):
    data, path = form(FAR), tmp_path / "table"
    if kind == "long csv":
        for name in ("SAMPLE_BYTES", "PART_BYTES", "HELD_BYTES"):
            monkeypatch.setattr(limits, name, 6000)
    if "csv" in kind:
        data.to_csv(path, index=False)
    elif kind == "parquet":
        data.to_parquet(path)
    given = {"frame": data, "arrow": pa.table(data), "dask": dd.from_pandas(data, npartitions=3)}
    found, truth = el.pca(given.get(kind, path)), el.pca(form(NEAR))
    np.testing.assert_allclose(found.variance, truth.variance, rtol=1e-9)
    np.testing.assert_allclose(found.observations.scores, truth.observations.scores, atol=1e-8)


@extended
@pytest.mark.parametrize("member", ["project", "cluster", "influence", "bootstrap", "monitor(new)"])
def test_later_results(member, tmp_path):
    found, truth = (outcome(member, el.pca(data), data, tmp_path) for data in (FAR, NEAR))
    for one, other in zip(found, truth, strict=True):
        np.testing.assert_allclose(one, other, rtol=1e-6, atol=1e-8)


@extended
@pytest.mark.parametrize("form", [pd.DataFrame, with_gaps])
def test_as_a_supplementary_variable(form):
    found, truth = (el.pca(form(data), supplementary=["x2"]).supplementary for data in (FAR, NEAR))
    np.testing.assert_allclose(found.variables.correlations, truth.variables.correlations, 1e-9)


def test_extended_floats_can_be_categories():
    frames = (NEAR.assign(g=np.arange(len(NEAR), dtype=kind) % 3) for kind in (np.longdouble, int))
    found, truth = (el.pca(frame, categories=["g"]).supplementary for frame in frames)
    pd.testing.assert_frame_equal(found.categories.scores, truth.categories.scores)


def test_sparse_input_is_refused_only_where_rounding_matters():
    cells = np.c_[NEAR["x2"] % 3, FAR["x2"]]
    with pytest.raises(el.InputError, match=r"'x2' holds integers beyond 2\^53"):
        el.pca(sparse.csr_array(cells))
    cells[0] = 0
    found = el.pca(sparse.csr_array(cells), scale="standard").variance
    np.testing.assert_allclose(found, el.pca(cells).variance)


def test_filling_with_means_is_refused():
    with pytest.raises(el.InputError, match=r"'x2' holds integers beyond 2\^53"):
        el.pca(with_gaps(FAR), missing="mean")
