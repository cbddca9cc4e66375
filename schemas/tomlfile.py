"""Reading a user's TOML file, however their editor saved it."""

import codecs
import tomllib
from pathlib import Path
from typing import Any

from plymill.schemas.errors import UsageError

MAX_BYTES = 2**20


def read_toml(file: Path) -> dict[str, Any]:
    try:
        with file.open("rb") as stream:
            content = stream.read(MAX_BYTES + 1)
    except OSError as error:
        raise UsageError(f"Cannot read {file}: {error.strerror}. Check its path.") from error
    if len(content) > MAX_BYTES:
        raise UsageError(f"{file} is over 1 MiB, so it is not the TOML file that was meant.")
    try:
        return tomllib.loads(_decoded(content).replace("\r\n", "\n").replace("\r", "\n"))
    except (ValueError, RecursionError) as error:
        raise UsageError(f"{file} is not valid TOML: {error}.") from error


def _decoded(content: bytes) -> str:
    if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return content.decode("utf-16")
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError:
        return content.decode("cp1252")
