"""CP and Tucker beside TensorLy. The error is how far our residual exceeds the peer's."""

from functools import partial

import numpy as np
import tensorly
from tensorly.decomposition import parafac, tucker

import eigenlens as el
from benchmarks.measure import Case, Contest


def planted(shape, rank, noise, positive=False):
    """Random terms, plus noise of the given size relative to them, centred."""
    random = np.random.default_rng(0)
    draw = random.random if positive else random.standard_normal
    array = tensorly.cp_to_tensor((np.ones(rank), [draw((size, rank)) for size in shape]))
    array += noise * array.std() * random.standard_normal(shape)
    return array - array.mean(axis=0)


def contest(method, shape, rank, noise, positive=False):
    array = planted(shape, rank, noise, positive)
    if method == "cp":
        fit, rebuild = partial(parafac, array, rank, random_state=0), tensorly.cp_to_tensor
    else:
        fit, rebuild = partial(tucker, array, [rank] * len(shape)), tensorly.tucker_to_tensor

    def excess(result):
        ours, theirs = (np.linalg.norm(array - x) for x in (result.reconstruct(), rebuild(fit())))
        return max(ours / theirs - 1, 0)

    return Contest(partial(el.tensor_pca, array, rank, method), [fit], excess)


CASES = [
    Case(f"{method}, {name}", target, partial(contest, method, *arguments))
    for name, targets, arguments in [
        ("1000 x 100 x 100, rank 10", (15, 5), ((1000, 100, 100), 10, 0.3)),
        ("200 x 60 x 40, rank 5, overlapping factors", (None, None), ((200, 60, 40), 5, 0.1, True)),
        ("60 x 30 x 20 x 10, rank 4", (None, None), ((60, 30, 20, 10), 4, 1.0)),
        ("20 x 10 x 8, rank 3", (None, None), ((20, 10, 8), 3, 0.1)),
    ]
    for method, target in zip(("cp", "tucker"), targets, strict=True)
]
