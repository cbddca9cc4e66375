"""What a run is asked to do, and where it resumes."""

import dataclasses
import datetime
from dataclasses import dataclass
from typing import Self

from msgspec.structs import replace

from plymill.base.errors import UsageError
from plymill.pipeline.ingest.dump_bytes import require_checksum, verified
from plymill.pipeline.ingest.dumps import Dump
from plymill.pipeline.ingest.selection.hash_sampler import Sampler
from plymill.pipeline.lake.earlier_runs import EarlierRuns
from plymill.pipeline.lake.state import LakeState
from plymill.pipeline.pgn.rejects import READER_VERSION
from plymill.schemas.analysis import Analysis, digest
from plymill.schemas.records import DrawProgress, DumpProgress, Run
from plymill.schemas.selection import Selection


def run_id(dump_ids: list[str], selection: Selection, analysis: Analysis) -> str:
    """The same request is the same run, on any host and with any number of workers."""
    # Only a limit makes the order of the dumps matter.
    dumps = dump_ids if selection.limit else sorted(dump_ids)
    asked = replace(_gradable(selection, analysis), by_player_id=False, by_pool=False)
    return digest([analysis.name, asked, dumps], 12)


def _gradable(selection: Selection, analysis: Analysis) -> Selection:
    """Narrow the selection to games with evals, if the analysis has no engine.

    Other games would be stored as graded and hold only NULLs.
    """
    if analysis.engine:
        return selection
    if selection.filters.has_evals is False:
        raise UsageError("Embedded evals cannot grade games without evals. Drop one of the two.")
    return replace(selection, filters=replace(selection.filters, has_evals=True))


@dataclass(frozen=True)
class Request:
    """What a run is asked to grade. Its games come from `dumps`, or else from `earlier_runs`."""

    dumps: tuple[Dump, ...]
    selection: Selection
    analysis: Analysis
    rescan: bool = False  # trust no bookmark
    budget_seconds: float | None = None
    earlier_runs: EarlierRuns | None = None
    expired_until: datetime.date | None = None  # a night's `keep` leaves out games up to this day

    def __post_init__(self) -> None:
        object.__setattr__(self, "selection", _gradable(self.selection, self.analysis))

    @property
    def run_id(self) -> str:
        ids = [self.earlier_runs.id] if self.earlier_runs else [dump.id for dump in self.dumps]
        return run_id(ids, self.selection, self.analysis)

    def continuing(self, state: LakeState) -> Self:
        """Return it with the lake's way to sample, so that its samples stay nested.

        A seed with which an earlier release has sampled players keeps taking them by name. One
        with which it has sampled bands keeps mixing their rating pools.
        """
        selection = self.selection
        by_name = (run.selection for run in state.runs.values() if not run.selection.by_player_id)
        is_older = any((s.sample_by, s.seed) == ("player", selection.seed) for s in by_name)
        by_id = selection.sample_by == "player" and not is_older
        mixed = (run.selection for run in state.runs.values() if not run.selection.by_pool)
        was_mixed = any(s.per_band and s.seed == selection.seed for s in mixed)
        by_pool = bool(selection.per_band) and not was_mixed
        selection = replace(selection, by_player_id=by_id, by_pool=by_pool)
        return dataclasses.replace(self, selection=selection)

    def starting_points(self, state: LakeState) -> list[DumpProgress]:
        """Where the scan of each dump resumes. A newer reader starts over, to retry rejects."""
        if runs := self.earlier_runs:
            return [
                DumpProgress(runs.name, runs.id, runs.stamp, READER_VERSION, began_at=state.number)
            ]
        earlier = None if self._starts_over(state) else state.runs.get(self.run_id)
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
        has_other_copies = self.earlier_runs and self.earlier_runs.stamp != first.stamp
        is_trusted = first.reader_version == READER_VERSION and not has_other_copies
        if is_trusted and not self._starts_over(state):
            return earlier.draw
        return DrawProgress(earlier.draw.scan)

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
        for dump, start in zip(self.dumps, self.starting_points(state), strict=False):
            if start.complete and dump.sha256:
                if start.sha256:
                    require_checksum(dump, start.sha256)
                elif reread:
                    with verified(dump):
                        pass

    def is_complete(self, state: LakeState) -> bool:
        return all(start.complete for start in self.starting_points(state))

    def _starts_over(self, state: LakeState) -> bool:
        earlier = state.runs.get(self.run_id)
        return self.rescan or bool(earlier and earlier.must_restore_games(self.expired_until))


def to_be_read_again(run: Run) -> Run:
    """Return the run with no trusted bookmark. It stays complete, but will read its dumps again."""
    return replace(run, dumps=tuple(replace(dump, reader_version=0) for dump in run.dumps))
