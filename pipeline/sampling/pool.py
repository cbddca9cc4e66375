"""Drawing a sample of a fixed size in one scan.

The pool holds the games that can still be in the sample, in a database that spills to disk. From
time to time it drops those that lower hashes have displaced, and lowers the scan's cutoffs.
"""

import contextlib
from collections import Counter
from collections.abc import Iterator
from typing import Any

import duckdb
import numpy as np
import pyarrow as pa
from msgspec.structs import replace

from plymill.base.database import open_database, spill_folder
from plymill.base.errors import PlymillError
from plymill.base.sqltext import render_sql
from plymill.pipeline.ingest.selection.hash_sampler import STRATUM_NAMES, Sampler
from plymill.schemas.records import Tally
from plymill.schemas.selection import ONE_STRATUM, Cutoffs, Selection
from plymill.schemas.tables import with_columns

MEMORY_LIMIT = "400MB"
# The pool is pruned when it has doubled, but not for fewer rows than this.
MIN_ROWS_TO_PRUNE = 2_000
_SIDES_TO_COUNT = 2_000_000
_BATCH_ROWS = 2_000


class Pool:
    """The games that can still be in a sample while a scan goes on.

    Only `close` may be called from another thread.
    """

    def __init__(self, selection: Selection, sampler: Sampler) -> None:
        self._selection, self._sampler = selection, sampler
        self._database = open_database(
            memory_limit=MEMORY_LIMIT, temp_directory=spill_folder(None), threads=1
        )
        self.begin()

    def begin(
        self, start: int = 0, room: int | None = None, *, count_players: bool = False
    ) -> None:
        """Empty the pool for a scan. The sample will be read from the rank `start` on.

        Of a sample that has no fixed size, only the next `room` games are kept.
        """
        selection, self._start = self._selection, start
        self._size = selection.fixed_size if selection.has_fixed_size else room or 2**62
        self.cutoffs = Cutoffs(
            lowest_game=0 if selection.has_fixed_size else 2 * start,
            counts_players=count_players or selection.sample_by == "player",
        )
        self.scanned = Tally()
        self._rows = self._rows_kept = self._next_number = self._uncounted_sides = 0
        self._execute("CREATE OR REPLACE TABLE players (player UBIGINT, games BIGINT)")
        self._execute("CREATE OR REPLACE TABLE more_players (player UBIGINT)")

    def add(self, games: pa.Table, tally: Tally, players: pa.Table | None) -> None:
        """What the scan has found since the last call."""
        self.scanned += tally
        if players:
            self._database.from_arrow(players).insert_into("more_players")
            self._uncounted_sides += len(players)
            if self._uncounted_sides >= _SIDES_TO_COUNT:
                self.count_players()
        if games and self._selection.is_drawn:
            self._insert(games)
            if self._rows - self._rows_kept >= max(self._rows_kept, MIN_ROWS_TO_PRUNE):
                self._prune()

    def count_players(self) -> int:
        self._execute(self._query("players"))
        self._uncounted_sides = 0
        return len(self._database.table("players"))

    def finish(self) -> Tally:
        """End the scan and return its tally, where `selected` is the whole sample's size."""
        self._prune()
        if not self._selection.has_fixed_size:
            return self.scanned
        left_out = Tally(filtered={"not_sampled": self.scanned.selected - self._rows})
        return replace(self.scanned + left_out, selected=self._rows)

    @property
    def has_all_remaining(self) -> bool:
        """Whether it holds all the games that are still to be graded.

        Otherwise `room` has run out, and another scan must find the later games.
        """
        return self._selection.has_fixed_size or self._rows < (self._size or 0)

    def sample(self) -> Iterator[pa.Table]:
        """Candidates with their `rank`, and with a `weight` if the size is fixed."""
        if not self._rows:
            return
        strata = self._populations()
        self._database.register(
            "strata", pa.table({"stratum": [*strata], "population": [*strata.values()]})
        )
        one, two = self._chances_of_players()
        query = self._query("sample", start=self._start, one_player=one, two_players=two)
        with _explained():
            reader: pa.RecordBatchReader = self._database.sql(query).to_arrow_reader(_BATCH_ROWS)
            for batch in reader:
                yield pa.Table.from_batches([batch])

    def close(self) -> None:
        self._database.interrupt()
        self._database.close()

    def _populations(self) -> dict[str, int]:
        """How many games each stratum has to choose from."""
        if not self._selection.is_stratified:
            return {ONE_STRATUM: self.scanned.selected}
        populations = Counter[str]()
        for speed_and_band, games in self.scanned.population.items():
            populations[self._selection.stratum_of(speed_and_band)] += games
        return populations

    def _chances_of_players(self) -> tuple[str, str]:
        """Return the chances that one given player is sampled, and that two are, as SQL."""
        if wanted := self._selection.sample_players:
            players = max(self.count_players(), 2)
            one, other = (min((wanted - n) / (players - n), 1) for n in (0, 1))
        else:
            self.count_players()
            one = other = self._selection.sample or 1
        return f"{one!r}::DOUBLE", f"{one * other!r}::DOUBLE"

    def _insert(self, candidates: pa.Table) -> None:
        count, ids = len(candidates), candidates["game_id"].cast(pa.binary()).to_pylist()
        strata = map(self._selection.stratum_of, candidates["speed_and_band"].to_pylist())
        keys = {
            "number": np.arange(count) + self._next_number,
            "stratum": pa.array(strata, pa.string()),
            "game_hash": self._sampler.game_hashes(ids),
        }
        self._database.register("arrived", with_columns(candidates, keys))
        if self._next_number:
            self._execute("INSERT INTO pool BY NAME FROM arrived")
        else:
            self._execute("CREATE OR REPLACE TABLE pool AS FROM arrived")
        self._rows += count
        self._next_number += count

    def _prune(self) -> None:
        if not self._rows:
            return
        highest = dict(self._execute(self._query("choose", size=self._size)).fetchall())
        self._rows = self._rows_kept = len(self._database.table("pool"))
        if self._selection.is_stratified:
            strata = {name: self._selection.stratum_of(name) for name in STRATUM_NAMES}
            full = {name: highest[own] for name, own in strata.items() if own in highest}
            self.cutoffs = replace(self.cutoffs, highest_by_stratum=full)
        elif highest and self._selection.sample_players:
            self.cutoffs = replace(self.cutoffs, highest_player=highest[ONE_STRATUM])
        elif highest:
            self.cutoffs = replace(self.cutoffs, highest_game=highest[ONE_STRATUM] | 1)

    def _query(self, name: str, **values: Any) -> str:
        return render_sql(f"pipeline/sampling/{name}.sql", selection=self._selection, **values)

    def _execute(self, sql: str) -> duckdb.DuckDBPyConnection:
        with _explained():
            return self._database.execute(sql)


@contextlib.contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except (duckdb.OutOfMemoryException, duckdb.IOException, OSError) as error:
        raise PlymillError(
            f"Not enough space to draw the sample ({str(error).splitlines()[0]}). It needs disk "
            "for four times its games' text: point TMPDIR at a larger disk, or draw fewer games."
        ) from error
