"""Running work in threads, each with one BLAS thread of its own."""

import os
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from operator import length_hint
from typing import Any


def thread_count(threads: int | None) -> int:
    """The number asked for, or else the cores that this process may use."""
    if threads is not None:
        return threads
    return os.process_cpu_count() or 1


def in_threads[Item, Result](
    function: Callable[[Item], Result], items: Iterable[Item], threads: int | None = None
) -> Iterator[Result]:
    """Yield `function(item)` in order, working only a little ahead so that memory stays bounded."""
    workers = min(thread_count(threads), length_hint(items, sys.maxsize))
    if workers <= 1:
        yield from map(function, items)
        return
    pending: deque[Future[Result]] = deque()
    with blas_limit(1), ThreadPoolExecutor(workers) as pool:
        try:
            for item in items:
                pending.append(pool.submit(function, item))
                if len(pending) > 2 * workers:
                    yield pending.popleft().result()
            while pending:
                yield pending.popleft().result()
        finally:
            pool.shutdown(cancel_futures=True)


@contextmanager
def blas_limit(threads: int | None) -> Iterator[None]:
    """Hold BLAS to `threads`, if given.

    The limit is process-wide. So that concurrent fits cannot restore each other's limits, the
    strictest open request applies, and the last one to close puts back what the first one found.
    A limit that the caller holds through threadpoolctl in another thread wins over these.
    """
    if threads is None:
        yield
        return
    with _lock:
        _requests.append(threads)
        _apply_requests()
    try:
        yield
    finally:
        with _lock:
            _requests.remove(threads)
            _apply_requests()


def allowed_threads() -> int | None:
    """Any limit that the caller has put on BLAS, as joblib does in its workers."""
    with _lock:
        libraries = _blas_libraries(False)
        limits = [n for _, n in _found.values()] or [each.num_threads for each in libraries]
    return min(limits) if limits and min(limits) < thread_count(None) else None


def limit_new_libraries() -> None:
    """Extend any open limit to the BLAS that importing SciPy has just brought."""
    with _lock:
        _apply_requests()


@cache
def blas_architectures() -> set[str]:
    """The processor families whose kernels OpenBLAS runs here. Other libraries do not tell."""
    return {getattr(library, "architecture", "") for library in _blas_libraries(False)}


_lock = threading.RLock()
_requests: list[int] = []
_found: dict[str, tuple[Any, int]] = {}


def _apply_requests() -> None:
    if not _requests:
        while _found:
            _set_threads(*_found.popitem()[1])
        return
    for library in _blas_libraries("scipy.linalg" in sys.modules):
        _, threads = _found.setdefault(library.filepath, (library, library.num_threads))
        _set_threads(library, min(*_requests, threads))


def _set_threads(library: Any, threads: int) -> None:
    library.set_num_threads(threads)
    if library.internal_api == "openblas":
        # Until this thread lets go, threadpoolctl silently ignores every other thread's limits.
        library.clear_controlling_thread()


@cache
def _blas_libraries(scipy_loaded: bool) -> list[Any]:
    """The search takes milliseconds, so it is repeated only once SciPy has brought its own BLAS."""
    from threadpoolctl import ThreadpoolController

    return list(ThreadpoolController().select(user_api="blas").lib_controllers)
