"""Choosing the views and macros that some queries need, since defining all of them is slow."""

import re

# In the package's SQL, a definition begins a line, and so does nothing inside one.
_START = re.compile(r"^(?=CREATE |INSERT )", re.MULTILINE)
_NAMED = re.compile(r"CREATE (?:OR REPLACE )?(?:MACRO|VIEW) ([\w.]+)")
_COMMENT = re.compile(r"^\s*--.*", re.MULTILINE)
_WORD = re.compile(r"(?:stored\.)?\w+")


def needed_statements(script: str, queries: str) -> list[str]:
    """Return the script's statements in order, without the definitions that no query reaches.

    Any word that is a definition's name counts as a use, so a few needless ones stay.
    """
    statements = _START.split(_COMMENT.sub("", script))
    names = [found[1] if (found := _NAMED.match(each)) else None for each in statements]
    unreached: dict[str | None, str] = {}
    for name, statement in zip(names, statements, strict=True):
        unreached[name] = unreached.get(name, "") + statement
    texts = [queries, unreached.pop(None, "")]
    while texts:
        used = unreached.keys() & _WORD.findall(texts.pop())
        texts += map(unreached.pop, used)
    return [each for name, each in zip(names, statements, strict=True) if name not in unreached]
