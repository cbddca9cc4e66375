"""The engine benchmark's results: its blocks gathered in one lake and put to `plymill fidelity`."""

import json
import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pyarrow as pa

from ops.benchmarks.engine_chart import Figures, draw
from ops.benchmarks.measure import PLYMILL, hardware, measure
from plymill.pipeline.grading.labels import label_plies
from plymill.pipeline.lake.change import Change, new_name
from plymill.pipeline.lake.lake import Lake
from plymill.pipeline.research.fidelity.levels import HIGHEST_MINUS_LOWEST
from plymill.schemas.analysis import Analysis
from plymill.schemas.tables import GAMES, PLIES, conform

# The dearest first, so that two jobs end together.
CONTENDERS = ("standard.system", "depth-12", "fine", "bulk", "quick.system")
CONTENDERS += ("bulk.system", "fine.system")
MATCHES = (
    *(("bulk", "quick.system"), ("fine", "standard.system"), ("bulk", "depth-12")),
    *(("bulk.system", "quick.system"), ("fine.system", "standard.system")),
    ("deep.system", "standard.system"),
)
MEASURES = {
    "accuracy_error": 2,
    "accuracy_bias": 2,
    "acpl_error": 2,
    "acpl_bias": 2,
    "acpl_tilt": 2,
    "move_loss_error": 2,
    "blunder_f1": 3,
    "mistake_f1": 3,
    "inaccuracy_f1": 3,
    "any_error_f1": 3,
}  # and their decimals


@dataclass(frozen=True)
class Block:
    """One contender's call on some games."""

    root: Path
    contender: str
    first_game: int

    @property
    def search(self) -> str:
        return self.contender.removesuffix(".system")

    @property
    def script_depth(self) -> str | None:
        return self.search.partition("depth-")[2] or None

    @property
    def folder(self) -> Path:
        return self.root / self.contender / f"{self.first_game:06}"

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


def finished_blocks(root: Path, contender: str) -> list[Block]:
    receipts = sorted(root.glob(f"{contender}/*/stats.json"))
    return [Block(root, contender, int(stats.parent.name)) for stats in receipts]


def rows_of(block: Block) -> tuple[pa.Table, pa.Table]:
    """A baseline's evals are laid over the embedded rows of its games, and labelled afresh."""
    is_baseline = bool(block.script_depth)
    lake = Lake.open(
        (Block(block.root, "embedded", block.first_game) if is_baseline else block).lake
    )
    parts = lake.state.parts()
    games = pa.concat_tables(lake.read(part.games) for part in parts).sort_by("byte_offset")
    plies = pa.concat_tables(lake.read(part.plies) for part in parts)
    if not is_baseline:
        return games, plies
    searched = map(json.loads, block.positions.read_text().splitlines())
    positions = dict(zip(games["game_id"].to_pylist(), searched, strict=True))
    rows = plies.to_pylist()
    for row in rows:
        before, after = positions[row["game_id"]][row["ply"] - 1 : row["ply"] + 1]
        row.update(eval_cp=after[0], eval_mate=after[1], best_uci=before[2], nodes=after[3])
    return games, label_plies(games, pa.Table.from_pylist(rows, PLIES))


def gather(root: Path) -> list[str]:
    """One lake for all contenders, whose log holds the CPU time of whole calls."""
    change = Change()
    names = {stats.parts[-3] for stats in root.glob("*/*/stats.json")}
    for name in ("embedded", *sorted(names - {"embedded"})):
        change.analyses.append(Analysis(name, None, {}))
        for block in finished_blocks(root, name):
            games, plies = rows_of(block)
            where = {"analysis": name, "month": "all", "part": new_name()}
            cpu = json.loads(block.stats.read_text())["cpu"]
            change.add("games", conform(games, GAMES, analysis=name), cpu_seconds=cpu, **where)
            change.add("plies", conform(plies, PLIES, analysis=name), **where)
    shutil.rmtree(root / "lake", ignore_errors=True)
    Lake.open(root / "lake", create=True).commit(lambda _: change)
    return [analysis.name for analysis in change.analyses[1:]]


def fidelity(root: Path, analysis: str, baseline: str | None, since: str | None) -> Figures:
    """With `acpl_tilt`: the ACPL bias in the highest third of ratings minus that in the lowest."""
    flags = ["--analysis", analysis, "--by", "rating_third", "--format", "json"]
    flags += ["--baseline", baseline] if baseline else []
    flags += ["--since", since] if since else []
    rows = json.loads(measure([*PLYMILL, "fidelity", "--lake", root / "lake", *flags]).output)
    gaps = {row["measure"]: row for row in rows if row["level"] == HIGHEST_MINUS_LOWEST}
    figures = {row["measure"]: row for row in rows if row["split"] == "all"}
    return figures | ({"acpl_tilt": gaps["acpl_bias"]} if gaps else {})


def print_table(columns: dict[str, Figures], keys: tuple[str, str, str]) -> None:
    def line(*cells: object) -> None:
        print("|", " | ".join(map(str, cells)), "|")

    def cell(row: dict[str, Any], decimals: int) -> str:
        sign = "+" if keys[0] == "difference" or row["measure"].endswith("bias") else ""
        value, low, high = (
            f"{row[k]:{sign}.{decimals}f}" if row[k] is not None else "-" for k in keys
        )
        return f"{value} ({low} to {high})"

    print()
    line("", *columns)
    line(*["---"] * (len(columns) + 1))
    line("games", *(figures["acpl_bias"]["games"] for figures in columns.values()))
    for name, decimals in MEASURES.items():
        if all(figures.get(name, {}).get(keys[0]) is not None for figures in columns.values()):
            line(f"`{name}`", *(cell(figures[name], decimals) for figures in columns.values()))
    for name, style in (("nodes_per_ply", ",.0f"), ("cpu_ms_per_ply", ".2f")):
        if keys[0] == "value":
            line(f"`{name}`", *(f"{f[name]['value']:{style}}" for f in columns.values()))


def report(root: Path, chart: Path | None, since: str | None = None) -> None:
    results = {name: fidelity(root, name, None, since) for name in gather(root)}
    matches = [pair for pair in MATCHES if set(pair) <= set(results)]
    print(f"Against the dump's own evals, on {hardware()}:")
    print_table(results, ("value", "low", "high"))
    paired = {
        f"{ours} minus {other}": fidelity(root, ours, other, since) for ours, other in matches
    }
    print_table(paired, ("difference", "difference_low", "difference_high"))
    print()
    for ours, other in matches:
        cost = {name: results[name]["cpu_ms_per_ply"]["value"] for name in (ours, other)}
        print(f"{ours} takes {cost[ours] / cost[other]:.3f} times the CPU of {other}.")
    for preset in (name for name in results if not name.startswith("depth-")):
        receipts = [json.loads(b.stats.read_text()) for b in finished_blocks(root, preset)]
        share = sum(r["engine_cpu"] for r in receipts) / sum(r["cpu"] for r in receipts)
        print(f"{preset} spends {share:.1%} of its CPU inside Stockfish.")
    if chart:
        draw(results, chart)
