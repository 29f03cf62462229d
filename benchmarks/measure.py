"""Timing one piece of work beside its peer. A suite is a module that lists its `CASES`."""

import statistics
import time
import tracemalloc
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

# Long enough for idle BLAS threads to stop spinning.
PAUSE_SECONDS = 0.15
SHORTEST_TIMING_SECONDS = 0.05


@dataclass(frozen=True)
class Contest:
    ours: Callable[[], Any]
    """Does the work and forces its results."""
    peers: list[Callable[[], Any]]
    """The fastest of these is the one compared."""
    error: Callable[[Any], float] | None = None
    """The relative error of what `ours` returned, against independent truth."""
    memory: Callable[[], float] | None = None
    """Peak bytes, where tracing this process would miss them."""


@dataclass(frozen=True)
class Case:
    name: str
    target: float | None
    prepare: Callable[[], Contest]


def seconds(work: Callable[[], Any], calls: int = 1) -> float:
    time.sleep(PAUSE_SECONDS)
    start = time.perf_counter()
    for _ in range(calls):
        work()
    return (time.perf_counter() - start) / calls


def peak_bytes(work: Callable[[], Any]) -> float:
    tracemalloc.start()
    try:
        work()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


HEADING = f"{'work':<58}{'ours':>10}{'peer':>10}{'ratio':>8}{'target':>8}{'error':>9}{'peak MB':>9}"


def measure(case: Case, rounds: int) -> str:
    """One line of results: the medians of `rounds` alternating timings."""
    contest = case.prepare()
    result = contest.ours()
    calls = max(1, int(SHORTEST_TIMING_SECONDS / seconds(contest.ours)))
    peer = min(contest.peers, key=seconds) if len(contest.peers) > 1 else contest.peers[0]
    if calls > 1:
        peer()
    pairs = [(seconds(contest.ours, calls), seconds(peer, calls)) for _ in range(rounds)]
    ours, theirs = (statistics.median(times) for times in zip(*pairs, strict=True))
    ratio = statistics.median(theirs / ours for ours, theirs in pairs)
    error = f"{contest.error(result):.0e}" if contest.error else ""
    memory = contest.memory() if contest.memory else peak_bytes(contest.ours)
    verdict = "  missed" if case.target and ratio < case.target else ""
    return (
        f"{case.name:<58}{_duration(ours):>10}{_duration(theirs):>10}{ratio:>8.2f}"
        f"{case.target or '':>8}{error:>9}{memory / 1e6:>9.0f}{verdict}"
    )


def _duration(time: float) -> str:
    return f"{time:.2f} s" if time >= 1 else f"{time * 1e3:.3g} ms"
