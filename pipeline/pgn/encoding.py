"""Turning a dump's bytes into text, whichever program saved them."""

import codecs

# Five bytes that Windows-1252 leaves undefined keep their Latin-1 meaning.
_WINDOWS_1252 = [bytes([byte]).decode("cp1252", "ignore") or chr(byte) for byte in range(256)]


def _as_windows_1252(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    return _WINDOWS_1252[error.object[error.start]], error.start + 1


codecs.register_error("plymill-windows-1252", _as_windows_1252)


def decode(raw: bytes) -> str:
    """UTF-8, with any byte that is not read as Windows-1252, and with LF line endings."""
    text = raw.decode("utf-8", "plymill-windows-1252")
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def wide_encoding(head: bytes) -> str | None:
    """The UTF-16 or UTF-32 codec of a file that starts with `head`, if it needs one."""
    if head.startswith((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)):
        return "utf-32"
    if head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "utf-16"
    # With no byte order mark, ASCII text shows as NULs in every second place.
    even, odd = head[0:16:2], head[1:16:2]
    if odd and all(even) and not any(odd):
        return "utf-16-le"
    if odd and all(odd) and not any(even):
        return "utf-16-be"
    return None
