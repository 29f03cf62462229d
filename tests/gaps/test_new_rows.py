"""New rows with gaps are placed at their conditional means."""

import numpy as np
import pytest

import eigenlens as el
from eigenlens.cli import main
from tests.support import A, assert_close, factor_table


def conditional_means(training, rows):
    mean, covariance = training.mean(axis=0), np.cov(training.T)
    filled = rows.copy()
    for row in filled:
        gap = np.isnan(row)
        inverse = np.linalg.pinv(covariance[np.ix_(~gap, ~gap)], 1e-11, hermitian=True)
        row[gap] = mean[gap] + covariance[np.ix_(gap, ~gap)] @ inverse @ (row - mean)[~gap]
    return filled


def test_the_score_is_the_conditional_mean_and_q_is_of_the_observed_cell():
    rows = el.pca(A, n_components=1, scale="none").project([2, np.nan])
    assert_close(rows.completed, [[2, 1.6]])
    assert_close(rows.scores, [[3.6 / np.sqrt(2)]])
    assert_close(rows.q, [0.2**2])
    assert np.isnan(rows.residuals.iloc[0, 1])


@pytest.mark.parametrize(
    ("n", "p", "noise"), [(300, 8, 1), (300, 60, 1), (300, 12, 0), (20, 300, 0)]
)
@pytest.mark.parametrize("scale", ["standard", "none"])
def test_fills_agree_with_the_formula_in_any_batch(n, p, noise, scale):
    table = factor_table(n + 200, p, noise=noise) + 5
    training, new = table[:n], table[n : n + (200 if p < 100 else 10)]
    new[np.random.default_rng(0).random(new.shape) < 0.3] = np.nan
    fit = el.pca(training, n_components=2, scale=scale)
    rows = fit.project(new)
    assert_close(rows.completed, conditional_means(training, new), 1e-9 if noise else 1e-5)
    assert_close(rows.scores, fit.project(rows.completed).scores)
    assert_close(fit.project(new[3]).scores, rows.scores.iloc[[3]], 1e-7)


def test_a_row_with_no_values_lies_at_the_mean_and_is_named():
    rows = el.pca(A + 3, n_components=1).project([[1, 2], [np.nan, np.nan]])
    assert rows.completed.iloc[1].tolist() == [3, 3]
    assert rows.scores.iloc[1, 0] == 0
    assert "No values in 1 row: '1'" in rows.notes[0]


def test_an_uncentred_fit_fills_gaps_about_the_mean():
    table = factor_table(100, 5) + 20
    new = np.where(np.eye(5), np.nan, table[:5])
    filled = el.pca(table, center=False).project(new).completed
    assert_close(filled, conditional_means(table, new))


def test_an_uncentred_fit_far_from_zero_fills_gaps_as_well():
    table = factor_table(100, 5) + 1e9 - 1e9
    new = np.where(np.eye(5), np.nan, table[:5])
    filled = el.pca(table + 1e9, center=False).project(new + 1e9).completed
    np.testing.assert_allclose(filled - 1e9, conditional_means(table, new), atol=1e-6)


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("wild", [1e153, -1e200, 1.7e308])
@pytest.mark.parametrize("beside", [0, np.nan])
def test_a_fault_code_that_overflows_spoils_only_its_row_and_quietly(wild, beside):
    fit = el.pca(factor_table(50, 4) / 100, n_components=2)
    rows = np.array([[0.01, 0, 0, 0], [beside, 0, wild, 0]])
    for table in ("scores", "standardized_scores", "cos2", "t2", "q", "residuals", "completed"):
        both, alone = (getattr(fit.project(some), table) for some in (rows, rows[:1]))
        assert_close(both[:1], alone)
    assert fit.monitor(rows).table.loc[1, ["t2_alarm", "q_alarm"]].all()


def test_new_rows_may_be_records():
    fit = el.pca(A, n_components=1, scale="none")
    rows = fit.project([{"x2": 1, "x1": 2}, {"x1": 2}])
    assert_close(rows.completed, [[2, 1], [2, 1.6]])


@pytest.mark.parametrize("scale", ["standard", "none"])
def test_barely_more_rows_than_variables_fill_better_than_the_mean(scale):
    rows = factor_table(530, 28) * np.geomspace(1, 1000, 28)
    training, truth = rows[:30], rows[30:]
    gaps = np.arange(len(truth))[:, None] % 28 == np.arange(28)
    fit = el.pca(training, n_components=2, scale=scale)
    filled = fit.project(np.where(gaps, np.nan, truth)).completed.to_numpy()

    def error(guesses):
        return np.square((guesses - truth) / truth.std(axis=0))[gaps].mean()

    assert error(filled) < 0.75 * error(training.mean(axis=0))


def test_few_rows_still_fill_an_exact_relation_exactly():
    rows = factor_table(20, 12)
    rows[:, 0] = rows[:, 1] + rows[:, 2]
    new = rows[15:].copy()
    new[:, 0] = np.nan
    completed = el.pca(rows[:15], n_components=2).project(new).completed
    np.testing.assert_allclose(completed, rows[15:], atol=1e-5)


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("on", ["scores", "data"])
def test_a_fault_code_goes_to_the_cluster_on_its_side(on):
    clusters = el.pca(factor_table(50, 4) / 100, n_components=2).cluster(4, on=on)
    directions = np.vstack([np.eye(4), -np.eye(4), [1, np.nan, 0, 0], [-1, 0, np.nan, 0]])
    assert clusters.assign(1.7e308 * directions).equals(clusters.assign(1e6 * directions))


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("unit", [0.01, 1])
def test_saved_results_take_fault_codes_quietly(unit, tmp_path):
    rows = factor_table(50, 4) * unit
    fit = el.pca(rows, n_components=2)
    rotated, regression = fit.rotate(), fit.regress(np.arange(50.0))
    new = np.vstack([rows[0], 1.7e308 * np.eye(4), [1.7e308, -1.7e308, np.nan, 0]])
    assert_close(regression.predict(new)[:1], regression.fitted[:1])
    assert_close(rotated.project(new)[:1], rotated.scores[:1])
    fit.save(tmp_path / "model", rotated, regression, fit.cluster(3))
    np.save(tmp_path / "new.npy", new)
    assert (
        main(["apply", str(tmp_path / "model"), str(tmp_path / "new.npy"), "--fail-on-alarm"]) == 3
    )
