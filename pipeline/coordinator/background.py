"""Reading a source in a thread, a little ahead of the loop."""

import contextlib
import queue
import threading
from collections.abc import Iterator
from concurrent.futures import CancelledError
from typing import Generic, TypeVar

Item = TypeVar("Item")


class Background(Generic[Item]):
    """Stays one item ahead of the caller. That bounds memory and staging."""

    def __init__(self, items: Iterator[Item], wake: threading.Event) -> None:
        self._ready = queue.Queue[Item | BaseException](maxsize=1)
        self._closed = False
        self._thread = threading.Thread(
            target=self._run, args=[items, wake], name="source", daemon=True
        )
        self._thread.start()

    def take(self) -> Item | None:
        """The next item, if one is ready."""
        try:
            found = self._ready.get_nowait()
        except queue.Empty:
            return None
        if isinstance(found, BaseException):
            raise found
        return found

    def close(self) -> None:
        self._closed = True
        with contextlib.suppress(queue.Empty):
            self._ready.get_nowait()
        self._thread.join(timeout=1)  # it may be waiting on a pipe or the network

    def _run(self, items: Iterator[Item], wake: threading.Event) -> None:
        try:
            for item in items:
                self._ready.put(item)
                wake.set()
                if self._closed:
                    return
        except CancelledError:
            return
        except BaseException as error:  # or the caller would wait for ever
            self._ready.put(error)
