"""Eigenlens: principal component analysis that is exact, fast and explained."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from eigenlens.errors import DataWarning, InputError
from eigenlens.version import __version__

if TYPE_CHECKING:
    from eigenlens import image
    from eigenlens.api.clusters import Clusters
    from eigenlens.api.entry import load, pca, pca_from_matrix
    from eigenlens.api.fit import Fit
    from eigenlens.api.regression import Regression
    from eigenlens.api.rotation import Rotation
    from eigenlens.api.tensor import TensorFit, tensor_pca

__all__ = [
    "Clusters",
    "DataWarning",
    "Fit",
    "InputError",
    "Regression",
    "Rotation",
    "TensorFit",
    "__version__",
    "image",
    "load",
    "pca",
    "pca_from_matrix",
    "tensor_pca",
]

# Imported on first use, so that `eigenlens --help` does not wait for pandas.
_HOMES = {
    "load": "api.entry",
    "pca": "api.entry",
    "pca_from_matrix": "api.entry",
    "Fit": "api.fit",
    "Rotation": "api.rotation",
    "Regression": "api.regression",
    "Clusters": "api.clusters",
    "tensor_pca": "api.tensor",
    "TensorFit": "api.tensor",
    "image": "image",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'eigenlens' has no attribute {name!r}")
    home = import_module(f"eigenlens.{_HOMES[name]}")
    globals()[name] = value = home if name == _HOMES[name] else getattr(home, name)
    return value


def __dir__() -> list[str]:
    return __all__
