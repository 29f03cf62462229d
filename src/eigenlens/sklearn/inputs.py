"""scikit-learn's checks of input, less the passes and copies that the fit makes needless."""

from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils.validation import _check_sample_weight, validate_data

from eigenlens.arrays import Floats, Values
from eigenlens.fitting.decompose import AtMost
from eigenlens.options import Options, check_choice

# NIPALS is left out: its scores are not the rows times the components.
MISSING_METHODS = ("em", "pairwise", "drop", "mean", "error")
# Any other type becomes the first.
KEPT_TYPES = [np.float64, np.float32, *(np.dtype(f"{k}{n}") for k in "iu" for n in (1, 2, 4, 8))]


def array_checks(estimator: Any) -> dict[str, Any]:
    # Where gaps are allowed, an infinity shows in the sums of a fit or the products of a transform.
    strict = estimator.missing == "error"
    return {"dtype": KEPT_TYPES, "accept_sparse": "csr", "ensure_all_finite": strict}


def checked(estimator: Any, rows: Any, reset: bool = False, least_rows: int = 1) -> Values:
    if _is_plain(estimator, rows, least_rows) and "feature_names_in_" not in vars(estimator):
        if reset:
            estimator.n_features_in_ = rows.shape[1]
        if rows.shape[1] == estimator.n_features_in_:
            return rows
    if isinstance(rows, pd.DataFrame) and all(dtype == np.float64 for dtype in set(rows.dtypes)):
        values = rows.to_numpy()
        if _is_plain(estimator, values, least_rows):
            validate_data(estimator, rows, reset=reset, skip_check_array=True)
            return values
    return validate_data(
        estimator, rows, reset=reset, ensure_min_samples=least_rows, **array_checks(estimator)
    )


def checked_weights(sample_weight: Any, values: Values) -> Floats | None:
    if sample_weight is None:
        return None
    weights: Floats = _check_sample_weight(
        sample_weight, values, dtype=np.float64, ensure_non_negative=True
    )
    return weights


def column_names(estimator: Any) -> tuple[Hashable, ...]:
    """A frame's own names, or else the positions by which scikit-learn knows columns."""
    return tuple(getattr(estimator, "feature_names_in_", range(estimator.n_features_in_)))


def fit_options(estimator: Any, count: int, weights: Floats | None) -> Options:
    check_choice("missing", estimator.missing, MISSING_METHODS)
    scale = estimator.scale
    if scale is None or isinstance(scale, bool | np.bool_):
        scale = "standard" if scale else "none"
    return Options(
        n_components=AtMost(max(count, 1)),
        scale=scale,
        missing=estimator.missing,
        weights=weights,
        weight_kind="frequency",
        progress=False,
    )


def _is_plain(estimator: Any, rows: Any, least_rows: int) -> bool:
    """An array that `check_array` would pass unchanged, in a third of the time of a small fit."""
    return (
        type(rows) is np.ndarray
        and rows.ndim == 2
        and rows.dtype in KEPT_TYPES
        and len(rows) >= least_rows
        and rows.shape[1] > 0
        and estimator.missing != "error"
    )
