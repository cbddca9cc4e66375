"""Reading a small JSON file that a user names."""

from pathlib import Path
from typing import TypeVar

import msgspec

from plymill.base.errors import UsageError
from plymill.base.textfile import decode_text

Record = TypeVar("Record")

_MAX_BYTES = 2**20


def read_json_file(file: Path, record: type[Record], noun: str, cure: str) -> Record:
    """Return the file as a record. `noun` and `cure` complete the error if it is not one."""
    try:
        with file.open("rb") as stream:
            return msgspec.json.decode(decode_text(stream.read(_MAX_BYTES)), type=record)
    except OSError as error:
        raise UsageError(f"Cannot read {file}: {error.strerror}. Check its path.") from error
    except (msgspec.DecodeError, RecursionError) as error:
        raise UsageError(
            f"{file} is not {noun} that this plymill can use ({error}). {cure}"
        ) from error
