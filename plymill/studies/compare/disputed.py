"""The games on which a metric and ACPL are furthest apart."""

from dataclasses import dataclass

import pyarrow as pa

from plymill.schemas.tables import GAME_ID, TEXT, column
from plymill.statistics.estimator import Estimator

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
        column("gap", pa.float64(), "Percentiles by which the metric ranks it higher than ACPL."),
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


def disputed_games(estimator: Estimator) -> tuple[DisputedGame, ...]:
    """List them under the cheap search, since a single game cannot be corrected."""
    rows = estimator.whole.run("disputed", count=DISPUTED_PER_METRIC).to_pylist()
    return tuple(DisputedGame(**row) for row in rows)
