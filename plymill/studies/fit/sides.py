"""The player-games that a fit learns from and is tested on."""

from collections.abc import Iterator
from dataclasses import dataclass

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from plymill.base.errors import PlymillError
from plymill.base.sqltext import render_sql
from plymill.pipeline.query.rating_pools import POOL_SQL
from plymill.pipeline.query.snapshot import Snapshot
from plymill.pipeline.query.weights import Weights, has_design
from plymill.studies.selection.caveats import DOMINANT_SHARE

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


@dataclass(frozen=True)
class Examples:
    """One analysis's games, on a connection that has `fit_sides`."""

    connection: duckdb.DuckDBPyConnection
    snapshot: Snapshot
    sides: FitSides

    @property
    def analysis(self) -> str:
        return self.snapshot.analyses[0].name

    def batches(self) -> Iterator[tuple[pa.Table, pa.Table, pa.Table]]:
        """Some `games` and `plies`, and their sides to learn from, each with its `side` number."""
        for games, plies in self.snapshot.read_in_batches():
            self.connection.register("batch", games.select(["game_id"]))
            query = "FROM fit_sides SEMI JOIN batch USING (game_id) WHERE NOT is_held_out"
            if sides := self.connection.sql(query).order("game_id, color").to_arrow_table():
                rows = pc.index_in(sides["game_id"], games["game_id"])
                numbers = pa.array(side_numbers(rows, sides["color"]))
                yield games, plies, sides.append_column("side", numbers)


def side_numbers(games: pa.ChunkedArray, colors: pa.ChunkedArray) -> np.typing.NDArray[np.int64]:
    """White and Black of a batch's game number n are the sides 2n and 2n + 1."""
    return np.asarray(2 * games.to_numpy() + pc.equal(colors, "black").to_numpy(), np.int64)


def choose_sides(
    connection: duckdb.DuckDBPyConnection, condition: str, *, weighted: bool
) -> FitSides:
    """Define `fit_sides`. `condition` chooses among `games`."""
    query = render_sql(
        "studies/fit/sql/sides.sql",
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


def cautions(examples: Examples) -> Iterator[str]:
    """What the user must know before they trust the fit or its printed errors."""
    sides = examples.sides
    if len(sides.speeds) > 1:
        yield (
            f"This fit pools the speeds {', '.join(sides.speeds)}, but each speed has its own "
            "ratings. Fit one at a time with --speed."
        )
    if has_design(examples.snapshot.runs) and _lacks_weights(examples.connection):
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
