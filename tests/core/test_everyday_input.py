"""Containers and option values as they come out of other work."""

import pickle

import dask.array as da
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse

import eigenlens as el
from tests.support import assert_close, factor_table

ROWS = factor_table(60, 5) + 10
FRAME = pd.DataFrame(ROWS, columns=list("abcde"))
FIT = el.pca(FRAME, n_components=2)
REVERSED = FRAME[list("edcba")]


@pytest.mark.parametrize(
    "rows",
    [[row for _, row in REVERSED.iterrows()], list(REVERSED.itertuples())],
    ids=["Series", "named tuples"],
)
def test_a_list_of_rows_with_names_is_matched_by_name(rows):
    assert_close(FIT.project(rows).scores, FIT.observations.scores)
    assert_close(FIT.project(rows[0]).scores, FIT.observations.scores[:1])
    assert el.pca(rows).variables.scale.index.tolist() == list("edcba")


def test_one_row_of_a_sparse_array():
    assert_close(FIT.project(sparse.csr_array(ROWS)[0]).scores, FIT.observations.scores[:1])


@pytest.mark.parametrize("cell", [["x", "y"], {"x": 1}])
def test_arrow_columns_of_lists_and_records_are_left_out(cell):
    fit = el.pca(FRAME.assign(tags=pd.arrays.ArrowExtensionArray(pa.array([cell] * 60))))
    assert "Left out 'tags'" in fit.notes[0]
    assert_close(fit.variance, FIT.variance)


@pytest.mark.filterwarnings("ignore::eigenlens.DataWarning")
def test_a_list_of_masked_arrays_keeps_its_masks():
    gappy = np.where(np.eye(60, 5), np.nan, ROWS)
    masked = list(np.ma.masked_equal(np.nan_to_num(gappy, nan=-999), -999))
    assert_close(el.pca(masked).variance, el.pca(gappy).variance)
    assert_close(el.tensor_pca(masked, 2).scores, el.tensor_pca(gappy, 2).scores)


@pytest.mark.parametrize("form", [pd.DataFrame, pl.from_pandas, pa.table])
def test_scores_are_matched_by_name(form):
    tensor = el.tensor_pca(ROWS.reshape(20, 3, 5), 2)
    for fit, scores in (FIT, FIT.observations.scores), (tensor, tensor.scores):
        assert_close(fit.reconstruct(form(scores[["PC2", "PC1"]])), fit.reconstruct())
    assert_close(tensor.reconstruct(tensor.scores.iloc[3, ::-1]), tensor.reconstruct()[3])


def test_a_dask_fit_can_be_pickled_after_use():
    fit = el.pca(da.from_array(ROWS, (20, 5)))
    scores = fit.observations.scores.compute()
    assert_close(pickle.loads(pickle.dumps(fit)).observations.scores.compute(), scores)


def test_naming_the_index_of_one_table_leaves_the_next_alone():
    fit = el.pca(FRAME)
    fit.variables.loadings.index.name = "question"
    assert fit.variables.eigenvectors.index.name is None


@pytest.mark.parametrize(
    "names",
    [
        pd.MultiIndex.from_product([list("abcde"), ["mean"]]),
        pd.Index([0.5, 1.5, 2.5, 3.5, 4.5]),
        pd.date_range("2024-01-01", periods=5),
    ],
)
def test_any_name_can_stand_for_one_column(names):
    def slopes(frame):
        first, second = frame.columns[:2]
        return el.pca(frame, supplementary=first, weights=second).regress(first).coefficients

    assert_close(slopes(FRAME.set_axis(names, axis=1)), slopes(FRAME))


@pytest.mark.parametrize(
    "scale", [ROWS.std(axis=0, ddof=1, keepdims=True), pl.from_pandas(REVERSED).std()]
)
def test_a_value_for_each_variable_may_come_as_one_row(scale):
    assert_close(el.pca(FRAME, scale=scale, center=np.True_).variance, FIT.variance)
