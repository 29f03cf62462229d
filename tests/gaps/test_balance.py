"""The scales of a fit with inverse-square pair weights."""

import numpy as np
import pytest

import eigenlens as el
from eigenlens.fitting.pairs.balance import unshrunk
from tests.gaps.tables import degrees_between, with_gaps
from tests.support import assert_close


def normal_rows(n=1500):
    random = np.random.default_rng(0)
    return random.normal(size=(n, 1)) * [2, 1, 1, 0.7, 0.5, 0] + random.normal(size=(n, 6))


def robust(table):
    return el.pca(table, pair_weights="inverse-square").variables


@pytest.mark.parametrize("second", [1, 0.3, 1e-2, 1e-4])
def test_in_a_plane_the_shares_go_with_the_deviations(second):
    deviations = np.sqrt([1, second])
    expected = np.array([1, second]) / (1 + second)
    np.testing.assert_allclose(unshrunk(deviations / deviations.sum()), expected, 1e-3)


def test_unshrinking_recovers_the_variances_of_simulated_directions():
    variances = np.array([20, 6, 2, 1, 1, 0]) / 30
    squares = np.square(np.random.default_rng(0).normal(size=(2_000_000, 6))) * variances
    shares = (squares / squares.sum(axis=1, keepdims=True)).mean(axis=0)
    np.testing.assert_allclose(unshrunk(shares), variances, 0.01)


@pytest.mark.parametrize("share", [0, 0.2])
def test_normal_variables_keep_their_deviations(share):
    table = normal_rows() * [1, 10, 1e3, 1e-3, 1, 1]
    np.testing.assert_allclose(robust(with_gaps(table, share)).scale, table.std(axis=0), 0.05)


@pytest.mark.parametrize("direction", [[0, 0, 0, 0, 0, 1], [1, -1, 1, 1, -1, 1]])
def test_gross_outliers_do_not_widen_a_scale(direction):
    table = normal_rows()
    deviations = table.std(axis=0)
    table[:30] += 1000 * deviations * direction
    np.testing.assert_allclose(robust(table).scale, deviations, 0.05)


def test_a_long_tail_does_not_become_the_first_component():
    random = np.random.default_rng(1)
    table = random.normal(size=(1500, 1)) * 0.5 + random.normal(size=(1500, 10))
    table[:, 0] = np.exp(2 * random.normal(size=1500))
    clean = el.pca(table).variables.eigenvectors["PC1"]
    table[:30] += random.normal(size=(30, 10)) * table.std(axis=0) * 300
    assert degrees_between(robust(table).eigenvectors["PC1"], clean) < 5


def test_a_variable_that_seldom_varies_keeps_half_its_deviation():
    table = np.column_stack([normal_rows(), np.arange(1500) % 100 == 0])
    assert_close(robust(table).scale.iloc[-1], table[:, -1].std(ddof=1) / 2)


def test_scales_follow_the_units_and_order_of_the_columns():
    table = np.exp(normal_rows(200))
    units = np.array([1e-6, -1, 1, 3, -1e5, 1])
    assert_close(robust((table * units)[::-1, ::-1]).scale[::-1], robust(table).scale * abs(units))


def test_rare_flags_do_not_widen_the_scales_of_the_other_variables():
    table = np.c_[normal_rows()[:, :2], np.random.default_rng(0).random((1500, 3)) < 0.1]
    np.testing.assert_allclose(robust(table).scale[:2], table.std(axis=0)[:2], 0.1)


@pytest.mark.parametrize("shift", [90, 1000])
def test_many_outliers_in_one_variable_are_named(shift):
    table = normal_rows()
    table[:150, 5] += shift
    assert any("'x6' count as" in n for n in el.pca(table, pair_weights="inverse-square").notes)


def test_outliers_do_not_decide_the_correlations_that_are_shown():
    table = normal_rows()
    clean = el.pca(table).variables.correlations["PC1"]
    table[:30, 1] += 1000
    lines = el.pca(table, pair_weights="inverse-square").summary().splitlines()
    start = next(n for n, line in enumerate(lines) if "Robust correlation with" in line)
    shown = [float(line.split()[1]) for line in lines[start + 1 : start + 7]]
    np.testing.assert_allclose(shown, clean, atol=0.12)


def test_damped_outliers_are_not_said_to_make_the_components():
    table = normal_rows(100)
    table[:2, 1] += 1000
    summary = " ".join(el.pca(table, pair_weights="inverse-square").summary().split())
    assert "damp the pull of such outliers" in summary
    assert "of the kept components comes from" not in summary
