"""The commit log, which alone says what a lake holds.

A commit happens in three steps:

1. Its files are written to `staging/commits/<number>-<token>/`, where no table's glob sees them.
2. The record `log/<number>.json` is created if absent. This decides the commit, and any race.
3. The files it removes are deleted, and then its own are moved into the table folders.

Whoever reads the newest record finishes step 3 if its writer has not, so only the newest commit
can be unfinished. Delta and Iceberg would commit one table at a time and leave superseded files
where a glob finds them, which is why this log exists.
"""

import contextlib
import datetime
import errno
import re
from collections.abc import Callable, Iterator, Sequence
from typing import Self, TypeVar

import msgspec
import pyarrow as pa

from plymill.base.errors import PlymillError
from plymill.base.retry import Patience
from plymill.pipeline.lake import parquet
from plymill.pipeline.lake.change import CORE_TABLES, Change, checksum, new_name
from plymill.pipeline.lake.deleted_names import admits_more
from plymill.pipeline.lake.hidden_names import hide_names
from plymill.pipeline.lake.state import LakeState
from plymill.pipeline.lake.store import Location, Store, open_store
from plymill.schemas.records import FORMAT_VERSION, Commit, LakeFile, LakeMarker

MARKER = "lake.json"
DATA_CARD = "README.md"  # of an export
_DATA_CARD_TITLE = b"# Graded chess games\n"
CHECKPOINT = "log/checkpoint.json"
CHECKPOINT_EVERY = 100
OUTBOXES = "staging/commits"
TABLE_FOLDERS = (*CORE_TABLES, "layers")
OWN_FOLDERS = ("log", "nights", "staging", *TABLE_FOLDERS)
_RECORD_PATH = re.compile(r"log/(\d{12})\.json")

Record = TypeVar("Record")
Result = TypeVar("Result")


class DamagedFileError(PlymillError):
    """A file's bytes are not those that were committed."""


class DamagedLogError(PlymillError):
    """A record is missing from the middle of the log."""


class UnsafeStoreError(PlymillError):
    """The store would let two writers both take the same commit number."""


def record_path(number: int) -> str:
    return f"log/{number:012}.json"


class Lake:
    """One thread's view of a lake. `state` moves on only in `refresh` and `commit`."""

    def __init__(self, store: Store, *, from_first_commit: bool = False) -> None:
        self.store = store
        self.state = LakeState() if from_first_commit else self._checkpoint()
        # By analysis, the last commit that took rows away, of those that this view has read.
        self.last_removal: dict[str, int] = {}
        self.last_undeletion = 0  # likewise
        self._removal_causes: dict[str, str] = {}  # by path, likewise
        self._unfinished: Commit | None = None
        self._store_is_checked = False
        self._read_log()

    @classmethod
    def open(
        cls, location: Location, *, create: bool = False, patience: Patience | None = None
    ) -> Self:
        store = open_store(location, patience)
        if create and not store.exists(MARKER):
            _create(store)
        try:
            _decode(store, MARKER, LakeMarker)
        except (FileNotFoundError, NotADirectoryError):
            raise PlymillError(
                f"There is no lake at {store.location}. "
                "Check --lake, or make one with `plymill grade`."
            ) from None
        return cls(store)

    @classmethod
    def find(cls, location: Location, patience: Patience | None = None) -> Self | None:
        """The lake, if there is one yet."""
        found = open_store(location, patience).exists(MARKER)
        return cls.open(location, patience=patience) if found else None

    def refresh(self) -> bool:
        """Read the commits made since the last look, and say whether there were any."""
        before = self.state.number
        with contextlib.suppress(FileNotFoundError):
            while True:
                self._unfinished = _decode(self.store, record_path(self.state.number + 1), Commit)
                self._apply(self._unfinished)
        try:
            self._finish()
        except OSError as error:  # a reader that may not write finds files with `locate`
            if error.errno not in (errno.EACCES, errno.EPERM, errno.EROFS, errno.ENOSPC):
                raise
        return self.state.number > before

    def history(self) -> Iterator[Commit]:
        for number in range(1, self.state.number + 1):
            yield _decode(self.store, record_path(number), Commit)

    def locate(self, file: LakeFile) -> str:
        """The absolute path or URL from which another program reads the file."""
        return self.store.locate(self._current_path(file))

    def content(self, file: LakeFile) -> bytes:
        """The file's bytes, checked against its commit record."""
        content = self.store.read(self._current_path(file))
        if checksum(content) != file.checksum:
            raise DamagedFileError(
                f"{self.locate(file)} is damaged. "
                "Restore it, or run `plymill verify --drop-damaged`."
            )
        return content

    def read(
        self, file: LakeFile, columns: Sequence[str] | None = None, *, packed: bool = False
    ) -> pa.Table:
        return parquet.decode(self.content(file), columns, packed=packed)

    def why_removed(self, file: LakeFile) -> str:
        """Say why a commit has removed this file since the lake was opened."""
        return self._removal_causes.get(file.path) or "some of its files were rewritten"

    def consistently(self, action: Callable[[LakeState], Result]) -> Result:
        """Run `action` on the newest state, and again if a compaction removes one of its files."""
        self.refresh()
        while True:
            try:
                return action(self.state)
            except FileNotFoundError as error:
                if not self.refresh():
                    raise PlymillError(
                        f"The lake has lost {error.filename}. "
                        "Restore it, or run `plymill verify --drop-damaged`."
                    ) from error

    def commit(self, prepare: Callable[[LakeState], Change | None]) -> Change:
        """Publish what `prepare` makes of the newest state.

        When another writer gets there first, `prepare` is called again on the state after that.
        """
        while True:
            change, won = self.consistently(lambda state: self._attempt(prepare(state) or Change()))
            if won:
                return change

    def has_data_card(self) -> bool:
        """Whether the lake is an export. Any other lake may have a README of its owner's."""
        return self.store.exists(DATA_CARD) and _DATA_CARD_TITLE in self.store.read(DATA_CARD)

    def remove_old_versions(self) -> str | None:
        """Remove the old versions that a bucket keeps of the lake's files, and say what is left.

        If somebody else has removed a file that the lake needs, its old version is the way back.
        """

        def is_needed(path: str, is_deleted: bool) -> bool:
            folder = path.partition("/")[0]
            is_lost_record = is_deleted and folder == "log"
            return is_lost_record or path in self.state.files or folder not in folders

        self.refresh()
        folders = {*OWN_FOLDERS, *(path.partition("/")[0] for path in self._removal_causes)}
        if self.has_data_card():
            folders.add(DATA_CARD)
        return self.store.remove_old_versions(is_needed)

    def require_safe_store(self) -> None:
        """Checked before the first commit, since a lake may have been copied to this store."""
        if not self._store_is_checked:
            _require_conditional_writes(self.store)
            self._store_is_checked = True

    def _apply(self, commit: Commit) -> None:
        self.last_removal |= dict.fromkeys(self.state.shrunk_by(commit), commit.number)
        self._removal_causes |= dict.fromkeys(commit.removed, commit.cause)
        earlier = self.state.deletions
        self.state.apply(commit)
        if commit.deletions and admits_more(self.state.deletions, earlier):
            self.last_undeletion = commit.number

    def _read_log(self) -> None:
        """The records after the checkpoint, all at once, since each is a request on S3.

        Past a gap, a reader would miss games, and a writer would fill it with another record.
        """
        later = self.store.walk("log", after=record_path(self.state.number))
        numbers = [int(found[1]) for path in later if (found := _RECORD_PATH.fullmatch(path))]
        in_turn = enumerate(numbers, self.state.number + 1)
        paths = [record_path(number) for expected, number in in_turn if number == expected]
        for commit in self.store.map(lambda path: _decode(self.store, path, Commit), paths):
            self._unfinished = commit
            self._apply(commit)
        self.refresh()
        if numbers and max(numbers) > self.state.number:
            raise DamagedLogError(
                f"{self.store.locate(record_path(self.state.number + 1))} is missing, though later "
                "records are there. Restore it from a backup, or copy the lake again."
            )

    def _attempt(self, change: Change) -> tuple[Change, bool]:
        if not change:
            return change, True
        self.require_safe_store()
        self._finish()
        hide_names(change.deletions or self.state.deletions, change)
        commit = Commit(
            format=FORMAT_VERSION,
            number=self.state.number + 1,
            time=datetime.datetime.now(datetime.UTC),
            token=new_name(),
            added=(*change.staged, *(file for file, _ in change.added)),
            removed=tuple(file.path for file in change.removed),
            analyses=tuple(change.analyses),
            layers=tuple(change.layers),
            runs=tuple(change.runs),
            source_runs=tuple(change.source_runs),
            dropped_analyses=tuple(change.dropped_analyses),
            cause=change.cause,
            deletions=change.deletions and change.deletions.as_recorded_after(self.state.deletions),
            staged_in=change.staged_in,
        )
        # Once decided, a commit that cannot be finished would block every later one.
        for file in (*change.removed, *commit.added):
            self.store.require_writable(file.path)
        waiting = {_waiting_path(commit, file): content for file, content in change.added}
        try:
            self.store.write_new(waiting | {f"{_outbox(commit)}/unfinished": b""})
        except OSError:
            self.store.delete_folder(_outbox(commit))
            raise
        path, record = record_path(commit.number), msgspec.json.encode(commit)
        # NFS and S3 may refuse a retried request whose first try worked.
        if not self.store.create(path, record) and self.store.read(path) != record:
            self.store.delete_folder(_outbox(commit))
            return change, False
        self._apply(commit)
        self._unfinished = commit
        self._finish()
        self._sweep_outboxes()
        if commit.number % CHECKPOINT_EVERY == 0:
            self.store.write(CHECKPOINT, msgspec.json.encode(self.state))
        return change, True

    def _finish(self) -> None:
        commit = self._unfinished
        if commit and self.store.exists(f"{_outbox(commit)}/unfinished"):
            self.store.map(self.store.delete, commit.removed)
            self.store.move({_waiting_path(commit, file): file.path for file in commit.added})
            self.store.delete_folder(_outbox(commit))
        self._unfinished = None

    def _sweep_outboxes(self) -> None:
        """Files that were staged for a commit number that is now used can never be committed."""
        for outbox in {path.split("/")[2] for path in self.store.walk(OUTBOXES)}:
            number = outbox.partition("-")[0]
            if number.isdigit() and int(number) <= self.state.number:
                self.store.delete_folder(f"{OUTBOXES}/{outbox}")

    def _current_path(self, file: LakeFile) -> str:
        commit = self._unfinished
        if commit and file in commit.added and not self.store.exists(file.path):
            return _waiting_path(commit, file)
        return file.path

    def _checkpoint(self) -> LakeState:
        try:
            return _decode(self.store, CHECKPOINT, LakeState)
        except (FileNotFoundError, PlymillError):  # the records have the same content
            return LakeState()


def _outbox(commit: Commit) -> str:
    return f"{OUTBOXES}/{commit.number}-{commit.token}"


def _waiting_path(commit: Commit, file: LakeFile) -> str:
    return waiting_path(commit.staged_in or _outbox(commit), file)


def waiting_path(folder: str, file: LakeFile) -> str:
    """Return the path at which a file waits in `folder`.

    It has no suffix, so that no glob of Parquet files finds it.
    """
    return f"{folder}/{file.path.rpartition('/')[2].removesuffix('.parquet')}"


def _create(store: Store) -> None:
    taken = [name for name in OWN_FOLDERS if store.walk(name) or store.exists(name)]
    if taken and not store.exists(MARKER):
        raise PlymillError(
            f"{store.location} is not a lake, and already has a `{taken[0]}`, which a lake needs. "
            "Give --lake a new or empty folder."
        )
    try:
        store.create(MARKER, msgspec.json.encode(LakeMarker(FORMAT_VERSION)))
    except (FileExistsError, NotADirectoryError):
        raise PlymillError(f"{store.location} is not a folder. Give --lake a folder.") from None
    try:
        _require_conditional_writes(store)
    except UnsafeStoreError:
        store.delete(MARKER)
        raise


def _require_conditional_writes(store: Store) -> None:
    # With the same bytes, so that no harm is done if the store does write them.
    with contextlib.suppress(PermissionError):  # a commit names the folders that it needs
        if store.create(MARKER, store.read(MARKER)):
            raise UnsafeStoreError(
                f"The store at {store.location} ignores conditional writes, which commits need. "
                "Upgrade it, or put the lake elsewhere."
            )


def _decode(store: Store, path: str, kind: type[Record]) -> Record:
    content = store.read(path)
    try:
        version = msgspec.json.decode(content, type=LakeMarker).format
        if version > FORMAT_VERSION:
            raise PlymillError(
                f"The lake at {store.location} has format {version}, and this plymill knows "
                f"formats up to {FORMAT_VERSION}. Upgrade plymill."
            )
        return msgspec.json.decode(content, type=kind)
    except msgspec.DecodeError as error:
        raise PlymillError(
            f"{store.locate(path)} is damaged, or a modified plymill wrote it ({error}). Restore "
            "it from a backup, or use that plymill."
        ) from error
