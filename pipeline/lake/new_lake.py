"""Writing a whole lake at once. Its marker comes last, so an unfinished one cannot be opened."""

import datetime
from collections.abc import Iterable

import msgspec

from plymill.base.errors import UsageError
from plymill.pipeline.lake.change import Change, new_name
from plymill.pipeline.lake.lake import MARKER, record_path
from plymill.pipeline.lake.state import LakeState
from plymill.pipeline.lake.store import Store
from plymill.schemas.analysis import Analysis
from plymill.schemas.records import (
    FORMAT_VERSION,
    Commit,
    Deletions,
    LakeFile,
    LakeMarker,
    Layer,
    Run,
)

DATA_CARD = "README.md"
# The `stamp` of every dump in a pseudonymised export. A real stamp could identify the file.
PSEUDONYMISED = "pseudonymised"
_UNFINISHED = "unfinished-export"


def is_pseudonymised(state: LakeState) -> bool:
    """Whether the lake is a pseudonymised export, or an export of one."""
    runs = state.known_runs.values()
    return any(dump.stamp == PSEUDONYMISED for run in runs for dump in run.dumps)


class NewLake:
    def __init__(self, store: Store) -> None:
        """It replaces an unfinished export, but no other files."""
        self._store, self._has_begun = store, False
        self.files: list[LakeFile] = []
        present = store.walk("")
        is_unfinished = _UNFINISHED in present and MARKER not in present
        if present and not is_unfinished:
            raise UsageError(f"{store.location} is in use. Give --output a new or empty folder.")
        store.map(store.delete, [path for path in present if path != _UNFINISHED])

    def write(self, path: str, content: bytes) -> None:
        if not self._has_begun:
            self._store.write(_UNFINISHED, b"")
            self._has_begun = True
        self._store.write(path, content)

    def add(self, change: Change) -> None:
        """Write the files that `change` adds."""
        for file, content in change.added:
            self.write(file.path, content)
            self.files.append(file)

    def finish(
        self,
        analyses: Iterable[Analysis],
        layers: Iterable[Layer],
        runs: Iterable[Run],
        source_runs: Iterable[Run],
        deletions: Deletions,
    ) -> None:
        commit = Commit(
            format=FORMAT_VERSION,
            number=1,
            time=datetime.datetime.now(datetime.UTC),
            token=new_name(),
            added=tuple(self.files),
            analyses=tuple(analyses),
            layers=tuple(layers),
            runs=tuple(runs),
            source_runs=tuple(source_runs),
            deletions=None if deletions == Deletions() else deletions,
        )
        self.write(record_path(commit.number), msgspec.json.encode(commit))
        self.write(MARKER, msgspec.json.encode(LakeMarker(FORMAT_VERSION)))
        self._store.delete(_UNFINISHED)
