"""The script that people write for top moves: python-chess's `engine.analyse` with three lines.

    python -m ops.benchmarks.top_moves_baseline GAMES.pgn ENGINE depth 12
    python -m ops.benchmarks.top_moves_baseline GAMES.pgn ENGINE nodes 300000

Prints a JSON line for each game. For each position with a choice of moves, it has the ply of the
move that was played there, that move, and the engine's first three moves with their centipawns.
"""

import json
import sys
from pathlib import Path

import chess.engine
import chess.pgn

LINES = 3


def main(games: str, path: str, unit: str, amount: str) -> None:
    limit = chess.engine.Limit(**{unit: int(amount)})  # type: ignore[arg-type]
    with Path(games).open() as stream, chess.engine.SimpleEngine.popen_uci(path) as engine:
        while game := chess.pgn.read_game(stream):
            positions = []
            board = game.board()
            for ply, move in enumerate(game.mainline_moves(), start=1):
                if board.legal_moves.count() > 1:
                    lines = engine.analyse(board, limit, multipv=LINES, game=game)
                    top = [(line["pv"][0].uci(), line["score"].relative.score()) for line in lines]
                    positions.append([ply, move.uci(), top])
                board.push(move)
            print(json.dumps(positions), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
