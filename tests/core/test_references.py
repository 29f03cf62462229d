"""Results from R and from textbooks."""

import numpy as np
import pandas as pd
import pytest

import eigenlens as el
from tests.support import (
    REFERENCE,
    assert_close,
    r_path,
    r_results,
    r_table,
    signs_between,
    textbook,
    values,
)

TABLES = ["usarrests", "iris", "longley", "decathlon", "gasoline"]


def fit_like_r(name, **options):
    return el.pca(r_path(name), columns=r_results(name)["active"], **options)


def textbook_fit(name, **options):
    example = textbook(name)
    if "matrix" in example:
        return el.pca_from_matrix(values(example["matrix"]), scale="none", **options)
    return el.pca(REFERENCE / "textbook" / example["data"], ddof=0, **options)


@pytest.mark.parametrize("name", TABLES)
@pytest.mark.parametrize(
    ("block", "scale"), [("prcomp_scaled", "standard"), ("prcomp_unscaled", "none")]
)
def test_prcomp(name, block, scale):
    expected = r_results(name)[block]
    fit = fit_like_r(name, scale=scale, n_components=len(expected["rotation"]["columns"]))
    signs = signs_between(fit.variables.eigenvectors, expected["rotation"])
    assert fit.rank == min(fit.n_observations - 1, len(fit.variables.scale))
    assert_close(fit.variance["eigenvalue"], expected["eigenvalues"][: fit.rank])
    assert_close(fit.variance["share"], expected["proportion"][: fit.rank])
    assert_close(fit.variables.center, expected["center"])
    assert_close(fit.variables.scale, expected.get("scale", np.ones(len(expected["center"]))))
    assert_close(fit.variables.eigenvectors * signs, expected["rotation"])
    assert_close(fit.observations.scores * signs, expected["scores"])
    assert list(map(str, fit.observations.scores.index)) == expected["scores"]["rows"]


def check_factominer(fit, expected):
    variables, rows = fit.variables, fit.observations
    signs = signs_between(variables.loadings, expected["var"]["coord"])
    assert_close(fit.variance * [1, 100, 100], values(expected["eig"])[: fit.rank])
    assert_close(variables.loadings * signs, expected["var"]["coord"])
    assert_close(variables.correlations * signs, expected["var"]["coord"])
    assert_close(variables.cos2, expected["var"]["cos2"])
    assert_close(100 * variables.contributions, expected["var"]["contrib"])
    assert_close(rows.scores * signs, expected["ind"]["coord"])
    assert_close(rows.cos2, expected["ind"]["cos2"])
    assert_close(100 * rows.contributions, expected["ind"]["contrib"])
    assert_close(np.sqrt(rows.squared_distances), expected["ind"]["dist"])
    return signs


@pytest.mark.parametrize("name", TABLES)
def test_factominer(name):
    expected = r_results(name)["factominer"]
    count = len(expected["var"]["coord"]["columns"])
    check_factominer(fit_like_r(name, ddof=0, n_components=count), expected)


@pytest.mark.parametrize("name", ["iris", "decathlon"])
def test_factominer_with_supplementary_elements(name):
    expected = r_results(name)["factominer_supplementary"]
    fit = fit_like_r(
        name,
        ddof=0,
        n_components=len(expected["var"]["coord"]["columns"]),
        supplementary=expected.get("sup_numeric", []),
        supplementary_rows=expected.get("sup_rows", []),
    )
    signs, shown = check_factominer(fit, expected), fit.supplementary
    assert_close(shown.categories.scores * signs, expected["quali_sup"]["coord"])
    assert_close(shown.categories.v_tests * signs, expected["quali_sup"]["v_test"])
    assert_close(shown.categories.eta2, expected["quali_sup"]["eta2"])
    if name == "decathlon":
        assert_close(shown.variables.correlations * signs, expected["quanti_sup"]["coord"])
        assert_close(shown.observations.scores * signs, expected["ind_sup"]["coord"])
        assert_close(shown.observations.cos2, expected["ind_sup"]["cos2"])
        assert_close(np.sqrt(shown.observations.squared_distances), expected["ind_sup"]["dist"])
        assert shown.categories.scores.index[0] == ("Competition", "Decastar")


@pytest.mark.parametrize("name", ["usarrests", "iris", "longley", "decathlon", "harman74"])
@pytest.mark.parametrize("scale", ["standard", "none"])
def test_adequacy(name, scale):
    expected = r_results(name)
    if name == "harman74":
        fit = el.pca_from_matrix(r_path(name), expected["n"], scale=scale)
    else:
        fit = fit_like_r(name, scale=scale)
    adequacy = fit.adequacy
    assert_close(adequacy.kmo, expected["kmo"]["overall"])
    assert_close(adequacy.kmo_by_variable, expected["kmo"]["per_variable"])
    assert_close(adequacy.bartlett_chi2, expected["bartlett"]["chisq"])
    assert adequacy.bartlett_df == expected["bartlett"]["df"]
    assert_close(adequacy.bartlett_p_value, expected["bartlett"]["p_value"])


@pytest.mark.parametrize("name", TABLES)
def test_broken_stick_and_distances(name):
    expected = r_results(name)
    fit = fit_like_r(name, n_components=expected["k"])
    assert_close(fit._analysis.rules.stick_pieces, expected["broken_stick"]["expected"])
    assert fit.retention.loc["broken-stick", "n_components"] == expected["broken_stick"]["retained"]
    assert_close(fit.observations.t2, expected["outliers"]["t2"])
    assert_close(fit.observations.q, expected["outliers"]["q"])


def test_a_correlation_matrix():
    expected = r_results("harman74")["eigen_correlation"]
    fit = el.pca_from_matrix(r_table("harman74"), n_components=len(expected["rotation"]["columns"]))
    signs = signs_between(fit.variables.eigenvectors, expected["rotation"])
    assert_close(fit.variance["eigenvalue"], expected["eigenvalues"])
    assert_close(fit.variables.eigenvectors * signs, expected["rotation"])


@pytest.mark.parametrize(
    "name", ["writers", "herbicides", "poplar", "covariance_3x3", "matrix_3x3"]
)
def test_textbook_eigenpairs(name):
    expected, fit = textbook(name)["recomputed"], textbook_fit(name, retain="all")
    signs = signs_between(fit.variables.eigenvectors, expected["eigenvectors"])
    assert_close(fit.variance["eigenvalue"], expected["eigenvalues"])
    assert_close(fit.variables.eigenvectors * signs, expected["eigenvectors"])
    if "correlation" in expected:
        assert_close(fit.variables.matrix, expected["correlation"])


@pytest.mark.parametrize("name", ["writers", "herbicides", "poplar", "covariance_3x3", "wafers"])
def test_textbook_retention(name):
    expected = textbook(name)["recomputed"]["retained"]
    counts = textbook_fit(name).retention["n_components"]
    assert (counts["kaiser"], counts["broken-stick"]) == (
        expected["kaiser"],
        expected["broken_stick"],
    )
    for percent in (80, 85, 90):
        fit = textbook_fit(name, min_share=percent / 100)
        assert fit.n_components == expected[f"cumulative_{percent}"]


def test_the_textbook_broken_stick():
    example = textbook("broken_stick")
    fit = el.pca_from_matrix(np.diag(example["proportions"]), scale="none", retain="broken-stick")
    assert fit.n_components == example["recomputed"]["retained"]["broken_stick"]


@pytest.mark.parametrize("name", ["writers", "herbicides", "poplar", "wafers"])
def test_textbook_tables_keep_two_components_with_no_options(name):
    assert el.pca(REFERENCE / "textbook" / f"{name}.csv").n_components == 2


def test_poplar_in_original_units():
    expected, fit = textbook("poplar")["recomputed"], textbook_fit("poplar")
    signs = signs_between(fit.variables.loadings, expected["loadings"])
    assert_close(fit.variables.statistics["mean"], expected["means"])
    assert_close(fit.variables.statistics["variance"], expected["variances"])
    assert_close(fit.observations.scores * signs, expected["scores"])
    equations = expected["equations_original_units"]
    rows = [name if name in fit.variables.scale else "intercept" for name in equations["rows"]]
    assert_close(fit.equations().loc[rows] * signs, equations)


def test_wafers():
    expected, fit = textbook("wafers")["recomputed"], textbook_fit("wafers")
    rows = fit.observations
    assert_close(rows.scores * signs_between(rows.scores, expected["scores"]), expected["scores"])
    assert_close(rows.squared_distances, expected["squared_distances"])
    assert_close(100 * rows.contributions, expected["contributions_percent"])
    assert_close(rows.cos2, expected["cos2"])
    without = textbook_fit("wafers", supplementary_rows=[2, 4]).variance["eigenvalue"]
    assert_close(without, textbook("wafers_without_2_and_4")["recomputed"]["eigenvalues"])


def test_a_covariance_matrix():
    expected = textbook("covariance_3x3")["recomputed"]
    fit = textbook_fit("covariance_3x3", n_components=2)
    correlations = fit.variables.correlations
    assert_close(
        correlations * signs_between(correlations, expected["loadings"]), expected["loadings"]
    )
    assert_close(fit.variables.communalities, expected["communalities"])
    assert_close(fit.keep(1).variables.communalities, expected["communalities_one_component"])
    assert isinstance(fit.variables.communalities, pd.Series)
