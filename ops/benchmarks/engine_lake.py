"""The engine benchmark's calls on the games of one level, gathered in one lake."""

import json
import shutil
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa

from plymill.pipeline.grading.labels import label_plies
from plymill.pipeline.lake.change import Change, new_name
from plymill.pipeline.lake.lake import Lake
from plymill.schemas.analysis import Analysis
from plymill.schemas.tables import GAMES, PLIES, conform
from plymill.workers.engine.discovery import find_engine
from plymill.workers.passes.presets import Search


@dataclass(frozen=True)
class Call:
    """One contender's call on the games of one level."""

    level_folder: Path
    contender: str

    @property
    def search(self) -> str:
        return self.contender.partition(".")[0]

    @property
    def suffix(self) -> str:
        return self.contender.partition(".")[2]

    @property
    def script_depth(self) -> str | None:
        return self.search.partition("depth-")[2] or None

    @property
    def folder(self) -> Path:
        return self.level_folder / self.contender

    @property
    def pgn(self) -> Path:
        return self.folder / "games.pgn"

    @property
    def lake(self) -> Path:
        return self.folder / "lake"

    @property
    def positions(self) -> Path:
        return self.folder / "positions.ndjson"

    @property
    def stats(self) -> Path:
        return self.folder / "stats.json"

    @property
    def analysis(self) -> Analysis:
        """The analysis that it made. The script has the same evals as that of `--depth`."""
        if self.script_depth:
            engine = find_engine(json.loads(self.stats.read_text())["engine"])
            return Search(depth=int(self.script_depth)).analysis(engine.identity)
        return next(iter(Lake.open(self.lake).state.analyses.values()))


def finished_calls(level_folder: Path) -> list[Call]:
    receipts = sorted(level_folder.glob("*/stats.json"))
    return [Call(level_folder, stats.parent.name) for stats in receipts]


def rows_of(call: Call) -> tuple[pa.Table, pa.Table]:
    """Return a call's games and plies. The script's evals are laid over the embedded rows."""
    lake = Lake.open((Call(call.level_folder, "embedded") if call.script_depth else call).lake)
    parts = lake.state.parts()
    games = pa.concat_tables(lake.read(part.games) for part in parts).sort_by("byte_offset")
    plies = pa.concat_tables(lake.read(part.plies) for part in parts)
    if not call.script_depth:
        return games, plies
    searched = list(map(json.loads, call.positions.read_text().splitlines()))
    games = games.slice(0, len(searched))
    positions = dict(zip(games["game_id"].to_pylist(), searched, strict=True))
    rows = [row for row in plies.to_pylist() if row["game_id"] in positions]
    for row in rows:
        before, after = positions[row["game_id"]][row["ply"] - 1 : row["ply"] + 1]
        row.update(eval_cp=after[0], eval_mate=after[1], best_uci=before[2], nodes=after[3])
    return games, label_plies(games, pa.Table.from_pylist(rows, PLIES))


def gather(level_folder: Path) -> Path:
    """Make one lake with an analysis for each contender, and the CPU time of whole calls."""
    change = Change()
    for call in finished_calls(level_folder):
        name, (games, plies) = call.contender, rows_of(call)
        change.analyses.append(Analysis(name, None, {}))
        where = {"analysis": name, "month": "all", "part": new_name()}
        cpu = json.loads(call.stats.read_text())["cpu"]
        change.add("games", conform(games, GAMES, analysis=name), cpu_seconds=cpu, **where)
        change.add("plies", conform(plies, PLIES, analysis=name), **where)
    lake = level_folder / "lake"
    shutil.rmtree(lake, ignore_errors=True)
    Lake.open(lake, create=True).commit(lambda _: change)
    return lake
