"""What a run has settled since its last commit."""

from dataclasses import dataclass, field

import pyarrow as pa
import pyarrow.compute as pc

from plymill.pipeline.coordinator.backlog import ID_CONFLICT, conflict_rows
from plymill.pipeline.coordinator.dispatcher import Result
from plymill.pipeline.coordinator.publisher import Publisher
from plymill.pipeline.lake.change import Change
from plymill.pipeline.lake.parts import FULL_SHARE, PART_PLIES
from plymill.schemas.analysis import Analysis
from plymill.schemas.records import Tally
from plymill.schemas.tables import CANDIDATES, REJECTS, RUN_GAMES, conform

# Further bounds on a commit's memory, for runs of tiny shards or of games that need no grading.
MAX_RESULTS = 2_000
MAX_ROW_BYTES = 32 * 2**20


@dataclass
class Settled:
    run: str
    analysis: Analysis
    results: list[Result] = field(default_factory=list)
    claims: list[str] = field(default_factory=list)  # ids that the commit will release
    graded: int = 0
    plies: int = 0
    _run_games: list[pa.Table] = field(default_factory=list)
    _rejects: list[pa.Table] = field(default_factory=list)
    _row_bytes: int = 0

    @property
    def is_full(self) -> bool:
        return (
            self.plies >= FULL_SHARE * PART_PLIES
            or len(self.results) >= MAX_RESULTS
            or self._row_bytes >= MAX_ROW_BYTES
        )

    def add_result(self, result: Result, graded: int) -> None:
        self.results.append(result)
        self.graded += graded
        self.plies += result.parcel.rows("plies")

    def add_members(self, candidates: pa.Table) -> None:
        """Games of the run that the lake has, or will have with this commit."""
        rows = conform(candidates, RUN_GAMES, run=self.run, analysis=self.analysis.name)
        self._keep(rows, self._run_games)

    def add_rejects(self, rejects: pa.Table) -> None:
        self._keep(conform(rejects, REJECTS), self._rejects)

    def publish(self, publisher: Publisher, change: Change) -> Tally:
        """Add everything to `change`, and correct the tally for games that others got in first."""
        parcels = [result.parcel for result in self.results]
        overtaken = self.graded - publisher.add_games(change, self.analysis, parcels)
        members, rejects = self._run_games, self._rejects
        conflicts = 0
        if overtaken:
            refused = conflict_rows(
                conform(publisher.conflicts(self.analysis, parcels), CANDIDATES)
            )
            conflicts, rejects = refused.num_rows, [*rejects, conform(refused, REJECTS)]
            is_member = ~pc.field("game_id").isin(refused["game_id"].combine_chunks())
            members = [rows.filter(is_member) for rows in members]
        if members:
            publisher.add_run_games(change, self.run, self.analysis, pa.concat_tables(members))
        if rejects:
            publisher.add_rejects(change, self.analysis, pa.concat_tables(rejects))
        return Tally(
            graded=-overtaken,
            already_in_lake=overtaken - conflicts,
            rejected={ID_CONFLICT: conflicts},
        )

    def _keep(self, rows: pa.Table, tables: list[pa.Table]) -> None:
        if rows.num_rows:
            tables.append(rows)
            self._row_bytes += rows.nbytes
