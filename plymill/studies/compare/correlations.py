"""How closely the metrics follow one another."""

from collections.abc import Iterator
from functools import partial
from itertools import combinations, combinations_with_replacement

from plymill.statistics.estimator import Estimator
from plymill.statistics.figures import Figure
from plymill.statistics.jackknife import correlation_within
from plymill.statistics.workspace import SumsByKey


def rank_term(column: str) -> str:
    return f"rank({column})"


def correlations(estimator: Estimator) -> Iterator[Figure]:
    """Also defines `ranked`: `sides` with each metric's rank among them all."""
    columns = [metric.column for metric in estimator.metrics]
    ranks = list(map(rank_term, columns))
    estimator.run("ranks", name="ranked", source="sides", stratum="false", columns=columns)
    products = [pair for xs in (columns, ranks) for pair in combinations_with_replacement(xs, 2)]
    yield from estimator.figures(
        partial(_figures, columns),
        "products",
        source="ranked",
        keys="0 AS everything",
        terms=columns + ranks,
        products=products,
    )


def _figures(columns: list[str], overall: SumsByKey) -> Iterator[Figure]:
    for sums in overall.values():
        rows = Figure("player-game", sums.n)
        for a, b in combinations(columns, 2):
            pearson = correlation_within([sums], a, b)
            spearman = correlation_within([sums], rank_term(a), rank_term(b))
            yield rows.of("pearson", b, sums.correlation(pearson), versus=a)
            yield rows.of("spearman", b, sums.correlation(spearman), versus=a)
