"""Whether what `plymill player` names in half of a player's games repeats in the other half.

    python -m ops.benchmarks.repeats LICHESS_DUMP.pgn.zst LAKE

It grades some blitz games of the dump's most active players into the lake, which takes about six
CPU-minutes the first time. The halves are the odd and the even days, so they share no game, and
neither do their peers.
"""

import argparse
import random
import re
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import plymill
from ops.benchmarks.dumps import real_games
from plymill.api.studies import open_study
from plymill.schemas.query_options import StudyOptions
from plymill.statistics.bands import ALL
from plymill.statistics.figures import Figure, Table
from plymill.studies.player.figures import figures_of

PLAYERS, GAMES_OF_A_PLAYER, GAMES_OF_A_PAIR = 30, 160, 4


class Half(NamedTuple):
    tables: dict[str, Table]
    named: list[tuple[str, Figure]]  # each difference, with the name of its table


def players_of(game: bytes) -> tuple[bytes, ...]:
    return tuple(sorted(re.findall(rb'\[(?:White|Black) "(.*)"\]', game)))


def games_of_the_most_active(games: Sequence[bytes]) -> Iterator[bytes]:
    blitz = [game for game in games if game.startswith(b'[Event "Rated Blitz')]
    active = Counter(name for game in blitz for name in players_of(game))
    wanted = Counter({name: GAMES_OF_A_PLAYER for name, _ in active.most_common(PLAYERS)})
    random.Random(0).shuffle(blitz)
    # A game between two of them serves both.
    blitz.sort(key=lambda game: -len(wanted.keys() & players_of(game)))
    met = Counter[tuple[bytes, ...]]()
    for game in blitz:
        pair = players_of(game)
        if met[pair] < GAMES_OF_A_PAIR and any(wanted[name] > 0 for name in pair):
            met[pair] += 1
            wanted.subtract(pair)
            yield game


def half_of(lake: Path, player: str, parity: int) -> Half:
    with open_study(lake, StudyOptions(where=f"day(date) % 2 = {parity}")) as study:
        figures = figures_of(study, player)
    return Half(figures.tables, [(found.table, found.gap) for found in figures.named])


def repetition(gap: Figure, other_half: Table) -> Counter[str]:
    """Count the ways in which a named difference is there in the other half too."""
    gaps = other_half.where(statistic=gap.statistic, metric=gap.metric)
    gaps = [each for each in gaps if each.value is not None]
    again = next((each for each in gaps if each.key == gap.key), None)
    if again is None:
        return Counter(named=1)
    assert gap.value and again.value is not None and again.low and again.high
    sign = 1 if gap.value > 0 else -1
    has_sign, is_clear = sign * again.value > 0, min(sign * again.low, sign * again.high) > 0
    counts = Counter(named=1, measurable=1, same_sign=int(has_sign), clear=int(is_clear))
    # A reader takes "as Black" to mean more so than as White.
    if rest := [each for each in gaps if each is not again]:
        elsewhere = sum((each.value or 0) * each.n for each in rest) / sum(each.n for each in rest)
        counts.update(with_other_levels=1, beyond_them=int(sign * (again.value - elsewhere) > 0))
    return counts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dump", type=Path)
    parser.add_argument("lake", type=Path)
    given = parser.parse_args()
    if not given.lake.exists():
        with tempfile.TemporaryDirectory() as folder:
            dump = Path(folder, "active.pgn")
            dump.write_bytes(b"".join(games_of_the_most_active(real_games([given.dump]))))
            plymill.grade(dump, given.lake, preset="bulk")
    with plymill.connect(given.lake) as connection:
        query = f"SELECT player_id FROM players ORDER BY games DESC, player_id LIMIT {PLAYERS}"
        players = [player for (player,) in connection.sql(query).fetchall()]
    totals = defaultdict[str, Counter[str]](Counter)
    for player in players:
        halves = [half_of(given.lake, player, parity) for parity in (0, 1)]
        for half, other in (halves, halves[::-1]):
            for table, gap in half.named:
                counts = repetition(gap, other.tables[table])
                print(player, table, gap.metric, gap.level, f"{gap.value:+.3g}", dict(+counts))
                totals["whole games" if gap.split == ALL else f"by {gap.split}"].update(counts)
    for kind, counts in sorted(totals.items()):
        print(f"{kind}: {dict(counts)}")


if __name__ == "__main__":
    main()
