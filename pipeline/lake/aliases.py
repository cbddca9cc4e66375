"""Reading the user's file of aliases: a CSV file whose rows each join two spellings or ids."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from plymill.base.errors import UsageError
from plymill.base.plaintext import printable
from plymill.base.textfile import decode_text, read_small_file
from plymill.schemas.players import name_id, written_id

COLUMNS = ("alias", "player")
_MAX_MEBIBYTES = 32  # the draft for an archive of millions of games has several


@dataclass(frozen=True)
class Alias:
    """Two ids that are one player. The player keeps the second, unless only the first is FIDE's."""

    alias: str
    player: str
    place: str  # its line and file, for an error
    cells: tuple[str, str]  # the two as they are written


def read_aliases(location: str | None) -> tuple[Alias, ...]:
    """Read the rows that have a `player`. Other columns, such as notes, are ignored."""
    if not location:
        return ()
    text = decode_text(read_small_file(Path(location), "CSV", _MAX_MEBIBYTES))
    try:
        return tuple(_aliases(text, location))
    except csv.Error as error:
        raise UsageError(f"{location} is not a CSV file: {error}. Check its quotes.") from error


def aliases_text(aliases: Iterable[Alias]) -> str:
    """Return a file that reads back as these aliases. It has their ids, and none of the notes."""
    text = io.StringIO()
    rows = [COLUMNS, *((row.alias, row.player) for row in aliases)]
    csv.writer(text, lineterminator="\n").writerows(rows)
    return text.getvalue()


def _aliases(text: str, location: str) -> Iterator[Alias]:
    rows = _rows(text)
    lowered = ([cell.lower() for cell in cells] for _, cells in rows)
    if not (header := next((cells for cells in lowered if set(COLUMNS) <= set(cells)), None)):
        raise UsageError(
            f"{location} must be a CSV file whose header names the columns `alias` and "
            "`player`. `plymill aliases` writes a draft."
        )
    for line, cells in rows:
        place = f"Line {line} of {location}"
        if any(cells[len(header) :]):
            raise UsageError(f"{place} has too many cells. Put a name with a comma in quotes.")
        row = dict(zip(header, cells, strict=False))
        if row.get("player"):
            own = row.get("alias", ""), row["player"]
            yield Alias(_id(own[0], place), _id(own[1], place), place, own)


def _rows(text: str) -> Iterator[tuple[int, list[str]]]:
    """Yield the cells of each row that is not blank, with the number of its line."""
    # A spreadsheet's separator depends on the user's language, and names are full of commas.
    separator = re.search(r"(?i)(?:alias|player)[\" ]*([,;\t])", text)
    reader = csv.reader(
        io.StringIO(text), delimiter=separator[1] if separator else ",", skipinitialspace=True
    )
    for row in reader:
        cells = [cell.strip() for cell in row]
        if any(cells) and not cells[0].startswith(("#", "sep=")):
            yield reader.line_num, cells


def _id(cell: str, place: str) -> str:
    if "\n" in cell:
        raise UsageError(f"{place} ends a name of several lines. Check the quotes before it.")
    if cell.isdigit():
        raise UsageError(f"{place} has a number for a name. Write a FIDE id as fide:{cell}.")
    if found := written_id(cell) or name_id(cell):
        return found
    raise UsageError(printable(f"{place} has '{cell}', which names nobody. Remove the line."))
