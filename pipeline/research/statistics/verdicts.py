"""Who played better according to each metric, and where the metrics part ways."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations

import pyarrow as pa

from plymill.pipeline.research.statistics import bands
from plymill.pipeline.research.statistics.figures import Figure, with_differences
from plymill.pipeline.research.statistics.jackknife import pooled
from plymill.pipeline.research.statistics.workspace import Workspace
from plymill.schemas.tables import GAME_ID, TEXT, column

DISPUTED_PER_METRIC = 10

DISPUTED = pa.schema(
    [
        column("metric", TEXT, "The metric that is set against ACPL."),
        GAME_ID,
        column("url", TEXT, "The game's web address, where the tags give one."),
        column("color", TEXT, "The player's colour."),
        column("player", TEXT, "The player's name."),
        column("ply_count", pa.int32(), "Plies in the game."),
        column("decided_share", pa.float64(), "Share of moves made with a side at 90% or more."),
        column("acpl", pa.float64(), "The player's ACPL."),
        column("value", pa.float64(), "The player's score under the metric."),
        column("gap", pa.float64(), "Percentiles by which the metric is kinder than ACPL."),
    ]
)


@dataclass(frozen=True)
class DisputedGame:
    metric: str
    game_id: str
    url: str | None
    color: str
    player: str | None
    ply_count: int
    decided_share: float | None
    acpl: float
    value: float
    gap: float


def winners(workspace: Workspace) -> Iterator[Figure]:
    """Also defines `duels`."""
    workspace.run("duels")
    cells = {bands.SPEEDS[speed]: cell for (speed,), cell in workspace.cells("wins").items()}
    for subset, cell in ({bands.ALL: pooled(cells.values())} | cells if cells else {}).items():
        shares = {metric.column: cell.mean(metric.column) for metric in workspace.metrics}
        rows = Figure("game", cell.n, subset)
        yield from with_differences(rows, "better_side_wins", cell, shares, cell.share)


def disagreement(workspace: Workspace) -> Iterator[Figure]:
    """Needs `duels` and `ranked`, and defines `gaps`."""
    pairs = list(combinations(workspace.metrics, 2))
    acpl, *others = (metric.column for metric in workspace.metrics)
    workspace.run("gaps")
    for split in (bands.EVERYTHING, bands.LENGTH, bands.DECIDED):
        for (level,), cell in workspace.cells("opposed", split=split, pairs=pairs).items():
            rows = Figure("game", cell.n).at(split, level)
            for a, b in pairs:
                opposed = cell.share(cell.mean(f"{a.column}/{b.column}"))
                yield rows.of("opposite_verdicts", b.column, opposed, a.column)
        for (level,), cell in workspace.cells("gap_terms", split=split).items():
            rows = Figure("player-game", cell.n).at(split, level)
            for other in others:
                # Over all rows the signed gaps cancel by construction.
                for term in ("distance",) if split is bands.EVERYTHING else ("distance", "gap"):
                    mean = cell.estimate(cell.mean(f"{term}({other})"))
                    yield rows.of(f"percentile_{term}", other, mean, acpl)


def disputed_games(workspace: Workspace) -> tuple[DisputedGame, ...]:
    """Needs `gaps`."""
    rows = workspace.run("disputed", count=DISPUTED_PER_METRIC).to_pylist()
    return tuple(DisputedGame(**row) for row in rows)
