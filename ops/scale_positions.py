"""Write the positions on which an engine's centipawn scale is measured.

    python -m ops.scale_positions STOCKFISH_17_1 > workers/model/scale.json

They come from games that the engine plays against itself with many mistakes, so that level, better
and won positions of every phase occur about as often as in people's games.
"""

import random
import sys
from collections.abc import Iterator

import chess
import msgspec

from plymill.workers.engine.identity import identify
from plymill.workers.engine.search import Limit, UciPosition
from plymill.workers.engine.uci import Engine
from plymill.workers.model.scale import Yardstick, landmarks_of

_POSITIONS, _PLIES_APART = 400, 7
_RANDOM_PLIES, _CHANCE_OF_SLIP = 2, 0.07
_RESIGNS_AT_CP, _MOST_PLIES = 900, 90


def self_play(engine: Engine, chance: random.Random) -> Iterator[str]:
    board = chess.Board()
    engine.new_game(hash_megabytes=4)
    offset = chance.randrange(_PLIES_APART)
    while not board.is_game_over() and board.ply() < _MOST_PLIES:
        best = engine.search(UciPosition(board.fen()), Limit(depth=2)).best
        if abs(best.score.clamped(2000, 1)) > _RESIGNS_AT_CP:
            return
        moves = sorted(move.uci() for move in board.legal_moves)
        if board.ply() > 5 and board.ply() % _PLIES_APART == offset and len(moves) > 1:
            yield board.fen()
        slips = board.ply() < _RANDOM_PLIES or chance.random() < _CHANCE_OF_SLIP
        board.push_uci(chance.choice(moves) if slips else best.moves[0])


def main(path: str) -> None:
    chance = random.Random(0)
    fens: list[str] = []
    with Engine(path) as engine:
        while len(fens) < _POSITIONS:
            fens += self_play(engine, chance)
        chosen = tuple(fens[:_POSITIONS])
        made = Yardstick(identify(engine), landmarks_of(engine, chosen), chosen)
    print(msgspec.json.format(msgspec.json.encode(made), indent=1).decode())


if __name__ == "__main__":
    main(*sys.argv[1:])
