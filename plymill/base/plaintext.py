"""Text for messages: no terminal escapes, no secrets, and nouns that agree with their numbers."""

import re

# Control characters, lone surrogates, and the marks that reorder text on a screen.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_PLURALS = {"ply": "plies"}


def printable(text: str) -> str:
    """Return the text on one line, with control characters written as escapes."""
    return _UNPRINTABLE.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def printable_json(document: str) -> str:
    """The same JSON, with control characters written as escapes."""
    return _UNPRINTABLE.sub(
        lambda found: found[0] if found[0] == "\n" else f"\\u{ord(found[0]):04x}", document
    )


def shown_url(location: str) -> str:
    """One URL without its login and query string, for a message. A path is left as it is.

    It is split by hand, because a password that is not percent-encoded misleads `urlsplit`.
    """
    scheme, separator, rest = location.partition("://")
    if not separator:
        return printable(location)
    login, at, address = rest.rpartition("@")
    if "?" in login:  # either the password holds a `?` or the query holds an `@`
        return f"{printable(scheme)}://***"
    address, question_mark, _ = address.partition("?")
    hidden_login = "***@" if at else ""
    hidden_query = "?***" if question_mark else ""
    return printable(f"{scheme}://{hidden_login}{address}{hidden_query}")


def plural(unit: str) -> str:
    return _PLURALS.get(unit, f"{unit}s")


def counted(n: int, unit: str) -> str:
    return f"{n:,} {unit if n == 1 else plural(unit)}"
