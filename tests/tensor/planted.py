"""Tensors with known factors."""

import numpy as np


def planted(shape, rank, seed=0, positive=False):
    """The tensor, and its unit factors for axes 1, 2, ..."""
    random = np.random.default_rng(seed)
    draw = random.random if positive else random.standard_normal
    matrices = [draw((size, rank)) for size in shape]
    operands = [part for axis, matrix in enumerate(matrices) for part in (matrix, [axis, 20])]
    tensor = np.einsum(*operands, list(range(len(shape))))
    return tensor, [matrix / np.linalg.norm(matrix, axis=0) for matrix in matrices[1:]]


def with_noise(tensor, deviation=0.3):
    return tensor + deviation * np.random.default_rng(1).standard_normal(tensor.shape)


def with_gaps(tensor, share):
    return np.where(np.random.default_rng(2).random(tensor.shape) < share, np.nan, tensor)
