"""Maia's speed on one core, and how many human moves it predicts.

python -m ops.benchmarks.maia WEIGHTS_FOLDER GAMES.pgn [--positions N]
"""

import argparse
import sys
import time
from collections.abc import Iterator
from pathlib import Path

import chess
import chess.pgn

from ops.benchmarks.measure import hardware
from plymill.pipeline.pgn.tags import parse_rating
from plymill.workers.maia.encoding import encode_game
from plymill.workers.maia.network import MaiaNetwork
from plymill.workers.maia.weights import (
    OFFICIAL,
    file_name,
    find_weights,
    load_model,
    nearest_model,
)

TARGET_PER_SECOND = 600


def games(file: Path) -> Iterator[tuple[list[str], list[int]]]:
    """The moves of each standard game, and the models that judge White and Black."""
    with file.open(encoding="utf-8") as stream:
        while game := chess.pgn.read_game(stream):
            if game.board() == chess.Board():
                opponents = (parse_rating(game.headers.get(t)) for t in ("BlackElo", "WhiteElo"))
                yield [m.uci() for m in game.mainline_moves()], [*map(nearest_model, opponents)]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("weights", type=Path)
    parser.add_argument("games", type=Path)
    parser.add_argument("--positions", type=int, default=10_000)
    arguments = parser.parse_args()
    weights = find_weights(arguments.weights)
    networks = {
        model: MaiaNetwork(load_model(weights.folder / name, weights.hashes[name]))
        for model, name in zip(OFFICIAL, map(file_name, OFFICIAL), strict=True)
    }
    positions = hits = 0
    seconds = 0.0
    for moves, models in games(arguments.games):
        started = time.process_time()
        for ply, position in enumerate(encode_game(chess.STARTING_FEN, moves, range(len(moves)))):
            policy = networks[models[ply % 2]].policy(position)
            hits += max(policy, key=policy.__getitem__) == moves[ply]
        seconds += time.process_time() - started
        positions += len(moves)
        if positions >= arguments.positions:
            break
    print(f"{hardware()}; one thread, replay and encoding included")
    print(f"{positions / seconds:,.0f} positions a CPU-second (target {TARGET_PER_SECOND})")
    print(f"{hits / positions:.1%} of {positions:,} human moves predicted")
    return int(positions / seconds < TARGET_PER_SECOND)


if __name__ == "__main__":
    sys.exit(main())
