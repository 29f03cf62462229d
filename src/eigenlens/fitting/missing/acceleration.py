"""Anderson acceleration: far fewer passes for an iteration that converges linearly."""

from collections import deque
from collections.abc import Callable

import numpy as np

from eigenlens.arrays import Floats

MEMORY = 8
MOST_STEPS = 500


def fixed_point(
    step: Callable[[Floats], Floats],
    start: Floats,
    tolerance: Callable[[Floats], float],
    is_valid: Callable[[Floats], bool] = lambda _: True,
) -> tuple[Floats, bool]:
    """The last result of `step`, and whether that step moved no entry by more than `tolerance`."""
    results: deque[Floats] = deque(maxlen=MEMORY + 1)
    moves: deque[Floats] = deque(maxlen=MEMORY + 1)
    point, last_length = start, np.inf
    for _ in range(MOST_STEPS):
        result = step(point)
        move = result - point
        if abs(move).max() <= tolerance(result):
            return result, True
        length = float(np.linalg.norm(move))
        if length > 2 * last_length:
            # The extrapolation misled, so its history is no guide.
            results.clear()
            moves.clear()
        results.append(result)
        moves.append(move)
        point, last_length = result, length
        if len(moves) > 1:
            mix = np.linalg.lstsq(np.diff(moves, axis=0).T, move, rcond=1e-10)[0]
            leap = mix @ np.diff(results, axis=0)
            leaps = (result - part * leap for part in (1, 0.9, 0.5, 0.2))
            point = next(filter(is_valid, leaps), result)
    return result, False
