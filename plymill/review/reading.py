"""Building a review from a lake. What the lake lacks is computed in memory, and never written."""

import datetime
from collections.abc import Iterator
from typing import Any

import chess
import duckdb
import msgspec
import pyarrow as pa

from plymill.base.assets import read_asset
from plymill.base.sqltext import render_sql
from plymill.pipeline.grading.book.marking import mark_book
from plymill.pipeline.grading.catalog import BUILT_IN_NAMES, SKILL
from plymill.pipeline.grading.scores import score_fitted, score_games, score_method, scores_layer
from plymill.pipeline.query.scope import Scope
from plymill.review.review import GameDetails, Move, Review, Score
from plymill.review.wording import causes_command
from plymill.schemas.method import Method
from plymill.schemas.tables import GAMES, PLIES, conform

Row = dict[str, Any]


def days_of(
    connection: duckdb.DuckDBPyConnection, game_id: str
) -> list[tuple[str, datetime.date | None]]:
    """The game's month and date, which say where its parts are.

    A search by id alone reads every file. After a compaction, `run_games` has far fewer files
    than `games`, but an interrupted run may not have listed the game.
    """
    query = "SELECT DISTINCT month, date FROM stored.{} WHERE game_id = ?"
    listed = connection.execute(query.format("run_games"), [game_id]).fetchall()
    return listed or connection.execute(query.format("games"), [game_id]).fetchall()


def analyses_with(connection: duckdb.DuckDBPyConnection, game_id: str) -> list[str]:
    query = "SELECT analysis FROM games WHERE game_id = ? ORDER BY ALL"
    return [analysis for (analysis,) in connection.execute(query, [game_id]).fetchall()]


def read_review(
    connection: duckdb.DuckDBPyConnection, scope: Scope, analysis: str, game_id: str, method: Method
) -> Review:
    """Review a game of the scope. The connection shows its snapshot, without its book."""
    methods, book = scope.methods, scope.book
    keys = {"analysis": analysis, "game_id": game_id}

    def select(query: str) -> pa.Table:
        return connection.sql(query, params=keys).to_arrow_table()

    its = "WHERE analysis = $analysis AND game_id = $game_id"
    games = conform(select(f"SELECT {', '.join(GAMES.names)} FROM games {its}"), GAMES)
    plies = conform(select(f"FROM plies {its} ORDER BY ply"), PLIES)
    if book:
        plies = mark_book(games, plies, book)
    answers = {row["ply"]: row for row in select(read_asset("review/answers.sql")).to_pylist()}
    causes = {row["ply"]: row for row in select(f"FROM stored.causes {its}").to_pylist()}
    lacks_causes = not causes and plies["judgement"].null_count < len(plies)
    game = msgspec.convert(games.to_pylist(maps_as_pydicts="lossy")[0], GameDetails)
    rows = _graded(connection, games, plies, method)
    phase = "phase" if method.name == "pawnbook" else "lichess_phase"
    if not book and all(
        part.layer("player_games", scores_layer().key) for part in scope.snapshot.parts
    ):
        built_in = select(f"FROM stored.player_games {its} ORDER BY color DESC")
    else:  # the view would compute and store the scores of whole parts
        built_in = score_games(games, plies)
    scores = [score for each in methods for score in _scores(games, plies, built_in, each, method)]
    scores.append(Score(SKILL, "skill", *built_in["skill"].to_pylist()))
    return Review(
        game=game,
        method=method.name,
        scores=tuple(scores),
        start_white_win_percent=_for_white(rows[0], "win_percent_before") if rows else None,
        moves=tuple(_moves(game.board(), rows, answers, causes, phase)),
        has_labels=method.labels.rule != "none",
        causes_command=causes_command(analysis, game_id) if lacks_causes else None,
    )


def _graded(
    connection: duckdb.DuckDBPyConnection, games: pa.Table, plies: pa.Table, method: Method
) -> list[Row]:
    """Grade each move. A method that defines no critical moves uses gchess's rule for them."""
    has_rule = (method.critical.min_win_loss, method.critical.below_accuracy) != (None, None)
    connection.register("game", games)
    connection.register("game_plies", plies)
    critical = method.name if has_rule else "gchess"
    connection.execute(render_sql("review/graded.sql", method=method.name, critical=critical))
    rows: list[Row] = connection.table("graded").to_arrow_table().to_pylist()
    return rows


def _scores(
    games: pa.Table, plies: pa.Table, built_in: pa.Table, method: Method, chosen: Method
) -> Iterator[Score]:
    """Yield a method's score, and its ACPL if it is chosen. `built_in` are `player_games` rows."""
    if method != chosen and not method.score_column:
        return
    if method.name == BUILT_IN_NAMES[0] or (method.name in BUILT_IN_NAMES and method != chosen):
        columns = {method.measure: built_in[method.score_column], "acpl": built_in["acpl"]}
        white, black = pa.table(columns).to_pylist()
    else:
        white, black = score_method(games, plies, method).to_pylist()
    if method.fit:
        rows = score_fitted(games, plies, method).to_pylist()
        found = {row["color"]: row[method.measure] for row in rows}
        yield Score(method.name, method.measure, found.get("white"), found.get("black"))
    elif method.score_column:
        yield Score(method.name, method.measure, white[method.measure], black[method.measure])
    if method == chosen:
        yield Score(method.name, "acpl", white["acpl"], black["acpl"])


def _for_white(row: Row, column: str) -> float | None:
    percent: float | None = row[column]
    return percent if percent is None or row["color"] == "white" else 100 - percent


def _moves(
    board: chess.Board, rows: list[Row], answers: dict[int, Row], causes: dict[int, Row], phase: str
) -> Iterator[Move]:
    for row in rows:
        answer, why = answers.get(row["ply"]), causes.get(row["ply"])
        best = (answer and answer["best_uci"]) or (why and why["better_uci"]) or row["best_uci"]
        better = None if best == row["uci"] else best
        derived = {
            "move_number": board.fullmove_number,
            "white_win_percent": _for_white(row, "win_percent_after"),
            "phase": row[phase],
            "better_uci": better,
            "better_san": better and board.san(chess.Move.from_uci(better)),
            "answer": answer,
            "why": why,
        }
        yield msgspec.convert(row | derived, Move)
        board.push(chess.Move.from_uci(row["uci"]))
