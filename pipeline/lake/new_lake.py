"""Writing a whole lake at once. Its marker comes last, so an unfinished one cannot be opened."""

import datetime
from collections.abc import Iterable

import msgspec
from msgspec.structs import replace

from plymill.pipeline.lake.change import Change, new_name
from plymill.pipeline.lake.export_folder import ExportFolder
from plymill.pipeline.lake.lake import DATA_CARD, MARKER, record_path
from plymill.pipeline.lake.state import LakeState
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

# The `stamp` of every dump in a pseudonymised export. A real stamp could identify the file.
PSEUDONYMISED = "pseudonymised"


def is_pseudonymised(state: LakeState) -> bool:
    """Whether the lake is a pseudonymised export, or an export of one."""
    runs = state.known_runs.values()
    return any(dump.stamp == PSEUDONYMISED for run in runs for dump in run.dumps)


class NewLake:
    def __init__(self, folder: ExportFolder) -> None:
        self._folder = folder
        self.files: list[LakeFile] = []

    def add(self, change: Change) -> None:
        """Write the files that `change` adds, under names that no other export has."""
        contents = {}
        for file, content in change.added:
            path = f"{file.path.rpartition('/')[0]}/{new_name()}.parquet"
            contents[path] = content
            self.files.append(replace(file, path=path))
        self._folder.write(contents)

    def finish(
        self,
        card: str,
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
        record = msgspec.json.encode(commit)
        self._folder.write({DATA_CARD: card.encode(), record_path(commit.number): record})
        self._folder.write({MARKER: msgspec.json.encode(LakeMarker(FORMAT_VERSION))})
