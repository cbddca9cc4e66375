"""Reading a small text file alike, however an editor saved it."""

import codecs
import re


def decode_text(content: bytes) -> str:
    """UTF-8, UTF-16 with a byte-order mark, or else Windows-1252; lines end in a line feed."""
    if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        text = content.decode("utf-16", errors="replace")
    else:
        try:
            text = content.decode("utf-8-sig")
        except UnicodeDecodeError:
            text = content.decode("cp1252", errors="replace")
    return re.sub(r"\r\n?", "\n", text).rstrip("\x1a")
