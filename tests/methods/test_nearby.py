"""Eigenpairs of matrices that barely differ, against LAPACK's."""

import numpy as np
import pytest

from eigenlens.fitting.nearby import nearby_eigenpairs


@pytest.mark.parametrize("second", [3.0, 4.999, 5.0])
@pytest.mark.parametrize("unit", [1e-140, 1.0, 1e140])
def test_near_far_and_tied_matrices_are_all_exact(second, unit):
    random = np.random.default_rng(0)
    axes = np.linalg.qr(random.standard_normal((15, 15))).Q
    changes = random.standard_normal((200, 15, 15)) * np.geomspace(1e-9, 0.02, 200)[:, None, None]
    changes = np.concatenate([changes, -changes])
    matrices = (axes * [5, second, 2, *np.linspace(1, 0.5, 12)]) @ axes.T + changes + changes.mT
    values, vectors = nearby_eigenpairs(matrices * unit, 3)
    values /= unit
    assert abs(values - np.linalg.eigvalsh(matrices)[:, :-4:-1]).max() < 1e-13
    assert abs(matrices @ vectors - vectors * values[:, None]).max() < 1e-13
    assert abs(vectors.mT @ vectors - np.eye(3)).max() < 1e-11


@pytest.mark.parametrize("length", [0.05, 0.199, 0.201])
def test_changes_that_lie_wholly_across_the_least_gap_are_exact(length):
    """There the corrections converge most slowly."""
    angles = np.arange(8) * np.pi / 8
    along = np.column_stack([np.cos(angles), np.sin(angles)])
    changes = np.zeros((32, 60, 60))
    changes[:8, :2, :2] = along[:, :, None] * along[:, None]
    changes[8:16, :2, :2] = (2 * changes[:8, :2, :2] - np.eye(2)) / np.sqrt(2)
    changes[16:] = -changes[:16]
    matrices = np.diag([5, 4, *np.linspace(2, 1, 58)]) + length * changes
    values, vectors = nearby_eigenpairs(matrices, 2)
    assert abs(values - np.linalg.eigvalsh(matrices)[:, :-3:-1]).max() < 1e-14
    assert abs(matrices @ vectors - vectors * values[:, None]).max() < 1e-14
