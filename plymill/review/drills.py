"""Drills for a person, and for a Lichess study."""

import logging
from typing import Any, BinaryIO

import msgspec
import pyarrow as pa

from plymill.base.formats import format_table
from plymill.review.lines import LINE_PLIES, cause_lines
from plymill.review.pgn import for_terminal, puzzle_pgn
from plymill.review.review import LOOKS, Why
from plymill.review.wording import CAUSES_ADVICE, causes_command

STUDY_CHAPTERS = 64  # Lichess's limit

_log = logging.getLogger(__name__)


def drill_table(drills: pa.Table) -> str:
    """Show rows of `drills` in a terminal, each with its cause and its lines below it."""
    rows = drills.to_pylist()
    names, rule, *cells = format_table(pa.Table.from_pylist(list(map(_row, rows)))).split("\n")
    lines = [names, rule]
    for drill, line in zip(rows, cells, strict=False):
        lines += [line, *(f"    {text}" for text in _cause(drill))]
    if lacking := next((drill for drill in rows if not drill["cause"]), None):
        lines += [CAUSES_ADVICE, causes_command(lacking["analysis"])]
    return "".join(f"{line}\n" for line in lines)


def _cause(drill: dict[str, Any]) -> list[str]:
    if not drill["cause"]:
        return []
    # A sentence on what was missed is about its own line, which the deeper search may not share.
    better = drill["missed_line"] or " ".join(drill["best_line"].split()[:LINE_PLIES])
    why = msgspec.convert(drill | {"better_line": better}, Why)
    number = int(drill["fen"].split()[-1])
    return [f"It {why.explanation}.", *cause_lines(number, drill["color"], drill["san"], why)]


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
