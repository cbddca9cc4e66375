"""Who the player is, and which kinds of data their games have."""

from dataclasses import dataclass

from plymill.base.errors import PlymillError, UsageError
from plymill.base.plaintext import counted, printable
from plymill.statistics.workspace import Workspace

_NEAREST_NAMES = 5
_FEWEST_PERIODS, _MOST_PERIODS = 3, 13
_GAMES_PER_PERIOD = 25  # usually enough for an interval
# Their length in days, and how they are named.
_PERIODS = (
    (1, "strftime(date, '%Y-%m-%d')"),
    (7, "strftime(date, '%G-W%V')"),
    (31, "left(known_date, 7)"),
    (92, "year || '-Q' || quarter(first_day)"),
)
_YEAR = "year::VARCHAR"


@dataclass(frozen=True)
class Player:
    """A row of sql/own_name.sql."""

    player_id: str
    name: str
    games: int
    opponent_groups: int  # their opponents, as the jackknife tells them apart
    pool: str  # in which most of their games are rated
    # An archive of such games has evals for whole events, and mostly from one engine.
    is_over_the_board: bool
    has_causes: bool  # whether the causes layer covers any of their games


@dataclass(frozen=True)
class Coverage:
    """How many of the player's games have each kind of data."""

    games: int
    graded_games: int
    rated_games: int  # with both ratings
    named_games: int  # whose opening is known
    dated_games: int  # whose year is known
    clocked_games: int
    timed_games: int  # with clocks and a time control
    explained_games: int  # that the causes layer covers
    unexplained_games: int  # that it does not cover, and in which the player errs
    unknown_endings: int  # games of sites whose losses often do not say how they ended
    peer_games: int  # of other players, in the sample of peers
    pools: int
    speeds: int
    years: int
    # As far as they are known: `1972`, `1972-07` or `1972-07-11`.
    first_date: str | None
    last_date: str | None
    days: int | None  # between those two
    vaguest_date: int | None  # in days: 1, 31 or 366
    # Where most of their rated games are.
    usual_speed: str | None
    usual_rating: int | None

    def repeats_overall(self, table: str) -> bool:
        return table == "by_speed" and self.speeds == 1

    @property
    def period_sql(self) -> str:
        """Give the shortest period that suits a chart, and into which every dated game falls."""
        if self.days is None or self.vaguest_date is None:
            return _YEAR
        periods = min(max(self.games // _GAMES_PER_PERIOD, _FEWEST_PERIODS), _MOST_PERIODS)
        possible = (period for period in _PERIODS if period[0] >= self.vaguest_date)
        return next((sql for length, sql in possible if self.days < length * periods), _YEAR)


def coverage_of(workspace: Workspace) -> Coverage:
    [of_games] = workspace.ask("game_coverage").to_pylist()
    [of_moves] = workspace.ask("move_coverage").to_pylist()
    return Coverage(**of_games, **of_moves)


def find_player(workspace: Workspace, name: str) -> Player:
    """Return the one player who has this name or id."""
    found = [Player(**row) for row in workspace.ask("own_name").to_pylist()]
    if not found:
        raise PlymillError(_unknown_player(workspace, name))
    if len(found) > 1:
        players = (f"{each.player_id} ({counted(each.games, 'game')})" for each in found)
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
