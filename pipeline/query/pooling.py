"""Refusing a user's query that would mix the evals of several analyses."""

import functools
import itertools
import re
from collections.abc import Mapping, Sequence

import duckdb

from plymill.base.database import open_database
from plymill.base.errors import UsageError

ALL_ANALYSES = "all"  # in place of a name, it allows such queries

_WORD = re.compile(rb'"[^"]*"|\w+|.', re.S)
_SKIPPED = (duckdb.token_type.comment, duckdb.token_type.string_const)
# These combine rows although they name no aggregate function.
_COMBINING_WORDS = {"summarize", "pivot", "over"}
_AGGREGATE_MACROS = {"geomean", "geometric_mean", "wavg", "weighted_avg"}
# To join on a column, or to leave it out, keeps no rows apart. This reads one word a line.
_JOINED_OR_EXCLUDED = re.compile(r"^(?:using|exclude)\n\([^()]*\)", re.M)


def require_apart(analyses: Sequence[str], statement: str, views: Mapping[str, str]) -> bool:
    """Refuse a statement that combines rows and never mentions `analysis`.

    DuckDB calls it when the statement reads graded games. `views` has the SQL of the user's own
    views, whose words count as the statement's if it names them.
    """
    words, unread = words_of(statement), dict(views)
    while named := unread.keys() & words:
        words += [word for name in named for word in words_of(unread.pop(name))]
    mentioned = _JOINED_OR_EXCLUDED.sub("", "\n".join(words)).splitlines()
    if "analysis" not in mentioned and _combines_rows(words):
        raise UsageError(
            "This query would mix several analyses, whose evals are not comparable: "
            f"{', '.join(analyses)}. Group by the column `analysis`, or choose one with "
            f"--analysis. To mix them on purpose, give --analysis {ALL_ANALYSES}."
        )
    return True


def words_of(statement: str) -> list[str]:
    """Give the names, keywords and operators in lower case, without comments and strings."""
    text = statement.encode()
    found = (
        _WORD.match(text, at) for at, kind in duckdb.tokenize(statement) if kind not in _SKIPPED
    )
    return [word[0].decode(errors="replace").strip('"').lower() for word in found if word]


def _combines_rows(words: Sequence[str]) -> bool:
    called = {word for word, following in itertools.pairwise(words) if following == "("}
    return bool(_COMBINING_WORDS.intersection(words) or called & _aggregate_functions())


@functools.cache
def _aggregate_functions() -> set[str]:
    with open_database() as connection:
        query = "SELECT function_name FROM duckdb_functions() WHERE function_type = 'aggregate'"
        return {name for (name,) in connection.sql(query).fetchall()} | _AGGREGATE_MACROS
