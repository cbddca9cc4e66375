"""What a run is asked to do, and where it resumes."""

from dataclasses import dataclass

from msgspec.structs import replace

from plymill.base.errors import UsageError
from plymill.pipeline.ingest.dumps import Dump
from plymill.pipeline.lake.state import LakeState
from plymill.pipeline.pgn.replay import READER_VERSION
from plymill.schemas.analysis import Analysis, digest
from plymill.schemas.records import DumpProgress
from plymill.schemas.selection import Selection


@dataclass(frozen=True)
class Request:
    dumps: tuple[Dump, ...]
    selection: Selection
    analysis: Analysis
    rescan: bool = False  # trust no bookmark

    def __post_init__(self) -> None:
        """With no engine, a game without evals would be stored as graded and hold only NULLs."""
        if self.analysis.engine:
            return
        if self.selection.filters.has_evals is False:
            raise UsageError(
                "Embedded evals cannot grade games without evals. Drop one of the two."
            )
        filters = replace(self.selection.filters, has_evals=True)
        object.__setattr__(self, "selection", replace(self.selection, filters=filters))

    @property
    def run_id(self) -> str:
        """The same request is the same run, on any host and with any number of workers."""
        ids = [dump.id for dump in self.dumps]
        # Only a limit makes the order of the dumps matter.
        dumps = ids if self.selection.limit else sorted(ids)
        return digest([self.analysis.name, self.selection, dumps], 12)

    def starting_points(self, state: LakeState) -> list[DumpProgress]:
        """Where the scan of each dump resumes. A newer reader starts over, to retry rejects."""
        earlier = None if self.rescan else state.runs.get(self.run_id)
        known = {(d.id, d.stamp, d.reader_version): d for d in (earlier.dumps if earlier else ())}
        starts: list[DumpProgress] = []
        for dump in self.dumps:
            # Under a limit, what a dump yields depends on what those before it did.
            uncertain = self.selection.limit and starts and not starts[-1].complete
            trusted = dump.resumable and not uncertain
            start = known.get((dump.id, dump.stamp, READER_VERSION)) if trusted else None
            starts.append(start or DumpProgress(dump.name, dump.id, dump.stamp, READER_VERSION))
        return starts

    def is_complete(self, state: LakeState) -> bool:
        return all(start.complete for start in self.starting_points(state))
