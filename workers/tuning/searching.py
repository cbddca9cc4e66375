"""Searching many shards at once, on one engine for each thread."""

import logging
import queue
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from typing import TypeVar

from plymill.workers.engine.uci import Engine
from plymill.workers.tuning.examples import Shard

Result = TypeVar("Result")

_PROGRESS_SECONDS = 30

log = logging.getLogger(__name__)


def search_shards(
    search: Callable[[Engine, Shard], Result], shards: Sequence[Shard], engine: str, jobs: int
) -> list[Result]:
    """The results in the order of the shards. Threads are enough, as the engines do the work."""
    results: dict[int, Result] = {}
    waiting = queue.SimpleQueue[int | None]()
    for number in (*range(len(shards)), *[None] * jobs):
        waiting.put(number)
    stopping = threading.Event()

    def work() -> None:
        with Engine(engine) as own:
            while not stopping.is_set() and (number := waiting.get()) is not None:
                results[number] = search(own, shards[number])

    started = time.monotonic()
    with ThreadPoolExecutor(jobs) as pool:
        threads = [pool.submit(work) for _ in range(jobs)]
        try:
            while (state := wait(threads, _PROGRESS_SECONDS, FIRST_EXCEPTION)).not_done:
                for thread in state.done:
                    thread.result()
                if done := len(results):
                    left = (time.monotonic() - started) * (len(shards) - done) / done / 60
                    log.info("%.0f%% done, %.1f minutes left.", 100 * done / len(shards), left)
        finally:
            stopping.set()
    for thread in threads:
        thread.result()
    return [results[number] for number in range(len(shards))]
