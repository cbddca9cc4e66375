"""What goes into a commit: merged parts, the run's list of games, and rejects.

Games that another run has stored meanwhile are left out here, so that none is stored twice.
So are games that were deleted meanwhile.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from plymill.pipeline.coordinator.copies import (
    Copy,
    GamesWithPlies,
    compare_copies,
    relist_changed,
    stored_rows,
)
from plymill.pipeline.coordinator.known_games import (
    ID_CONFLICT,
    StoredCopies,
    conflict_rows,
    find_stored_copies,
)
from plymill.pipeline.coordinator.sinks.sink import ShardResults
from plymill.pipeline.lake import parquet
from plymill.pipeline.lake.change import Change
from plymill.pipeline.lake.deleted_names import text_without_names
from plymill.pipeline.lake.deletions import DECIDING_COLUMNS, is_deleted
from plymill.pipeline.lake.index import GameIndex, first_of_each
from plymill.pipeline.lake.lake import Lake
from plymill.pipeline.lake.parts import by_month, sorted_by_month
from plymill.pipeline.lake.rewriting import take_out
from plymill.pipeline.lake.staging import StagingArea, TaskFile
from plymill.pipeline.pgn.rejects import READER_VERSION
from plymill.schemas.analysis import Analysis
from plymill.schemas.records import DELETED, Deletions, LakeFile, Tally
from plymill.schemas.tables import (
    CANDIDATES,
    GAMES,
    PLIES,
    REJECTS,
    RUN_GAMES,
    RUN_WEIGHTS,
    SOURCE_WEIGHT,
    WEIGHT,
    conform,
)

# A bound on a commit's memory, for runs of games that need no grading.
MAX_ROW_BYTES = 32 * 2**20

# What a commit needs to know of a game to list it in its run.
_LISTED = pa.schema([*RUN_GAMES, WEIGHT, SOURCE_WEIGHT, pa.field("rank", pa.int64())])

_Keys = np.typing.NDArray[np.int64]


@dataclass
class PendingRows:
    """The games since the last commit that need no part."""

    found: list[pa.Table] = field(default_factory=list)  # the lake has them; the run lists them
    rejects: list[pa.Table] = field(default_factory=list)
    _bytes: int = 0

    @property
    def is_full(self) -> bool:
        return self._bytes >= MAX_ROW_BYTES

    def add_found(self, candidates: pa.Table) -> None:
        self._keep(candidates, _LISTED, self.found)

    def add_rejects(self, rejects: pa.Table) -> None:
        self._keep(rejects, REJECTS, self.rejects)

    def _keep(self, rows: pa.Table, schema: pa.Schema, tables: list[pa.Table]) -> None:
        if rows.num_rows:
            tables.append(conform(rows, schema))
            self._bytes += tables[-1].nbytes


@dataclass(frozen=True)
class AddedShards:
    """What became of the games of some shards."""

    games: int  # that are added
    replaced: int  # of those, the ones that replace a less complete copy
    conflicts: pa.Table  # the rejects of games whose ids the lake has with other moves
    deleted_ids: pa.ChunkedArray


class Committer:
    """Call its methods inside `Lake.commit`, so that they see the state which they change."""

    def __init__(self, lake: Lake, analysis: Analysis) -> None:
        self._lake, self._analysis = lake, analysis
        self.index = GameIndex(lake)
        self.earlier_dumps: set[str] = set()  # those that hold rejects which were met again
        self._run_index = GameIndex(lake)
        self._own_files: set[str] = set()
        self._unlisted = self._unlisted_after = _LISTED.empty_table()
        self.deleted_before_listing = 0  # games that the latest `prepare` could no longer list
        self._deletions_at_last_commit = lake.state.deletions
        self._reject_spans: dict[str, tuple[int, int]] = {}  # each file's least and greatest key

    def prepare(
        self,
        run: str,
        results: ShardResults,
        rows: PendingRows,
        area: StagingArea,
        list_before: int | None = None,
    ) -> tuple[Change, Tally]:
        """Return the change that commits these results, and a correction to the tally.

        The correction is for games that others have committed first.

        Games from the rank `list_before` on are stored but not yet listed in the run. So a run
        in random order lists a fair sample, however its shards finish.
        """
        change, correction = Change(), Tally()
        waiting = pa.concat_tables([self._unlisted, *rows.found])
        listed, rejects = [self._still_stored(waiting)], list(rows.rejects)
        self.deleted_before_listing = len(waiting) - len(listed[0])
        if results.game_count:
            games = results.games
            if results.merged and self._can_add_whole(merged := results.merged.change(), games):
                self._add_part(change, merged)
            else:  # no worker has merged them, or some of their games must be left out
                added = self.add_shards(change, area.results(results.task_ids))
                rejects.append(conform(added.conflicts, REJECTS))
                for left_out in (added.conflicts["game_id"], added.deleted_ids):
                    games = games.filter(pc.invert(pc.is_in(games["game_id"], left_out)))
                correction = Tally(
                    graded=added.games - results.game_count,
                    already_in_lake=games.num_rows - added.games,
                    filtered={DELETED: len(added.deleted_ids)},
                    rejected={ID_CONFLICT: added.conflicts.num_rows},
                    replaced=added.replaced,
                )
            listed.append(conform(games, _LISTED))
        games = pa.concat_tables(listed)
        is_later = pc.greater_equal(games["rank"], pa.scalar(list_before, pa.int64()))
        self._unlisted_after = games.filter(is_later)
        all_new = not (rows.found or correction.graded or correction.replaced or self._unlisted)
        self._list_games(
            change, run, games.filter(pc.invert(is_later.fill_null(False))), all_new=all_new
        )
        if rejects:
            self.add_rejects(change, pa.concat_tables(rejects))
        self._declare(change)
        return change, correction

    def note_commit(self) -> None:
        self._unlisted = self._unlisted_after
        self._deletions_at_last_commit = self._lake.state.deletions

    def add_shards(self, change: Change, results: Sequence[TaskFile]) -> AddedShards:
        """Merge shards in this process, leaving out the games that add nothing to the lake."""
        from plymill.pipeline.grading.merge import merge_shards  # loads DuckDB

        name = self._analysis.name
        games = pa.concat_tables(result.table("games", DECIDING_COLUMNS) for result in results)
        is_kept_out = is_deleted(self._lake.state.deletions, games)
        deleted_ids = games["game_id"].filter(is_kept_out)
        taken = self._stored_copies(games.filter(~is_kept_out)).under_id
        taken = taken.filter(taken["game_id"].is_valid())
        new = _rows_of(results, taken["game_id"])
        keys = taken.take(pc.index_in(new.games["game_id"], taken["game_id"]))
        stored = stored_rows(self._lake, self.index, name, keys)
        verdicts = compare_copies(self._analysis, new, stored)
        is_fuller = verdicts >= Copy.MORE_DETAILS
        take_out(self._lake, change, name, stored.games.filter(is_fuller))
        relist_changed(
            self._lake, change, name, stored.games.filter(is_fuller), new.games.filter(is_fuller)
        )
        leave_out = [*new.games["game_id"].filter(~is_fuller).chunks, *deleted_ids.chunks]
        merged = merge_shards(name, results, pa.chunked_array(leave_out, pa.string()))
        self._add_part(change, merged)
        conflicts = conform(new.games.filter(verdicts == Copy.OTHER_GAME), CANDIDATES)
        added = sum(file.rows for file, _ in merged.added if file.table == "games")
        return AddedShards(added, int(is_fuller.sum()), conflict_rows(conflicts), deleted_ids)

    def add_rejects(self, change: Change, rows: pa.Table) -> None:
        """Each refused game is stored once for each version of the reader."""
        name = self._analysis.name
        rows = conform(rows, REJECTS, analysis=name)
        rows = rows.filter(~is_deleted(self._lake.state.deletions, rows))
        for dump_id in pc.unique(rows["dump_id"]).to_pylist():
            refused = rows.filter(pc.equal(rows["dump_id"], dump_id))
            keys, firsts = np.unique(_reject_keys(refused), return_index=True)
            stored = self._stored_reject_keys(dump_id, keys[0], keys[-1])
            new = refused.take(firsts[~np.isin(keys, np.concatenate([keys[:0], *stored]))])
            for month, some in by_month(self._not_in_earlier_versions(new).sort_by("month")):
                change.add("rejects", some, analysis=name, month=month, scope=dump_id)
                self._declare(change)

    def _can_add_whole(self, merged: Change, games: pa.Table) -> bool:
        """Whether the lake neither has nor keeps out any of the games that a worker has merged."""
        deletions = self._lake.state.deletions
        files = (content for file, content in merged.added if file.table == "games")
        if deletions != Deletions() and any(
            is_deleted(deletions, parquet.decode(content, DECIDING_COLUMNS)).any()
            for content in files
        ):
            return False
        return not self._stored_copies(games).is_found.any()

    def _still_stored(self, games: pa.Table) -> pa.Table:
        """The lake has had all of them since the last commit, unless some were deleted."""
        if self._lake.state.deletions == self._deletions_at_last_commit:
            return games
        return games.filter(self._stored_copies(games).is_found)

    def _stored_copies(self, games: pa.Table) -> StoredCopies:
        keys = games.select(["game_id", "date"])
        return find_stored_copies(self._lake, self.index, self._analysis.name, keys)

    def _files(self, table: str, scope: str | None = None) -> list[LakeFile]:
        return self._lake.state.files_of(table, self._analysis.name, scope)

    def _add_part(self, change: Change, merged: Change) -> None:
        change.added += merged.added
        for layer in merged.layers:
            if layer.key not in self._lake.state.layers and layer not in change.layers:
                change.layers.append(layer)
        if merged.added:
            self._declare(change)

    def _list_games(self, change: Change, run: str, games: pa.Table, *, all_new: bool) -> None:
        """Add to `run_games`. A game that is new to the lake is in no list written by this call."""
        name = self._analysis.name
        has_weight = pc.field("weight").is_valid() | pc.field("source_weight").is_valid()
        for table, schema, listed in (
            ("run_games", RUN_GAMES, games),
            ("run_weights", RUN_WEIGHTS, games.filter(has_weight)),
        ):
            files = self._files(table, run)
            if all_new:
                files = [file for file in files if file.path not in self._own_files]
            rows = conform(self._run_index.absent(files, listed), schema, run=run, analysis=name)
            for month, some in sorted_by_month(rows):
                change.add(table, some, analysis=name, month=month, scope=run)
                self._own_files.add(change.added[-1][0].path)

    def _not_in_earlier_versions(self, rows: pa.Table) -> pa.Table:
        """Leave out one dump's rejects that were stored when it had other contents."""
        if not rows.num_rows:
            return rows
        runs = self._lake.state.runs.values()
        name = text_without_names(self._lake.state.deletions, rows["dump"][0].as_py())
        versions = {dump.id for run in runs for dump in run.dumps if dump.name == name}
        versions.discard(rows["dump_id"][0].as_py())
        months = set(pc.unique(rows["month"]).to_pylist())
        for file in self._files("rejects"):
            if file.scope in versions and file.month in months:
                stored = self._lake.read(file, ["text", "reader_version"])
                texts = stored.filter(pc.field("reader_version") == READER_VERSION)["text"]
                new = rows.filter(pc.invert(pc.is_in(rows["text"], texts)))
                if new.num_rows < rows.num_rows:
                    self.earlier_dumps.add(file.scope)
                rows = new
        return rows

    def _stored_reject_keys(self, dump_id: str, low: int, high: int) -> Iterator[_Keys]:
        """A run moves through its dump, so a file that it has passed is not read again."""
        for file in self._files("rejects", dump_id):
            least, greatest = self._reject_spans.get(file.path, (low, high))
            if least <= high and low <= greatest:
                keys = _reject_keys(self._lake.read(file, ["byte_offset", "reader_version"]))
                self._reject_spans[file.path] = keys.min(initial=2**62), keys.max(initial=0)
                yield keys[(low <= keys) & (keys <= high)]

    def _declare(self, change: Change) -> None:
        if self._analysis.name not in self._lake.state.analyses and not change.analyses:
            change.analyses.append(self._analysis)


def _rows_of(results: Sequence[TaskFile], ids: pa.ChunkedArray) -> GamesWithPlies:
    """The first copy of each of these games in the results."""
    tables = {"games": [GAMES.empty_table()], "plies": [PLIES.empty_table()]}
    for result in results if len(ids) else ():
        for name, schema in (("games", GAMES), ("plies", PLIES)):
            rows = result.table(name)
            tables[name].append(conform(rows.filter(pc.is_in(rows["game_id"], ids)), schema))
    found = GamesWithPlies(*map(pa.concat_tables, tables.values()))
    return found.where(first_of_each(found.games["game_id"]))


def _reject_keys(rows: pa.Table) -> _Keys:
    """A reject's key in its dump: its offset, with the reader's version in 12 low bits."""
    offsets, versions = rows["byte_offset"].to_numpy(), rows["reader_version"].to_numpy()
    return np.asarray(offsets << 12 | versions)
