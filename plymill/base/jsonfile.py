"""Reading a small JSON file that a user names."""

from pathlib import Path
from typing import TypeVar

import msgspec

from plymill.base.errors import UsageError
from plymill.base.textfile import decode_text, read_small_file

Record = TypeVar("Record")


def read_json_file(file: Path, record: type[Record], noun: str, cure: str) -> Record:
    """Return the file as a record. `noun` and `cure` complete the error if it is not one."""
    content = read_small_file(file, "JSON")
    try:
        return msgspec.json.decode(decode_text(content), type=record)
    except (msgspec.DecodeError, RecursionError) as error:
        raise UsageError(
            f"{file} is not {noun} that this plymill can use ({error}). {cure}"
        ) from error
