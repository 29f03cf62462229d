"""Pair weights against the double sum written out."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.datasets import load_diabetes, load_wine

import eigenlens as el
from eigenlens.cli import main
from eigenlens.fitting.pairs import distances
from eigenlens.model.conditional import Gaussian
from tests.gaps.tables import degrees_between, eigenvalues, with_gaps
from tests.support import EXAMPLES, assert_close, factor_table

TABLE = factor_table(60, 5) + 7
CLASSES = np.arange(60) % 7 % 3
WEIGHTS = np.arange(60) % 4
GIVEN = np.random.default_rng(0).random((60, 60))
GIVEN = np.where(GIVEN + GIVEN.T > 1, GIVEN + GIVEN.T, 0)
KINDS = {
    "classes": {"classes": CLASSES},
    "within": {"classes": CLASSES, "within": 0.3},
    "inverse-distance": {"pair_weights": "inverse-distance"},
    "inverse-square": {"pair_weights": "inverse-square"},
    "dense": {"pair_weights": GIVEN},
    "sparse": {"pair_weights": sparse.csr_matrix(GIVEN)},
}


def pair_weights(kind, rows):
    if kind.startswith("inverse"):
        apart = cdist(rows, rows)
        return np.where(apart > 0, apart, np.inf) ** (-1 if kind == "inverse-distance" else -2)
    if kind in ("dense", "sparse"):
        return GIVEN
    return np.where(CLASSES[:, None] != CLASSES, 1, KINDS[kind].get("within", 0))


def double_sum(rows, weights):
    first, second = np.triu_indices(len(rows), 1)
    steps, weights = rows[first] - rows[second], weights[first, second]
    return (steps.T * weights) @ steps / (2 * weights.sum())


def scaled(fit, table):
    return (table - fit.variables.center.to_numpy()) / fit.variables.scale.to_numpy()


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("weights", [None, WEIGHTS])
@pytest.mark.parametrize("table", [TABLE, factor_table(60, 520)], ids=["tall", "wide"])
def test_the_matrix_is_the_double_sum(kind, weights, table):
    fit = el.pca(table, n_components=3, weights=weights, **KINDS[kind])
    rows = scaled(fit, table)
    products = 1 if weights is None else np.outer(weights, weights)
    expected = double_sum(rows, pair_weights(kind, rows) * products)
    assert_close(fit.variables.matrix, expected)
    assert_close(eigenvalues(fit)[:5], np.linalg.eigvalsh(expected)[:-6:-1])
    assert_close(fit.observations.scores, rows @ fit.variables.eigenvectors.to_numpy())


@pytest.mark.parametrize("kind", KINDS)
def test_results_of_correlated_scores_are_those_of_the_scores(kind):
    fit = el.pca(TABLE, n_components=3, **KINDS[kind])
    rows = fit.observations
    scores = rows.scores.to_numpy()
    centred = scores - scores.mean(axis=0)
    assert_close(fit.variables.correlations, np.corrcoef(TABLE.T, scores.T)[:5, 5:])
    assert_close(rows.standardized_scores, centred / scores.std(axis=0, ddof=1))
    assert_close(rows.t2, (centred @ np.linalg.inv(np.cov(scores.T)) * centred).sum(axis=1))
    assert_close(rows.contributions.sum(), np.ones(3))
    assert fit.adequacy.kmo == pytest.approx(el.pca(TABLE).adequacy.kmo)
    assert "pair weights" in fit.retention.loc["parallel", "reason"]
    assert "Pairs of rows weigh" in fit.summary()


@pytest.mark.parametrize("kind", KINDS)
def test_frequency_weights_repeat_rows(kind):
    repeats = np.repeat(np.arange(60), WEIGHTS)
    options = dict(KINDS[kind])
    fit = el.pca(TABLE, weights=WEIGHTS, weight_kind="frequency", **options)
    if "classes" in options:
        options["classes"] = CLASSES[repeats]
    elif kind in ("dense", "sparse"):
        options["pair_weights"] = GIVEN[np.ix_(repeats, repeats)]
    assert_close(fit.variables.matrix, el.pca(TABLE[repeats], **options).variables.matrix)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(("offset", "size"), [(1e9, 1), (0, 1e200), (0, 1e-200)])
def test_offsets_and_magnitudes_change_nothing(kind, offset, size):
    table = np.round(TABLE * 64) / 64
    moved = el.pca(np.column_stack([table * size + offset, np.ones(60)]), **KINDS[kind])
    assert_close(eigenvalues(moved), eigenvalues(el.pca(table, **KINDS[kind])))


@pytest.mark.parametrize("options", [{"classes": CLASSES, "within": 1}, {"pair_weights": GIVEN**0}])
@pytest.mark.parametrize(("ddof", "share"), [(0, 0), (1, 0), (1, 0.1)])
def test_equal_weights_give_the_ordinary_fit(options, ddof, share):
    table = with_gaps(TABLE, share)
    fit, plain = (el.pca(table, scale="none", ddof=ddof, **more) for more in (options, {}))
    assert_close(eigenvalues(fit), eigenvalues(plain), 1e-3 if share else 1e-9)


@pytest.mark.parametrize("kind", ["classes", "dense"])
@pytest.mark.parametrize("row", range(6))
def test_one_gap_barely_moves_the_eigenvalues(kind, row):
    table = TABLE.copy()
    table[row, row % 5] = np.nan
    found, complete = (eigenvalues(el.pca(x, **KINDS[kind])) for x in (table, TABLE))
    assert_close(found, complete, 0.02)


def test_duplicates_and_near_duplicates_keep_their_digits():
    table = np.vstack([TABLE, TABLE[:9], TABLE[:5] + 1e-7 * TABLE[5:10]])
    for kind in ("inverse-distance", "inverse-square"):
        fit = el.pca(table, pair_weights=kind)
        rows = scaled(fit, table)
        assert_close(fit.variables.matrix, double_sum(rows, pair_weights(kind, rows)), 1e-7)


@pytest.mark.parametrize(("n", "share"), [(1000, 0), (1000, 0.1), (12_000, 0)])
def test_gross_outliers_leave_the_first_axis(n, share, monkeypatch):
    monkeypatch.setattr(distances, "SAMPLED_PAIRS", 200_000)
    random = np.random.default_rng(1)
    table = factor_table(n, 6, factors=1)
    clean = el.pca(table).variables.eigenvectors["PC1"]
    table[: n // 50] += random.uniform(10, 1000, (n // 50, 1)) * table.std(0) * [1, -1, 1, 1, 0, 1]
    fit = el.pca(with_gaps(table, share), pair_weights="inverse-square")
    assert degrees_between(fit.variables.eigenvectors["PC1"], clean) < 5
    assert degrees_between(el.pca(table).variables.eigenvectors["PC1"], clean) > 30
    assert any("sample of" in note for note in fit.notes) == (n > 10_000)


def test_centres_are_medians_and_scales_are_robust_even_if_most_values_tie():
    table = np.column_stack([TABLE, np.arange(60) > 50])
    spoilt = np.vstack([table, np.outer([100, -1e3, 1e6, 1e4], table.std(axis=0))])
    variables = el.pca(spoilt, pair_weights="inverse-distance").variables
    assert_close(variables.center, np.median(spoilt, axis=0))
    assert_close(variables.scale, table.std(axis=0, ddof=1))


@pytest.mark.parametrize("load", [load_wine, load_diabetes])
def test_skewed_and_discrete_variables_do_not_take_over_a_robust_fit(load):
    table, random = load().data, np.random.default_rng(0)
    clean, count = el.pca(table).variables.eigenvectors["PC1"], len(table) // 50
    shifts = random.normal(size=table[:count].shape) * random.uniform(10, 1000, (count, 1))
    table[:count] += shifts * table.std(axis=0)
    fit = el.pca(table, pair_weights="inverse-square")
    assert degrees_between(fit.variables.eigenvectors["PC1"], clean) < 5


def test_the_matrix_covers_the_input_rows_and_a_frame_is_matched_by_label():
    names = [f"row {number}" for number in range(60)]
    frame, given = pd.DataFrame(TABLE, names), pd.DataFrame(GIVEN, names, names)
    expected = eigenvalues(el.pca(TABLE[1:], pair_weights=GIVEN[1:, 1:]))
    for weights in (GIVEN, given.iloc[::-1]):
        fit = el.pca(frame, pair_weights=weights, supplementary_rows=["row 0"])
        assert_close(eigenvalues(fit), expected)


def test_rows_with_no_class_are_reported():
    with pytest.warns(el.DataWarning, match="9 rows with no 'sex' took part in no pair"):
        el.pca(pd.read_csv(EXAMPLES / "penguins.csv"), classes="sex")


def test_sparse_rows_give_the_dense_answer():
    for options in KINDS.values():
        fit = el.pca(sparse.csr_array(TABLE), scale="standard", **options)
        assert_close(eigenvalues(fit), eigenvalues(el.pca(TABLE, **options)))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"pair_weights": GIVEN[1:, 1:]}, "each of the 60 rows"),
        ({"pair_weights": -GIVEN}, "finite weight from 0 up"),
        ({"pair_weights": sparse.csr_array(GIVEN) * np.nan}, "is nan"),
        ({"pair_weights": np.triu(GIVEN)}, "not symmetric"),
        ({"pair_weights": sparse.coo_array(np.triu(GIVEN))}, "not symmetric"),
        ({"pair_weights": np.eye(60)}, "no pair"),
        ({"classes": np.zeros(60)}, "1 class"),
        ({"classes": CLASSES, "retain": "parallel"}, "pair weights"),
        ({"classes": CLASSES, "missing": "nipals"}, "whole rows"),
    ],
)
def test_bad_pair_weights_are_refused(options, message):
    with pytest.raises(el.InputError, match=message):
        el.pca(with_gaps(TABLE, 0.05), **options)


@pytest.mark.parametrize("name", ["weights.npy", "weights.npz", "weights.csv"])
def test_the_command_reads_pair_weights_from_a_file(name, tmp_path, capsys):
    np.save(tmp_path / "table.npy", TABLE)
    np.save(tmp_path / "weights.npy", GIVEN)
    sparse.save_npz(tmp_path / "weights.npz", sparse.csr_array(GIVEN))
    np.savetxt(tmp_path / "weights.csv", GIVEN, delimiter=",")
    arguments = ["analyze", tmp_path / "table.npy", "--pair-weights", tmp_path / name, "--json"]
    assert main([str(argument) for argument in arguments]) == 0
    found = json.loads(capsys.readouterr().out)["eigenvalues"]
    assert_close(found, eigenvalues(el.pca(TABLE, pair_weights=GIVEN)))


@pytest.mark.parametrize("load", [load_wine, load_diabetes])
@pytest.mark.parametrize("far", [10, 30])
def test_nearer_outliers_do_not_come_back_through_the_scales(load, far):
    table, random = load().data, np.random.default_rng(0)
    count = len(table) // 50
    table[:count] += far * random.normal(size=table.shape[1]) * table.std(axis=0)
    fit = el.pca(table, pair_weights="inverse-distance")
    assert_close(fit.variables.scale, table[count:].std(axis=0, ddof=1))


@pytest.mark.parametrize("kind", ["inverse-distance", "inverse-square"])
@pytest.mark.parametrize("missing", ["em", "mean"])
@pytest.mark.parametrize(("n", "p"), [(600, 8), (200, 300), (10_100, 8)])
def test_nearly_empty_rows_do_not_pass_for_close_pairs(kind, missing, n, p, monkeypatch):
    monkeypatch.setattr(distances, "SAMPLED_PAIRS", 200_000)
    table = factor_table(n, p)
    complete = el.pca(table, pair_weights=kind, n_components=2)
    table[: n // 10, 1:] = np.nan
    fit = el.pca(table, pair_weights=kind, n_components=2, missing=missing)
    np.testing.assert_allclose(eigenvalues(fit)[:2], eigenvalues(complete)[:2], 0.15)


@pytest.mark.parametrize(("p", "rank"), [(6, 0), (6, 2), (210, 3)])
def test_doubts_are_the_traces_of_the_conditional_covariances(p, rank):
    random = np.random.default_rng(0)
    normal = Gaussian(np.zeros(p), random.normal(size=(p, rank)), random.uniform(0.5, 2, p))
    gaps, precision = (
        random.random((9, p)) < np.linspace(0, 1, 9)[:, None],
        np.linalg.inv(normal.covariance),
    )
    expected = [np.linalg.inv(precision[row][:, row]).trace() for row in gaps]
    assert_close(normal.doubts(gaps), expected)


@pytest.mark.parametrize("chances", [(0.4, 0.4, 0.4), (0, 0.2, 0.8)])
@pytest.mark.parametrize("options", [{}, {"center": False, "ddof": 0}])
def test_gaps_in_the_column_that_parts_the_classes_leave_them_apart(chances, options):
    random = np.random.default_rng(0)
    codes = random.integers(3, size=3000)
    table = factor_table(3000, 5)
    table[:, 0] += 10 * codes
    classes = np.where(np.arange(3000) % 50, np.array(["a", "b", "c"], object)[codes], None)
    options = {"classes": classes, "scale": "none", **options}
    complete = el.pca(table, **options)
    table[random.random(3000) < np.take(chances, codes), 0] = np.nan
    np.testing.assert_allclose(eigenvalues(el.pca(table, **options)), eigenvalues(complete), 0.04)


def test_copies_of_a_row_with_gaps_are_no_pair():
    table = with_gaps(factor_table(60, 200), 0.01)
    options = {"pair_weights": "inverse-square", "n_components": 2}
    fit = el.pca(table, weights=WEIGHTS, weight_kind="frequency", **options)
    repeated = el.pca(np.repeat(table, WEIGHTS, axis=0), **options)
    assert_close(eigenvalues(fit)[:2], eigenvalues(repeated)[:2], 1e-3)


@pytest.mark.parametrize("kind", ["plain", "classes", "dense", "inverse-square"])
@pytest.mark.parametrize("place", range(6))
def test_a_constant_that_is_kept_has_no_say_in_filling(kind, place):
    table, options = (
        with_gaps(TABLE, 0.1),
        {"center": False, "scale": "none", **KINDS.get(kind, {})},
    )
    fit, without = el.pca(np.insert(table, place, 0, axis=1), **options), el.pca(table, **options)
    assert_close(eigenvalues(fit)[:3], eigenvalues(without)[:3], 0.01)
    completed = np.delete(fit.observations.completed, place, axis=1)
    assert_close(completed, without.observations.completed, 0.01)


def test_a_long_tail_is_named_and_a_few_gross_errors_are_not():
    random = np.random.default_rng(0)
    logs = pd.DataFrame(random.normal(size=(500, 3)), columns=["a", "b", "size"])
    logs.iloc[:10] *= 1000
    assert not any("outliers" in n for n in el.pca(logs, pair_weights="inverse-distance").notes)
    skewed = logs.assign(size=np.exp(3 * random.normal(size=500)))
    notes = el.pca(skewed, pair_weights="inverse-distance").notes
    assert any("values of 'size' count as outliers" in note for note in notes)


@pytest.mark.parametrize("levels", [["b", "", "añejo", "a"], [f"k{j}" for j in range(300)]])
@pytest.mark.parametrize("dtype", ["<U6", ">U6"])
def test_a_long_array_of_text_gives_the_classes_of_a_list(levels, dtype):
    table = factor_table(3000, 4)
    classes = np.random.default_rng(0).choice(levels, 6000).astype(dtype)[::2]
    fit, listed = (el.pca(table, classes=given) for given in (classes, classes.tolist()))
    assert_close(eigenvalues(fit), eigenvalues(listed))
    pd.testing.assert_frame_equal(
        fit.supplementary.categories.scores, listed.supplementary.categories.scores
    )
