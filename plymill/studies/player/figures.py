"""Every table of `plymill player`: one player's figures, each beside that of their peers."""

import datetime
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import pyarrow as pa

from plymill.base.errors import PlymillError, UsageError
from plymill.base.plaintext import counted, printable
from plymill.pipeline.pgn.phases import PHASES
from plymill.pipeline.query.rating_pools import POOL_SQL
from plymill.schemas.skill import TYPICAL_MOVES
from plymill.statistics.bands import ALL, SPEEDS
from plymill.statistics.estimator import Estimator
from plymill.statistics.figures import Figure, Table
from plymill.statistics.jackknife import Sums, pooled
from plymill.statistics.workspace import Workspace
from plymill.studies.player import peers
from plymill.studies.player.lists import costliest_moves, extreme_games
from plymill.studies.player.tables import (
    TABLES,
    TREND,
    WINNING_PERCENT,
    Measure,
    PlayerTable,
)

PEERS = "peers"
# The chance that a player who equals their peers has any strength or weakness named.
FALSE_ALARM_RATE = 0.05

_PEERS_PER_BAND = 1_000
_OPENINGS_PER_COLOR = 4
_LEAST_GAMES_OF_OPENING = 3
_NEAREST_NAMES = 5
# The share of a site's losses whose ending must be known before its losses on time are counted.
_LEAST_KNOWN_ENDINGS = 0.95
_FEWEST_PERIODS, _MOST_PERIODS = 3, 13
_GAMES_PER_PERIOD = 25  # usually enough for an interval
# Their length in days, and how they are named.
_PERIODS = (
    (1, "strftime(date, '%Y-%m-%d')"),
    (7, "strftime(date, '%G-W%V')"),
    (31, "strftime(date, '%Y-%m')"),
    (92, "year(date) || '-Q' || quarter(date)"),
)
_YEAR = "strftime(date, '%Y')"
_ORDER = (ALL, "white", "black", *SPEEDS, *PHASES)


@dataclass(frozen=True)
class Coverage:
    """How many of the player's games have each kind of data."""

    games: int
    graded_games: int
    rated_games: int
    named_games: int  # whose opening is known
    clocked_games: int
    timed_games: int  # with clocks and a time control
    unknown_endings: int  # games of sites whose losses often do not say how they ended
    peer_games: int  # of other players, in the sample of peers
    sites: int
    first_day: datetime.date | None
    last_day: datetime.date | None
    speeds: int

    def repeats_overall(self, table: str) -> bool:
        return table == "by_speed" and self.speeds == 1


class Difference(NamedTuple):
    """A measure on which the player can be better or worse than their peers."""

    table: str
    measure: Measure
    own: Figure
    of_peers: Figure
    gap: Figure
    p_value: float

    @property
    def is_strength(self) -> bool:
        return (self.gap.value or 0) * self.measure.sign > 0


@dataclass(frozen=True)
class PlayerFigures:
    name: str
    coverage: Coverage
    tables: dict[str, Table]
    tested: list[Difference]
    games: pa.Table
    moves: pa.Table

    @property
    def clear_differences(self) -> list[Difference]:
        """Those that pass Bonferroni's correction for the number tested, the clearest first."""
        clear = (d for d in self.tested if d.p_value * len(self.tested) < FALSE_ALARM_RATE)
        return sorted(clear, key=lambda difference: difference.p_value)


def figures_of(estimator: Estimator, name: str) -> PlayerFigures:
    """Compute every table for the player of this name."""
    workspace = estimator.whole
    estimator.use(
        "studies/player/sql",
        name=name,
        pool=POOL_SQL,
        band_width=peers.BAND_WIDTH,
        reach=peers.REACH,
        no_band=peers.NO_BAND,
        per_band=_PEERS_PER_BAND,
        winning=WINNING_PERCENT,
        known_endings=_LEAST_KNOWN_ENDINGS,
        typical_moves=TYPICAL_MOVES,
        least_games=_LEAST_GAMES_OF_OPENING,
        per_color=_OPENINGS_PER_COLOR,
    )
    found = _the_player(workspace, name)
    [counts] = workspace.ask("game_coverage").to_pylist()
    [clock_counts] = workspace.ask("clock_coverage").to_pylist()
    coverage = Coverage(**counts, **clock_counts)
    tested: list[Difference] = []
    tables = {
        t.name: estimator.table(t.name, _figures(estimator, t, tested))
        for t in TABLES
        if t is not TREND
    }
    tested = [each for each in tested if not coverage.repeats_overall(each.table)]
    # The peers of a period are those of the player's rating then, whenever they played.
    trend = replace(TREND, level=f"if(is_own, {_period(coverage)}, '{ALL}')")
    tables[trend.name] = estimator.table(trend.name, _figures(estimator, trend, tested=[]))
    games, moves = extreme_games(workspace), costliest_moves(workspace)
    return PlayerFigures(found["name"], coverage, tables, tested, games, moves)


def _the_player(workspace: Workspace, name: str) -> dict[str, Any]:
    found: list[dict[str, Any]] = workspace.ask("own_name").to_pylist()
    if not found:
        raise PlymillError(_unknown_player(workspace, name))
    if len(found) > 1:
        players = (f"{each['player_id']} ({counted(each['games'], 'game')})" for each in found)
        raise UsageError(
            printable(
                f"'{name}' is the name of several players: {', '.join(players)}. Give one of these "
                "ids in place of the name, or join them with --aliases."
            )
        )
    return found[0]


def _unknown_player(workspace: Workspace, name: str) -> str:
    nearest = workspace.ask("nearest_players", count=_NEAREST_NAMES)["name"].to_pylist()
    if name.lower() in map(str.lower, nearest):
        return printable(f"The filters leave none of the games of {name}. Loosen them.")
    cure = 'List some with `plymill sql "SELECT player, games FROM players"`.'
    if nearest:
        cure = f"The nearest names are: {'; '.join(nearest)}."
    return printable(f"No game here has a player '{name}'. {cure}")


def _period(coverage: Coverage) -> str:
    """The shortest kind of period of which a chart can show all, with enough games in each."""
    if not (coverage.first_day and coverage.last_day):
        return _YEAR
    days = (coverage.last_day - coverage.first_day).days
    periods = min(max(coverage.games // _GAMES_PER_PERIOD, _FEWEST_PERIODS), _MOST_PERIODS)
    return next((sql for length, sql in _PERIODS if days < length * periods), _YEAR)


def _figures(
    estimator: Estimator, table: PlayerTable, tested: list[Difference]
) -> Iterator[Figure]:
    """Yield a table's figures, and add each difference that has a p-value to `tested`."""
    keys = ["measure", "subset", "level", "is_own", "rating_scale", "band"]
    sums = estimator.sums("measure_terms", keys, table=table)
    strata = defaultdict[tuple[str, str, str, bool], dict[peers.Stratum, Sums]](dict)
    for (name, subset, level, is_own, scale, band), of_stratum in sums.by_key.items():
        strata[name, subset, level, is_own][scale, band] = of_stratum
    places = {(subset, level) for _, subset, level, is_own in strata if is_own}
    for subset, level in sorted(places, key=lambda place: [*map(_in_order, place)]):
        for measure in table.measures:
            if not (own := strata[measure.name, subset, level, True]):
                continue
            others = strata[measure.name, subset, level, False]
            others = others or strata[measure.name, subset, ALL, False]
            rows = Figure(measure.unit, 0, subset, table.split, level)
            figures, p_value = _beside_peers(rows, measure, own, others)
            if p_value is not None and measure.sign:
                mean, peer_mean, gap = figures
                tested.append(Difference(table.name, measure, mean, peer_mean, gap, p_value))
            yield from figures


def _in_order(name: str) -> tuple[int, str]:
    return _ORDER.index(name) if name in _ORDER else len(_ORDER), name


def _beside_peers(
    rows: Figure, measure: Measure, own: peers.Strata, others: peers.Strata
) -> tuple[list[Figure], float | None]:
    """The player's mean, then any peers' mean and the difference. Also the difference's p-value."""
    sums, name = pooled(own.values()), measure.name
    mean = peers.mean_of(sums, sums.mean("value"), most=measure.most)
    figures = [replace(rows, n=sums.n).of("mean", name, mean)]
    if not (found := peers.contrast(own, others, most=measure.most)):
        return figures, None
    figures += [
        replace(rows, n=found.peer_rows).of("peer_mean", name, found.peer_mean),
        replace(rows, n=found.rows).of("mean_difference", name, found.difference, versus=PEERS),
    ]
    return figures, found.p_value
