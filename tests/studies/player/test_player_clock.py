"""What `plymill player` says of the clock, under berserk, several periods and unknown endings."""

import datetime
import itertools
import shutil

import pytest

import plymill
from tests.harness.dumps import dump, game
from tests.harness.inline import grade_embedded
from tests.harness.older import downgrade

pytestmark = pytest.mark.slow

CLASSICAL = "40/5400+30:1800+30"
_NUMBERS = itertools.count()


def clocked(player, control, clocks, **tags):
    """A game in which the knights go back and forth. `clocks` are White's, after each move."""
    sans, words = itertools.cycle([("Nf3", "Nf6"), ("Ng1", "Ng8")]), []
    for number, (seconds, (white, black)) in enumerate(zip(clocks, sans, strict=False), start=1):
        clock = datetime.timedelta(seconds=seconds)
        words.append(f"{number}. {white} {{ [%eval 0.1] [%clk {clock}] }} {black} {{ [%eval 0] }}")
    return game(next(_NUMBERS), moves=" ".join(words), White=player, TimeControl=control, **tags)


def falling(first, step, moves=21):
    return [first - step * made for made in range(moves)]


def ended(player, endings, **tags):
    """A game for each pair of a result and a termination."""
    for result, termination in endings:
        text = game(next(_NUMBERS), White=player, Result=result, Termination=termination, **tags)
        yield text.replace("*", result)


# The share of the time for 40 moves that was used before move 20.
TIME_USED = {
    # 54 of 90 seconds. Berserk halves the time, and takes away the increment.
    "halved": ("180+2", falling(90, 3), 54 / 90),
    # Here it takes away only the increment.
    "kept": ("60+2", falling(60, 1), 18 / 60),
    # Each of 19 moves took 130 seconds, of 90 minutes and 40 increments.
    "periods": (CLASSICAL, falling(5300, 100), 19 * 130 / 6600),
    "minutes": ("40/90+30:30+30", falling(5300, 100), 19 * 130 / 6600),
    # The same time comes again after move 25.
    "repeating": ("25/3000", falling(2900, 100), 19 * 100 / 6000),
    "given": ("300+0", falling(300, -15), 0),
}
# The player has 400 seconds left at the control, and 30 more minutes from then on.
_BEFORE_CONTROL = [*falling(5300, 100, 38), 1000, 400]
SECOND_PERIOD = {
    "prompt": [*_BEFORE_CONTROL[:-1], 2200, 2000, 1850, 1700, 500, 400],
    "late": [*_BEFORE_CONTROL, 200, 50, 1700, 500, 400],  # this clock adds them when it runs out
}
_KNOWN = [("0-1", "Time forfeit"), ("0-1", "Normal"), ("1-0", "Normal"), ("1-0", "sigur")]
_HIDDEN = [("0-1", "tap a tima"), ("0-1", "won by checkmate"), ("1-0", "won by checkmate")]


@pytest.fixture(scope="module")
def lake(tmp_path_factory):
    folder, arena = tmp_path_factory.mktemp("clock"), "Rated game https://lichess.org/tournament/a"
    games = [
        *(clocked(name, *case[:2], Event=arena) for name, case in TIME_USED.items()),
        *(clocked(name, CLASSICAL, clocks) for name, clocks in SECOND_PERIOD.items()),
        clocked("untagged", "?", falling(5300, 100)),
        *ended("hidden", _HIDDEN),
        *ended("mixed", _KNOWN),
        *ended("mixed", _HIDDEN, Site="Town", Event="Open"),
    ]
    grade_embedded(dump(folder / "games.pgn", games), folder / "lake", shard_games=100)
    return folder / "lake"


def clock_of(results):
    rows = results.tables["clock"].to_pylist()
    return {row["metric"]: (row["value"], row["n"]) for row in rows if row["statistic"] == "mean"}


@pytest.mark.parametrize("player", TIME_USED)
def test_time_used_is_a_share_of_the_time_that_the_player_had(lake, player):
    clock = clock_of(plymill.player(lake, player))
    assert clock["time_used"] == (pytest.approx(TIME_USED[player][2], abs=1e-6), 1)
    assert clock["time_trouble"] == (0, 20)


@pytest.mark.parametrize("player", SECOND_PERIOD)
def test_time_that_is_earned_but_not_yet_shown_is_no_time_trouble(lake, player):
    """Only the last move begins with under 660 seconds. The first has no clock before it."""
    assert clock_of(plymill.player(lake, player))["time_trouble"] == (pytest.approx(1 / 44), 44)


def test_clocks_without_a_time_control_are_named_as_that(lake):
    caveats = " ".join(plymill.player(lake, "untagged").caveats)
    assert "clocks but no time control" in caveats and "no clocks" not in caveats


def test_losses_on_time_are_counted_only_where_the_losses_endings_are_known(lake, tmp_path):
    (aliases := tmp_path / "aliases.csv").write_text("alias,player\nlichess.org:mixed,mixed\n")
    hidden, mixed = plymill.player(lake, "hidden"), plymill.player(lake, "mixed", aliases=aliases)
    assert "lost_on_time" not in clock_of(hidden)
    assert any("losses on time" in text for text in hidden.caveats)
    # A win was not lost on time, however it ended. The games in Town are left out.
    assert clock_of(mixed)["lost_on_time"] == (0.25, 4)
    assert any(text.startswith("3 of the 7 games") and "on time" in text for text in mixed.caveats)


def test_a_lake_of_an_older_format_gives_the_same_figures(lake, tmp_path):
    downgrade(older := shutil.copytree(lake, tmp_path / "lake"))
    for player in ("halved", "late"):
        assert clock_of(plymill.player(older, player)) == clock_of(plymill.player(lake, player))
