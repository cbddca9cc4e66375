"""GAMES and PLIES rows for the engine pass, made with python-chess alone."""

from pathlib import Path

import chess
import chess.pgn
import msgspec
import pyarrow as pa

from plymill.schemas.analysis import Analysis, digest
from plymill.schemas.tables import GAMES, PLIES
from plymill.workers.engine.identity import identify
from plymill.workers.passes.evaluate import evaluate_games
from plymill.workers.passes.presets import Search
from tests.conftest import SAMPLE

RELEASED_ANALYSES = Path(__file__).parents[1] / "release" / "analyses"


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


def classics(count):
    games = []
    with SAMPLE.open() as file:
        for number in range(count):
            record = chess.pgn.read_game(file)
            sans = " ".join(node.san() for node in record.mainline())
            games.append(game(f"classic-{number}", sans, result=record.headers["Result"]))
    return games


def released(name):
    """Return an analysis as an earlier release recorded it, by the start of its name."""
    [file] = RELEASED_ANALYSES.glob(f"stockfish-{name}-*.json")
    return msgspec.json.decode(file.read_bytes(), type=Analysis)


def rows_digest(engine, analysis, games):
    if isinstance(analysis, str):
        analysis = Search(analysis).analysis(identify(engine))
    plies = evaluate_games(engine, analysis, *shard(*games)).plies
    columns = ["eval_cp", "eval_mate", "best_uci", "raw_cp", "raw_mate", "depth", "nodes"]
    return digest(plies.select(columns).to_pylist(), 12)
