"""Reading a user's TOML file, however their editor saved it."""

import tomllib
from pathlib import Path
from typing import Any

from plymill.base.errors import UsageError
from plymill.base.textfile import decode_text, read_small_file


def read_toml(file: Path) -> dict[str, Any]:
    content = read_small_file(file, "TOML")
    try:
        return tomllib.loads(decode_text(content))
    except (ValueError, RecursionError) as error:
        raise UsageError(f"{file} is not valid TOML: {error}.") from error
