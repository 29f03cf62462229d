"""What Eigenlens raises and warns of."""

import importlib
from types import ModuleType


class InputError(ValueError):
    """Bad data or options, or a result that cannot exist. The message gives cause and remedy."""


class DataWarning(UserWarning):
    """Data were left out or filled in. `fit.notes` has the details."""


def import_extra(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or say how to install the extra that holds it."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise InputError(
            f"This needs the package {error.name!r}, which comes with the {extra!r} extra. "
            f'In the Eigenlens folder, run: pip install ".[{extra}]"'
        ) from error
