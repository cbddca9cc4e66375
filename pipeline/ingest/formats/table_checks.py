"""Refusing a table that holds no moves, and saying what was not understood in one that does."""

import logging
from collections.abc import Mapping

import numpy as np
import pyarrow as pa

from plymill.base.plaintext import printable
from plymill.pipeline.ingest.dump_errors import DamageError
from plymill.pipeline.ingest.formats.table_columns import Layout, listed, tag_values
from plymill.pipeline.ingest.formats.table_games import ReadMoves
from plymill.pipeline.ingest.formats.table_moves import are_counts
from plymill.pipeline.ingest.formats.table_results import RESULT_KEYS, spelled_result
from plymill.pipeline.pgn.sites import ID_TAGS
from plymill.pipeline.pgn.tags import DatePlayed, parse_date

log = logging.getLogger(__name__)

_ROWS_TO_JUDGE = 100
_SHOWN_CHARACTERS = 40
_UNCLEAR_DATES = (
    "%s has dates such as '%s', whose day and month are not clear. Those games have no date. "
    "Write dates as 2024-02-01."
)
_UNCLEAR_RESULTS = (
    "%s has results such as '%s', which do not say who won. Those games have no result unless "
    "their moves show it. Write results as 1-0, 0-1 or 1/2-1/2."
)


class TableChecks:
    """Looks at each batch of one table, and warns of each kind of fault once."""

    def __init__(self, layout: Layout, dump_name: str) -> None:
        self._layout, self._name = layout, printable(dump_name)
        self._has_begun = False
        self._not_yet_given = {
            _UNCLEAR_DATES: _unclear_date,
            _UNCLEAR_RESULTS: self._unclear_result,
        }

    def require_moves(self, read_moves: ReadMoves, row_count: int) -> None:
        """Refuse a table whose first rows have a number in place of their moves."""
        cells = read_moves(np.arange(min(row_count, _ROWS_TO_JUDGE)))
        if are_counts(cell for cell in cells if isinstance(cell, bytes)):
            raise DamageError(
                f"has numbers in its column `{self._layout.names[self._layout.moves]}`, not "
                "moves. Export the games with their moves, such as `e4 e5 Nf3`, or as PGN."
            )

    def warn(self, columns: Mapping[str, pa.Array]) -> None:
        if not self._has_begun:
            self._has_begun = True
            self._warn_of_columns()
        for warning, find_example in list(self._not_yet_given.items()):
            if example := find_example(columns):
                del self._not_yet_given[warning]
                log.warning(warning, self._name, printable(example[:_SHOWN_CHARACTERS]))

    def _warn_of_columns(self) -> None:
        """Names the unknown columns, if they may hold something that the games lack."""
        layout = self._layout
        present = {*map(str.lower, layout.tags), *layout.result_tags}
        wanted = {
            "players": ("white", "black"),
            "ratings": ("whiteelo", "blackelo"),
            "result": RESULT_KEYS,
            "date": ("date", "utcdate"),
            "address": ID_TAGS,
        }
        lacking = [what for what, tags in wanted.items() if present.isdisjoint(tags)]
        if lacking and layout.unknown_names and not layout.has_whole_games:
            log.warning(
                "%s has no column that plymill knows for a game's %s. It does not know these: %s. "
                "If one of them holds that, rename it as docs/reference/inputs.md shows.",
                self._name,
                " or ".join(lacking),
                printable(listed(layout.unknown_names)),
            )

    def _unclear_result(self, columns: Mapping[str, pa.Array]) -> str | None:
        if self._layout.has_whole_games or list(self._layout.result_tags) != ["result"]:
            return None
        texts = _distinct("Result", columns)
        return next((t for t in texts if t not in ("*", "?") and not spelled_result(t)), None)


def _distinct(tag: str, columns: Mapping[str, pa.Array]) -> list[str]:
    if tag not in columns:
        return []
    texts: list[str] = tag_values(tag.lower(), columns[tag].unique()).drop_null().to_pylist()
    return texts


def _unclear_date(columns: Mapping[str, pa.Array]) -> str | None:
    """Returns a date in a style that a spreadsheet's user chose, such as 01/02/2024."""
    texts = (text for tag in ("UTCDate", "Date") for text in _distinct(tag, columns))
    return next((t for t in texts if "?" not in t and parse_date(None, t) == DatePlayed()), None)
