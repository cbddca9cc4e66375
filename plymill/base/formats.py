"""Rows as a terminal table, CSV, JSON or Parquet."""

import datetime
import decimal
import json
import math
import sys
from collections.abc import Iterable, Iterator
from typing import Any, BinaryIO

import pyarrow as pa
from rich.cells import cell_len

from plymill.base.errors import UsageError
from plymill.base.plaintext import printable

# A table must be held in memory to be aligned; the other formats stream.
TABLE_ROW_LIMIT = 10_000
# Shown one column to a line, this many rows of `moves` already fill 5,000 lines.
WIDE_ROW_LIMIT = 100


def write_as(output_format: str, batches: pa.RecordBatchReader, stream: BinaryIO) -> None:
    writers = {"table": _table, "csv": _csv, "json": _json, "parquet": _parquet}
    writers[output_format](batches, stream)


def format_sections(sections: Iterable[tuple[str, pa.Table]]) -> str:
    """Tables for a person, each under its title."""
    return "\n".join(f"{title}\n\n{format_table(rows)}" for title, rows in sections)


def format_table(rows: pa.Table) -> str:
    """Aligned columns, with numbers to the right. rich's Table would take 7 s for 10,000 rows."""
    columns = []
    for name, values in zip(rows.column_names, rows.columns, strict=True):
        cells = [printable(name), *cell_texts(values.to_pylist(maps_as_pydicts="lossy"))]
        width = max(map(cell_len, cells))
        kinds = (pa.types.is_integer, pa.types.is_floating, pa.types.is_decimal)
        numeric = any(is_kind(values.type) for is_kind in kinds)
        gaps = (" " * (width - cell_len(cell)) for cell in cells)
        padded = [
            gap + cell if numeric else cell + gap for cell, gap in zip(cells, gaps, strict=True)
        ]
        columns.append([padded[0], "─" * width, *padded[1:]])
    return "".join("  ".join(line).rstrip() + "\n" for line in zip(*columns, strict=True))


def cell_texts(values: list[Any]) -> list[str]:
    """A column's values as text; floats share the fewest decimals, up to 4, that show them."""
    floats = [value for value in values if isinstance(value, float) and math.isfinite(value)]
    places = next((n for n in range(4) if all(round(x, n) == x for x in floats)), 4)

    def cell(value: object) -> str:
        if isinstance(value, float):
            return f"{value:.2e}" if 0 < abs(value) < 1e-4 else f"{value:.{places}f}"
        if isinstance(value, list | dict | pa.MonthDayNano):
            value = _plain(value)
        return "NULL" if value is None else printable(str(value))

    return [cell(value) for value in values]


def format_to_fit(batches: pa.RecordBatchReader, width: int) -> str:
    """A table, or one column to a line if the first rows are wider than `width`."""
    rows = _first_rows(batches, TABLE_ROW_LIMIT + 1)
    first = rows.slice(0, WIDE_ROW_LIMIT)
    rule = format_table(first).split("\n")[1]  # under the names, and as wide as the table
    if rows.num_columns > 1 and len(rule) > width:
        return _by_column(first) + _omission(rows, WIDE_ROW_LIMIT)
    return format_table(rows.slice(0, TABLE_ROW_LIMIT)) + _omission(rows, TABLE_ROW_LIMIT)


def _by_column(rows: pa.Table) -> str:
    names = [printable(name) for name in rows.column_names]
    if not rows.num_rows:
        return f"No rows. The columns are {', '.join(names)}.\n"
    width = max(map(cell_len, names))
    labels = [name + " " * (width - cell_len(name)) for name in names]
    columns = [cell_texts(values.to_pylist(maps_as_pydicts="lossy")) for values in rows.columns]
    lines = []
    for number, cells in enumerate(zip(*columns, strict=True), start=1):
        lines.append(f"── Row {number} ".ljust(width, "─"))
        lines += [f"{label}  {cell}".rstrip() for label, cell in zip(labels, cells, strict=True)]
    return "".join(f"{line}\n" for line in lines)


def _first_rows(batches: pa.RecordBatchReader, count: int) -> pa.Table:
    held: list[pa.RecordBatch] = []
    for batch in batches:
        held.append(batch)
        if sum(map(len, held)) >= count:
            break
    return pa.Table.from_batches(held, batches.schema).slice(0, count)


def _omission(rows: pa.Table, limit: int) -> str:
    return f"The first {limit:,} rows; --format csv gives all.\n" if len(rows) > limit else ""


def _table(batches: pa.RecordBatchReader, stream: BinaryIO) -> None:
    rows = _first_rows(batches, TABLE_ROW_LIMIT + 1)
    print(_omission(rows, TABLE_ROW_LIMIT), end="", file=sys.stderr)
    stream.write(format_table(rows.slice(0, TABLE_ROW_LIMIT)).encode())


def _plain(value: Any) -> Any:
    """The value, converted to a type that JSON has."""
    match value:
        case float() if not math.isfinite(value):
            return None
        case decimal.Decimal():
            return int(value) if value.as_tuple().exponent == 0 else float(value)
        case datetime.date() | datetime.time():
            return value.isoformat()
        case pa.MonthDayNano():
            return _interval_text(value)
        case dict():
            return {str(key): _plain(item) for key, item in value.items()}
        case list() | tuple():
            return [_plain(item) for item in value]
        case None | bool() | int() | float() | str():
            return value
    return str(value)


def _interval_text(interval: pa.MonthDayNano) -> str:
    """Write an interval as text that DuckDB reads back, such as `3 days 0:01:30`."""
    clock = datetime.timedelta(microseconds=abs(interval.nanoseconds) // 1000)
    hours, rest = divmod(clock, datetime.timedelta(hours=1))
    sign = "-" if interval.nanoseconds < 0 else ""
    time = f"{sign}{hours}:{str(rest).removeprefix('0:')}"
    counts = [(interval.months, "months"), (interval.days, "days")]
    return "".join(f"{count} {unit} " for count, unit in counts if count) + time


def _records(batches: Iterable[pa.RecordBatch]) -> Iterator[list[Any]]:
    for batch in batches:
        columns = [values.to_pylist(maps_as_pydicts="lossy") for values in batch.columns]
        yield from map(_plain, zip(*columns, strict=True))


def _json(batches: pa.RecordBatchReader, stream: BinaryIO) -> None:
    names = batches.schema.names
    if len(set(names)) < len(names):
        raise UsageError("Two columns have one name, which JSON cannot hold. Rename one with AS.")
    opener = "["
    for record in _records(batches):
        stream.write(f"{opener}\n{json.dumps(dict(zip(names, record, strict=True)))}".encode())
        opener = ","
    stream.write(b"[]\n" if opener == "[" else b"\n]\n")


def _csv_field(value: object, escape_controls: bool) -> str:
    if value is None:
        return ""
    if not isinstance(value, str):
        text = json.dumps(value, ensure_ascii=False)
    elif value.startswith(("=", "+", "-", "@", "\t", "\r")) and not _is_signed_number(value):
        text = "'" + value  # or a spreadsheet would run a player's name as a formula
    else:
        text = value
    if escape_controls:
        text = printable(text)
    if not text or any(character in text for character in ',"\r\n'):
        return '"' + text.replace('"', '""') + '"'
    return text


def _is_signed_number(text: str) -> bool:
    """Signed numbers and the `-` of an absent time control are not formulas."""
    return text[0] in "+-" and not text[1:].strip("0123456789.")


def _csv(batches: pa.RecordBatchReader, stream: BinaryIO) -> None:
    on_terminal = stream.isatty()

    def write(record: list[Any]) -> None:
        stream.write((",".join(_csv_field(v, on_terminal) for v in record) + "\n").encode())

    write(batches.schema.names)
    for record in _records(batches):
        write(record)


def _parquet(batches: pa.RecordBatchReader, stream: BinaryIO) -> None:
    import pyarrow.parquet as pq

    with pq.ParquetWriter(stream, batches.schema, compression="zstd") as writer:
        for batch in batches:
            writer.write_batch(batch)
