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
