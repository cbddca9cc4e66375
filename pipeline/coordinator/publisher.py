"""Turning staged results into the files of one commit, leaving out what the lake already has."""

import functools
from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from plymill.pipeline.coordinator.dispatcher import Result
from plymill.pipeline.lake.change import Change, new_name
from plymill.pipeline.lake.index import GameIndex
from plymill.pipeline.lake.lake import Lake
from plymill.pipeline.lake.parts import in_game_order
from plymill.pipeline.lake.staging import Parcel
from plymill.pipeline.pgn.rejects import READER_VERSION
from plymill.schemas.analysis import Analysis
from plymill.schemas.records import LakeFile
from plymill.schemas.tables import LAYER_GAMES, REJECTS, conform
from plymill.schemas.tasks import GradeTask, LayerTask

_Keys = np.typing.NDArray[np.int64]


class Publisher:
    """Call its methods inside `Lake.commit`, so that they see the state which they change."""

    def __init__(self, lake: Lake) -> None:
        self._lake = lake
        self.index = GameIndex(lake)
        self._reject_spans: dict[str, tuple[int, int]] = {}  # each file's least and greatest key
        self.earlier_dumps: set[str] = set()  # those that hold rejects which were met again

    def add_results(self, change: Change, results: Sequence[Result]) -> None:
        """Add the results of tasks of any kind. A scan's are of no use to the lake."""
        groups = defaultdict[tuple[str, str], list[Parcel]](list)
        for result in results:
            match result.parcel.receipt().task:
                case GradeTask(analysis):
                    groups[analysis.name, ""].append(result.parcel)
                case LayerTask(analysis_name, layer):
                    groups[analysis_name, layer.key].append(result.parcel)
        for parcels in groups.values():
            match parcels[0].receipt().task:
                case GradeTask(analysis):
                    self.add_rejects(change, analysis, _gathered(parcels, "rejects"))
                    self.add_games(change, analysis, parcels)
                case LayerTask() as task:
                    self._add_layer(change, task, parcels)

    def add_games(self, change: Change, analysis: Analysis, parcels: Sequence[Parcel]) -> int:
        """Add graded shards as one part for each month, and say how many games were new."""
        from plymill.pipeline.methods.scores import score_games, scores_layer

        if not parcels:
            return 0
        graded = _gathered(parcels, "games")
        new = self.index.absent(self._lake.state.files_of("games", analysis.name), graded)
        if not new.num_rows:
            return 0
        games, plies = in_game_order(
            graded, _gathered(parcels, "plies", packed=True), keep=new["game_id"]
        )
        cpu_seconds = sum(parcel.receipt().cpu_seconds for parcel in parcels)
        cpu_per_ply = cpu_seconds / max(1, pc.sum(graded["ply_count"]).as_py())
        layer = scores_layer()
        scores = score_games(games, plies)
        first_ply = 0
        for month, month_games in _by_month(games):
            month_plies = plies.slice(first_ply, pc.sum(month_games["ply_count"]).as_py())
            first_ply += month_plies.num_rows
            month_scores = scores.filter(pc.equal(scores["month"], month))
            part, cost = new_name(), cpu_per_ply * month_plies.num_rows
            add = functools.partial(change.add, analysis=analysis.name, month=month, part=part)
            add("games", month_games, cpu_seconds=cost)
            add("plies", month_plies)
            add("player_games", month_scores, scope=layer.key)
        self._declare(change, analysis)
        if layer.key not in self._lake.state.layers:
            change.layers.append(layer)
        return int(games.num_rows)

    def conflicts(self, analysis: Analysis, parcels: Sequence[Parcel]) -> pa.Table:
        """The graded games whose ids the lake has, with other moves."""
        graded = _gathered(parcels, "games")
        files = self._lake.state.files_of("games", analysis.name)
        stored = self.index.stored(files, graded, graded.select(["game_id", "moves_hash"]).schema)
        twins = stored.take(pc.index_in(graded["game_id"], value_set=stored["game_id"]))
        return graded.filter(pc.not_equal(graded["moves_hash"], twins["moves_hash"]))

    def add_run_games(self, change: Change, run: str, analysis: Analysis, rows: pa.Table) -> None:
        new = self.index.absent(self._lake.state.files_of("run_games", analysis.name, run), rows)
        for month, month_rows in _by_month(new.sort_by("game_id")):
            change.add("run_games", month_rows, analysis=analysis.name, month=month, scope=run)

    def add_rejects(self, change: Change, analysis: Analysis, rows: pa.Table) -> None:
        """Each refused game is stored once for each version of the reader."""
        rows = conform(rows, REJECTS, analysis=analysis.name)
        for dump_id in pc.unique(rows["dump_id"]).to_pylist():
            refused = rows.filter(pc.equal(rows["dump_id"], dump_id))
            keys, firsts = np.unique(_reject_keys(refused), return_index=True)
            files = self._lake.state.files_of("rejects", analysis.name, dump_id)
            stored = self._stored_rejects(files, keys[0], keys[-1])
            new = refused.take(firsts[~np.isin(keys, np.concatenate([keys[:0], *stored]))])
            for month, some in _by_month(self._not_in_earlier_versions(analysis, new)):
                change.add("rejects", some, analysis=analysis.name, month=month, scope=dump_id)
            self._declare(change, analysis)

    def _not_in_earlier_versions(self, analysis: Analysis, rows: pa.Table) -> pa.Table:
        """Leave out one dump's rejects that were stored when it had other contents."""
        if not rows.num_rows:
            return rows
        state, name, own = self._lake.state, rows["dump"][0].as_py(), rows["dump_id"][0].as_py()
        versions = {d.id for run in state.runs.values() for d in run.dumps if d.name == name}
        months = set(pc.unique(rows["month"]).to_pylist())
        for file in state.files_of("rejects", analysis.name):
            if file.scope in versions and file.scope != own and file.month in months:
                stored = self._lake.read(file, ["text", "reader_version"])
                texts = stored.filter(pc.field("reader_version") == READER_VERSION)["text"]
                is_new = pc.invert(pc.is_in(rows["text"], texts))
                if not pc.all(is_new, min_count=0).as_py():
                    self.earlier_dumps.add(file.scope)
                    rows = rows.filter(is_new)
        return rows

    def _stored_rejects(self, files: Sequence[LakeFile], low: int, high: int) -> Iterator[_Keys]:
        """A run moves through its dump, so a file that it has passed is not read again."""
        for file in files:
            least, greatest = self._reject_spans.get(file.path, (low, high))
            if least <= high and low <= greatest:
                keys = _reject_keys(self._lake.read(file, ["byte_offset", "reader_version"]))
                self._reject_spans[file.path] = keys.min(initial=2**62), keys.max(initial=0)
                yield keys[(low <= keys) & (keys <= high)]

    def _declare(self, change: Change, analysis: Analysis) -> None:
        if analysis.name not in self._lake.state.analyses and analysis not in change.analyses:
            change.analyses.append(analysis)

    def _add_layer(self, change: Change, task: LayerTask, parcels: Sequence[Parcel]) -> None:
        """File a layer's rows under the parts that hold their games now, after any compaction."""
        state, key = self._lake.state, task.layer.key
        results = [parcel.tables() for parcel in parcels]
        taken = pa.array([], pa.string())
        for tables in results:  # two desks may both hold a result for one game
            for name, rows in tables.items():
                tables[name] = rows.filter(pc.invert(pc.is_in(rows["game_id"], taken)))
            taken = pa.concat_arrays([taken, *tables["layer_games"]["game_id"].chunks])
        merged = {name: pa.concat_tables(each[name] for each in results) for name in results[0]}
        covered = conform(merged["layer_games"], LAYER_GAMES, layer=key)
        merged["layer_games"] = self.index.absent(
            state.files_of("layer_games", task.analysis, key), covered
        )
        games = state.files_of("games", task.analysis)
        for file, positions in self.index.matches(games, merged["layer_games"]):
            ids = self._lake.read(file, ["game_id"])["game_id"].take(positions)
            for name, rows in merged.items():
                rows = rows.filter(pc.is_in(rows["game_id"], ids)).sort_by("game_id")
                if rows.num_rows:
                    change.add(
                        name,
                        rows,
                        analysis=task.analysis,
                        month=file.month,
                        part=file.part,
                        scope=key,
                    )
            if key not in state.layers and task.layer not in change.layers:
                change.layers.append(task.layer)


def _gathered(parcels: Sequence[Parcel], table: str, *, packed: bool = False) -> pa.Table:
    return pa.concat_tables(parcel.table(table, packed=packed) for parcel in parcels)


def _by_month(rows: pa.Table) -> Iterator[tuple[str, pa.Table]]:
    for month in sorted(pc.unique(rows["month"]).to_pylist()):
        yield month, rows.filter(pc.equal(rows["month"], month))


def _reject_keys(rows: pa.Table) -> _Keys:
    offsets, versions = rows["byte_offset"].to_numpy(), rows["reader_version"].to_numpy()
    return np.asarray(offsets << 12 | versions)
