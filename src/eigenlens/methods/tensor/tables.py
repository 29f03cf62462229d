"""A tensor model's results as labelled tables."""

import pandas as pd

from eigenlens.arrays import Floats
from eigenlens.methods.tensor.model import TensorModel


def component_table(values: Floats) -> pd.DataFrame:
    return pd.DataFrame(values, columns=component_names(values.shape[1]), copy=True)


def variance_table(model: TensorModel) -> pd.DataFrame:
    columns = {"share": model.shares, "cumulative_share": model.cumulative_shares}
    return pd.DataFrame(columns, index=component_names(len(model.shares)))


def core_table(core: Floats) -> pd.DataFrame:
    """A row for each combination of the factors' components, and a column for each score."""
    table = component_table(core.reshape(len(core), -1).T)
    axes = [f"axis {axis}" for axis in range(1, core.ndim)]
    return table.set_index(
        pd.MultiIndex.from_product(map(component_names, core.shape[1:]), names=axes)
    )


def component_names(count: int) -> list[str]:
    return [f"PC{number}" for number in range(1, count + 1)]
