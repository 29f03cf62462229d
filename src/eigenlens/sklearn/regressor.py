"""Principal component regression as a scikit-learn estimator."""

from dataclasses import replace
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, MultiOutputMixin, RegressorMixin
from sklearn.utils.validation import check_consistent_length, check_is_fitted, validate_data

from eigenlens.arrays import EPSILON, Floats, ratio
from eigenlens.errors import InputError
from eigenlens.fitting.analysis import Analysis
from eigenlens.methods.regression.record import regress
from eigenlens.methods.regression.response import open_response
from eigenlens.methods.regression.study import choose_count
from eigenlens.methods.regression.validation import MOST_TRIED
from eigenlens.methods.terms import Terms
from eigenlens.options import MissingMethod, NamedScale, PerVariable
from eigenlens.sklearn.dimension import Wanted, most_needed
from eigenlens.sklearn.inputs import checked, checked_weights, column_names, fit_options
from eigenlens.sklearn.rows import times
from eigenlens.sklearn.solution import Solution, analyse_rows, solution_of


class PCRegressor(MultiOutputMixin, RegressorMixin, BaseEstimator):  # type: ignore[misc]
    """Least squares on the leading principal components: `PCA`, then `LinearRegression`.

    Parameters
    ----------
    n_components : int, float, "mle", "cv" or None
        As for `PCA`. None keeps all, which is ordinary least squares. "cv" chooses for one target
        by cross-validation that refits the components in every fold.
    scale, missing
        As for `PCA`.

    Attributes
    ----------
    coef_ : ndarray of shape (n_features,) or (n_targets, n_features)
    intercept_ : float or ndarray of shape (n_targets,)
        The prediction is X @ coef_.T + intercept_, in the features' own units.
    n_components_, components_, explained_variance_ratio_, n_features_in_, feature_names_in_
        As for `PCA`.
    """

    def __init__(
        self,
        n_components: Wanted | Literal["cv"] = None,
        *,
        scale: bool | NamedScale | PerVariable = False,
        missing: MissingMethod = "em",
    ) -> None:
        self.n_components = n_components
        self.scale = scale
        self.missing = missing

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Fit the components to X, and y to them. A row with `sample_weight` 3 counts as three."""
        y = validate_data(self, y=y, multi_output=True, y_numeric=True)
        values = checked(self, X, reset=True, least_rows=2)
        check_consistent_length(values, y)
        targets = np.asarray(y, np.float64).reshape(len(y), -1)
        weights = checked_weights(sample_weight, values)
        if weights is not None and weights.sum() < 2:
            # These are shares rather than counts, and the line does not depend on their scale.
            weights = weights * (np.count_nonzero(weights) / weights.sum())

        wanted = min(*values.shape, MOST_TRIED) if self.n_components == "cv" else self.n_components
        most = most_needed(wanted, *values.shape)
        options = fit_options(self, most, weights)
        analysis = analyse_rows(values, weights, column_names(self), options)
        if self.n_components == "cv" and analysis is not None:
            wanted = most = _cross_validated(analysis, targets)
        solution = solution_of(analysis, values, weights, wanted, most)

        lines = np.array([_line(analysis, solution, target, weights) for target in targets.T])
        levels, slopes = (lines[0, 0], lines[0, 1:]) if y.ndim == 1 else (lines[:, 0], lines[:, 1:])
        self.coef_ = slopes / solution.scaling.scale
        self.intercept_ = levels - self.coef_ @ solution.scaling.center
        self.n_components_, self.components_ = len(solution.eigenvalues), solution.eigenvectors.T
        self.explained_variance_ratio_ = ratio(solution.eigenvalues, solution.total_variance)
        self._solution, self._levels = solution, levels
        return self

    def predict(self, X: Any) -> NDArray[Any]:
        """A value for each row, or rows x targets. Gaps are filled as `PCA.transform` does."""
        check_is_fitted(self)
        slopes = np.atleast_2d(self.coef_ * self._solution.scaling.scale).T
        # Predicting about the means keeps the digits that a large intercept would cancel.
        predictions = times(self._solution, checked(self, X), slopes)
        predictions += self._levels
        return predictions[:, 0] if self.coef_.ndim == 1 else predictions

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "coef_")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.input_tags.allow_nan = self.missing != "error"
        # The leading components are chosen without y, so a few of them may say nothing of it.
        tags.regressor_tags.poor_score = self.n_components not in (None, "cv")
        return tags


def _cross_validated(analysis: Analysis, targets: Floats) -> int:
    if targets.shape[1] > 1:
        raise InputError("n_components='cv' chooses for one target. Fit one for each, or a count.")
    return choose_count(analysis, open_response(analysis, targets[:, 0])).count


def _line(
    analysis: Analysis | None, solution: Solution, target: Floats, weights: Floats | None
) -> Floats:
    """The prediction at the means, and then the slope of each scaled feature."""
    line = np.zeros(1 + len(solution.scaling.scale))
    count = int(np.count_nonzero(solution.eigenvalues))
    counted = target if weights is None else target[weights > 0]
    if analysis is None or not count or np.ptp(counted) <= 4 * EPSILON * abs(counted[0]):
        line[0] = np.average(target, weights=weights)
        return line
    model = replace(analysis.model, n_components=count)
    record = regress(model, open_response(analysis, target), Terms.of_components(model, False))
    line[0], line[1 + solution.varying] = record.level, record.slopes
    return line
