"""Pair weights that the user gives, as a dense or sparse matrix."""

from typing import Any

import numpy as np
import pandas as pd

from eigenlens.arrays import Floats, Values, is_sparse
from eigenlens.data.block import Block
from eigenlens.errors import InputError
from eigenlens.words import counted, quoted


def over_given_pairs(given: Any, n_input: int, block: Block, frequency: bool) -> Floats:
    """`block` holds the scaled rows that are fitted, of the `n_input` that the matrix covers."""
    matrix, diagonal = _checked(given, n_input)
    places = _places(given, block)
    if not np.array_equal(places, np.arange(n_input)):
        matrix, diagonal = matrix[places][:, places], diagonal[places]
    weights = block.row_weights()
    degrees = weights * (matrix @ weights)
    if not degrees.sum() > 0:
        raise InputError("pair_weights gives no pair of the fitted rows a weight above 0.")
    rows = block.values - degrees @ block.values / degrees.sum()
    weighted = rows * weights[:, None]
    sums: Floats = (rows.T * degrees) @ rows - weighted.T @ (matrix @ weighted)
    # A row that stands for several is paired with its own copies too.
    copies = diagonal @ (weights * np.maximum(weights - 1, 0)) if frequency else 0
    return (sums + sums.T) / float(2 * (degrees.sum() + copies))


def _places(given: Any, block: Block) -> Any:
    """A frame is matched by label if it has the rows' labels, and anything else by position."""
    if isinstance(given, pd.DataFrame) and given.index.is_unique and block.labels is not None:
        own, wanted = given.index.astype(str), block.labels.astype(str)
        places = own.get_indexer(wanted)
        # The labels of a text file have been trimmed.
        if (places < 0).any() and (trimmed := own.str.strip()).is_unique:
            places = trimmed.get_indexer(wanted.str.strip())
        if (places >= 0).all():
            return places
        if block.own_labels is not None and given.index.dtype.kind == "O" and (places >= 0).any():
            absent = quoted(block.labels[places < 0][0])
            raise InputError(f"pair_weights has the labels of some rows, but not {absent}.")
    return np.asarray(block.positions)


def _checked(given: Any, n: int) -> tuple[Values, Floats]:
    """A copy with 0 on its diagonal, and the diagonal, which may be anything."""
    if isinstance(given, pd.DataFrame) and set(given.index) == set(given.columns):
        given = given[given.index] if given.index.is_unique else given
    try:
        if is_sparse(given):
            from scipy.sparse import coo_array

            matrix = coo_array(given, dtype=np.float64, copy=True)
        else:
            matrix = np.array(given, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"pair_weights must be a matrix of numbers: {error}.") from error
    if matrix.shape != (n, n):
        raise InputError(
            f"pair_weights must have a row and a column for each of the {counted(n, 'row')}, "
            f"but its shape is {matrix.shape}."
        )
    diagonal = np.maximum(np.nan_to_num(matrix.diagonal(), posinf=0), 0)
    if is_sparse(matrix):
        matrix.data[matrix.row == matrix.col] = 0
        matrix = matrix.tocsr()
    else:
        np.fill_diagonal(matrix, 0)
    for bad in (matrix != matrix, matrix < 0, matrix == np.inf):
        for row, column in _first(bad):
            raise InputError(
                f"pair_weights[{row}, {column}] is {matrix[row, column]:g}. "
                "Each pair needs a finite weight from 0 up."
            )
    for row, column in _first(matrix - matrix.T > 1e-6 * matrix.max()):
        raise InputError(
            f"pair_weights is not symmetric: [{row}, {column}] is {matrix[row, column]:g}, but "
            f"[{column}, {row}] is {matrix[column, row]:g}. Average it with its transpose."
        )
    return matrix, diagonal


def _first(cells: Values) -> list[tuple[int, int]]:
    rows, columns = cells.nonzero()
    return list(zip(rows[:1], columns[:1], strict=True))
