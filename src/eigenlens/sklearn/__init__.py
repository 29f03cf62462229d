"""Estimators with scikit-learn's names and defaults, and the solvers of Eigenlens."""

from eigenlens.errors import import_extra

import_extra("sklearn", "sklearn")

from eigenlens.sklearn.pca import PCA  # noqa: E402
from eigenlens.sklearn.regressor import PCRegressor  # noqa: E402

__all__ = ["PCA", "PCRegressor"]
