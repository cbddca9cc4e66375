"""Noticing that a fitted method is used on other games than it was made for."""

from collections.abc import Iterator, Sequence

import duckdb

from plymill.base.plaintext import printable
from plymill.pipeline.query.rating_pools import POOL_SQL
from plymill.schemas.method import Method
from plymill.schemas.players import KNOWN_SITES

# What earlier releases wrote in a method file for any pool but those of KNOWN_SITES.
_ANY_OTHER_POOL = "other"


def misuses(
    connection: duckdb.DuckDBPyConnection,
    methods: Sequence[Method],
    condition: str = "true",
    correct_with: str | None = None,
) -> Iterator[str]:
    """A warning for each fitted method. `condition` is over `games`.

    `correct_with` names a deeper analysis that the methods are applied to as well.
    """
    fitted = [(method.name, method.fit) for method in methods if method.fit]
    if not fitted:
        return
    kinds = connection.sql(
        f"SELECT DISTINCT analysis, coalesce(speed, 'unknown'), {POOL_SQL} "
        f"FROM games WHERE {condition}"
    ).fetchall()
    analyses = {analysis for analysis, _, _ in kinds}
    speeds = {speed for _, speed, _ in kinds}
    pools = {pool for _, _, pool in kinds}
    if correct_with:
        analyses.add(correct_with)
    for name, fit in fitted:
        comparisons = {
            "analysis": ((fit.analysis,), analyses),
            "speed": (fit.speeds, speeds),
            "rating pool": (fit.pool, _to_check(pools, fit.pool)),
        }
        differences = [
            f"the {what} {' and '.join(made_for)}, not {' and '.join(others)}"
            for what, (made_for, found) in comparisons.items()
            if (others := sorted(found - set(made_for)))
        ]
        if not differences:
            continue
        warning = (
            f"The method {name} was fitted for {'; '.join(differences)}. Its points may mean "
            "something else here; fit one for these games with `plymill fit`."
        )
        if correct_with:
            warning += (
                " --correct-with applies it to both analyses, and the corrected figures are those "
                f"that it gives on {correct_with}."
            )
        yield printable(warning)


def _to_check(pools: set[str], made_for: Sequence[str]) -> set[str]:
    if _ANY_OTHER_POOL not in made_for:
        return pools
    return {pool for pool in pools if pool.partition("/")[0] in KNOWN_SITES}
