"""Made-up games over the board, as tournament archives write them."""

import itertools

from tests.harness.dumps import game, movetext

_seeds = itertools.count(1000)


def played(white, black="Opponent, Olga", *, seed=None, plies=12, **tags):
    """Write a game with no site's id. The same `seed` and `plies` give the same moves."""
    tags = {"Event": "Open", "Site": "Wien AUT", "Date": "2020.05.19", "UTCDate": "?"} | tags
    moves = movetext(next(_seeds) if seed is None else seed, plies)
    return game(0, moves=moves, White=white, Black=black, **tags)
