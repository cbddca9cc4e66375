"""`--evals embedded` from compressed dump to committed Parquet, beside a `read_game` loop.

python -m ops.benchmarks.embedded GAMES_WITH_EVALS.pgn... [--games 100000]
"""

import argparse
import io
import tempfile
import time
from pathlib import Path

import chess.pgn

import plymill
from ops.benchmarks.dumps import real_games, write_dump
from ops.benchmarks.measure import PLYMILL, hardware, measure

BASELINE_GAMES = 250


def read_game_plies_per_second(games: list[bytes]) -> float:
    """The script that people write: evals, clocks and legal-move counts, and nothing stored."""
    stream = io.StringIO(b"".join(games[:BASELINE_GAMES]).decode())
    started, rows = time.process_time(), []
    while (game := chess.pgn.read_game(stream)) is not None:
        board = game.board()
        for node in game.mainline():
            rows.append((node.eval(), node.clock(), board.legal_moves.count()))
            board.push(node.move)
    return len(rows) / (time.process_time() - started)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path, help="plain Lichess PGN with [%%eval]")
    parser.add_argument("--games", type=int, default=100_000)
    arguments = parser.parse_args()
    sources = real_games(arguments.files)
    with tempfile.TemporaryDirectory() as folder:
        dump, lake = Path(folder) / "month.pgn.zst", Path(folder) / "lake"
        write_dump(dump, sources, arguments.games * sum(map(len, sources)) // len(sources))
        before = read_game_plies_per_second(sources)
        ours = measure([*PLYMILL, "grade", dump, "--lake", lake, "--evals", "embedded"])
        baseline = (before + read_game_plies_per_second(sources)) / 2
        ((plies,),) = plymill.connect(lake).sql("SELECT count(*) FROM plies").fetchall()
    rate = plies / ours.cpu_seconds
    print(hardware())
    print(f"plymill    {rate:9,.0f} plies a CPU-second: {plies:,} in {ours.cpu_seconds:.1f} CPU-s")
    print(f"read_game  {baseline:9,.0f} plies a CPU-second")
    print(f"plymill is {rate / baseline:.1f} times as fast (target: at least 15)")
    print(f"largest process {ours.peak_megabytes:.0f} MB")


if __name__ == "__main__":
    main()
