"""The `plies` rows of replayed games."""

import functools
from collections.abc import Sequence

import chess
import numpy as np
import numpy.typing as npt
import pyarrow as pa

from plymill.pipeline.pgn.annotations import Field
from plymill.pipeline.pgn.game import Game
from plymill.pipeline.pgn.lines import Ending, Lines, runs
from plymill.pipeline.pgn.phases import PHASES, lichess_phases, pawnbook_phases
from plymill.schemas.tables import PLIES, conform


def ply_rows(
    candidates: pa.Table, games: Sequence[Game], lines: Lines, *, embedded_evals: bool
) -> pa.Table:
    """Make the rows of `plies`. `candidates` and `games` must be in the order of `lines`."""
    counts = lines.ply_counts
    game = np.repeat(np.arange(len(counts)), counts)
    index = runs(0, counts)
    black_first = np.array([not game.start.white_moves_first for game in games], np.int64)
    phases = pa.array(PHASES)
    columns = {
        "month": candidates["month"].take(game),
        "game_id": candidates["game_id"].take(game),
        "ply": index + 1,
        "color": pa.array(["white", "black"]).take((index + black_first[game]) & 1),
        "san": lines.san,
        "uci": _uci_by_code().take(lines.moves),
        "legal_moves": lines.legal_moves,
        "clock_seconds": _nullable(lines.annotations[:, Field.CLOCK_SECONDS]),
        "elapsed_seconds": _nullable(lines.annotations[:, Field.ELAPSED_SECONDS]),
        "phase": phases.take(pawnbook_phases(lines.positions, counts)),
        "lichess_phase": phases.take(lichess_phases(lines.positions, counts)),
    }
    if embedded_evals:
        columns["eval_cp"], columns["eval_mate"] = _embedded_evals(lines)
        best = _nullable(lines.annotations[:, Field.BEST_MOVE]).cast(pa.int32())
        columns["best_uci"] = _uci_by_code().take(best)
    return conform(pa.table(columns), PLIES)


def _nullable(values: npt.NDArray[np.float64]) -> pa.Array:
    return pa.array(np.ascontiguousarray(values), mask=np.isnan(values))


def _embedded_evals(lines: Lines) -> tuple[pa.Array, pa.Array]:
    """The comments' evals, except that a finished position is scored by the rules."""
    cp = lines.annotations[:, Field.EVAL_CP].copy()
    mate = lines.annotations[:, Field.EVAL_MATE].copy()
    played = lines.ply_counts > 0
    last = (np.cumsum(lines.ply_counts) - 1)[played]
    endings = np.array([facts.ending for facts in lines.facts])[played]
    # Where the evals stopped before a stalemate, a 0 would lengthen the game that is scored.
    has_eval = ~(np.isnan(cp) & np.isnan(mate))
    evals_reach_end = has_eval[last] | (lines.ply_counts[played] == 1) | has_eval[last - 1]
    checkmates = last[endings == Ending.CHECKMATE]
    stalemates = last[(endings == Ending.STALEMATE) & evals_reach_end]
    cp[checkmates], mate[checkmates] = np.nan, 0
    cp[stalemates], mate[stalemates] = 0, np.nan
    return _nullable(cp), _nullable(mate)


@functools.cache
def _uci_by_code() -> pa.Array:
    squares = chess.SQUARE_NAMES
    plain = [origin + target for target in squares for origin in squares]
    promotions = [symbol or "" for symbol in chess.PIECE_SYMBOLS[: chess.QUEEN + 1]]
    return pa.array([move + promotion for promotion in promotions for move in plain])
