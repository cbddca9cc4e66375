"""The top moves pass: the engine's first few moves in every position that has a choice.

It goes from a game's first move to its last. So the hash table never holds what was played from a
position, and the played move is searched like any other.
"""

import dataclasses
import functools
import logging
from collections.abc import Iterator
from typing import Any

import chess
import pyarrow as pa

from plymill.base.errors import PlymillError
from plymill.schemas.analysis import EngineIdentity
from plymill.schemas.layers import MATCH_RATES, RANKED_PLIES, TOP_MOVES_LAYER, TopMovesSettings
from plymill.workers.engine.search import MATE, Limit, Line, UciPosition
from plymill.workers.engine.uci import Engine
from plymill.workers.passes.adaptive import DECIDED_CP
from plymill.workers.passes.checked_engine import CheckedEngine, CrashesEngine
from plymill.workers.passes.game import GameMoves, games_of

# Each later move gets this share of the first one's nodes. Much of its work is in the hash table.
_LATER_SHARE = 0.4
# After a position in which one side leads by this much, each search gets a share of its nodes.
_CLEAR_LEAD_CP, _CLEAR_LEAD_SHARE = 300, 0.4
# Only trivial positions get this deep, and there the engine would print a line for 245 depths.
_MOST_DEPTH = 40
# A later search is shorter, so its move goes before an earlier one only if it is this much better.
_OVERTAKING_CP = 25
_HASH_MEGABYTES, _NODES_A_MEGABYTE = (8, 256), 4_000

_log = logging.getLogger(__name__)


def top_moves_settings(
    analysis: str, engine: EngineIdentity, moves: int, nodes: int
) -> TopMovesSettings:
    least, most = _HASH_MEGABYTES
    megabytes = min(max(nodes // _NODES_A_MEGABYTE, least), most)
    return TopMovesSettings(analysis, TOP_MOVES_LAYER.version, engine, moves, nodes, megabytes)


def rank_moves(
    engine: Engine, settings: TopMovesSettings, games: pa.Table, plies: pa.Table
) -> dict[str, pa.Table]:
    """Make the layer's tables for these games. A game that crashes the engine gets none."""
    checked = CheckedEngine(engine, settings.engine)
    ranks, rates = [RANKED_PLIES.empty_table()], list[dict[str, Any]]()
    for game, month in zip(games_of(games, plies), games["month"].to_pylist(), strict=True):
        rows = checked.attempt(game.id, functools.partial(_rows_of, engine, settings, game))
        if isinstance(rows, CrashesEngine):
            _log.warning("Game %s gets no top moves. %s", game.id, rows.detail)
            continue
        key = {"analysis": settings.analysis, "month": month, "game_id": game.id}
        ranks.append(pa.Table.from_pylist([key | row for row in rows], RANKED_PLIES))
        rates += (key | side for side in _match_rates(game, rows))
    return {
        "ranked_plies": pa.concat_tables(ranks),
        "match_rates": pa.Table.from_pylist(rates, MATCH_RATES),
    }


def _match_rates(game: GameMoves, rows: list[dict[str, Any]]) -> Iterator[dict[str, Any]]:
    """Give each side's rate. A forced move is a match, as it is by an analysis's `best_uci`."""
    matches = game.forced | {row["ply"] - 1 for row in rows if row["move_rank"] == 1}
    for sign, color in ((1, "white"), (-1, "black")):
        if own := [
            index in matches for index in range(len(game.moves)) if game.sign(index) == sign
        ]:
            yield {"color": color, "engine_match_rate": sum(own) / len(own)}


def _rows_of(engine: Engine, settings: TopMovesSettings, game: GameMoves) -> list[dict[str, Any]]:
    engine.new_game(hash_megabytes=settings.hash_megabytes, chess960=game.chess960)
    rows, nodes = [], settings.nodes
    for index, (played, board) in enumerate(zip(game.moves, game.boards(), strict=False)):
        if index in game.forced:
            continue
        found = list(_searched_in_turn(engine, game.position(index), board, settings.moves, nodes))
        sign = game.sign(index)
        top = ranked(found, sign)
        moves = [line.moves[0] for line in top]
        mover_cps = [sign * line.score.clamped(DECIDED_CP, sign) for line in top]
        is_clear = abs(mover_cps[0]) >= _CLEAR_LEAD_CP
        nodes = round(_CLEAR_LEAD_SHARE * settings.nodes) if is_clear else settings.nodes
        rows.append(
            {
                "ply": index + 1,
                "move_rank": moves.index(played) + 1 if played in moves else None,
                "is_top_move": played in moves,
                "top_gap_cp": mover_cps[0] - mover_cps[1] if len(top) > 1 else None,
                "top_mover_cps": mover_cps,
                "sans": [board.san(chess.Move.from_uci(move)) for move in moves],
                "ucis": moves,
                "eval_cps": [line.score.cp for line in top],
                "eval_mates": [line.score.mate for line in top],
                "depths": [line.depth for line in top],
            }
        )
    return rows


def _searched_in_turn(
    engine: Engine, position: UciPosition, board: chess.Board, moves: int, nodes: int
) -> Iterator[Line]:
    """Find the best move, then the best of the others, and so on.

    One search with several lines would share its nodes equally, and find the best move less often.
    """
    left = [move.uci() for move in board.legal_moves]
    for number in range(min(moves, len(left))):
        limit = Limit(_MOST_DEPTH, round(_LATER_SHARE * nodes) if number else nodes)
        line = engine.analyse(position, limit, among=left).best
        if line.moves[0] not in left:
            raise PlymillError(
                f"The engine {engine.path} ignores `searchmoves`, which --top-moves needs. "
                "Use Stockfish."
            )
        yield line
        left.remove(line.moves[0])


def ranked(found: list[Line], sign: int) -> list[Line]:
    """Order lines that were found in turn, with evals that never rise for the side to move.

    `sign` is 1 if that side is White, else -1. A move that seems only a little better than one
    that was found before it stays behind it, and takes its eval.
    """

    def value(line: Line) -> int:
        if line.score.mate is None:
            return sign * (line.score.cp or 0)
        mate = sign * line.score.mate
        # Any shorter mate overtakes a longer one.
        return (MATE if mate > 0 else -MATE) - 2 * _OVERTAKING_CP * mate

    top: list[Line] = []
    for line in found:
        place = sum(value(line) <= value(earlier) + _OVERTAKING_CP for earlier in top)
        if place and value(line) > value(top[place - 1]):
            line = dataclasses.replace(line, score=top[place - 1].score)
        top.insert(place, line)
    return top
