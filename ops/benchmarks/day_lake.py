"""Build a lake the size of a day of Lichess, through Celery, for the other benchmarks to read.

    python -m ops.benchmarks.day_lake LAKE GAMES_WITH_EVALS.pgn... [--games 3300000]

The files take turns to supply a game. Each copy gets a new id, new names and the same date.
"""

import argparse
import itertools
import random
import re
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

from ops.benchmarks.cluster import cpu_of, serving
from ops.benchmarks.dumps import fresh_id, real_games, write_frames
from ops.benchmarks.measure import PLYMILL, hardware, measure
from plymill.base.cores import core_count
from plymill.pipeline.lake.lake import Lake

DAY_GAMES = 3_300_000
# Each real player becomes many, who play about this many times as often as the real one did.
COPIES_PER_NAME = 5

_REPLACED_TAGS = re.compile(rb'^\[(?:Site|GameId|Date|UTCDate|White|Black) ".*\n', re.MULTILINE)
_NEW_TAGS = (
    b'[Site "https://lichess.org/%s"]\n[UTCDate "2026.06.15"]\n[White "%s_%d"]\n[Black "%s_%d"]\n'
)


def copies(games: Sequence[bytes], count: int, chance: random.Random) -> Iterator[bytes]:
    """The games over and over, with enough names for `count` of them."""
    namesakes = max(1, count // len(games) // COPIES_PER_NAME)
    sources = [
        (_tag(game, b"White"), _tag(game, b"Black"), *_REPLACED_TAGS.sub(b"", game).split(b"\n", 1))
        for game in games
    ]
    for white, black, event, rest in itertools.cycle(sources):
        names = (white, chance.randrange(namesakes), black, chance.randrange(namesakes))
        yield event + b"\n" + _NEW_TAGS % (fresh_id(chance), *names) + rest


def _tag(game: bytes, name: bytes) -> bytes:
    found = re.search(rb'\[%s "(.*)"\]' % name, game)
    return found[1] if found else b"player"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("lake", type=Path)
    parser.add_argument("files", nargs="+", type=Path, help="Lichess PGN with [%%eval]")
    parser.add_argument("--games", type=int, default=DAY_GAMES)
    given = parser.parse_args()
    chance, each = random.Random(0), given.games // len(given.files)
    supplies = [copies(real_games([file]), each, chance) for file in given.files]
    games = itertools.islice(map(next, itertools.cycle(supplies)), given.games)
    with tempfile.TemporaryDirectory(prefix="plymill-day-") as name:
        folder = Path(name)
        write_frames(dump := folder / "day.pgn.zst", games)
        flags = ("--jobs", core_count(), "--dump-root", folder)
        with serving(folder, given.lake.resolve(), 1, *flags) as (place, workers):
            before = cpu_of(workers)
            run = measure([*PLYMILL, "grade", dump, "--evals", "embedded", *place])
            workers_cpu = cpu_of(workers) - before
    state = Lake.open(given.lake).state
    plies = sum(file.rows for file in state.files_of("plies"))
    size = sum(file.size for file in state.files.values())
    print(run.output)
    print(
        f"{plies:,} plies in {len(state.parts()):,} parts, {size / 1e9:.2f} GB, on {hardware()}. "
        f"It took {run.wall_seconds:.0f} s, and {workers_cpu:.0f} CPU-s of the workers. The "
        f"coordinator took {run.cpu_seconds:.0f} CPU-s and {run.peak_megabytes:.0f} MB."
    )


if __name__ == "__main__":
    main()
