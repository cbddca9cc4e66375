"""Staging: where tasks wait for a worker, and their results for a commit.

Each coordinator has a staging area of its own, `staging/desks/<id>/`, and keeps a lease on it.
Once a lease has expired, the next coordinator commits the results that were left there.
"""

import contextlib
import datetime
import functools
import io
import socket
import threading
import zipfile
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import msgspec
import psutil
import pyarrow as pa

from plymill.base.errors import PlymillError
from plymill.base.retry import OutageError
from plymill.pipeline.lake import parquet
from plymill.pipeline.lake.change import Change, new_name
from plymill.pipeline.lake.store import Store
from plymill.schemas.records import LakeFile, Layer
from plymill.schemas.tasks import Lease, Progress, Task, TaskStats

AREAS = "staging/desks"
LEASE_TERM = datetime.timedelta(minutes=2)
LEASE_RENEWAL_SECONDS = 5.0
_HEADER, _CHANGE = "header.json", "change.json"


class OutdatedError(Exception):
    """What a coordinator relies on is no longer true, so it must start again from the lake."""


class StagingLostError(OutdatedError):
    def __init__(self) -> None:
        super().__init__("Staged files of this run are gone, as happens when it is suspended.")


@dataclass(frozen=True)
class TaskFile:
    """A task or a result with its Parquet tables, as one zip file so that they appear together."""

    content: bytes

    @classmethod
    def pack(cls, header: Task | TaskStats, output: Mapping[str, pa.Table] | Change) -> Self:
        buffer = io.BytesIO()
        with zipfile.ZipFile(buffer, "w") as archive:
            archive.writestr(_HEADER, msgspec.json.encode(header))
            if isinstance(output, Change):
                files = [file for file, _ in output.added]
                archive.writestr(_CHANGE, msgspec.json.encode((files, output.layers)))
                for file, content in output.added:
                    archive.writestr(file.path, content)
            else:
                for name, rows in output.items():
                    archive.writestr(f"{name}.parquet", parquet.encode(rows, lasting=False))
        return cls(buffer.getvalue())

    def is_intact(self) -> bool:
        """A power cut can damage a staged file."""
        try:
            return self._archive.testzip() is None
        except zipfile.BadZipFile:
            return False

    def change(self) -> Change:
        """The result of a merge."""
        listing = tuple[list[LakeFile], list[Layer]]
        files, layers = msgspec.json.decode(self._archive.read(_CHANGE), type=listing)
        return Change([(file, self._archive.read(file.path)) for file in files], layers=layers)

    def task(self) -> Task:
        task: Task = msgspec.json.decode(self._archive.read(_HEADER), type=Task)
        return task

    def stats(self) -> TaskStats:
        return msgspec.json.decode(self._archive.read(_HEADER), type=TaskStats)

    def table(
        self, name: str, columns: Sequence[str] | None = None, *, packed: bool = False
    ) -> pa.Table:
        return parquet.decode(self._archive.read(f"{name}.parquet"), columns, packed=packed)

    def rows(self, name: str) -> int:
        return parquet.count_rows(self._archive.read(f"{name}.parquet"))

    def tables(self) -> dict[str, pa.Table]:
        names = [Path(name).stem for name in self._archive.namelist() if name != _HEADER]
        return {name: self.table(name) for name in names}

    @functools.cached_property
    def _archive(self) -> zipfile.ZipFile:
        return zipfile.ZipFile(io.BytesIO(self.content))


@dataclass(frozen=True)
class StagingArea:
    store: Store
    id: str

    def put_task(self, task_id: str, file: TaskFile) -> None:
        self.store.write(self._path("tasks", task_id), file.content, durable=False)

    def task(self, task_id: str) -> TaskFile | None:
        try:
            file = TaskFile(self.store.read(self._path("tasks", task_id)))
        except FileNotFoundError:
            return None
        if not file.is_intact():
            raise PlymillError("its staged file is damaged")
        return file

    def has_task(self, task_id: str) -> bool:
        return self.store.exists(self._path("tasks", task_id))

    def drop_task(self, task_id: str) -> None:
        self.store.delete(self._path("tasks", task_id))

    def put_result(self, task_id: str, file: TaskFile) -> None:
        self.store.write(self._path("results", task_id), file.content, durable=False)

    def result(self, task_id: str) -> TaskFile | None:
        """A damaged result is deleted, so that its task can be done again."""
        with contextlib.suppress(FileNotFoundError):
            if (file := TaskFile(self.store.read(self._path("results", task_id)))).is_intact():
                return file
            self.drop_result(task_id)
        return None

    def results(self, task_ids: Sequence[str]) -> list[TaskFile]:
        found = list(filter(None, self.store.map(self.result, task_ids)))
        if len(found) < len(task_ids):
            raise StagingLostError
        return found

    def has_result(self, task_id: str) -> bool:
        return self.store.exists(self._path("results", task_id))

    def drop_result(self, task_id: str) -> None:
        self.store.delete(self._path("results", task_id))

    def result_ids(self) -> list[str]:
        paths = self.store.walk(f"{self._folder}/results")
        return [Path(path).stem for path in paths if path.endswith(".zip")]

    def check_writable(self, writer: str) -> None:
        path = f"{self._folder}/results/.{writer}.probe"
        self.store.write(path, b"probe", durable=False)
        self.store.delete(path)

    def renew_lease(self, progress: Progress, night_began: datetime.datetime | None = None) -> None:
        process = psutil.Process()
        now = datetime.datetime.now(datetime.UTC)
        lease = Lease(_host(), process.pid, process.create_time(), now, progress, night_began)
        self.store.write(self._lease_path, msgspec.json.encode(lease), durable=False)

    def lease(self) -> Lease | None:
        """The lease, if the area's coordinator is alive."""
        lease = self.last_lease()
        return lease if lease and is_live(lease) else None

    def last_lease(self) -> Lease | None:
        """Return the area's lease even if its coordinator is dead, until another one clears the
        area.
        """
        try:
            return msgspec.json.decode(self.store.read(self._lease_path), type=Lease)
        except (FileNotFoundError, msgspec.DecodeError):
            return None

    def release(self) -> None:
        """Give up the lease, leaving only results that are not committed yet."""
        self.store.delete_folder(f"{self._folder}/tasks")
        self.store.delete(self._lease_path)
        if not self.result_ids():
            self.clear()

    def clear(self) -> None:
        self.store.delete_folder(self._folder)

    @property
    def _folder(self) -> str:
        return f"{AREAS}/{self.id}"

    @property
    def _lease_path(self) -> str:
        return f"{self._folder}/lease.json"

    def _path(self, folder: str, task_id: str) -> str:
        return f"{self._folder}/{folder}/{task_id}.zip"


class LeaseKeeper:
    """A new staging area, whose lease a thread renews for as long as the `with` block lasts."""

    def __init__(
        self,
        store: Store,
        progress: Progress,
        on_progress: Callable[[Progress], None] = lambda _: None,
        night_began: datetime.datetime | None = None,
    ) -> None:
        self._on_progress = on_progress
        self._night_began = night_began
        self.area = StagingArea(store, new_name())
        self.progress = progress
        self._outage: OutageError | None = (
            None  # set once the store has been unreachable for too long
        )
        self._ended = threading.Event()
        self._thread = threading.Thread(target=self._renew, name="lease", daemon=True)

    def __enter__(self) -> Self:
        self.area.renew_lease(self.progress, self._night_began)
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._ended.set()
        self._thread.join()
        with contextlib.suppress(OSError, PlymillError):  # the lease also expires by itself
            self.area.release()

    def announce(self, progress: Progress) -> None:
        """The progress goes into the next renewal, where `plymill status` reads it."""
        if self._outage:
            raise self._outage
        self.progress = progress
        self._on_progress(progress)

    def _renew(self) -> None:
        while not self._ended.wait(LEASE_RENEWAL_SECONDS):
            with contextlib.suppress(OSError, PlymillError):  # the work itself will report it
                try:
                    self.area.renew_lease(self.progress, self._night_began)
                except OutageError as error:
                    self._outage = error


def is_live(lease: Lease) -> bool:
    expired = datetime.datetime.now(datetime.UTC) - lease.renewed > LEASE_TERM
    return not (expired or _has_ended_here(lease))


def leases(store: Store) -> dict[str, Lease]:
    """Return the leases of the live coordinators, by area."""
    return {area.id: lease for area in staging_areas(store) if (lease := area.lease())}


def staging_areas(store: Store) -> list[StagingArea]:
    # Ignore files beside the areas, such as a file manager's `.DS_Store`.
    names = {path.split("/")[2] for path in store.walk(AREAS) if path.count("/") > 2}
    return [StagingArea(store, name) for name in sorted(names)]


@functools.cache
def _host() -> str:
    """Containers can share a host name but not their process ids, so the namespace counts."""
    namespace = Path("/proc/self/ns/pid")
    return socket.gethostname() + (f" {namespace.readlink()}" if namespace.exists() else "")


def _has_ended_here(lease: Lease) -> bool:
    if lease.host != _host():
        return False
    try:
        process = psutil.Process(lease.pid)
        # A start time shifts a little when the clock is adjusted.
        reused = abs(process.create_time() - lease.process_started) > 5
        return reused or process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True
    except psutil.AccessDenied:
        return False
