"""Staging: where tasks wait for a worker, and their results for a commit.

Each coordinator has a *desk* of its own, `staging/desks/<id>/`, and keeps a lease on it. Results
on a desk whose lease has lapsed are committed by the next coordinator.
"""

import contextlib
import datetime
import functools
import io
import socket
import threading
import zipfile
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import msgspec
import psutil
import pyarrow as pa

from plymill.base.errors import PlymillError
from plymill.base.retry import OutageError
from plymill.pipeline.lake import parquet
from plymill.pipeline.lake.change import new_name
from plymill.pipeline.lake.store import Store
from plymill.schemas.tasks import Lease, Progress, Receipt, Task

DESKS = "staging/desks"
LEASE_TERM = datetime.timedelta(minutes=2)
LEASE_RENEWAL_SECONDS = 5.0
_HEADER = "header.json"


class DamagedParcelError(PlymillError):
    """A staged file cannot be read, as after a power cut. Its task is simply done again."""


@dataclass(frozen=True)
class Parcel:
    """A record and its Parquet tables as one zip file, so that they appear together."""

    content: bytes

    @classmethod
    def pack(cls, header: Task | Receipt, tables: Mapping[str, pa.Table]) -> "Parcel":
        buffer = io.BytesIO()
        with zipfile.ZipFile(buffer, "w") as archive:
            archive.writestr(_HEADER, msgspec.json.encode(header))
            for name, rows in tables.items():
                archive.writestr(f"{name}.parquet", parquet.encode(rows, lasting=False))
        return cls(buffer.getvalue())

    def checked(self) -> "Parcel":
        with contextlib.suppress(zipfile.BadZipFile):
            if self._archive.testzip() is None:
                return self
        raise DamagedParcelError("a staged file is damaged")

    def task(self) -> Task:
        task: Task = msgspec.json.decode(self._archive.read(_HEADER), type=Task)
        return task

    def receipt(self) -> Receipt:
        return msgspec.json.decode(self._archive.read(_HEADER), type=Receipt)

    def table(self, name: str, *, packed: bool = False) -> pa.Table:
        return parquet.decode(self._archive.read(f"{name}.parquet"), packed=packed)

    def rows(self, name: str) -> int:
        return parquet.count_rows(self._archive.read(f"{name}.parquet"))

    def tables(self) -> dict[str, pa.Table]:
        names = [Path(name).stem for name in self._archive.namelist() if name != _HEADER]
        return {name: self.table(name) for name in names}

    @property
    def _archive(self) -> zipfile.ZipFile:
        return zipfile.ZipFile(io.BytesIO(self.content))


@dataclass(frozen=True)
class Desk:
    store: Store
    id: str

    def put_task(self, task_id: str, parcel: Parcel) -> None:
        self.store.write(self._path("tasks", task_id), parcel.content, durable=False)

    def task(self, task_id: str) -> Parcel:
        return Parcel(self.store.read(self._path("tasks", task_id))).checked()

    def has_task(self, task_id: str) -> bool:
        return self.store.exists(self._path("tasks", task_id))

    def drop_task(self, task_id: str) -> None:
        self.store.delete(self._path("tasks", task_id))

    def put_result(self, task_id: str, parcel: Parcel) -> None:
        self.store.write(self._path("results", task_id), parcel.content, durable=False)

    def result(self, task_id: str) -> Parcel:
        return Parcel(self.store.read(self._path("results", task_id))).checked()

    def has_result(self, task_id: str) -> bool:
        return self.store.exists(self._path("results", task_id))

    def drop_result(self, task_id: str) -> None:
        self.store.delete(self._path("results", task_id))

    def result_ids(self) -> list[str]:
        paths = self.store.walk(f"{self._folder}/results")
        return [Path(path).stem for path in paths if path.endswith(".zip")]

    def renew_lease(self, progress: Progress, night_began: datetime.datetime | None = None) -> None:
        process = psutil.Process()
        now = datetime.datetime.now(datetime.UTC)
        lease = Lease(_host(), process.pid, process.create_time(), now, progress, night_began)
        self.store.write(self._lease_path, msgspec.json.encode(lease), durable=False)

    def lease(self) -> Lease | None:
        """The lease, if the desk's coordinator is alive."""
        lease = self.last_lease()
        return lease if lease and is_live(lease) else None

    def last_lease(self) -> Lease | None:
        """Also that of a coordinator which died, until another clears its desk."""
        try:
            return msgspec.json.decode(self.store.read(self._lease_path), type=Lease)
        except (FileNotFoundError, msgspec.DecodeError):
            return None

    def vacate(self) -> None:
        """Give up the lease, leaving only results that are not committed yet."""
        self.store.delete_folder(f"{self._folder}/tasks")
        self.store.delete(self._lease_path)
        if not self.result_ids():
            self.clear()

    def clear(self) -> None:
        self.store.delete_folder(self._folder)

    @property
    def _folder(self) -> str:
        return f"{DESKS}/{self.id}"

    @property
    def _lease_path(self) -> str:
        return f"{self._folder}/lease.json"

    def _path(self, tray: str, task_id: str) -> str:
        return f"{self._folder}/{tray}/{task_id}.zip"


class Tenancy:
    """A new desk, whose lease a thread renews for as long as the `with` block lasts."""

    def __init__(
        self, store: Store, progress: Progress, night_began: datetime.datetime | None = None
    ) -> None:
        self._night_began = night_began
        self.desk = Desk(store, new_name())
        self.progress = progress  # whatever is assigned here goes into the next renewal
        self.outage: OutageError | None = None  # set once the store has been away for too long
        self._ended = threading.Event()
        self._thread = threading.Thread(target=self._renew, name="lease", daemon=True)

    def __enter__(self) -> Self:
        self.desk.renew_lease(self.progress, self._night_began)
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._ended.set()
        self._thread.join()
        with contextlib.suppress(OSError, PlymillError):  # the lease also lapses by itself
            self.desk.vacate()

    def _renew(self) -> None:
        while not self._ended.wait(LEASE_RENEWAL_SECONDS):
            with contextlib.suppress(OSError, PlymillError):  # the work itself will report it
                try:
                    self.desk.renew_lease(self.progress, self._night_began)
                except OutageError as error:
                    self.outage = error


def is_live(lease: Lease) -> bool:
    lapsed = datetime.datetime.now(datetime.UTC) - lease.renewed > LEASE_TERM
    return not (lapsed or _has_ended_here(lease))


def leases(store: Store) -> dict[str, Lease]:
    """Those of the live coordinators, by desk."""
    return {desk.id: lease for desk in desks(store) if (lease := desk.lease())}


def desks(store: Store) -> list[Desk]:
    # A file that lies beside the desks, such as a file manager's `.DS_Store`, is none.
    names = {path.split("/")[2] for path in store.walk(DESKS) if path.count("/") > 2}
    return [Desk(store, name) for name in sorted(names)]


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
