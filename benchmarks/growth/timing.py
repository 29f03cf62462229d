"""One line of the table."""

import math
import signal
import sys
import time
from contextlib import suppress
from functools import partial

from benchmarks.measure import PAUSE_SECONDS
from eigenlens import InputError

HEADING = (
    "| Feature | Small, ms | Usual | Ten times | Growth | Ratios to the peer |\n"
    + "| --- " * 6
    + "|"
)
# A peer that took longer than this, and twice our time, is not tried on ten times the input.
PATIENCE_SECONDS = 0.15
# Beside this, imports and the making of inputs count for little.
LONG_SECONDS = 4
# A peer is stopped after this, or twice our time if that is more.
STOPPED_SECONDS = 3


def least_seconds(work):
    """The quickest of as many calls as outlast the spinning of the last work's BLAS threads."""
    least, end = math.inf, time.perf_counter() + PAUSE_SECONDS
    while (start := time.perf_counter()) < end:
        work()
        least = min(least, time.perf_counter() - start)
    return least


def line(name, inputs, ours, peer=None):
    signal.signal(signal.SIGALRM, _stop)
    times, ratios = [], []
    for given in inputs:
        try:
            times.append(_seconds(ours, given))
        except InputError as error:
            return f"| {name} | | | | | refused at {given}: {error} |"
        if peer:
            limit = max(STOPPED_SECONDS, 2 * times[-1])
            theirs = _seconds(partial(_stopped, limit, peer), given)
            ratio, bound = theirs / times[-1], "over " * (theirs >= limit)
            ratios.append(f"{bound}{ratio:.1f}" if ratio >= 1 else f"**{ratio:.2f}**")
            if len(times) == 2 and theirs > max(PATIENCE_SECONDS, 2 * times[-1]):
                peer = None
    cells = [f"{1e3 * each:,.{1 if each < 0.1 else 0}f}" for each in times]
    return f"| {' | '.join([name, *cells, f'{times[2] / times[1]:.1f}', '; '.join(ratios)])} |"


def _stop(*_):
    raise TimeoutError


def _stopped(seconds, work, given):
    with suppress(TimeoutError):
        signal.setitimer(signal.ITIMER_REAL, seconds)
        try:
            work(given)
        finally:
            signal.setitimer(signal.ITIMER_REAL, 0)


def _seconds(work, given):
    """Timed again if the first call also had to import modules or make a part of the input."""
    before = len(sys.modules), len(vars(given))
    seconds = least_seconds(partial(work, given))
    prepared = before != (len(sys.modules), len(vars(given)))
    return least_seconds(partial(work, given)) if prepared and seconds < LONG_SECONDS else seconds
