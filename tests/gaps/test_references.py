"""Gaps and row weights against R."""

import numpy as np
import pandas as pd
import pytest

import eigenlens as el
from tests.gaps.tables import eigenvalues
from tests.support import A, assert_close, r_results, r_table, signs_between, values

AIR = r_table("airquality")[r_results("airquality")["active"]]
MISSING = r_results("airquality")["missing"]


@pytest.mark.parametrize(("method", "block"), [("drop", "listwise"), ("mean", "mean")])
def test_dropping_and_mean_filling_match_prcomp(method, block):
    fit, expected = el.pca(AIR, missing=method, n_components=4), MISSING[block]
    signs = signs_between(fit.variables.eigenvectors, expected["rotation"])
    assert fit.n_observations == expected["n"]
    assert_close(eigenvalues(fit), expected["eigenvalues"])
    assert_close(fit.variables.center, expected["center"])
    assert_close(fit.variables.scale, expected["scale"])
    assert_close(fit.observations.scores * signs, expected["scores"])
    assert fit.observations.scores.index.astype(str).tolist() == expected["scores"]["rows"]


def test_pairwise_matches_r_and_pandas():
    fit = el.pca(AIR, missing="pairwise")
    assert_close(fit.variables.matrix, MISSING["pairwise"]["matrix"])
    assert_close(eigenvalues(fit), MISSING["pairwise"]["eigenvalues"])
    assert_close(el.pca(AIR, missing="pairwise", scale="none").variables.matrix, AIR.cov())


def test_nipals_matches_r_with_gram_schmidt():
    fit, expected = el.pca(AIR, missing="nipals", n_components=2), MISSING["nipals_gram_schmidt"]
    signs = signs_between(fit.variables.eigenvectors, expected["rotation"])
    scores, theirs = fit.observations.scores * signs, values(expected["scores"])
    lengths = values(expected["singular_values"])
    assert fit.rank is None
    assert_close(eigenvalues(fit), lengths**2 / 152, 1e-7)
    assert_close(fit.variables.scale, expected["scale"])
    assert_close(fit.variables.eigenvectors * signs, expected["rotation"], 1e-7)
    assert_close(scores, theirs / np.linalg.norm(theirs, axis=0) * lengths, 1e-7)


def test_nipals_results_agree_with_its_scores():
    fit = el.pca(AIR, missing="nipals", n_components=2).keep(3)
    scores, equations, complete = fit.observations.scores, fit.equations(), AIR.dropna()
    assert_close(fit.variables.correlations, AIR.join(scores).corr().iloc[:4, 4:])
    assert_close(fit.project(AIR.iloc[4:6]).scores, scores.iloc[4:6])
    assert_close(complete @ equations.iloc[1:] + equations.iloc[0], scores.loc[complete.index])
    assert fit.observations.t2.sum() == pytest.approx(3 * 152)
    assert len(el.pca(AIR, missing="nipals", retain="all").variance) == 4


@pytest.mark.parametrize("name", ["decathlon", "usarrests"])
def test_relative_weights_match_factominer(name):
    results = r_results(name)
    expected = results["factominer_weighted"]
    k = len(expected["var"]["coord"]["columns"])
    table = r_table(name)[results["active"]]
    fit = el.pca(table, weights=expected["row_weights"], ddof=0, n_components=k)
    signs = signs_between(fit.variables.loadings, expected["var"]["coord"])
    assert_close(eigenvalues(fit), values(expected["eig"])[:, 0])
    assert_close(fit.variables.correlations * signs, expected["var"]["coord"])
    assert_close(fit.observations.scores * signs, expected["ind"]["coord"])
    assert_close(np.sqrt(fit.observations.squared_distances), expected["ind"]["dist"])
    for ours, theirs in ((fit.variables, expected["var"]), (fit.observations, expected["ind"])):
        assert_close(ours.cos2, theirs["cos2"])
        assert_close(100 * ours.contributions, theirs["contrib"])


def test_weights_match_numpy_and_a_series_is_matched_by_label():
    frame = pd.DataFrame(A, list("abcd"))
    weights = pd.Series([1, 2, 1, 3], list("dcba"))
    fit = el.pca(frame, scale="none", weights=weights, weight_kind="frequency")
    assert_close(eigenvalues(fit), [4.2912, 0.56594], 1e-5)
    relative = el.pca(frame, scale="none", weights=weights)
    assert_close(relative.variables.matrix, np.cov(A.T, aweights=[3, 1, 2, 1]))


@pytest.mark.parametrize("bad", [-1, np.nan, np.inf])
def test_a_bad_weight_names_its_row(bad):
    with pytest.raises(el.InputError, match="weight of row 'c'"):
        el.pca(pd.DataFrame(A, list("abcd")), weights=[1, 1, bad, 1])
