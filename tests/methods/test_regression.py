"""Regression on components against R, least squares and refitting from scratch."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse, stats

import eigenlens as el
from eigenlens.data.files import limits
from eigenlens.methods.regression.folds import deal
from tests.support import A, assert_close, factor_table, r_results, r_table, textbook, values

quiet = pytest.mark.filterwarnings("ignore::eigenlens.DataWarning")


def r_fit(name, **options):
    response = r_results(name)["response"]
    return el.pca(r_table(name), supplementary=response, **options), response


def problem(n=24, p=5, seed=0):
    x = factor_table(n, p, seed=seed) + 40
    random = np.random.default_rng(seed)
    return x, 100 + x @ random.normal(size=p) / p + random.normal(size=n), random.integers(1, 4, n)


def least_squares(x, y, weights=1.0):
    roots = np.sqrt(weights * np.ones(len(y)))
    return np.linalg.lstsq(np.column_stack([roots, x * roots[:, None]]), y * roots)[0]


def refitted_rmsep(x, y, k, folds, weights=None, **options):
    """A fresh fit for every fold, and plain least squares on its scores."""
    known, each = ~np.isnan(y), np.ones(len(y)) if weights is None else weights
    folds = np.arange(len(y)) if folds == "loo" else deal(folds, 0, np.arange(len(y)))
    squares = np.zeros(k + 1)
    for fold in np.unique(folds[known]):
        held = (folds == fold) & known
        part = None if weights is None else weights[~held]
        scores = el.pca(x[~held], n_components=k, weights=part, **options).project(x).scores
        for j in range(k + 1):
            terms, used = scores.to_numpy()[:, :j], known & ~held
            b = least_squares(terms[used], y[used], each[used])
            squares[j] += each[held] @ (y[held] - b[0] - terms[held] @ b[1:]) ** 2
    return np.sqrt(squares / each[known].sum())


@pytest.mark.parametrize("block", ["lm_scores", "lm_unit_scores"])
@pytest.mark.parametrize("name", ["longley", "gasoline"])
def test_table_matches_r(name, block):
    expected = r_results(name)[block]
    fit, response = r_fit(name, n_components=expected["k"])
    result = fit.regress(response, standardized=block == "lm_unit_scores")
    table, theirs = result.table.to_numpy().copy(), values(expected["coefficients"])
    table[1:, [0, 2]] *= np.sign(table[1:, :1] * theirs[1:, :1])
    np.testing.assert_allclose(table, theirs, rtol=1e-8)
    for member in ("r2", "adjusted_r2", "f", "f_p_value", "sigma"):
        assert getattr(result, member) == pytest.approx(expected[member], rel=1e-8, abs=0)


@pytest.mark.parametrize(("block", "scale"), [("pcr_scaled", "standard"), ("pcr_unscaled", "none")])
@pytest.mark.parametrize("name", ["longley", "gasoline"])
def test_coefficients_and_leave_one_out_match_r(name, block, scale):
    expected = r_results(name)[block]
    fit, response = r_fit(name, scale=scale)
    for k, theirs in enumerate(values(expected["coefficients"]).T, 1):
        result = fit.regress(response, k)
        assert result.intercept == pytest.approx(theirs[0], rel=1e-9)
        assert_close(result.coefficients, theirs[1:])
    assert_close(result.cross_validation("loo"), expected["rmsep_loo"])


@pytest.mark.parametrize(("k", "slopes", "intercept"), [(2, [2, -1], 5), (1, [0.5, 0.5], -10)])
def test_known_equation(k, slopes, intercept):
    x = A + np.array([10, 20])
    result = el.pca(x, n_components=k, scale="none").regress(5 + x @ [2, -1])
    assert_close(result.coefficients, slopes)
    assert result.intercept == pytest.approx(intercept)
    assert_close(result.predict([[1, 2]]), [intercept + np.dot(slopes, [1, 2])])
    assert k == 1 or result.sigma < 1e-12
    assert "predict" in result.summary()


def test_critical_values():
    x, y, _ = problem(56)
    result, expected = el.pca(x, n_components=2).regress(y), textbook("regions")["recomputed"]
    assert result.critical_t(0.999) == pytest.approx(expected["t_critical_two_sided_0.001_df53"])
    assert result.critical_f(0.999) == pytest.approx(expected["f_critical_0.001_df2_53"])


@pytest.mark.parametrize("options", [{}, {"center": False}, {"scale": "pareto", "ddof": 0}])
def test_all_components_give_weighted_least_squares(options):
    x, y, weights = problem()
    fit = el.pca(x, n_components=5, weights=weights / 7, **options)
    for result in (fit.regress(y), fit.rotate("promax").regress(y)):
        assert_close([result.intercept, *result.coefficients], least_squares(x, y, weights))
    design = np.column_stack([np.ones(24), fit.rotate("promax").scores])
    variance = weights @ result.residuals**2 / 18
    errors = np.sqrt(variance * np.linalg.inv(design.T * weights @ design).diagonal())
    assert_close(result.table["se"], errors)
    assert_close(result.table["p_value"], 2 * stats.t.sf(abs(result.table["t"]), 18))


@pytest.mark.parametrize("shape", [(14, 4), (8, 30)])
def test_frequency_weights_repeat_rows(shape):
    x, y, counts = problem(*shape)
    weighted = el.pca(x, n_components=2, weights=counts, weight_kind="frequency").regress(y)
    repeated = el.pca(x.repeat(counts, axis=0), n_components=2).regress(y.repeat(counts))
    assert_close(weighted.table, repeated.table.to_numpy())
    assert_close(weighted.cross_validation("loo"), repeated.cross_validation("loo").to_numpy())


@quiet
@pytest.mark.parametrize("folds", [4, "loo"])
@pytest.mark.parametrize("kind", ["tall", "wide", "wild", "gaps", "pairs", "uncentred"])
def test_cross_validation_equals_refitting(kind, folds):
    x, y, weights = problem(14, 30 if kind == "wide" else 4)
    y[[3, 8]] = np.nan
    options = {"pairs": {"pair_weights": "inverse-distance"}, "uncentred": {"center": False}}
    options, weights = options.get(kind, {}), None if kind == "pairs" else weights
    if kind == "wild":
        x[5, 1], x[:, 2] = 1e6, np.arange(14) == 6
    if kind == "gaps":
        x[[0, 4], [1, 2]] = np.nan
    found = el.pca(x, n_components=2, weights=weights, **options).regress(y).cross_validation(folds)
    expected = refitted_rmsep(x, y, 2, folds, weights, **options)
    np.testing.assert_allclose(found, expected, rtol=1e-6)


def test_cross_validation_chooses_the_count():
    fit, response = r_fit("gasoline", scale="none")
    result = fit.regress(response, "cv")
    rmsep = result.cross_validation()
    assert result.n_components == rmsep.idxmin() > fit.n_components
    assert len(rmsep) > result.n_components + 1
    assert result.compare().loc["least squares", ["r2", "rmsep"]].isna().all()


def test_compare_scores_on_the_response_scale():
    x = np.random.default_rng(1).uniform(1, 9, (20, 3))
    y = 2 * x[:, 0] ** 2 / x[:, 1] * np.random.default_rng(2).lognormal(0, 0.05, 20)
    table = el.pca(x, n_components=2).regress(y).compare("loo")
    for name, there, back in (("least squares", np.array, np.array), ("power law", np.log, np.exp)):

        def miss(used, row, there=there, back=back):
            b = least_squares(there(x[used]), there(y[used]))
            return y[row] - back(b[0] + there(x[row]) @ b[1:])

        held_out = [miss(np.arange(20) != row, row) for row in range(20)]
        expected = np.sqrt(np.mean(np.square([miss(slice(None), slice(None)), held_out]), axis=1))
        assert_close(table.loc[name, ["rmse", "rmsep"]], expected)
    assert "power law" not in el.pca(x - 2).regress(y).compare().index


def test_rows_without_a_response_are_left_out():
    x, y, _ = problem()
    fit = el.pca(x, n_components=2)
    with pytest.warns(el.DataWarning, match="4 rows with no value"):
        result = fit.regress(pd.Series(y)[:3:-1])
    assert_close(result.table["estimate"], least_squares(fit.observations.scores[4:], y[4:]))
    assert result.residuals.isna().sum() == 4
    assert result.fitted.notna().all()


@quiet
@pytest.mark.parametrize("missing", ["em", "nipals", "mean"])
def test_filled_gaps_are_noted(missing):
    x, y, _ = problem()
    x[[1, 5, 9], [0, 2, 2]] = np.nan
    fit = el.pca(x, n_components=2, missing=missing)
    result, scores = fit.regress(y), fit.observations.scores.to_numpy()
    b = least_squares(scores, y)
    assert_close(result.predict(x), b[0] + scores @ b[1:])
    assert "3 filled gaps" in result.notes[0]


def test_many_rows_are_filled_once_at_almost_no_cost_in_honesty(monkeypatch):
    x, y, _ = problem(3000)
    x[np.random.default_rng(0).random(x.shape) < 0.1] = np.nan
    with pytest.warns(el.DataWarning):
        fit = el.pca(x, n_components=2)
    afresh = fit.regress(y).cross_validation()
    monkeypatch.setattr("eigenlens.methods.regression.validation.FILLED_ONCE_ABOVE", 1000)
    once = fit.regress(y).cross_validation()
    assert not once.equals(afresh)
    assert_close(once, afresh.to_numpy(), 0.01)


def test_every_source_gives_the_same_answer():
    import dask.array

    x, y, _ = problem(60)
    expected = el.pca(x, n_components=2, scale="none").regress(y)
    table = np.column_stack([x, y])
    for data in (sparse.csr_array(table), dask.array.from_array(table, ((25, 0, 1, 34), 6))):
        result = el.pca(data, n_components=2, scale="none", supplementary="x6").regress("x6")
        assert_close(result.table, expected.table.to_numpy())
        for folds in (5, "loo"):
            assert_close(result.compare(folds), expected.compare(folds).to_numpy())


@pytest.mark.parametrize("last", [1.0, -1.0], ids=["positive", "one negative"])
def test_a_streamed_summary_takes_three_passes(last, tmp_path, monkeypatch):
    x, y, _ = problem(300)
    frame = pd.DataFrame(x - x.min() + 1).add_prefix("v").assign(y=y - y.min() + 1)
    frame.iloc[-1, 0] = last
    frame.to_csv(tmp_path / "table.csv", index=False)
    for name in ("SAMPLE_BYTES", "PART_BYTES", "HELD_BYTES", "HELD_WIDE_BYTES"):
        monkeypatch.setattr(limits, name, 8000)
    fit, passes = el.pca(tmp_path / "table.csv", supplementary="y"), []
    kind = type(fit._analysis.training.source)
    read = kind.map
    monkeypatch.setattr(kind, "map", lambda *given: passes.append(1) or read(*given))
    streamed = fit.regress("y")
    said = streamed.summary()
    assert not fit._analysis.training.source.in_memory
    assert len(passes) == 3
    held = el.pca(frame, supplementary="y").regress("y")
    assert said == held.summary()
    assert ("power law" in said) == (last > 0)
    assert_close(streamed.compare("loo"), held.compare("loo").to_numpy())
    assert list(streamed._study.equations()) == list(held.compare().index)


def test_far_from_zero():
    x, y, _ = problem()
    x, y = (x + 1e9) - 1e9, (y + 1e9) - 1e9
    near, far = (el.pca(x + by, n_components=3).regress(y + by) for by in (0, 1e9))
    assert_close(far.table[1:], near.table[1:].to_numpy())
    assert_close(far.cross_validation(), near.cross_validation().to_numpy(), 1e-6)


@quiet
@pytest.mark.parametrize(
    ("y", "message"),
    [
        ("a", r"also an analysed variable.*supplementary=\['a'\]"),
        (A[:, 1], "'b' is also an analysed variable"),
        ("kind", "must be numbers, but row '0' holds 'u'"),
        ("knd", "Did you mean 'kind'"),
        ([1, 2, 3], "one value for each of the 4 rows"),
        ([0.1] * 4, "constant"),
        ([1, 2, np.inf, 3], "inf in row '2'"),
        ([1, np.nan, np.nan, np.nan], "Only 1 row has"),
        (pd.Series([1, 2], ["p", "q"]), "matched to the rows by label"),
    ],
)
def test_bad_responses(y, message):
    fit = el.pca(pd.DataFrame(A, columns=["a", "b"]).assign(kind=list("uuvv")))
    with pytest.raises(el.InputError, match=message):
        fit.regress(y)


@pytest.mark.filterwarnings("ignore::eigenlens.DataWarning")
def test_gaps_filled_once_validate_the_components_of_the_fit():
    rows = factor_table(21_000, 6, noise=2)
    y = rows[:, 0] + rows[:, 3]
    rows[2000:, 0] = np.nan
    fit = el.pca(rows, n_components=4)
    # With so many rows, held-out errors are those of the fitted rows.
    fitted = [fit.regress(y, count).sigma for count in range(1, 5)]
    np.testing.assert_allclose(fit.regress(y).cross_validation().to_numpy()[1:], fitted, 0.003)
