"""The player-games that a fit learns from and is tested on."""

from collections.abc import Iterator
from dataclasses import dataclass

import duckdb

from plymill.base.errors import PlymillError
from plymill.pipeline.grading.macros import render_sql
from plymill.pipeline.query.fitted import POOL_SQL
from plymill.pipeline.query.snapshot import Snapshot
from plymill.pipeline.query.weights import Weights, has_design
from plymill.pipeline.research.report.caveats import DOMINANT_SHARE

HELD_OUT_PERCENT = 30
MIN_PLAYER_GAMES = 200


@dataclass(frozen=True)
class FitSides:
    """Facts on the table `fit_sides`."""

    player_games: int  # that the fit learns from
    held_out: int
    speeds: list[str]
    pools: list[str]
    lowest_rating: int
    highest_rating: int
    weight_spread: float  # the largest weight over the smallest
    mean_weight: float
    busiest_held_out: int  # the most held-out player-games that are in one player's games

    @property
    def is_weighted(self) -> bool:
        return Weights(self.weight_spread, are_known=True).vary


def choose_sides(
    connection: duckdb.DuckDBPyConnection, condition: str, *, weighted: bool
) -> FitSides:
    """Define `fit_sides`. `condition` chooses among `games`."""
    query = render_sql(
        "pipeline/research/fitting/sides.sql",
        condition=condition,
        held_out_percent=HELD_OUT_PERCENT,
        pool=POOL_SQL,
        weighted=weighted,
    )
    sides = FitSides(**connection.sql(query).to_arrow_table().to_pylist()[0])
    if sides.player_games < MIN_PLAYER_GAMES or not sides.held_out:
        raise PlymillError(
            f"A fit needs {MIN_PLAYER_GAMES} scored player-games with a name and a rating, and "
            f"more of other players to test it. These games have {sides.player_games:,} and "
            f"{sides.held_out:,}. Grade more; 20,000 games of many players give a good fit."
        )
    return sides


def cautions(
    connection: duckdb.DuckDBPyConnection, snapshot: Snapshot, sides: FitSides
) -> Iterator[str]:
    """What the user must know before they trust the fit or its printed errors."""
    if len(sides.speeds) > 1:
        yield (
            f"This fit pools the speeds {', '.join(sides.speeds)}, but each speed has its own "
            "ratings. Fit one at a time with --speed."
        )
    if len(sides.pools) > 1:
        yield (
            f"This fit pools the ratings of {', '.join(sides.pools)}, which are on different "
            "scales. Choose one site's games with --run or --where."
        )
    if has_design(snapshot.runs) and _lacks_weights(connection):
        yield (
            "These games were sampled with unequal chances, and not all of those are known. So "
            "the fit describes this sample, not the population. Choose one sample with --run."
        )
    if (share := sides.busiest_held_out / sides.held_out) >= DOMINANT_SHARE:
        yield (
            f"One player's games hold {share:.0%} of the held-out player-games, so the printed "
            "errors depend much on that player."
        )


def _lacks_weights(connection: duckdb.DuckDBPyConnection) -> bool:
    query = "SELECT spread, are_known FROM stored.weighting('stored.members')"
    weights = Weights(*connection.sql(query).fetchall()[0])
    return weights.vary and not weights.are_known
