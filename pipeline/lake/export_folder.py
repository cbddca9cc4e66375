"""The folder of an export while it is written: by one process, which removes only its own files.

An export takes the folder by creating the next numbered claim, which names its lease. It lists each
file before it writes it. So after a kill, the next export knows which files it may remove.
"""

import contextlib
import re
from collections.abc import Iterator, Mapping
from pathlib import Path

import msgspec

from plymill.base.errors import PlymillError, UsageError
from plymill.base.outputs import require_outside_lakes
from plymill.base.plaintext import printable
from plymill.base.stopping import interrupt_on_signals
from plymill.pipeline.lake.change import WEIGHTS_FOLDER, checksum, new_name
from plymill.pipeline.lake.lake import MARKER, OWN_FOLDERS
from plymill.pipeline.lake.staging import AREAS, LeaseKeeper, StagingArea
from plymill.pipeline.lake.store import FolderStore, Store, open_store
from plymill.schemas.tasks import Progress

_UNFINISHED = "unfinished-export"
_CLAIMS, _LISTS = f"{_UNFINISHED}/claims", f"{_UNFINISHED}/lists"
_CLAIM = re.compile(rf"{_CLAIMS}/\d+")
_LIST = re.compile(rf"{_LISTS}/[0-9a-f]{{16}}\.json")
_LEASE = re.compile(rf"{AREAS}/([0-9a-f]{{16}})/lease\.json")
_DRAFT = re.compile(r"(.*/)?\.[0-9a-f]{16}\.draft")  # of a write that was killed


class ExportFolder:
    def __init__(self, store: Store, at_exit: contextlib.ExitStack) -> None:
        self._store, self._at_exit = store, at_exit
        self._claim: tuple[str, bytes] | None = None  # its path and its content
        self._checksums: dict[str, str] = {}  # of this export's files, by path
        self._lists: list[str] = []
        # These fail before any work. They are repeated with the claim, which decides any race.
        self._next_claim()
        self._leftovers()

    def write(self, files: Mapping[str, bytes]) -> None:
        """Write new files. The first call takes the folder, so an export of nothing makes none."""
        if not files:
            return
        if not self._claim:
            self._take()
        if not self._holds_claim():
            raise PlymillError(
                f"Another export took {self._store.location} while this one was suspended. "
                "Give --output another folder."
            )
        checksums = {path: checksum(content) for path, content in files.items()}
        self._checksums |= checksums
        self._lists.append(f"{_LISTS}/{new_name()}.json")
        self._store.write(self._lists[-1], msgspec.json.encode(checksums))
        for path, content in files.items():
            # S3 may refuse a retried request whose first try worked.
            if not self._store.create(path, content) and self._store.read(path) != content:
                raise self._in_use(path)

    def _take(self) -> None:
        store = self._store
        self._at_exit.callback(self._remove_empty_folders)
        lease = LeaseKeeper(store, Progress("exporting", "", "exporting"))
        try:
            self._at_exit.enter_context(lease)
            self._claim = self._next_claim(), lease.area.id.encode()
            self._at_exit.callback(self._release)
            store.create(*self._claim)
        except FileNotFoundError:  # the export that won has removed this one's draft
            raise self._busy() from None
        if not self._holds_claim():
            raise self._busy()
        for paths in self._leftovers():
            store.map(store.delete, paths)

    def _release(self) -> None:
        """Remove this export's files unless it is complete, and then its lists and its claim."""
        store = self._store
        with contextlib.suppress(OSError, PlymillError):  # the next export removes them otherwise
            holds_claim = self._holds_claim()
            if not (holds_claim and store.exists(MARKER)):
                store.map(store.delete, self._unchanged(self._checksums))
            store.map(store.delete, self._lists)
            if holds_claim:
                store.map(store.delete, self._claims())

    def _remove_empty_folders(self) -> None:
        with contextlib.suppress(OSError, PlymillError):
            if not self._claims():  # else another export is about to write to them
                for folder in (_UNFINISHED, WEIGHTS_FOLDER, *OWN_FOLDERS):
                    if not self._store.walk(folder):
                        self._store.delete_folder(folder)

    def _claims(self) -> list[str]:
        return list(filter(_CLAIM.fullmatch, self._store.walk(_CLAIMS)))

    def _newest_claim(self) -> tuple[str, bytes] | None:
        with contextlib.suppress(FileNotFoundError):  # its export has just ended
            if claims := self._claims():
                return claims[-1], self._store.read(claims[-1])
        return None

    def _holds_claim(self) -> bool:
        return self._newest_claim() == self._claim

    def _next_claim(self) -> str:
        """The path of the claim that would take the folder. It fails if a live export has it."""
        number = 0
        if newest := self._newest_claim():
            path, area = newest
            if StagingArea(self._store, area.decode(errors="replace")).lease():
                raise self._busy()
            number = int(path.rpartition("/")[2])
        return f"{_CLAIMS}/{number + 1:06}"

    def _leftovers(self) -> tuple[list[str], list[str]]:
        """The files of killed exports, and then their lists. It fails if there is another file."""
        store, listed = self._store, dict[str, str]()
        present = store.walk("")
        if MARKER in present:
            raise self._in_use(MARKER)
        lists = list(filter(_LIST.fullmatch, present))
        for path in lists:
            with contextlib.suppress(FileNotFoundError):
                listed |= msgspec.json.decode(store.read(path), type=dict[str, str])
        files = set(self._unchanged(listed)).intersection(present)
        for path in present:
            if path.startswith(f"{AREAS}/") and (_LEASE.fullmatch(path) or _DRAFT.fullmatch(path)):
                if not StagingArea(store, path.split("/")[2]).lease():
                    files.add(path)
            elif _DRAFT.fullmatch(path):
                files.add(path)
            elif not (path in files or _LIST.fullmatch(path) or _CLAIM.fullmatch(path)):
                raise self._in_use(path)
        return sorted(files), lists

    def _unchanged(self, checksums: Mapping[str, str]) -> list[str]:
        """The paths that still hold what an export wrote. A table's random name is proof enough."""
        found = []
        for path, expected in checksums.items():
            with contextlib.suppress(FileNotFoundError):
                if path.endswith(".parquet") or checksum(self._store.read(path)) == expected:
                    found.append(path)
        return [path for path in found if path != MARKER]

    def _busy(self) -> UsageError:
        return UsageError(
            f"Another export is writing to {self._store.location}. Give --output another folder. "
            "If that export was killed on another host, try again in two minutes."
        )

    def _in_use(self, path: str) -> UsageError:
        return UsageError(
            f"{self._store.location} is in use: it has {printable(path)}. "
            "Give --output a new or empty folder."
        )


@contextlib.contextmanager
def export_folder(store: Store) -> Iterator[ExportFolder]:
    """Open the folder for one export. Unless the block writes the marker, its files are removed."""
    _require_new_place(store)
    with interrupt_on_signals(), contextlib.ExitStack() as at_exit:
        yield ExportFolder(store, at_exit)


def _require_new_place(store: Store) -> None:
    if isinstance(store, FolderStore):
        folder = Path(store.location)
        require_outside_lakes(folder)
        if folder.exists() and not folder.is_dir():
            raise UsageError(f"{folder} is a file. Give --output a new or empty folder.")
        return
    outer = store.location
    while (outer := outer.rpartition("/")[0]) != "s3:/":
        with contextlib.suppress(PermissionError):  # the credentials may cover only the prefix
            if open_store(outer).exists(MARKER):
                raise UsageError(
                    f"{store.location} is inside the lake {outer}. Choose a place outside it."
                )
