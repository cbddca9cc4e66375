"""The time that a move took."""

import pytest

import plymill
from tests.methods.games import Mate, Ply, add_part, game


def clocked(*clocks, last=0, **columns):
    plies = [Ply(0, clock=clock) for clock in clocks[:-1]]
    return game(*plies, Ply(last, clock=clocks[-1]), **columns)


LICHESS = "https://lichess.org/abcdefgh"
CASES = {
    "each side has its own clock": (clocked(60, 60, 57, 50, 57, 49), [None, None, 3, 10, 0, 1]),
    "the increment is added": (clocked(60, 60, 61, 50, increment_seconds=2), [None, None, 1, 12]),
    "berserk forfeits the increment": (
        clocked(30, 60, 29, 59, increment_seconds=2, white_berserk=True, black_berserk=False),
        [None, None, 1, 3],
    ),
    "black may move first": (
        clocked(30, 60, 29, 59, increment_seconds=2, black_berserk=True, black_first=True),
        [None, None, 1, 3],
    ),
    "tenths are exact": (clocked(179.9, 180, 179.5), [None, None, 0.4]),
    "a gift of time is unknown": (clocked(60, 60, 73, 59), [None, None, None, 1]),
    "a missing clock is unknown": (clocked(60, 60, None, 59, 50), [None, None, None, 1, None]),
    "an unknown increment is unknown": (clocked(60, 60, 50, increment_seconds=None), [None] * 3),
    "stated time wins": (game(Ply(0, elapsed=4), Ply(0), Ply(0, clock=9, elapsed=7)), [4, None, 7]),
    "lichess adds nothing at mate": (
        clocked(60, 60, 59, last=Mate(0), increment_seconds=5, url=LICHESS),
        [None, None, 1],
    ),
    "other clocks do": (clocked(60, 60, 59, last=Mate(0), increment_seconds=5), [None, None, 6]),
}


@pytest.fixture(scope="module")
def spent(tmp_path_factory):
    lake = add_part(tmp_path_factory.mktemp("clocks"), [one for one, _ in CASES.values()])
    query = "SELECT list(seconds_spent ORDER BY ply) FROM moves GROUP BY game_id ORDER BY game_id"
    return dict(zip(CASES, plymill.connect(lake).sql(query).fetchall(), strict=True))


@pytest.mark.parametrize("case", CASES)
def test_seconds_spent(spent, case):
    assert spent[case] == (CASES[case][1],)
