"""A progress bar on standard error, shown once the work proves long."""

import sys
import time
from collections.abc import Iterator

PATIENCE_SECONDS = 1.0


def tracked[Item](
    items: Iterator[Item], total: int | None, progress: bool | None, doing: str = "Reading rows"
) -> Iterator[Item]:
    if progress is None:
        progress = sys.stderr is not None and sys.stderr.isatty()
    return _with_bar(items, total, doing) if progress else items


def _with_bar[Item](items: Iterator[Item], total: int | None, doing: str) -> Iterator[Item]:
    start, done = time.monotonic(), 0
    for item in items:
        yield item
        done += 1
        if done != total and time.monotonic() - start > PATIENCE_SECONDS:
            break
    else:
        return
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(doing, total=total, completed=done)
        for item in items:
            yield item
            bar.advance(task)
