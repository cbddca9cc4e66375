"""Working on several of a lake's files at once, in threads."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

from plymill.base.cores import core_count

Item = TypeVar("Item")
Result = TypeVar("Result")

# Each thread may hold a whole part, which is up to 0.5 GB. More would mostly wait for Python's
# global lock, since only Arrow, DuckDB and the compressors work without it.
MAX_THREADS = 8


def in_threads(function: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """Do what `map` does, with a thread for each core.

    It takes at most one more item than it has threads, so memory does not grow with their number.
    `items` is read in the caller's thread. Let `function` only read and compute, and write its
    results in the caller: then the writes keep their order, and none follows a failure.
    """
    threads = min(core_count(), MAX_THREADS)
    pool, started = ThreadPoolExecutor(threads), deque[Future[Result]]()
    try:
        for item in items:
            started.append(pool.submit(function, item))
            if len(started) > threads:
                yield started.popleft().result()
        while started:
            yield started.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)
