from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import sparse, stats
from sklearn.datasets import load_breast_cancer

import eigenlens as el
from eigenlens.data import memory
from eigenlens.methods.monitoring import calibrating, residual
from eigenlens.methods.monitoring.calibrating import calibration_of
from tests.gaps.tables import with_gaps
from tests.support import EXAMPLES, A, assert_close, factor_table, r_path, r_results, r_table

pytestmark = pytest.mark.filterwarnings("ignore::eigenlens.DataWarning")
ALARMS = ["t2_alarm", "q_alarm"]


@pytest.mark.parametrize("name", ["iris", "usarrests", "decathlon", "longley", "gasoline"])
def test_statistics_and_limits_agree_with_r(name):
    expected, active = r_results(name)["outliers"], r_results(name)["active"]
    fit = el.pca(r_path(name), columns=active, n_components=expected["k"])
    own = fit.monitor()
    assert_close(own.table["t2"], expected["t2"])
    assert_close(own.table["q"], expected["q"])
    assert own.q_limit == pytest.approx(expected["q_limit"], 1e-8)
    assert own.t2_limit == pytest.approx(expected["by_formula"]["t2_limit_beta"])
    new = fit.monitor(r_table(name))
    assert new.t2_limit == pytest.approx(expected["by_formula"]["t2_limit_new_row"])


def test_small_known_answers():
    table = el.pca(A, n_components=1, scale="none").monitor([3, -3]).table
    assert list(table.columns) == ["t2", "q", *ALARMS]
    assert table.iloc[0, :2].tolist() == pytest.approx([0, 18])
    fit = el.pca(EXAMPLES / "wafers.csv")
    assert round(fit.monitor().t2_limit, 3) == 4.658
    assert round(fit.monitor(EXAMPLES / "wafers.csv").t2_limit, 3) == 11.036


@pytest.mark.parametrize("gap", [False, True])
def test_a_shifted_sensor_ranks_first_and_the_parts_sum(gap):
    rows = factor_table(205, 6, factors=1, noise=0.5)
    fit, new = el.pca(rows[:200], n_components=1), rows[200:]
    new[:, 3] += 8 * rows[:200, 3].std()
    if gap:
        new[:, 0] = np.nan
    found = fit.monitor(new)
    assert found.table["q_alarm"].all()
    assert (found.q_by_variable.idxmax(axis=1) == "x4").all()
    assert_close(found.q_by_variable.sum(axis=1), found.table["q"])
    assert_close(found.t2_by_variable.sum(axis=1), found.table["t2"])
    assert "'x4' is the most frequent cause" in " ".join(found.summary().split())


@pytest.mark.parametrize(
    ("n", "p", "factors", "tables"),
    [
        (20, 6, 2, 60),
        (40, 12, 2, 40),
        (25, 80, 2, 60),
        (24, 30, 2, 40),
        (120, 150, 2, 6),
        (400, 20, 3, 4),
        (8000, 8, 2, 2),
    ],
)
def test_false_alarms_come_at_the_stated_rate(n, p, factors, tables):
    rates = []
    for seed in range(tables):
        each = 6000 // tables
        rows = factor_table(n + 3 * each, p, factors, seed)
        new = rows[n:].reshape(3, each, p)
        new[1, :, 0] = np.nan
        new[2][np.random.default_rng(seed).random((each, p)) < 0.25] = np.nan
        fit = el.pca(rows[:n], n_components=2)
        alarms = fit.monitor(new.reshape(-1, p)).table[ALARMS].to_numpy().reshape(3, each, 2)
        rates.append([fit.monitor().table[ALARMS].mean(), *alarms.mean(axis=1)])
    (own_t2, own_q), *others = np.mean(rates, axis=0)
    assert [own_t2, *np.ravel(others)] == pytest.approx([0.05] * 7, abs=0.022)
    # Jackson and Mudholkar ignore that the q of few fitted rows have a fixed sum: they err low.
    assert (0.015 if n <= 20 else 0.028) < own_q < 0.072


@pytest.mark.parametrize(("sigma", "share"), [(0.7, 0), (0, 0.1)])
def test_uneven_wide_rows_raise_alarms_at_the_stated_rate(sigma, share):
    rates = []
    for seed in range(20):
        weights = np.random.default_rng(seed).lognormal(0, sigma, 40)
        rows = with_gaps(factor_table(40, 400, 2, seed), share, seed)
        rates.append(el.pca(rows, n_components=2, weights=weights).monitor().table["q_alarm"])
    assert np.mean(rates) == pytest.approx(0.05, abs=0.022)


def test_unequal_residual_eigenvalues_get_a_sound_limit():
    deviations = np.sqrt([100, 10, *[0.3] * 60])
    rows = np.random.default_rng(0).standard_normal((8000, 62)) * deviations
    found = el.pca(rows, n_components=1, scale="none").monitor()
    assert "three moments" in found.summary()
    assert found.table["q_alarm"].mean() == pytest.approx(0.05, abs=0.006)


def test_rows_far_from_normal_get_a_limit_from_their_own_q():
    rows = sparse.random_array((1500, 100), density=0.02, rng=0, format="csr")
    found = el.pca(rows, n_components=3).monitor()
    assert 0.015 < found.table["q_alarm"].mean() < 0.07
    assert "not one normal population" in " ".join(found.summary().split())
    as_dense = el.pca(rows.toarray(), n_components=3, scale="none").monitor()
    assert as_dense.q_limit == pytest.approx(found.q_limit)


def test_faults_among_the_fitted_rows_do_not_set_the_limit():
    rows = factor_table(400, 20)
    rows[:40] += 4 * np.random.default_rng(1).standard_normal((40, 20))
    found = el.pca(rows, n_components=3).monitor()
    assert "Jackson and Mudholkar" in found.summary()
    assert found.table["q_alarm"].tolist() == [True] * 40 + [False] * 360


def test_alarms_from_skew_are_not_called_a_loss_of_control():
    found = el.pca(load_breast_cancer().data).monitor()
    said = " ".join(found.summary().split())
    assert f"q flags {found.table['q_alarm'].mean():.1%} of the rows, not 5%. That does not" in said
    far = (found.table[["t2", "q"]] > 2 * found.limits.to_numpy()).any(axis=1).sum()
    assert f"the {far} rows beyond 2 times a limit" in said
    assert "more alarms than chance" not in said
    assert "out of control" not in el.pca(factor_table(600, 12)).monitor().summary()


@pytest.mark.parametrize("scale", ["standard", "pareto", "none"])
def test_wide_rows_get_the_limit_of_refitting_without_each(scale, monkeypatch):
    rows = factor_table(50, 900)
    options = {"n_components": 3, "scale": scale, "weights": 1 + np.arange(50) % 3}
    found = el.pca(rows, **options).monitor(rows).q_limit
    assert el.pca(sparse.csr_array(rows), **options).monitor(rows).q_limit == pytest.approx(found)
    monkeypatch.setattr(calibrating, "QUICK_OPERATIONS", np.inf)
    refitted = el.pca(rows, **options).monitor(rows).q_limit
    assert found != refitted
    assert found == pytest.approx(refitted, rel=0.01)


@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_a_reading_that_overflows_is_an_alarm():
    rows = factor_table(30, 4) / 100
    new, largest = rows[:3].copy(), np.finfo(float).max
    new[0, 0], new[1], new[2, :2] = largest, [largest, -largest] * 2, [1e200, np.nan]
    found = el.pca(rows, n_components=2).monitor(new)
    assert found.table[ALARMS].all(axis=None)
    assert found.q_by_variable.iloc[0, 0] == abs(found.t2_by_variable.iloc[0, 0]) == np.inf
    said = " ".join(found.summary().split())
    assert "3 of 3 rows raise an alarm" in said
    assert "over a million times its limit (x1: 100% of t2" in said


def test_leading_components_give_the_limit_of_the_whole_spectrum(monkeypatch):
    rows = factor_table(2500, 510)
    leading = el.pca(sparse.csr_array(rows), n_components=2)
    assert leading.rank is None
    expected = el.pca(rows, scale="none").keep(2).monitor().q_limit
    assert leading.monitor().q_limit == pytest.approx(expected, 1e-6)
    monkeypatch.setattr(residual, "LARGEST_FORMED", 100)
    assert leading.monitor().q_limit == pytest.approx(expected, 0.01)


def test_a_verdict_does_not_depend_on_the_batch():
    rows = factor_table(80, 6)
    fit, new = el.pca(rows[:60], n_components=2), rows[60:]
    new[::3, 1], new[::4, 4], new[5], new[7] = np.nan, np.nan, 1e3, np.nan
    whole = fit.monitor(new)
    for name in ("table", "limits"):
        singly = pd.concat([getattr(fit.monitor(row), name) for row in new])
        np.testing.assert_allclose(singly.astype(float), getattr(whole, name).astype(float), 1e-9)
    assert not whole.table.loc[7, ALARMS].any()


def test_order_blocks_and_form_do_not_change_the_limit(monkeypatch):
    rows = factor_table(6000, 6)
    whole = el.pca(rows, n_components=2).monitor(rows)
    expected = whole.q_limit, whole.summary()
    monkeypatch.setattr(memory, "BLOCK_BYTES", 2**15)
    for given in (rows[::-1], sparse.csr_array(rows)):
        found = el.pca(given, n_components=2, scale="standard").monitor(rows)
        assert found.q_limit == pytest.approx(expected[0])
        assert found.summary() == expected[1]


def test_the_order_of_the_columns_does_not_change_the_folds():
    rows = with_gaps(factor_table(40, 6), 0.1)
    one, other = (el.pca(x, n_components=2).monitor(x).q_limit for x in (rows, rows[:, ::-1]))
    assert one == pytest.approx(other)


@pytest.mark.parametrize(("n", "p", "factor"), [(15, 5, 1), (80, 40, 2), (300, 4, 20)])
def test_frequency_weights_are_repeated_rows(n, p, factor):
    rows, counts = factor_table(n, p), np.arange(n) % 4 * factor
    weighted = el.pca(rows, n_components=2, weights=counts, weight_kind="frequency")
    repeated = el.pca(rows.repeat(counts, axis=0), n_components=2)
    for new in (None, rows):
        one, other = weighted.monitor(new), repeated.monitor(new)
        assert (one.t2_limit, one.q_limit) == pytest.approx((other.t2_limit, other.q_limit))


def test_known_centres_have_a_degree_of_freedom_more():
    fit = el.pca(factor_table(12, 4), n_components=2, center=[0] * 4)
    assert fit.monitor().t2_limit == pytest.approx(11 * stats.beta.ppf(0.95, 1, 5))
    assert fit.monitor([0] * 4).t2_limit == pytest.approx(2 * stats.f.ppf(0.95, 2, 11))


@pytest.mark.parametrize("shape", [(30, 3), (5, 20)])
def test_without_residual_space_q_raises_no_alarm(shape):
    rows = factor_table(*shape)
    fit = el.pca(rows, retain="all")
    for found in (fit.monitor(), fit.monitor(np.where(rows > 4, np.nan, 3 * rows + 1))):
        assert not found.table["q_alarm"].any()
        assert found.q_limit == np.inf
        assert (found.limits["q_limit"] == np.inf).all()
        assert "no residual space" in found.summary()


def test_a_constant_that_moves_is_an_alarm():
    frame = pd.DataFrame(factor_table(40, 4)).add_prefix("v").assign(valve=0.1)
    new = pd.DataFrame([frame.mean()] * 3).assign(valve=[0.1, 0.2, np.nan])
    found = el.pca(frame, n_components=2).monitor(new)
    assert found.table["q_alarm"].tolist() == found.moved["valve"].tolist() == [False, True, False]
    assert "valve moved" in found.summary()


def test_the_calibration_stands_in_for_the_rows():
    rows = factor_table(40, 6)
    fit = el.pca(rows, n_components=2)
    analysis = fit._analysis
    bare = el.Fit(
        replace(analysis, training=None, problem=None, calibration=calibration_of(analysis))
    )
    for confidence in (0.5, 0.999):
        assert bare.monitor(rows, confidence).limits.equals(fit.monitor(rows, confidence).limits)
    with pytest.raises(el.InputError, match="no limit for q with 1 component"):
        bare.keep(1).monitor(rows)


def test_what_cannot_be_monitored_says_why():
    with pytest.raises(el.InputError, match="not centred"):
        el.pca(A, center=False).monitor()
    with pytest.raises(el.InputError, match="means"):
        el.pca_from_matrix(np.cov(A.T)).monitor(A)
    with pytest.raises(el.InputError, match="confidence"):
        el.pca(A).monitor(confidence=95)
    with pytest.raises(el.InputError, match=r"mean confidence=0\.99"):
        el.pca(A).monitor(0.99)


@pytest.mark.filterwarnings("ignore::eigenlens.DataWarning")
def test_wide_rows_that_lack_the_large_variables_do_not_narrow_the_limit_for_q():
    rates = []
    for seed in range(6):
        rows = factor_table(1060, 100, seed=seed) * np.logspace(4, -4, 100)
        rows[:30, :50] = np.nan
        fit = el.pca(rows[:60], n_components=3, scale="none")
        rates.append(fit.monitor(rows[60:]).table["q_alarm"].mean())
    assert 0.02 < np.mean(rates) < 0.08
