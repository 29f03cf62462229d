"""Fits of tables with gaps."""

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_breast_cancer, load_digits

import eigenlens as el
from eigenlens.data import memory
from eigenlens.data.files import limits
from eigenlens.fitting.missing import acceleration, rows
from eigenlens.fitting.missing.resuming import expected_moments
from tests.gaps.tables import eigenvalues, with_gaps
from tests.support import assert_close, factor_table, r_table

METHODS = ["em", "nipals", "pairwise", "drop", "mean"]
TALL = with_gaps(np.round(factor_table(80, 5) * 64) / 64, 0.1)
WIDE = with_gaps(np.round(factor_table(30, 60) * 64) / 64, 0.1)
CASES = [*((method, TALL) for method in METHODS), ("em", WIDE), ("nipals", WIDE)]
each_case = pytest.mark.parametrize(("method", "table"), CASES, ids=[*METHODS, "em-w", "nipals-w"])


def plain_em(table, steps=60):
    """The textbook iteration, with the divisor n."""
    mean, covariance = np.nanmean(table, axis=0), np.diag(np.nanvar(table, axis=0))
    patterns, of_row = np.unique(np.isnan(table), axis=0, return_inverse=True)
    for _ in range(steps):
        filled, hidden = table.copy(), np.zeros_like(covariance)
        for number, gap in enumerate(patterns):
            which, across = of_row == number, covariance[np.ix_(~gap, gap)]
            slopes = np.linalg.solve(covariance[np.ix_(~gap, ~gap)], across)
            filled[np.ix_(which, gap)] = mean[gap] + (table[which] - mean)[:, ~gap] @ slopes
            left = covariance[np.ix_(gap, gap)] - across.T @ slopes
            hidden[np.ix_(gap, gap)] += which.sum() * left
        mean, covariance = filled.mean(axis=0), np.cov(filled.T, ddof=0) + hidden / len(table)
    return mean, covariance


def test_em_finds_the_maximum_likelihood_when_gaps_depend_on_values():
    table = factor_table(3000, 4)
    table[table[:, 0] > np.quantile(table[:, 0], 0.7), 1] = np.nan
    table[:, 2:] = with_gaps(table[:, 2:], 0.2)
    fit, (mean, covariance) = el.pca(table, scale="none", ddof=0), plain_em(table)
    assert_close(fit.variables.matrix, covariance, 1e-3)
    assert abs(fit.variables.center - mean).max() < 2e-3


@pytest.mark.parametrize(("n", "p", "noise"), [(500, 10, 1), (500, 20, 3), (60, 400, 3)])
def test_em_gives_the_eigenvalues_of_the_complete_table(n, p, noise):
    table = factor_table(n, p, noise=noise)
    found = [eigenvalues(el.pca(with_gaps(table, 0.3, seed), n_components=3)) for seed in range(4)]
    assert abs(np.mean(found, axis=0)[:3] / eigenvalues(el.pca(table))[:3] - 1).max() < 0.03
    assert found[0].sum() == pytest.approx(p)


def test_gaps_in_spectra_are_filled_closely():
    table = r_table("gasoline").to_numpy()[:, 1::4]
    holed = with_gaps(table, 0.1)
    errors = (el.pca(holed).observations.completed - table) / table.std(axis=0)
    assert np.sqrt(np.mean(errors.to_numpy()[np.isnan(holed)] ** 2)) < 0.3


@pytest.mark.parametrize("row", [3, 7])
def test_an_exact_relation_is_recovered(row):
    table = np.outer(np.arange(1.0, 9), [1, 2, 3])
    holed = table.copy()
    holed[row, 2] = np.nan
    fit = el.pca(holed)
    assert_close(fit.observations.completed, table, 1e-6)
    assert fit.rank == 1


@pytest.mark.parametrize("shape", [(100, 12), (30, 100)])
def test_an_exact_low_rank_is_recovered(shape):
    table = factor_table(*shape, noise=0)
    fit = el.pca(with_gaps(table, 0.2))
    assert_close(fit.observations.completed, table, 1e-5)
    assert fit.rank == 3


@pytest.mark.parametrize("error", [1e-3, 1e-5, 0])
def test_a_near_relation_is_told_from_an_exact_one(error):
    table = factor_table(300, 6)
    table[:, 5] = table[:, 0] + table[:, 1] + np.random.default_rng(1).normal(0, error, 300)
    expected, found = eigenvalues(el.pca(table)), eigenvalues(el.pca(with_gaps(table, 0.1)))
    assert len(found) == len(expected) == (6 if error else 5)
    assert found[-1] == pytest.approx(expected[-1], rel=0.3, abs=0)


def test_acceleration_does_not_invent_an_exact_relation():
    table = load_breast_cancer().data
    fit = el.pca(np.where(np.random.default_rng(4).random(table.shape) < 0.3, np.nan, table))
    assert fit.rank == 30
    assert eigenvalues(fit)[-1] > eigenvalues(el.pca(table))[-1] / 3


@pytest.mark.parametrize("shape", [(200, 8), (30, 60)])
def test_regularisation_vanishes_with_the_gaps(shape):
    table = factor_table(*shape)
    table[0, 0] = np.nan
    fit = el.pca(table)
    filled = el.pca(fit.observations.completed)
    np.testing.assert_allclose(eigenvalues(fit), eigenvalues(filled), rtol=0.01)


@each_case
def test_row_results_are_consistent(method, table):
    fit = el.pca(table, missing=method, n_components=2)
    found = fit.observations
    table = table[found.scores.index]
    seen = ~np.isnan(table)
    assert (found.completed.to_numpy()[seen] == table[seen]).all()
    assert_close(fit.project(table).scores, found.scores)
    assert_close(found.contributions.sum(), [1, 1])
    assert_close(found.q, np.square(found.residuals).sum(axis=1))
    assert_close(np.diag(fit.variables.matrix), np.ones(table.shape[1]))
    assert fit.variables.statistics["gaps"].tolist() == (~seen).sum(axis=0).tolist()
    assert "By column" in " ".join(fit.summary().split())


@each_case
@pytest.mark.parametrize(("offset", "size"), [(1e9, 1), (0, 1e200), (0, 1e-200)])
def test_offsets_magnitudes_and_row_order_change_nothing(method, table, offset, size):
    fit = el.pca(table, missing=method, n_components=2)
    moved = el.pca(table[::-1] * size + offset, missing=method, n_components=2)
    assert_close(eigenvalues(moved), eigenvalues(fit), 1e-7)
    assert_close(moved.observations.scores[::-1], fit.observations.scores, 1e-6)


@each_case
def test_frequency_weights_repeat_rows_and_rows_of_weight_zero_may_have_gaps(method, table):
    counts = np.arange(len(table)) % 3
    options = {"missing": method, "n_components": 2, "scale": "none"}
    fit = el.pca(table, weights=counts, weight_kind="frequency", **options)
    repeated = el.pca(np.repeat(table, counts, axis=0), **options)
    assert_close(eigenvalues(fit)[:2], eigenvalues(repeated)[:2], 1e-6)
    assert fit.retention["n_components"].equals(repeated.retention["n_components"])
    assert np.isfinite(fit.observations.scores.to_numpy()).all()
    if table is TALL:
        assert fit.adequacy.bartlett_chi2 == pytest.approx(repeated.adequacy.bartlett_chi2)


@each_case
def test_relative_weights_have_no_unit(method, table):
    weights = 1 + np.arange(len(table)) % 3
    fits = [el.pca(table, weights=weights * k, missing=method, n_components=2) for k in (1, 1e-6)]
    assert_close(*map(eigenvalues, fits), 1e-6)


@each_case
def test_blocks_that_are_read_anew_give_the_same_answer(method, table, monkeypatch):
    expected = el.pca(table, missing=method, n_components=2)
    monkeypatch.setattr(memory, "BLOCK_BYTES", 1000)
    monkeypatch.setattr(rows, "MOST_KEPT_CELLS", 0)
    fit = el.pca(table, missing=method, n_components=2, threads=1)
    assert_close(fit.observations.scores, expected.observations.scores, 1e-6)


@pytest.mark.parametrize("options", [{"missing": "em"}, {"missing": "pairwise"}, {"classes": "x1"}])
def test_dask_gives_the_same_answer(options):
    array = pytest.importorskip("dask.array")
    table = np.column_stack([np.arange(80) % 3, TALL])
    fit = el.pca(array.from_array(table, chunks=((30, 0, 50), 6)), **options)
    assert_close(eigenvalues(fit), eigenvalues(el.pca(table, **options)), 1e-6)


@pytest.mark.parametrize("center", [False, [1, 2, 3, 4, 5]])
def test_the_centre_does_not_change_how_gaps_are_filled(center):
    completed = el.pca(TALL + 9, center=center).observations.completed
    assert_close(completed, el.pca(TALL + 9).observations.completed)


@pytest.mark.parametrize(
    ("method", "n", "p"), [("em", 100, 4), ("em", 20, 40), ("pairwise", 200, 6), ("mean", 60, 8)]
)
def test_gaps_in_noise_are_not_taken_for_structure(method, n, p):
    random, alarms = np.random.default_rng(0), np.zeros(2)
    for seed in range(30):
        table = with_gaps(random.standard_normal((n, p)), 0.4, seed)
        fit = el.pca(table, missing=method, n_components=1)
        alarms[0] += fit.retention.loc["parallel", "n_components"] > 0
        alarms[1] += n > p and fit.adequacy.bartlett_p_value < 0.05
    assert alarms.max() <= 5


@pytest.mark.parametrize("uneven", ["weights", "gaps"])
def test_rows_that_count_for_more_are_not_taken_for_structure(uneven):
    random, alarms = np.random.default_rng(0), 0
    for seed in range(30):
        table, weights = with_gaps(random.standard_normal((40, 80)), 0.05, seed), None
        if uneven == "weights":
            weights = random.lognormal(sigma=0.7, size=40)
        else:
            table[:28, :40] = np.nan
        alarms += el.pca(table, weights=weights).retention.loc["parallel", "n_components"] > 0
    assert alarms <= 5


def test_frequency_weights_count_gaps_as_repeated_rows_do():
    counts = np.arange(len(TALL)) % 4
    weighted = el.pca(TALL, weights=counts, weight_kind="frequency")
    repeated = el.pca(TALL.repeat(counts, axis=0))
    assert_close(weighted.variables.statistics, repeated.variables.statistics.to_numpy(), 1e-6)
    assert weighted.monitor(TALL).t2_limit == pytest.approx(repeated.monitor(TALL).t2_limit)


def test_contradictory_pairs_are_repaired():
    t, gap = np.arange(4.0), np.full(4, np.nan)
    table = np.vstack([np.c_[t, t, gap], np.c_[gap, t, t], np.c_[t, gap, -t + 3]])
    with pytest.warns(el.DataWarning, match="eigenvalue -1. They were repaired"):
        fit = el.pca(table, missing="pairwise")
    assert_close(eigenvalues(fit), [1.5, 1.5])
    assert abs(fit.observations.completed - 1.5).to_numpy().max() <= 1.5


def test_one_warning_tells_of_every_loss():
    frame = pd.DataFrame(factor_table(40, 4), columns=list("abcd")).assign(e=np.nan)
    frame.loc[:19, "a"] = frame.loc[20:, "b"] = frame.loc[5] = np.nan
    with pytest.warns(el.DataWarning) as caught:
        fit = el.pca(frame)
    (warning,) = caught
    for text in ("'b' 20 and 'a' 19", "together in a row: 'a' with 'b'", "no values: '5'", "'e'"):
        assert text in str(warning.message)
        assert text in " ".join(fit.notes)


def test_dropping_most_rows_and_not_converging_are_noted(monkeypatch):
    with pytest.warns(el.DataWarning, match="Most rows were dropped"):
        el.pca(with_gaps(TALL, 0.2), missing="drop")
    monkeypatch.setattr(acceleration, "MOST_STEPS", 2)
    with pytest.warns(el.DataWarning, match="did not converge"):
        el.pca(TALL)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"missing": "error"}, r"Column 'x\d+' has a gap in row '0'"),
        ({"missing": "drop"}, "leaves 0 rows"),
        ({"missing": "nipals", "retain": "parallel"}, "NIPALS inflates"),
    ],
)
def test_refusals_give_the_reason(options, message):
    with pytest.raises(el.InputError, match=message):
        el.pca(WIDE, **options)


def test_a_warm_start_reaches_the_same_moments():
    model = el.pca(TALL)._analysis.model
    scaled = model.basis.scaling.apply(TALL[:60])
    moments = expected_moments(scaled, np.ones(60), model.gaussian, frequency=False)
    assert_close(moments.covariance(), el.pca(scaled, scale="none").variables.matrix, 1e-5)


@pytest.mark.parametrize(
    "options",
    [{}, {"missing": "nipals"}, {"missing": "drop"}, {"classes": "kind"}, {"missing": "mean"}],
)
def test_a_streamed_file_gives_the_same_answer(options, tmp_path, monkeypatch):
    frame = pd.DataFrame(np.tile(TALL, (3, 1)), columns=list("abcde"))
    frame = frame.assign(kind=["x", "y", "y"] * 80, weight=np.arange(240) % 4)
    frame.to_csv(tmp_path / "table.csv", index=False)
    for name in ("SAMPLE_BYTES", "PART_BYTES", "HELD_BYTES", "HELD_WIDE_BYTES"):
        monkeypatch.setattr(limits, name, 4000)
    monkeypatch.setattr(rows, "MOST_KEPT_CELLS", 0 if options else 10_000)
    streamed, held = (
        el.pca(data, weights="weight", n_components=2, **options)
        for data in (tmp_path / "table.csv", frame)
    )
    assert not streamed._analysis.training.source.in_memory
    assert_close(streamed.observations.scores, held.observations.scores, 1e-6)


def test_a_chance_relation_of_rare_events_is_not_followed_for_ever(monkeypatch):
    monkeypatch.setattr(acceleration, "MOST_STEPS", 100)
    table = load_digits().data
    table = table[:, table.std(axis=0) > 0]
    fit = el.pca(np.where(np.random.default_rng(0).random(table.shape) < 0.3, np.nan, table))
    assert not any("did not converge" in note for note in fit.notes)
    np.testing.assert_allclose(eigenvalues(fit)[:3], eigenvalues(el.pca(table))[:3], rtol=0.03)


def test_a_variable_with_hardly_any_values_is_pointed_out():
    table = np.column_stack([np.full(80, np.nan), TALL])
    table[:2, 0] = 1, 2
    assert any("correlations: 'x1' has 2." in note for note in el.pca(table).notes)
    assert not any("Too few values" in note for note in el.pca(TALL[:5]).notes)


def test_nipals_says_when_its_variance_lies_in_the_gaps():
    random = np.random.default_rng(0)
    table = random.normal(size=(100, 4)) + random.normal(size=(100, 1))
    table[:, 0] = np.nan
    table[:2] = [[-1, -0.1, -0.1, -0.1], [1, 0.1, 0.1, 0.1]]
    table[:, 1:] -= table[2:, 1:].mean(axis=0) * (np.arange(100) > 1)[:, None]
    fit = el.pca(table, missing="nipals", n_components=1)
    assert fit.variance["share"].iloc[0] > 1
    assert any("variance of PC1 in the gaps" in note for note in fit.notes)
    assert not any("in the gaps" in note for note in el.pca(TALL, missing="nipals").notes)


@pytest.mark.parametrize("table", [TALL, np.nan_to_num(TALL)], ids=["gaps", "complete"])
@pytest.mark.parametrize("options", [{}, {"classes": np.arange(80) % 3}])
def test_rows_of_weight_zero_are_counted_in_a_note(table, options):
    fit = el.pca(table, weights=np.arange(80) % 4, supplementary_rows=[0, 1], **options)
    assert "Scored but not fitted: 19 rows of weight 0." in fit.notes
    assert not any("weight 0" in note for note in el.pca(table, **options).notes)


def test_nearly_empty_rows_of_a_wide_table_take_no_variance_away():
    ratios = []
    for seed in range(8):
        table = factor_table(90, 150, seed=seed)
        complete = np.linalg.eigvalsh(np.cov(table.T))[::-1]
        table[:30, 1:] = np.nan
        found = eigenvalues(el.pca(table, scale="none"))
        ratios.append([*found[:2] / complete[:2], found[3:].sum() / complete[3:].sum()])
    np.testing.assert_allclose(np.mean(ratios, axis=0), 1, 0.08)
