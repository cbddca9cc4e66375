"""How often `plymill player` names a strength or a weakness of a player who has none.

    python -m ops.benchmarks.false_alarms GAMES_WITH_EVALS.pgn [--players 100]

Each side of each real game goes to a random made-up player of its rating band. So every player
equals their peers, and moves still vary as real ones do.
"""

import argparse
import random
import re
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path

import plymill
from ops.benchmarks.dumps import real_games

BAND = 100
# Of each band's made-up players. The n-th gets a share of the games that falls as 1 / (n + 3).
PLAYERS_IN_A_BAND = 200
LEAST_GAMES = 30


def with_random_players(games: Iterable[bytes], chance: random.Random) -> Iterator[bytes]:
    shares = [1 / (number + 3) for number in range(PLAYERS_IN_A_BAND)]
    for game in games:
        numbers = chance.choices(range(PLAYERS_IN_A_BAND), shares, k=2)
        for color, number in zip((b"White", b"Black"), numbers, strict=True):
            rating = re.search(rb'\[%sElo "(\d+)' % color, game)
            name = b'[%s "%d-%d"]' % (color, int(rating[1]) // BAND if rating else 0, number)
            game = re.sub(rb'\[%s ".*"\]' % color, name, game, count=1)
        yield game


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dump", type=Path)
    parser.add_argument("--players", type=int, default=100)
    given, chance = parser.parse_args(), random.Random(0)
    with tempfile.TemporaryDirectory() as folder:
        dump, lake = Path(folder, "games.pgn"), Path(folder, "lake")
        dump.write_bytes(b"".join(with_random_players(real_games([given.dump]), chance)))
        plymill.grade(dump, lake, evals="embedded")
        with plymill.connect(lake) as connection:
            query = f"SELECT player, games FROM players WHERE games >= {LEAST_GAMES} ORDER BY ALL"
            players = chance.sample(connection.sql(query).fetchall(), given.players)
        pages = ["\n".join(plymill.player(lake, name).findings) for name, _ in players]
    alarms = sum(bool(re.search("^(Strength|Weakness):", page, re.MULTILINE)) for page in pages)
    clear = sum("none is beyond chance" in page for page in pages)
    games = [count for _, count in players]
    print(
        f"Of {len(players)} pages, {alarms} name a difference and {clear} say that there is none. "
        f"The players have {min(games)} to {max(games)} games."
    )


if __name__ == "__main__":
    main()
