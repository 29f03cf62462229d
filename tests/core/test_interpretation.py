"""The tables of a fit: known values, and the identities that tie them together."""

import itertools

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import eigenlens as el
from eigenlens.interpret.adequacy import chi_square_tail
from tests.support import A, assert_close, factor_table


@pytest.mark.parametrize("seed", range(24))
def test_identities(seed):
    n, p = [(60, 7), (9, 30), (12, 12)][seed % 3]
    random = np.random.default_rng(seed)
    rows = factor_table(n, p, seed=seed) * random.uniform(0.5, 5, p) + 4
    scale = ["standard", "none", "pareto", random.uniform(1, 2, p)][seed % 4]
    center = [True, False, np.full(p, 3.0)][seed // 8]
    ddof = int(random.integers(2))
    whole = el.pca(rows, scale=scale, center=center, ddof=ddof, retain="all")
    fit, eigenvalues = whole.keep(3), whole.variance["eigenvalue"]
    variables, observations = fit.variables, fit.observations

    centred = rows - (rows.mean(axis=0) if center is True else center)
    spread = np.sqrt((centred**2).sum(axis=0) / (n - ddof))
    named = {"standard": spread, "none": 1, "pareto": np.sqrt(spread)}
    scaled = centred / (named[scale] if isinstance(scale, str) else scale)
    assert_close(variables.matrix, scaled.T @ scaled / (n - ddof))
    assert_close(eigenvalues.sum(), np.trace(variables.matrix))
    scores = observations.scores.to_numpy()
    assert_close(scores, scaled @ variables.eigenvectors.to_numpy())
    assert_close(scores.T @ scores / (n - ddof), np.diag(eigenvalues[:3]))
    assert_close(observations.q.sum() / (n - ddof), eigenvalues[3:].sum())
    assert_close((observations.residuals**2).sum(axis=1), observations.q)
    assert_close((observations.standardized_scores**2).sum(axis=1), observations.t2)
    assert_close(variables.correlations, np.corrcoef(rows, scores, rowvar=False)[:p, p:])
    assert_close(whole.observations.cos2.sum(axis=1), np.ones(n))
    assert_close(whole.variables.cos2.sum(axis=1), np.ones(p))
    assert_close(observations.contributions.sum(), np.ones(3))
    assert_close(variables.contributions.sum(), np.ones(3))
    assert_close(sum(variables.reproduced_by(k) for k in (1, "PC2", 3)), variables.reproduced)
    assert_close(variables.reproduced + variables.residual_matrix, variables.matrix)
    assert_close(np.column_stack([np.ones(n), rows]) @ fit.equations().to_numpy(), scores)
    assert_close(whole.reconstruct(), rows)
    assert_close(fit.project(fit.reconstruct(scores)).scores, scores)


def test_known_values():
    standard, plain = el.pca(A), el.pca(A, scale="none", n_components=1)
    assert_close(standard.variance["eigenvalue"], [1.8, 0.2])
    assert_close(standard.variables.eigenvectors["PC1"], [0.5**0.5] * 2)
    assert_close(standard.variables.loadings["PC1"], [0.9**0.5] * 2)
    assert_close(plain.variables.loadings["PC1"], [3**0.5] * 2)
    assert_close(plain.variables.correlations["PC1"], [0.9**0.5] * 2)
    assert_close(plain.observations.scores.iloc[0], [4.5**0.5])
    assert_close(plain.observations.standardized_scores.iloc[0], [0.75**0.5])
    assert_close(plain.variance["share"].iloc[0], 0.9)
    assert_close(el.pca(A, scale="none", ddof=0).variance["eigenvalue"], [4.5, 0.5])
    new = plain.project([3, -3])
    assert_close([new.t2.item(), new.q.item()], [0, 18])


@pytest.mark.parametrize("order", list(itertools.permutations(range(4))))
def test_tied_entries_keep_their_signs_in_any_row_order(order):
    vectors = el.pca(A[list(order)], n_components=2).variables.eigenvectors
    assert_close(vectors, np.array([[1, 1], [1, -1]]) * 0.5**0.5)


def test_a_supplementary_copy_changes_nothing():
    frame = pd.DataFrame(A, columns=["a", "b"]).assign(copy=A[:, 0])
    fit = el.pca(frame, supplementary="copy")
    assert_close(fit.supplementary.variables.correlations.loc["copy", "PC1"], 0.9**0.5)
    assert_close(fit.observations.scores, el.pca(A).observations.scores)


def test_supplementary_columns_with_gaps_use_the_rows_that_they_have():
    frame = pd.DataFrame(factor_table(40, 4), columns=list("abcd"))
    frame["group"] = ["x", "y", "z", None] * 10
    frame.loc[:4, "d"] = np.nan
    fit = el.pca(frame, supplementary=["d"], n_components=2)
    scores, shown = fit.observations.scores, fit.supplementary
    assert_close(shown.variables.correlations.loc["d"], scores.corrwith(frame["d"]))
    assert_close(shown.categories.scores, scores.groupby(frame["group"]).mean())
    assert shown.categories.counts.tolist() == [10, 10, 10]


def test_vif_determinant_and_condition_number():
    rows = factor_table(80, 5)
    adequacy, correlations = el.pca(rows).adequacy, np.corrcoef(rows, rowvar=False)
    others = np.column_stack([np.ones(80), rows[:, 1:]])
    unexplained = np.linalg.lstsq(others, rows[:, 0])[1].item() / (80 * rows[:, 0].var())
    assert_close(adequacy.vif["x1"], 1 / unexplained)
    assert_close(adequacy.determinant, np.linalg.det(correlations))
    assert_close(adequacy.condition_number, np.linalg.cond(correlations))


@pytest.mark.parametrize("rows", [factor_table(5, 40), factor_table(30, 4, factors=2, noise=0)])
def test_singular_data_give_a_reason_and_a_summary(rows):
    fit = el.pca(rows)
    with pytest.raises(el.InputError, match="singular"):
        _ = fit.adequacy.kmo
    assert fit.adequacy.determinant == 0
    assert "singular" in fit.summary()


@pytest.mark.parametrize("freedom", [1, 2, 3, 6, 45, 4950, 499_500])
def test_the_chi_square_tail(freedom):
    for chance in (0.999, 0.5, 0.01, 1e-30):
        statistic = stats.chi2.isf(chance, freedom)
        assert chi_square_tail(statistic, freedom) == pytest.approx(chance, rel=1e-7, abs=0)


def test_results_cannot_be_changed():
    rows = factor_table(20, 3)
    fit, expected = el.pca(rows), el.pca(rows.copy())
    rows[:] = 0
    for view, member in [("variables", "eigenvectors"), ("observations", "scores")]:
        table = getattr(getattr(fit, view), member)
        table.iloc[:] = 7.0
        table.index.name = "mine"
        pd.testing.assert_frame_equal(
            getattr(getattr(fit, view), member), getattr(getattr(expected, view), member)
        )
    with pytest.raises(AttributeError):
        fit.variables = None


def test_keep_and_rename():
    fit = el.pca(factor_table(30, 4)).rename({"PC1": "size"})
    assert list(fit.keep(3).observations.scores) == ["size", "PC2", "PC3"]
    assert fit.variance.index[0] == "size"
    assert "size (" in fit.summary()
    with pytest.raises(el.InputError, match="lack 'size'"):
        fit.reconstruct(pd.DataFrame({"PC2": [1], "PC3": [0]}))
    with pytest.raises(el.InputError, match="rank 4"):
        fit.keep(5)
    with pytest.raises(el.InputError, match="no component 'PC9'"):
        fit.rename({"PC9": "x"})
    with pytest.raises(el.InputError, match="both be called"):
        fit.rename({"PC2": "size"})


def test_new_rows_are_matched_by_name():
    frame = pd.DataFrame(factor_table(12, 3), columns=["a", "b", "no"])
    fit = el.pca(frame, n_components=2)
    scores = fit.observations.scores
    assert_close(fit.project(frame[["no", "a", "b"]].assign(other="x")).scores, scores)
    assert_close(fit.project(frame.iloc[3]).scores, scores.iloc[[3]])
    assert_close(fit.project(frame.to_numpy()).scores, scores)
    counting = frame.assign(no=np.arange(12))[["no", "a", "b"]]
    assert_close(fit.project(counting).completed["no"], np.arange(12))
    assert fit.project(frame.iloc[:0]).scores.shape == (0, 2)
    with pytest.raises(el.InputError, match="lack 'b'; instead they have 'B'"):
        fit.project(frame.rename(columns={"b": "B"}))
    with pytest.raises(el.InputError, match="4 columns"):
        fit.project(np.ones((2, 4)))
    with pytest.raises(el.InputError, match="'a', row '0', is infinite"):
        fit.project(frame.assign(a=np.inf))


def test_rotated_scores_are_not_taken_for_the_components():
    fit = el.pca(factor_table(40, 6), n_components=2)
    with pytest.raises(el.InputError, match="those of 'RC1' and 'RC2', not 'PC1' and 'PC2'"):
        fit.reconstruct(fit.rotate().scores)
    renamed = fit.rename({"PC1": "size", "PC2": "shape"})
    assert_close(renamed.reconstruct(fit.observations.scores), fit.reconstruct())
