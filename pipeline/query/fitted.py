"""Noticing that a fitted method is used on other games than it was made for."""

from collections.abc import Iterator, Sequence

import duckdb

from plymill.base.plaintext import printable
from plymill.schemas.method import Method

# Over `player_games`. Games that no big site names are taken to share one pool.
POOL_SQL = """CASE
    WHEN lower(game_site) IN ('lichess.org', 'chess.com') THEN lower(game_site)
    WHEN game_site ILIKE '%freechess.org' THEN 'freechess.org'
    ELSE 'other'
END"""


def misuses(
    connection: duckdb.DuckDBPyConnection, methods: Sequence[Method], condition: str = "true"
) -> Iterator[str]:
    """A warning for each fitted method. `condition` is over `stored.scores`."""
    fitted = [(method.name, method.strength) for method in methods if method.strength]
    if not fitted:
        return
    kinds = connection.sql(
        f"SELECT DISTINCT analysis, coalesce(speed, 'unknown'), {POOL_SQL} "
        f"FROM stored.scores WHERE {condition}"
    ).fetchall()
    for name, fit in fitted:
        known = {"analysis": (fit.analysis,), "speed": fit.speeds, "rating pool": fit.pool}
        differences = [
            f"the {what} {' and '.join(made_for)}, not {' and '.join(others)}"
            for number, (what, made_for) in enumerate(known.items())
            if (others := sorted({kind[number] for kind in kinds} - set(made_for)))
        ]
        if differences:
            yield printable(
                f"The method {name} was fitted for {'; '.join(differences)}. Its points may mean "
                "something else here; fit one for these games with `plymill fit`."
            )
