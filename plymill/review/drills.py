"""Drills for a person, and for a Lichess study."""

import logging
from typing import Any, BinaryIO

import pyarrow as pa

from plymill.review.pgn import for_terminal, puzzle_pgn
from plymill.review.review import LOOKS

STUDY_CHAPTERS = 64  # Lichess's limit

_log = logging.getLogger(__name__)


def drill_summary(drills: pa.Table) -> pa.Table:
    """Rows of `drills`, cut to what fits a terminal."""
    return pa.Table.from_pylist([_row(drill) for drill in drills.to_pylist()])


def _row(drill: dict[str, Any]) -> dict[str, Any]:
    number = drill["fen"].split()[-1] + ("." if drill["color"] == "white" else "...")
    return {
        "player": drill["player"] or "?",
        "game_id": drill["game_id"],
        "played": f"{number} {drill['san']}{LOOKS[drill['judgement']].mark}",
        "better": ", ".join([drill["best_san"], *drill["alternatives"]]),
        "loss": round(drill["win_loss"], 1),
        "findability": round(drill["findability"], 2),
        "instructiveness": round(drill["instructiveness"], 1),
        "maia_tags": " ".join(drill["maia_tags"]),
    }


def write_puzzles(drills: pa.RecordBatchReader, stream: BinaryIO) -> None:
    count = 0
    for batch in drills:
        count += batch.num_rows
        text = "".join(map(puzzle_pgn, batch.to_pylist()))
        stream.write((for_terminal(text) if stream.isatty() else text).encode())
    if count > STUDY_CHAPTERS:
        _log.info(
            "Wrote %d puzzles. A Lichess study holds the first %d; --limit writes fewer.",
            *(count, STUDY_CHAPTERS),
        )
