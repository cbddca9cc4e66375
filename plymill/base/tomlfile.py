"""Reading a user's TOML file, however their editor saved it."""

import tomllib
from pathlib import Path
from typing import Any

from plymill.base.errors import UsageError
from plymill.base.textfile import decode_text

MAX_BYTES = 2**20


def read_toml(file: Path) -> dict[str, Any]:
    try:
        with file.open("rb") as stream:
            content = stream.read(MAX_BYTES + 1)
    except OSError as error:
        raise UsageError(f"Cannot read {file}: {error.strerror}. Check its path.") from error
    if len(content) > MAX_BYTES:
        raise UsageError(f"{file} is over 1 MiB, which is too large for a TOML file here.")
    try:
        return tomllib.loads(decode_text(content))
    except (ValueError, RecursionError) as error:
        raise UsageError(f"{file} is not valid TOML: {error}.") from error
