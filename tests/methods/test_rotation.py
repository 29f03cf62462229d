"""Rotations against R, and against their defining properties."""

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import linear_sum_assignment

import eigenlens as el
from tests.support import A, assert_close, factor_table, r_path, r_results, r_table, values

METHODS = ["varimax", "quartimax", "promax", "oblimin"]


def r_fit(name):
    results = r_results(name)
    k = results["rotations"]["k"]
    if name == "harman74":
        return el.pca_from_matrix(r_path(name), 145, n_components=k)
    return el.pca(r_table(name)[results["active"]], n_components=k)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("name", ["usarrests", "iris", "decathlon", "longley", "harman74"])
def test_matches_r(name, method):
    rotated, expected = r_fit(name).rotate(method), r_results(name)["rotations"][method]
    loadings, theirs = rotated.loadings.to_numpy(), values(expected["loadings"])
    unit = [part / np.linalg.norm(part, axis=0) for part in (theirs, loadings)]
    order = linear_sum_assignment(-abs(unit[0].T @ unit[1]))[1]
    turn = np.eye(len(order))[:, order] * np.sign((loadings[:, order] * theirs).sum(axis=0))
    assert_close(loadings @ turn, theirs, 1e-5)
    if "phi" in expected:
        assert_close(turn.T @ rotated.phi.to_numpy() @ turn, expected["phi"], 1e-5)
        assert_close(rotated.structure.to_numpy() @ turn, expected["structure"], 1e-5)
    else:
        assert_close(rotated.variance["variance"].to_numpy()[order], expected["ss_loadings"], 1e-5)
    assert rotated.notes == []


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(("scale", "normalize"), [("standard", True), ("none", False)])
def test_defining_properties(method, scale, normalize):
    x = factor_table(80, 9, factors=4) + 50
    fit = el.pca(x, n_components=4, scale=scale)
    rotated = fit.rotate(method, normalize)
    loadings, phi = rotated.loadings.to_numpy(), rotated.phi.to_numpy()
    assert_close(fit.variables.loadings @ rotated.rotation_matrix, loadings)
    assert_close(loadings @ phi @ loadings.T, fit.variables.reproduced.to_numpy())
    assert_close(rotated.scores.cov(), phi)
    scaled = (x - x.mean(axis=0)) / fit.variables.scale.to_numpy()
    assert_close(scaled.T @ rotated.scores.to_numpy() / 79, rotated.structure.to_numpy())
    assert_close(rotated.project(x[:5]), rotated.scores[:5].to_numpy())
    assert rotated.variance["variance"].is_monotonic_decreasing
    assert rotated.variance["variance"].sum() == pytest.approx(fit.variance.eigenvalue[:4].sum())
    assert (loadings.max(axis=0) >= -loadings.min(axis=0)).all()
    assert rotated.notes == []
    other_starts = el.pca(x, n_components=4, scale=scale, seed=5).rotate(method, normalize)
    assert_close(other_starts.loadings, loadings, 1e-8)


def test_restarts_leave_a_stationary_start():
    # A's unrotated loadings are the worst case for varimax, where the gradient vanishes too.
    loadings = el.pca(A, n_components=2).rotate().loadings
    assert_close(loadings, [[2, 1], [1, 2]] / np.sqrt(5))


@pytest.mark.parametrize("method", METHODS)
def test_components_of_very_unequal_size_settle(method):
    rotated, other = (
        el.pca(r_table("longley"), n_components=7, seed=seed).rotate(method) for seed in (0, 1)
    )
    assert rotated.notes == []
    assert_close(rotated.loadings, other.loadings.to_numpy(), 1e-6)


@pytest.mark.parametrize("seed", [13, 15, 22])
def test_varimax_is_as_simple_as_the_best_of_many_plain_searches(seed):
    random = np.random.default_rng(seed)
    fit = el.pca(random.normal(size=(300, 90)), n_components=10)
    loadings = fit.variables.loadings.to_numpy()
    turns = np.linalg.qr(random.normal(size=(20, 10, 10))).Q
    turns[0] = np.eye(10)
    for _ in range(200):
        turned = loadings @ turns
        excess = turned**2 - np.mean(turned**2, axis=1, keepdims=True)
        left, _, right = np.linalg.svd(loadings.T @ (turned * excess))
        turns = left @ right
    optima = np.var((loadings @ turns) ** 2, axis=1).sum(axis=1)
    assert optima[0] < 0.9999 * optima.max()
    found = fit.rotate(normalize=False).loadings.to_numpy()
    assert np.var(found**2, axis=0).sum() >= optima.max() * (1 - 1e-9)


def test_a_variable_without_loadings_has_no_say():
    matrix = np.eye(5)
    matrix[:4, :4] = [
        [1, 0.8, 0.3, 0.2],
        [0.8, 1, 0.1, 0.3],
        [0.3, 0.1, 1, 0.6],
        [0.2, 0.3, 0.6, 1],
    ]
    loadings = el.pca_from_matrix(matrix, n_components=2).rotate("oblimin").loadings
    without = el.pca_from_matrix(matrix[:4, :4], n_components=2).rotate("oblimin").loadings
    assert_close(loadings[:4], without.to_numpy())


def test_one_component_is_left_as_it_is():
    fit = el.pca(A, n_components=1)
    rotated = fit.rotate("promax")
    assert "nothing to rotate" in rotated.notes[0]
    assert "nothing to rotate" in rotated.summary()
    assert_close(rotated.scores, fit.observations.standardized_scores.to_numpy())


def test_names_reach_every_table():
    frame = pd.DataFrame(factor_table(30, 5)).add_prefix("v")
    rotated = el.pca(frame, n_components=2, supplementary="v4").rotate().rename({"RC1": "speed"})
    assert list(rotated.scores) == list(rotated.loadings) == ["speed", "RC2"]
    assert list(rotated.regress("v4").table.index) == ["intercept", "speed", "RC2"]
    assert rotated.plot.circle("RC2", "speed").layout.yaxis.title.text.startswith("speed")


def test_refusals():
    with pytest.raises(el.InputError, match="Did you mean 'varimax'"):
        el.pca(A).rotate("verimax")
    with pytest.raises(el.InputError, match="from a matrix"):
        _ = r_fit("harman74").rotate().scores


def test_pair_weights_leave_rotated_scores_correlated_and_say_so():
    table = factor_table(60, 6)
    rotated = el.pca(table, n_components=3, classes=table[:, 0] > table[:, 1]).rotate()
    assert abs(rotated.scores.corr().to_numpy() - rotated.phi.to_numpy()).max() > 0.01
    assert "correlate differently" in rotated.notes[0]
    assert not el.pca(table, n_components=3).rotate().notes


def test_rotated_scores_of_an_uncentred_fit_are_not_called_uncorrelated():
    table = np.random.default_rng(0).normal(5, size=(30, 4))
    summary = " ".join(el.pca(table, center=False, n_components=2).rotate().summary().split())
    assert "uncorrelated" not in summary
    assert "taken about zero" in summary
