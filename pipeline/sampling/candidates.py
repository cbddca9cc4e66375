"""The rows of a selected game, whether it comes as text from a dump or as rows from a run."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from plymill.pipeline.lake.nesting import nested_plies, unnested
from plymill.pipeline.pgn.game_rows import STARTING_EVAL_CP
from plymill.pipeline.pgn.replay import Replayed, replay_games
from plymill.pipeline.pgn.start import read_start
from plymill.schemas.tables import GAMES, PLIES, REJECTS, conform, with_columns

# The columns of `plies` that are the same under every analysis, apart from the game's own.
PLAYED_COLUMNS = [
    *("ply", "color", "san", "uci", "legal_moves", "clock_seconds", "elapsed_seconds"),
    *("phase", "lichess_phase"),
]


def with_plies(games: pa.Table, plies: pa.Table) -> pa.Table:
    """Stored games as candidates. `plies` have PLAYED_COLUMNS, and follow the order of `games`."""
    # The text is never parsed. It is what `rejects` shows, should the engine crash on the game.
    lists = nested_plies(games, plies)
    moves = pa.ListArray.from_arrays(lists.offsets, lists.values.field("san"))
    return with_columns(games, {"plies": lists, "text": pc.binary_join(moves, " ")})


def read_candidates(candidates: pa.Table, *, embedded_evals: bool) -> Replayed:
    """Fill every column that needs no engine, book or labels, keeping the candidates' order."""
    if "plies" not in candidates.column_names:
        return replay_games(candidates, embedded_evals=embedded_evals)
    starts = map(read_start, candidates["variant"].to_pylist(), candidates["start_fen"].to_pylist())
    start_evals = [STARTING_EVAL_CP if start.is_starting_array else None for start in starts]
    games = with_columns(candidates, {"start_eval_cp": pa.array(start_evals, pa.int32())})
    owners = np.repeat(np.arange(len(games)), games["ply_count"].to_numpy())
    keys = {name: games[name].take(owners) for name in ("month", "game_id")}
    plies = with_columns(unnested(games["plies"]), keys)
    return Replayed(conform(games, GAMES), conform(plies, PLIES), REJECTS.empty_table(), [])
