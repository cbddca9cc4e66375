"""A player's best and worst games, and their costliest moves."""

import re
from typing import Any

import chess
import pyarrow as pa

from plymill.schemas.scores import METHOD_MOVES, PLAYER_GAMES
from plymill.schemas.tables import GAMES, TEXT, column, conform
from plymill.statistics.workspace import Workspace

_GAMES_EACH = 5
_MOVES = 6
_LICHESS_GAME = re.compile(r"https://lichess\.org/\w{8}")

_GAME = [
    GAMES.field("game_id"),
    GAMES.field("url"),
    *map(PLAYER_GAMES.field, ("date", "speed", "color", "opponent")),
]
EXTREME_GAMES = pa.schema(
    [
        column("kind", TEXT, "`best` or `worst`."),
        *_GAME,
        PLAYER_GAMES.field("opponent_rating"),
        column("opening", TEXT, "The opening's name without its variation, or else its ECO code."),
        PLAYER_GAMES.field("score"),
        PLAYER_GAMES.field("skill"),
        column("accuracy", pa.float64(), "Game accuracy by `lichess`."),
    ]
)
COSTLIEST_MOVES = pa.schema(
    [
        *_GAME,
        column("link", TEXT, "The game's address; on Lichess, that of the position."),
        column("fen", TEXT, "The position before the move."),
        *map(METHOD_MOVES.field, ("ply", "move_number", "san", "uci", "best_uci")),
        column("best_san", TEXT, "The engine's first choice, in standard algebraic notation."),
        *map(METHOD_MOVES.field, ("win_percent_before", "win_loss", "clock_before_seconds")),
    ]
)


def extreme_games(workspace: Workspace) -> pa.Table:
    return conform(workspace.ask("extreme_games", count=_GAMES_EACH), EXTREME_GAMES)


def costliest_moves(workspace: Workspace) -> pa.Table:
    moves = workspace.ask("costliest_moves", count=_MOVES).to_pylist()
    return pa.Table.from_pylist([move | _position(move) for move in moves], COSTLIEST_MOVES)


def _position(move: dict[str, Any]) -> dict[str, str | None]:
    board = chess.Board(move["start_fen"], chess960=move["variant"] == "chess960")
    for uci in move["line"] or ():
        board.push(chess.Move.from_uci(uci))
    link, best = move["url"], move["best_uci"]
    if link and _LICHESS_GAME.fullmatch(link):
        link = f"{link}/{move['color']}#{board.ply()}"
    best_san = board.san(chess.Move.from_uci(best)) if best else None
    return {"fen": board.fen(), "link": link, "best_san": best_san}
