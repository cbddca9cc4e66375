"""Making users' text safe to show: no terminal escapes, and no secrets."""

import re

# Control characters, lone surrogates, and the marks that reorder text on a screen.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_CREDENTIALS = re.compile(r"(?<=://)[^\s]*@")
_QUERY = re.compile(r"(://[^\s?]*)\?[^\s]*")


def printable(text: str) -> str:
    """`text` on one line, with anything that a terminal would act on spelled out."""
    return _UNPRINTABLE.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def printable_json(document: str) -> str:
    """The same JSON, with anything that a terminal would act on as an escape."""
    return _UNPRINTABLE.sub(
        lambda found: found[0] if found[0] == "\n" else f"\\u{ord(found[0]):04x}", document
    )


def without_secrets(text: str) -> str:
    """`text` with the credentials and query string of every URL hidden."""
    return _QUERY.sub(r"\1?***", _CREDENTIALS.sub("***@", text))
