"""Keeping figures on ratings to one pool, since a FIDE 2000 is no Lichess 2000."""

from dataclasses import dataclass
from typing import Self

import duckdb

from plymill.base.plaintext import counted, printable
from plymill.base.sqltext import quoted, render_sql

UNKNOWN_POOL = "unknown"
POOL_SQL = f"coalesce(rating_pool, '{UNKNOWN_POOL}')"


@dataclass(frozen=True)
class RatingPools:
    """The pools of some games. Figures on ratings use the first, which has the most."""

    games: dict[str, int]  # that state a rating

    @classmethod
    def of(cls, connection: duckdb.DuckDBPyConnection, games: str) -> Self:
        """Count the pools in `games`, which is a view or a subquery with those columns."""
        query = render_sql("pipeline/query/rating_pools.sql", pool=POOL_SQL, games=games)
        return cls(dict(connection.sql(query).fetchall()))

    @property
    def condition(self) -> str | None:
        """The SQL that is true for the games of the first pool. None if there is no other."""
        return f"{POOL_SQL} = {quoted(next(iter(self.games)))}" if len(self.games) > 1 else None

    def caveats(self, who_uses: str) -> list[str]:
        """Say which ratings are left out, if any. `who_uses` is such as "This fit uses"."""
        if not self.condition:
            return []
        first, second, *_ = self.games
        pools = ", ".join(f"{pool} ({counted(n, 'game')})" for pool, n in self.games.items())
        choice = "IS NULL" if second == UNKNOWN_POOL else f"= {quoted(second)}"
        return [
            printable(
                f"These games have ratings of several pools, which are on different scales: "
                f"{pools}. {who_uses} only the games of {first}. For another pool, give a "
                f'condition such as --where "rating_pool {choice}".'
            )
        ]
