"""A cluster on one machine, for the tests, the chaos script and the benchmarks."""

import contextlib
import os
import signal
import socket
import subprocess
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, Self, TypeVar

import psutil
import pyarrow as pa
import redis
from redis.backoff import NoBackoff
from redis.retry import Retry

import plymill

TABLES = ("games", "plies", "run_games", "rejects", "player_games")

Found = TypeVar("Found")


def wait_until(condition: Callable[[], Found | None], what: str, seconds: float = 120) -> Found:
    """The condition's first true value. The limit is generous, for a machine under load."""
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {seconds:g} s for {what}")
        time.sleep(0.05)
    return found


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


def send(number: signal.Signals, processes: Sequence[psutil.Process]) -> None:
    for process in processes:
        with contextlib.suppress(psutil.NoSuchProcess):
            process.send_signal(number)


def is_alive(process: psutil.Process) -> bool:
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


class Background:
    """A command whose standard output and error go to `<stem>.out` and `<stem>.log`."""

    def __init__(
        self,
        command: Sequence[object],
        stem: Path,
        environment: Mapping[str, str] | None = None,
        **options: Any,
    ) -> None:
        self._out, self._log = Path(f"{stem}.out"), Path(f"{stem}.log")
        with self._out.open("wb") as out, self._log.open("wb") as log:
            self._child = subprocess.Popen(
                list(map(str, command)),
                stdin=subprocess.DEVNULL,
                stdout=out,
                stderr=log,
                env={**os.environ, **(environment or {})},
                **options,
            )
        self.process = psutil.Process(self._child.pid)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.kill()

    @property
    def output(self) -> str:
        return self._out.read_text()

    @property
    def log(self) -> str:
        return self._log.read_text()

    @property
    def exit_code(self) -> int | None:
        return self._child.poll()

    def family(self) -> list[psutil.Process]:
        """The process and all its descendants."""
        try:
            return [self.process, *self.process.children(recursive=True)]
        except psutil.NoSuchProcess:
            return []

    def await_log(self, text: str, count: int = 1) -> None:
        wait_until(lambda: self.log.count(text) >= count or self.exit_code is not None, repr(text))
        if self.log.count(text) < count:
            raise RuntimeError(f"exited with {self.exit_code} before {text!r}:\n{self.log}")

    def wait(self, seconds: float = 120) -> int:
        return self._child.wait(seconds)

    def kill(self) -> None:
        """End the whole family at once, as a power cut does."""
        send(signal.SIGKILL, self.family())
        self._child.wait()


class RedisServer:
    """A redis-server that saves nothing, so every start finds it empty."""

    def __init__(self, folder: Path, *flags: object, address: str = "127.0.0.1") -> None:
        self.port = free_port()
        self.url = f"redis://{address}:{self.port}/0"
        self.client = redis.Redis(address, self.port, retry=Retry(NoBackoff(), 0))
        self._stem = folder / f"redis-{self.port}"
        self._command = ["redis-server", "--bind", address, "--port", self.port]
        self._command += ["--save", "", "--dir", folder, *flags]
        self.start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.kill()

    def start(self) -> None:
        self._server = Background(self._command, self._stem)
        self.process = self._server.process
        wait_until(lambda: "Ready to accept" in self._server.output, "redis-server to start")

    def queues(self) -> dict[bytes, list[bytes]]:
        """The lists that hold Celery's messages, each with the oldest first."""
        lists = {key: self.client.lrange(key, 0, -1) for key in self.client.scan_iter(_type="LIST")}
        return {key: items[::-1] for key, items in lists.items() if b"headers" in b"".join(items)}

    def kill(self) -> None:
        self._server.kill()
        self.client.close()


def rows_of(lake: Path | str, tables: Sequence[str] = TABLES) -> dict[str, pa.Table]:
    """Every table that a run fills, in an order of its own, for comparing two lakes."""
    with plymill.connect(lake) as connection:
        return {table: connection.table(table).order("ALL").to_arrow_table() for table in tables}
