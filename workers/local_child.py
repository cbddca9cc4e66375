"""A process of the local executor: task references in, logs and notices out, a line each."""

import logging
import os
import queue
import signal
import sys
import threading
import time
from typing import BinaryIO

import msgspec

from plymill.schemas.tasks import TaskRef
from plymill.workers.host import HostSettings
from plymill.workers.tasks import TaskRunner


class _ToParent(logging.Handler):
    """The parent knows the log's format, and what to keep out of it."""

    def __init__(self, pipe: BinaryIO) -> None:
        super().__init__()
        self._pipe = pipe

    def emit(self, record: logging.LogRecord) -> None:
        text = self.format(record).encode(errors="backslashreplace").decode()
        self._pipe.write(msgspec.json.encode((record.name, record.levelno, text)) + b"\n")


def _listen(refs: queue.SimpleQueue[TaskRef]) -> None:
    """Pass on the coordinator's requests. The pipe closes when it ends, even by `kill -9`."""
    with open(0, "rb", buffering=0, closefd=False) as requests:
        for line in requests:
            refs.put(msgspec.json.decode(line, type=TaskRef))
    signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGTERM)
    time.sleep(2)
    os.killpg(0, signal.SIGKILL)


def main() -> None:
    ending = False

    def end(*_: object) -> None:
        # DuckDB turns this exit into an error of its own, which must not be logged as a failure.
        nonlocal ending
        ending = True
        logging.disable()
        sys.exit()

    signal.signal(signal.SIGTERM, end)
    # Keep the pipe to ourselves: whatever a library prints goes to standard error.
    notices = os.fdopen(os.dup(1), "wb", buffering=0)
    os.dup2(2, 1)
    logging.getLogger().addHandler(_ToParent(notices))
    refs = queue.SimpleQueue[TaskRef]()
    runner = TaskRunner(msgspec.json.decode(sys.argv[1], type=HostSettings))
    try:
        threading.Thread(target=_listen, args=[refs], daemon=True).start()
        while True:
            notice = runner.run(refs.get())
            if ending:
                sys.exit()
            notices.write(msgspec.json.encode(notice) + b"\n")
    except (SystemExit, BrokenPipeError):
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        runner.close()
        os._exit(0)  # tearing down pyarrow and DuckDB would only cost time


if __name__ == "__main__":
    main()
