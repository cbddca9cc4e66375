"""Turning bytes into text, however an editor or a chess program saved them."""

import functools
import logging
import re
from pathlib import Path

from plymill.base.errors import UsageError

_MAX_BYTES = 2**20
_ENCODINGS = ["utf-8", "cp1252", "latin-1"]
_CHARACTER = re.compile(
    rb"[\xc2-\xdf][\x80-\xbf]|[\xe0-\xef][\x80-\xbf]{2}|[\xf0-\xf4][\x80-\xbf]{3}|[\x80-\xff]"
)

# Beautiful Soup warns that characters were replaced whenever the text is empty.
logging.getLogger("bs4.dammit").setLevel(logging.ERROR)


def read_small_file(file: Path, kind: str) -> bytes:
    """Return the bytes of a file that a user named. `kind`, such as TOML, is for the error."""
    try:
        with file.open("rb") as stream:
            content = stream.read(_MAX_BYTES + 1)
    except OSError as error:
        raise UsageError(f"Cannot read {file}: {error.strerror}. Check its path.") from error
    if len(content) > _MAX_BYTES:
        raise UsageError(f"{file} is over 1 MiB, which is too large for a {kind} file here.")
    return content


def decode_text(content: bytes) -> str:
    """A small file's text, with a line feed at the end of each line."""
    return _with_line_feeds(_decoded(content)).rstrip("\x1a")


def decode_game(content: bytes) -> str:
    """Decode each character separately: a game that two programs edited may mix encodings.

    Game ids are computed from the names, so the result must stay the same for the same bytes.
    """
    if not content.isascii():
        content = _CHARACTER.sub(lambda found: _as_utf8(found[0]), content)
    return _with_line_feeds(content.decode())


@functools.lru_cache(maxsize=4096)
def _as_utf8(character: bytes) -> bytes:
    return _decoded(character).encode() or character  # a byte order mark inside a game is kept


def _decoded(content: bytes) -> str:
    from bs4 import UnicodeDammit  # slow to import, and most dumps never need it

    return UnicodeDammit(content, user_encodings=_ENCODINGS).unicode_markup or ""


def _with_line_feeds(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text
