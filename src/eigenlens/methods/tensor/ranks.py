"""How many components each axis gets."""

import math
from collections.abc import Sequence

import numpy as np

from eigenlens.errors import InputError
from eigenlens.methods.tensor.model import Method
from eigenlens.options import check_whole
from eigenlens.words import counted

MOST_TERMS = 1000


def checked_ranks(
    n_components: int | Sequence[int], method: Method, shape: tuple[int, ...]
) -> tuple[list[int], list[str]]:
    """A number of components for each axis, and a note if it is not what was asked for."""
    if np.ndim(n_components) == 0:
        check_whole("n_components", n_components)
        count = int(n_components)  # type: ignore[arg-type]
        most = math.prod(shape) // max(shape)
        if method != "tucker" and not is_matrix(shape):
            most = MOST_TERMS if method == "greedy" else min(most, MOST_TERMS)
        if count > most:
            raise InputError(
                f"n_components is {count}, but an array of the shape {shape} can have at most "
                f"{most} by the {method} method. Ask for fewer."
            )
        if method != "tucker":
            return [count] * len(shape), []
        asked = [min(count, size) for size in shape]
    else:
        asked = _ranks_by_axis(list(n_components), method, shape)  # type: ignore[arg-type]
    ranks = [min(rank, math.prod(asked) // rank) for rank in asked]
    note = (
        f"The ranks are {tuple(ranks)}, not {tuple(asked)}: an axis cannot use more components "
        "than the product of the other axes' ranks."
    )
    return ranks, [note] * (ranks != asked)


def _ranks_by_axis(asked: list[int], method: Method, shape: tuple[int, ...]) -> list[int]:
    if method != "tucker":
        raise InputError(
            f"The {method} method takes one number of components. A rank for each axis needs "
            "the method 'tucker'."
        )
    if len(asked) != len(shape):
        raise InputError(
            f"n_components has {counted(len(asked), 'rank')}, but the array has {len(shape)} "
            "axes. Give one for each, starting with the observations."
        )
    for axis, (rank, size) in enumerate(zip(asked, shape, strict=True)):
        check_whole(f"The rank of axis {axis}", rank)
        if rank > size:
            raise InputError(f"Axis {axis} has the length {size}, so its rank cannot be {rank}.")
    return [int(rank) for rank in asked]


def is_matrix(shape: tuple[int, ...]) -> bool:
    return math.prod(shape[1:]) == max(shape[1:])
