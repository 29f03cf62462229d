"""Anderson acceleration: far fewer passes for an iteration that converges linearly."""

from collections import deque
from collections.abc import Callable

import numpy as np

from eigenlens.arrays import Floats

MEMORY = 8
MOST_STEPS = 500
# What still moves after this many steps is what the data hardly determine, such as the correlation
# of two rare events. From then on the typical move is judged, against a growing tolerance.
PATIENCE = 30
LOOSEST = 2e-4


def fixed_point(
    step: Callable[[Floats], Floats],
    start: Floats,
    tolerance: Callable[[Floats], float],
    is_valid: Callable[[Floats], bool] = lambda _: True,
) -> tuple[Floats, bool]:
    """The last result of `step`, and whether its entries had stopped moving, to its tolerance."""
    results: deque[Floats] = deque(maxlen=MEMORY + 1)
    moves: deque[Floats] = deque(maxlen=MEMORY + 1)
    point, last_length = start, np.inf
    for count in range(MOST_STEPS):
        result = step(point)
        move = result - point
        length, goal = float(np.sqrt(np.square(move).mean())), tolerance(result)
        relaxed = min(goal * (count / PATIENCE) ** 8, max(goal, LOOSEST))
        if abs(move).max() <= goal or (count >= PATIENCE and length <= relaxed):
            return result, True
        if length > 2 * last_length or (len(moves) > MEMORY and length > 0.95 * last_length):
            # The extrapolation has misled or stalled, so its history is no guide.
            results.clear()
            moves.clear()
        results.append(result)
        moves.append(move)
        point, last_length = result, length
        if len(moves) > 1:
            mix = np.linalg.lstsq(np.diff(moves, axis=0).T, move, rcond=1e-10)[0]
            leap = mix @ np.diff(results, axis=0)
            if leap @ move > move @ move:
                # That leads back to an unstable fixed point, which the steps are slowly leaving.
                leap = -2 * move
            leaps = (result - part * leap for part in (1, 0.9, 0.5, 0.2))
            point = next(filter(is_valid, leaps), result)
    return result, False
