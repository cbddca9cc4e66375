"""Printing results to standard output or to a file."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import BinaryIO

import msgspec
import pyarrow as pa

from plymill.base.errors import UsageError
from plymill.base.formats import write_as
from plymill.base.outputs import output_file
from plymill.base.plaintext import printable, printable_json
from plymill.cli.options import running_command


@contextmanager
def destination(output: Path | None) -> Iterator[BinaryIO]:
    opened = output_file(output, running_command()) if output else nullcontext(sys.stdout.buffer)
    with opened as stream:
        yield stream
        stream.flush()


def write_text(text: str, output: Path | None = None) -> None:
    with destination(output) as stream:
        stream.write(text.encode())


def write_image(image: bytes, output: Path | None = None) -> None:
    if output is None and sys.stdout.isatty():
        raise UsageError("A chart cannot be shown in a terminal. Add --output FILE.")
    with destination(output) as stream:
        stream.write(image)


def write_lines(*lines: str) -> None:
    write_text("".join(f"{printable(line)}\n" for line in lines))


def write_json(value: object, output: Path | None = None) -> None:
    """One JSON document, from records, dataclasses and plain values."""
    document = msgspec.json.format(msgspec.json.encode(value)).decode()
    write_text(f"{printable_json(document)}\n", output)


def write_rows(
    rows: pa.Table | pa.RecordBatchReader, output_format: str, output: Path | None = None
) -> None:
    batches = rows.to_reader() if isinstance(rows, pa.Table) else rows
    if output_format == "parquet" and output is None and sys.stdout.isatty():
        raise UsageError("Parquet cannot be shown in a terminal. Add --output FILE.")
    with destination(output) as stream:
        write_as(output_format, batches, stream)
