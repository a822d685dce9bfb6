"""Spreads one patch's builds over the cores that nothing else is using."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")

_MOST = 4  # each has its own sandboxes, which stay warm


@contextmanager
def spread(work: Callable[[T], R], items: Sequence[T]) -> Iterator[Iterator[R]]:
    """As `map`. A result that is never asked for may have been worked out all the same, and is dropped."""
    threads = min(len(items), _MOST, _free_cores())
    if threads < 2:
        yield map(work, items)
        return
    pool = ThreadPoolExecutor(threads)
    try:
        yield pool.map(work, items)
    finally:
        pool.shutdown(cancel_futures=True)


def _free_cores() -> int:
    """At this moment, and with this thread's own."""
    running = int(Path("/proc/loadavg").read_text().split()[3].partition("/")[0])
    return len(os.sched_getaffinity(0)) - max(running - 1, 0)
