"""Drills for a person, and for a Lichess study."""

import logging
from pathlib import Path
from typing import Any

import pyarrow as pa

from plymill.cli.output import destination, format_table, write_text
from plymill.pipeline.review.pgn import puzzle_pgn
from plymill.pipeline.review.review import LOOKS

STUDY_CHAPTERS = 64  # Lichess's limit

log = logging.getLogger(__name__)


def write_table(drills: pa.Table, shown: int, output: Path | None) -> None:
    rows = [_row(drill) for drill in drills.slice(0, shown).to_pylist()]
    text = format_table(pa.Table.from_pylist(rows)) if rows else "No drills.\n"
    if drills.num_rows > shown:
        text += f"The first {shown:,}; raise --limit for more.\n"
    write_text(text, output)


def _row(drill: dict[str, Any]) -> dict[str, Any]:
    number = drill["fen"].split()[-1] + ("." if drill["color"] == "white" else "...")
    return {
        "player": drill["player"] or "?",
        "game_id": drill["game_id"],
        "played": f"{number} {drill['san']}{LOOKS[drill['classification']].mark}",
        "better": ", ".join([drill["best_san"], *drill["alternatives"]]),
        "loss": round(drill["win_loss"], 1),
        "findability": round(drill["findability"], 2),
        "instructiveness": round(drill["instructiveness"], 1),
        "maia_tags": " ".join(drill["maia_tags"]),
    }


def write_puzzles(drills: pa.RecordBatchReader, output: Path | None) -> None:
    count = 0
    with destination(output) as stream:
        for batch in drills:
            count += batch.num_rows
            stream.write("".join(map(puzzle_pgn, batch.to_pylist())).encode())
    if count > STUDY_CHAPTERS:
        log.info(
            "Wrote %d puzzles. A Lichess study holds the first %d; --limit writes fewer.",
            *(count, STUDY_CHAPTERS),
        )
