"""A player's best and worst games, their costliest moves, and examples of what to work on."""

import re
from collections.abc import Sequence
from typing import Any

import chess
import pyarrow as pa

from plymill.base.sqltext import quoted
from plymill.review.lines import LINE_PLIES
from plymill.schemas.layers import CAUSES, ERRORS
from plymill.schemas.scores import METHOD_MOVES, PLAYER_GAMES
from plymill.schemas.tables import EVENT_COLUMNS, GAMES, TEXT, column, conform
from plymill.statistics.figures import Figure
from plymill.statistics.workspace import Workspace

Row = dict[str, Any]

_GAMES_EACH = 5
_MOVES = 6
_EXAMPLES = 3
_LICHESS_GAME = re.compile(r"https://lichess\.org/\w{8}")

_YEAR = pa.schema(EVENT_COLUMNS).field("year")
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
        _YEAR,
    ]
)
COSTLIEST_MOVES = pa.schema(
    [
        *_GAME,
        column("link", TEXT, "The game's address; on Lichess, that of the position."),
        column("fen", TEXT, "The position before the move."),
        *map(METHOD_MOVES.field, ("ply", "move_number", "san", "uci")),
        column("best_uci", TEXT, "The better move, by `--causes`, `--lines` or else the analysis."),
        column("best_san", TEXT, "The same in standard algebraic notation."),
        *map(METHOD_MOVES.field, ("win_percent_before", "win_loss", "clock_before_seconds")),
        column("best_line", TEXT, "The line that begins with it, after `--causes` or `--lines`."),
        *map(CAUSES.field, ("cause", "refutation")),
        column(
            "explanation",
            TEXT,
            "What the move does, such as `misses a mate in 2`. Without `--causes`, only of a mate.",
        ),
        ERRORS.field("is_cleared"),
        _YEAR,
    ]
)
EXAMPLES = pa.schema(
    [
        column("metric", TEXT, "The measure of the figure that the move is an example of."),
        column("subset", TEXT, "That figure's colour, or `all`."),
        column("level", TEXT, "That figure's phase or opening, or `all`."),
        *COSTLIEST_MOVES,
    ]
)


def extreme_games(workspace: Workspace) -> pa.Table:
    return conform(workspace.ask("extreme_games", count=_GAMES_EACH), EXTREME_GAMES)


def costliest_moves(workspace: Workspace) -> pa.Table:
    return pa.Table.from_pylist(_costliest(workspace, "true", _MOVES), COSTLIEST_MOVES)


def examples_of(workspace: Workspace, means: Sequence[Figure]) -> pa.Table:
    """List the costliest errors behind each mean, which is of a kind of error, phase or opening."""
    moves = [
        move | {"metric": mean.metric, "subset": mean.subset, "level": mean.level}
        for mean in means
        for move in _costliest(workspace, f"is_error AND {_is_behind(mean)}", _EXAMPLES)
    ]
    return pa.Table.from_pylist(moves, EXAMPLES)


def _is_behind(mean: Figure) -> str:
    """Write the SQL that is true for the moves that add to a mean."""
    place = {
        "phase": f"lichess_phase = {quoted(mean.level)}",
        "opening": f"opening = {quoted(mean.level)} AND color = {quoted(mean.subset)}",
    }
    return f"{mean.metric} > 0 AND {place.get(mean.split, 'true')}"


def _costliest(workspace: Workspace, condition: str, count: int) -> list[Row]:
    moves = workspace.ask("costliest_moves", condition=condition, count=count).to_pylist()
    if not moves:
        return []
    answers = workspace.ask("answers", games=[move["game_id"] for move in moves]).to_pylist()
    by_move = {(answer["game_id"], answer["ply"]): answer for answer in answers}
    moves = [
        move | _answer(move, by_move.get((move["game_id"], move["ply"]), {})) for move in moves
    ]
    return [move | _position(move) for move in moves]


def _answer(move: Row, layers: Row) -> Row:
    """Give the better move, its line and the cause, from the layers that have this move."""
    if layers.get("is_cleared"):
        return {"is_cleared": True, "best_uci": layers["searched_uci"]}
    answer = layers | {"explanation": layers.get("explanation") or _effect_on_mate(move)}
    # An explanation speaks of its own better move, so that comes first.
    if layers.get("better_uci"):
        return answer | {"best_uci": layers["better_uci"], "best_line": layers["better_line"]}
    if layers.get("searched_uci"):
        line = " ".join(layers["searched_line"].split()[:LINE_PLIES])
        return answer | {"best_uci": layers["searched_uci"], "best_line": line}
    return answer


def _effect_on_mate(move: Row) -> str | None:
    before, after = move["mate_before"] or 0, move["mate_after"] or 0
    if after < 0 <= before:
        return "allows a forced mate"
    return "misses a forced mate" if after == 0 < before else None


def _position(move: Row) -> dict[str, str | None]:
    board = chess.Board(move["start_fen"], chess960=move["variant"] == "chess960")
    for earlier in move["line"] or ():
        board.push(chess.Move.from_uci(earlier["uci"]))
    link, best = move["url"], move["best_uci"]
    if link and _LICHESS_GAME.fullmatch(link):
        link = f"{link}/{move['color']}#{board.ply()}"
    best_san = board.san(chess.Move.from_uci(best)) if best else None
    return {"fen": board.fen(), "link": link, "best_san": best_san}
