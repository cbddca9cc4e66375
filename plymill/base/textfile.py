"""Turning bytes into text, however an editor or a chess program saved them."""

import codecs
import re
from pathlib import Path

from plymill.base.errors import UsageError

# A mark of UTF-32 begins like one of UTF-16, so it is tested first.
_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    codecs.BOM_UTF8: "utf-8-sig",
}
# Without a mark, the zero bytes of a first character that is ASCII show the encoding.
_ZEROS = {
    rb"\0\0..": "utf-32-be",
    rb"\0.": "utf-16-be",
    rb".\0\0\0": "utf-32-le",
    rb".\0": "utf-16-le",
}
# Bytes that have the form of one UTF-8 character but are not one. They are decoded together.
_FALSE_CHARACTER = re.compile(rb"[\xe0-\xef][\x80-\xbf]{2}|[\xf0-\xf4][\x80-\xbf]{3}")
_AS_WESTERN = "plymill.western"


def read_small_file(file: Path, kind: str, mebibytes: int = 1) -> bytes:
    """Return the bytes of a file that a user named. `kind`, such as TOML, is for the error."""
    try:
        with file.open("rb") as stream:
            content = stream.read(mebibytes * 2**20 + 1)
    except OSError as error:
        raise UsageError(f"Cannot read {file}: {error.strerror}. Check its path.") from error
    if len(content) > mebibytes * 2**20:
        raise UsageError(
            f"{file} is over {mebibytes} MiB, which is too large for a {kind} file here."
        )
    return content


def decode_text(content: bytes) -> str:
    """Return a small file's text, with a line feed at the end of each line."""
    mark = _mark_of(content)
    try:
        text = content.decode(_MARKS.get(mark, "utf-8"))
    except UnicodeDecodeError:
        text = _western(content.removeprefix(mark))
    return _with_line_feeds(text).rstrip("\x1a")


def decode_game(content: bytes) -> str:
    """Decode each character separately: a game that two programs edited may mix encodings.

    Game ids are computed from the names, so the result must stay the same for the same bytes.
    """
    return _with_line_feeds(content.decode("utf-8", _AS_WESTERN))


def unicode_encoding(head: bytes) -> str:
    """Name the form of Unicode of a text that begins with ASCII, from its first bytes."""
    by_zeros = (codec for zeros, codec in _ZEROS.items() if re.match(zeros, head, re.DOTALL))
    return _MARKS.get(_mark_of(head)) or next(by_zeros, "utf-8")


def _mark_of(content: bytes) -> bytes:
    """Return the byte order mark with which the text begins, or no bytes."""
    return next(filter(content.startswith, _MARKS), b"")


def _western(content: bytes) -> str:
    """Decode as Windows-1252, or as Latin-1 if that lacks one of the characters."""
    try:
        return content.decode("cp1252")
    except UnicodeDecodeError:
        return content.decode("latin-1")


def _western_character(error: UnicodeError) -> tuple[str, int]:
    """Decode one character that is not UTF-8, and say where the next one begins."""
    assert isinstance(error, UnicodeDecodeError)
    found = _FALSE_CHARACTER.match(error.object, error.start)
    end = found.end() if found else error.start + 1
    return _western(error.object[error.start : end]), end


codecs.register_error(_AS_WESTERN, _western_character)


def _with_line_feeds(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text
