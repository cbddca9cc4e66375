"""Logging the progress of a loop that may take minutes."""

import logging
import time
from collections.abc import Iterator, Sequence
from typing import TypeVar

Item = TypeVar("Item")

_SECONDS_BETWEEN_LINES = 5

_log = logging.getLogger(__name__)


def with_progress(items: Sequence[Item], verb: str, noun: str) -> Iterator[Item]:
    """The items, with a line such as "Read 40 of 276 parts." every few seconds."""
    logged_at = time.monotonic()
    for done, item in enumerate(items):
        if time.monotonic() - logged_at >= _SECONDS_BETWEEN_LINES:
            _log.info("%s %s of %s %s.", verb, f"{done:,}", f"{len(items):,}", noun)
            logged_at = time.monotonic()
        yield item
