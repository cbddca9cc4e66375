"""Every query of the cookbook runs, and answers its own heading."""

import re
from pathlib import Path

import numpy as np
import pytest

import plymill
from tests.statistics import league

PAGE = (Path(__file__).parent.parent / "docs/guides/cookbook.md").read_text("utf-8")
RECIPES = dict(re.findall(r"^## (.+?)\n.*?```sql\n(.*?)```", PAGE, re.DOTALL | re.MULTILINE))


def swinging(number):
    """Player7 against others, most often as White, on successive days."""
    pair = (7, 8 + number % 40) if number % 4 else (8 + number % 40, 7)
    date = f"2024.{1 + number // 28:02}.{1 + number % 28:02}"
    return league.game(number, pair, UTCDate=date, ECO="C45")


GAMES = [swinging(number) for number in range(140)]


@pytest.fixture(scope="module")
def answer(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cookbook")
    league.grade(
        [*GAMES, league.game(999, TimeControl="900+0")], folder, speeds=["bullet", "blitz"]
    )
    with plymill.connect(folder / "lake") as connection:
        yield lambda heading: connection.sql(RECIPES[heading]).to_arrow_table().to_pydict()


def test_the_page_has_a_query_under_every_heading():
    assert len(RECIPES) == PAGE.count("\n## ") == PAGE.count("```sql") >= 12


@pytest.mark.parametrize("heading", RECIPES)
def test_the_query_finds_rows(answer, heading):
    assert all(answer(heading).values())


def test_the_trend_is_of_the_last_30_games_at_that_speed(answer):
    rows = answer("A player's trend over the last 30 games at one speed")
    blitz = [game.id for game in GAMES if game.time_control == "300+0"]
    assert rows["game_id"] == blitz[::-1][:30]
    assert rows["trend"][0] == pytest.approx(np.mean(rows["accuracy"][:10]))


def win_percent(cp):
    return 100 / (1 + np.exp(-0.00368208 * np.clip(cp, -1000, 1000)))


def test_lost_advantages_are_from_the_losers_side(answer):
    peaks = [win_percent(max(cp if g.result == "0-1" else -cp for cp in g.evals)) for g in GAMES]
    expected = sorted((peak for peak in peaks if peak >= 85), reverse=True)[:20]
    assert answer("Winning positions that were lost")["max_win_percent"] == pytest.approx(expected)


def test_conversion_counts_the_side_that_was_ahead(answer):
    rows = answer("Who converts an advantage")
    long_games = [game for game in GAMES if len(game.evals) > 31]
    won = [game.result == "1-0" for game in long_games if game.evals[29] >= 300]
    won += [game.result == "0-1" for game in long_games if game.evals[30] <= -300]
    assert (sum(rows["games"]), np.dot(rows["games"], rows["won"])) == (
        len(won),
        pytest.approx(sum(won)),
    )


def test_a_punished_blunder_is_followed_by_a_small_loss(answer):
    rows, taken = answer("Who punishes a blunder"), []
    for game in GAMES:
        changes = np.diff(win_percent(np.array([15, *game.evals])))
        losses = -changes * np.resize([1, -1], len(changes))
        taken += list(losses[1:][losses[:-1] >= 15] < 5)
    assert (sum(rows["chances"]), np.dot(rows["chances"], rows["taken"])) == (
        len(taken),
        pytest.approx(sum(taken)),
    )
