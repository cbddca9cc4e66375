"""What a run is asked to do, and where it resumes."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from msgspec.structs import replace

from plymill.base.errors import UsageError
from plymill.pipeline.ingest.dump_bytes import require_checksum, verified
from plymill.pipeline.ingest.dumps import Dump, Pipe
from plymill.pipeline.ingest.selection.hash_sampler import Sampler
from plymill.pipeline.lake.state import LakeState
from plymill.pipeline.pgn.rejects import READER_VERSION
from plymill.schemas.analysis import Analysis, digest
from plymill.schemas.records import DrawProgress, DumpProgress
from plymill.schemas.selection import Selection


def run_id(dump_ids: list[str], selection: Selection, analysis: Analysis) -> str:
    """The same request is the same run, on any host and with any number of workers."""
    # Only a limit makes the order of the dumps matter.
    dumps = dump_ids if selection.limit else sorted(dump_ids)
    return digest([analysis.name, _gradable(selection, analysis), dumps], 12)


def _gradable(selection: Selection, analysis: Analysis) -> Selection:
    """With no engine, a game without evals would be stored as graded and hold only NULLs."""
    if analysis.engine:
        return selection
    if selection.filters.has_evals is False:
        raise UsageError("Embedded evals cannot grade games without evals. Drop one of the two.")
    return replace(selection, filters=replace(selection.filters, has_evals=True))


def runs_as_dump(state: LakeState, runs: Sequence[str]) -> Dump:
    """The source of `--from-run`. Its id changes whenever those runs list more games.

    Its stamp changes whenever their analysis gets another copy of some game.
    """
    sizes = [state.listed_games(run) for run in runs]
    name = f"run {', '.join(runs)}"
    stamp = f"copies of commit {state.last_replacement.get(state.runs[runs[0]].analysis, 0)}"
    return Dump(name, digest([runs, sizes], 32), stamp, resumable=False, size=None, source=Path())


@dataclass(frozen=True)
class Request:
    dumps: tuple[Dump, ...]
    selection: Selection
    analysis: Analysis
    rescan: bool = False  # trust no bookmark
    budget_seconds: float | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "selection", _gradable(self.selection, self.analysis))

    @property
    def run_id(self) -> str:
        return run_id([dump.id for dump in self.dumps], self.selection, self.analysis)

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
            fresh = DumpProgress(
                dump.name, dump.id, dump.stamp, READER_VERSION, began_at=state.number
            )
            starts.append(replace(start, name=dump.name) if start else fresh)
        return starts

    def draw_start(self, state: LakeState) -> DrawProgress:
        """Where the grading of a drawn sample resumes."""
        earlier = state.runs.get(self.run_id)
        if not (earlier and earlier.draw):
            return DrawProgress()
        first = earlier.dumps[0]
        has_other_copies = self.selection.from_runs and first.stamp != self.dumps[0].stamp
        is_trusted = first.reader_version == READER_VERSION and not (
            self.rescan or has_other_copies
        )
        return earlier.draw if is_trusted else DrawProgress(earlier.draw.scan)

    def sampler(self, state: LakeState) -> Sampler:
        """A sample of a run needs hashes of its own, since the run's games have low ones."""
        if not (sources := self.selection.from_runs):
            return Sampler(self.selection)
        seed = digest([self.selection.seed, state.runs[sources[0]].analysis], 16)
        return Sampler(self.selection, int(seed, 16))

    def check_finished_dumps(self, state: LakeState, *, reread: bool) -> None:
        """Check the checksums of dumps that will not be scanned again.

        Where the lake has no record of a dump's SHA-256, it is computed only if `reread`.
        """
        for dump, start in zip(self.dumps, self.starting_points(state), strict=True):
            if start.complete and dump.sha256:
                if start.sha256:
                    require_checksum(dump, start.sha256)
                elif reread:
                    with verified(dump):
                        pass

    @property
    def has_pipe(self) -> bool:
        """If so, its dumps cannot be scanned again."""
        return any(isinstance(dump.source, Pipe) for dump in self.dumps)

    def is_complete(self, state: LakeState) -> bool:
        return all(start.complete for start in self.starting_points(state))
