"""The regressor beside a pipeline of scikit-learn's PCA and LinearRegression."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn import decomposition
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from eigenlens.sklearn import PCRegressor
from tests.support import A, assert_close, factor_table

TABLE = factor_table(120, 9, noise=0.3) + 5
ROWS, TARGETS, NEW = TABLE[:100, 2:], TABLE[:100, :2], TABLE[100:, 2:]
Y = TARGETS[:, 0]


@parametrize_with_checks([PCRegressor(), PCRegressor(1, scale=True, missing="error")])
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("wanted", [None, 2, 0.9, "mle"])
@pytest.mark.parametrize("scale", [False, True])
@pytest.mark.parametrize("y", [Y, TARGETS], ids=["one target", "two"])
def test_it_is_the_pipeline(wanted, scale, y):
    steps = StandardScaler(with_std=scale), decomposition.PCA(wanted), LinearRegression()
    ours, truth = PCRegressor(wanted, scale=scale).fit(ROWS, y), make_pipeline(*steps).fit(ROWS, y)
    assert_close(ours.predict(NEW), truth.predict(NEW))
    assert_close(NEW @ ours.coef_.T + ours.intercept_, truth.predict(NEW))


def test_weights_may_be_shares_as_in_least_squares():
    shares = np.arange(100) / 4950
    truth = LinearRegression().fit(ROWS, Y, sample_weight=shares)
    assert_close(PCRegressor().fit(ROWS, Y, sample_weight=shares).coef_, truth.coef_)


@pytest.mark.parametrize(("k", "slopes", "intercept"), [(2, [2, -1], 5), (1, [0.5, 0.5], -10)])
def test_a_worked_example(k, slopes, intercept):
    rows = A + np.array([10, 20])
    ours = PCRegressor(k).fit(rows, 5 + rows @ [2, -1])
    assert_close([*ours.coef_, ours.intercept_], [*slopes, intercept])


def test_wide_constant_sparse_and_weighted_rows():
    rows, weights = np.c_[np.ones(8), factor_table(8, 20)], np.arange(8) % 3
    ours = PCRegressor().fit(sparse.csr_array(rows), Y[:8], sample_weight=weights)
    assert_close(ours.coef_, LinearRegression().fit(rows, Y[:8], sample_weight=weights).coef_)


def test_nothing_to_predict_or_to_predict_from():
    assert_close(PCRegressor().fit(ROWS, np.full(100, 0.1)).predict(NEW), np.full(20, 0.1))
    assert_close(PCRegressor(0).fit(ROWS, Y).predict(NEW), np.full(20, Y.mean()))


def test_gaps():
    rows = np.where(np.random.default_rng(0).random(ROWS.shape) < 0.1, np.nan, ROWS)
    ours = PCRegressor(3).fit(rows, Y)
    assert ours.score(NEW, TABLE[100:, 0]) > 0.97 * PCRegressor(3).fit(ROWS, Y).score(ROWS, Y)
    assert ours.score(rows, Y) > 0.9


def test_choosing_the_count():
    frame = pd.DataFrame(ROWS, columns=list("abcdefg"))
    search = GridSearchCV(PCRegressor(), {"n_components": [1, 3]}).fit(frame, pd.Series(Y))
    assert search.best_params_ == {"n_components": 3}
    assert list(search.feature_names_in_) == list("abcdefg")
    chosen = PCRegressor("cv").fit(ROWS, Y)
    assert chosen.score(ROWS, Y) >= search.score(frame, Y) - 0.01
    assert_close(chosen.coef_, PCRegressor(chosen.n_components_).fit(ROWS, Y).coef_)
