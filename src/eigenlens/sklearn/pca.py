"""The estimator that stands in for sklearn.decomposition.PCA."""

from dataclasses import replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils.validation import check_array, check_is_fitted

from eigenlens.arrays import Floats, Values, ratio
from eigenlens.errors import InputError
from eigenlens.options import MissingMethod, NamedScale, PerVariable, check_choice
from eigenlens.sklearn.batches import Batches, batch_moments, moments_behind, refuse_overflow
from eigenlens.sklearn.density import Density
from eigenlens.sklearn.dimension import Wanted, most_needed
from eigenlens.sklearn.inputs import checked, checked_weights, column_names, fit_options
from eigenlens.sklearn.rows import result_type, times
from eigenlens.sklearn.solution import (
    Solution,
    analyse_rows,
    dataset_of,
    solution_of,
)

SOLVERS = ("auto", "full", "covariance_eigh", "arpack", "randomized")
SOLVED = (
    *("components_", "explained_variance_", "explained_variance_ratio_", "singular_values_"),
    *("mean_", "scale_", "n_components_", "n_samples_", "noise_variance_", "_solution"),
)


class PCA(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Exact principal component analysis with the interface of `sklearn.decomposition.PCA`.

    Parameters
    ----------
    n_components : int, float, "mle" or None
        A count up to min(n_samples, n_features), which is the default; a share of the variance
        to exceed; or "mle" for Minka's choice.
    whiten : bool
        Whether `transform` divides each score by its deviation. Nothing else changes.
    scale : bool, "none", "standard", "pareto", or a divisor for each feature
        True or "standard" analyses correlations, dividing by deviations with n - 1.
    missing : "em", "pairwise", "drop", "mean" or "error"
        How NaN is treated, as in `eigenlens.pca`. "error" refuses it, as scikit-learn does.
    copy, svd_solver, tol, iterated_power, n_oversamples, power_iteration_normalizer, random_state
        Accepted, and without effect: the input is never changed and the answer is always exact.

    Attributes
    ----------
    components_, explained_variance_, explained_variance_ratio_, singular_values_, mean_,
    n_components_, n_samples_, noise_variance_, n_features_in_, feature_names_in_
        As in scikit-learn. Components and variances are those of the scaled features.
    scale_ : ndarray of shape (n_features,)
        What each centred feature is divided by.
    """

    def __init__(
        self,
        n_components: Wanted = None,
        *,
        copy: bool = True,
        whiten: bool = False,
        svd_solver: str = "auto",
        tol: float = 0.0,
        iterated_power: int | str = "auto",
        n_oversamples: int = 10,
        power_iteration_normalizer: str = "auto",
        random_state: Any = None,
        scale: bool | NamedScale | PerVariable = False,
        missing: MissingMethod = "em",
    ) -> None:
        self.n_components = n_components
        self.copy = copy
        self.whiten = whiten
        self.svd_solver = svd_solver
        self.tol = tol
        self.iterated_power = iterated_power
        self.n_oversamples = n_oversamples
        self.power_iteration_normalizer = power_iteration_normalizer
        self.random_state = random_state
        self.scale = scale
        self.missing = missing

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Fit the rows of X. A row with `sample_weight` 3 counts as three rows."""
        self._fit(X, sample_weight)
        return self

    def fit_transform(self, X: Any, y: Any = None, sample_weight: Any = None) -> NDArray[Any]:
        """Fit the rows of X, and give their scores."""
        return self._scores(self._fit(X, sample_weight))

    def partial_fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Add a batch of complete rows, of any size. The result is that of one fit of them all."""
        self._check_parameters()
        first = not self.__sklearn_is_fitted__()
        values = checked(self, X, reset=first)
        weights, names = checked_weights(sample_weight, values), column_names(self)
        moments = batch_moments(values, weights, names)
        if "_batches" in vars(self):
            moments = self._batches.moments + moments
        elif not first:
            moments = moments_behind(self._solution, self._rows_fitted) + moments
        refuse_overflow(moments)
        # A count may exceed the rows so far, since more are to come.
        rows = moments.count if self.n_components is None else len(names)
        most = most_needed(self.n_components, rows, len(names))
        options = fit_options(self, most, np.ones(0))
        columns = dataset_of(np.empty((0, len(names)), values.dtype), names, None)
        self._forget()
        self._batches: Batches = Batches(
            moments, columns, options, self.n_components, most, result_type(values)
        )
        return self

    def transform(self, X: Any) -> NDArray[Any]:
        """Samples x components: ((X - mean_) / scale_) @ components_.T, with gaps filled first."""
        check_is_fitted(self)
        return self._scores(checked(self, X))

    def inverse_transform(self, X: Any) -> NDArray[Any]:
        """Samples x features, in original units, from their scores."""
        check_is_fitted(self)
        scores = check_array(X, dtype=[np.float64, np.float32], ensure_min_features=0)
        if scores.shape[1] != (k := len(self.components_)):
            raise InputError(f"X has {scores.shape[1]} columns, but there are {k} components.")
        directions = self.components_ * self.scale_
        if self.whiten:
            directions *= self._deviations[:, None].astype(directions.dtype)
        rows: NDArray[Any] = scores @ directions
        rows += self.mean_
        return rows

    def score_samples(self, X: Any) -> NDArray[Any]:
        """Each row's log-likelihood under probabilistic PCA; with gaps, that of its other cells."""
        check_is_fitted(self)
        values = checked(self, X)
        likelihoods = Density(self._solution).log_likelihoods(values)
        return likelihoods.astype(result_type(values), copy=False)

    def score(self, X: Any, y: Any = None) -> float:
        """The mean of `score_samples`."""
        return float(self.score_samples(X).mean(dtype=np.float64))

    def get_covariance(self) -> NDArray[Any]:
        """Features x features, in original units: the components' part plus the noise."""
        check_is_fitted(self)
        return Density(self._solution).covariance().astype(self.mean_.dtype, copy=False)

    def get_precision(self) -> NDArray[Any]:
        """The inverse of `get_covariance()`."""
        check_is_fitted(self)
        return Density(self._solution).precision().astype(self.mean_.dtype, copy=False)

    def __getattr__(self, name: str) -> Any:
        """Batches are decomposed when a result is first wanted, so that adding one is cheap."""
        if name not in SOLVED or "_batches" not in vars(self):
            raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")
        self._publish(self._batches.solved(), self._batches.kind)
        return vars(self)[name]

    def __sklearn_is_fitted__(self) -> bool:
        return "_solution" in vars(self) or "_batches" in vars(self)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        tags.input_tags.sparse = True
        tags.input_tags.allow_nan = self.missing != "error"
        return tags

    @property
    def _n_features_out(self) -> int:
        return len(self.components_)

    @property
    def _deviations(self) -> Floats:
        """What whitening divides by. It leaves alone a component that has no variance."""
        variances = self._solution.eigenvalues[: len(self.components_)]
        return np.sqrt(np.where(variances > 0, variances, 1))

    def _fit(self, X: Any, sample_weight: Any) -> Values:
        self._check_parameters()
        self._forget()
        values = checked(self, X, reset=True, least_rows=2)
        weights = checked_weights(sample_weight, values)
        most = most_needed(self.n_components, *values.shape)
        options = fit_options(self, most, weights)
        analysis = analyse_rows(values, weights, column_names(self), options)
        solution = solution_of(analysis, values, weights, self.n_components, most)
        self._rows_fitted = values.shape[0] if weights is None else int(np.count_nonzero(weights))
        self._publish(solution, result_type(values))
        return values

    def _check_parameters(self) -> None:
        check_choice("whiten", self.whiten, (True, False))
        check_choice("svd_solver", self.svd_solver, SOLVERS)

    def _forget(self) -> None:
        for name in (*SOLVED, "_batches"):
            self.__dict__.pop(name, None)

    def _publish(self, solution: Solution, kind: Any) -> None:
        variances, scaling = solution.eigenvalues, solution.scaling
        self._solution = solution
        self.components_ = solution.eigenvectors.T.astype(kind, copy=False)
        self.explained_variance_ = variances.astype(kind)
        self.explained_variance_ratio_ = ratio(variances, solution.total_variance).astype(kind)
        self.singular_values_ = np.sqrt(variances * max(solution.n - 1, 0)).astype(kind)
        self.mean_, self.scale_ = scaling.center.astype(kind), scaling.scale.astype(kind)
        self.n_components_, self.n_samples_ = len(variances), round(solution.n)
        self.noise_variance_ = solution.noise_variance

    def _scores(self, values: Values) -> NDArray[Any]:
        vectors = self.components_.T / self._deviations if self.whiten else self.components_.T
        solution = self._solution
        if (self.mean_ != solution.scaling.center.astype(self.mean_.dtype)).any():
            # Programs written for scikit-learn set mean_, to project rows about another centre.
            moved = replace(solution.scaling, center=self.mean_.astype(np.float64))
            solution = replace(solution, scaling=moved)
        return times(solution, values, vectors)
