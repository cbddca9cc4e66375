"""The script that people write: python-chess's `engine.analyse` at a fixed depth over each game.

    python -m ops.benchmarks.engine_baseline GAMES.pgn ENGINE DEPTH

Prints a JSON line for each game, with [cp, mate, best move, nodes] for each position.
"""

import json
import sys
from pathlib import Path

import chess.engine
import chess.pgn


def main(games: str, path: str, depth: str) -> None:
    limit = chess.engine.Limit(depth=int(depth))
    with Path(games).open() as stream, chess.engine.SimpleEngine.popen_uci(path) as engine:
        while game := chess.pgn.read_game(stream):
            positions = []
            board = game.board()
            for move in [None, *game.mainline_moves()]:
                if move:
                    board.push(move)
                info = engine.analyse(board, limit, game=game)
                score = info["score"].white()
                best = info["pv"][0].uci() if info.get("pv") else None
                positions.append([score.score(), score.mate(), best, info.get("nodes", 0)])
            print(json.dumps(positions))


if __name__ == "__main__":
    main(*sys.argv[1:])
