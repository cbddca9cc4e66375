"""GAMES and PLIES rows for the engine pass, made with python-chess alone."""

import chess
import pyarrow as pa

from plymill.schemas.tables import GAMES, PLIES


def game(game_id, sans, fen=chess.STARTING_FEN, *, chess960=False, result=None):
    board = chess.Board(fen, chess960=chess960)
    plies = []
    for ply, san in enumerate(sans.split(), start=1):
        legal_moves = board.legal_moves.count()
        uci = board.push_san(san).uci()
        plies.append(
            {"game_id": game_id, "ply": ply, "san": san, "uci": uci, "legal_moves": legal_moves}
        )
    set_up = fen != chess.STARTING_FEN and not chess960
    row = {
        "game_id": game_id,
        "start_fen": fen,
        "variant": "chess960" if chess960 else "from_position" if set_up else "standard",
        "start_eval_cp": None if set_up else 15,
        "result": result,
        "ply_count": len(plies),
    }
    return row, plies


def shard(*games):
    return (
        pa.Table.from_pylist([row for row, _ in games], GAMES),
        pa.Table.from_pylist([ply for _, plies in games for ply in plies], PLIES),
    )
