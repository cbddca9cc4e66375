"""How closely the metrics follow one another."""

from collections.abc import Iterator
from itertools import combinations, combinations_with_replacement

from plymill.pipeline.research.statistics.figures import Figure
from plymill.pipeline.research.statistics.jackknife import correlation_within
from plymill.pipeline.research.statistics.workspace import Workspace


def rank_term(column: str) -> str:
    return f"rank({column})"


def correlations(workspace: Workspace) -> Iterator[Figure]:
    """Also defines `ranked`: `sides` with each metric's rank among them all."""
    columns = [metric.column for metric in workspace.metrics]
    ranks = list(map(rank_term, columns))
    workspace.run("ranks", name="ranked", source="sides", stratum="false", columns=columns)
    products = [pair for xs in (columns, ranks) for pair in combinations_with_replacement(xs, 2)]
    cells = workspace.cells(
        "products",
        source="ranked",
        keys="0 AS everything",
        terms=columns + ranks,
        products=products,
    )
    for cell in cells.values():
        rows = Figure("player-game", cell.n)
        for a, b in combinations(columns, 2):
            for statistic, terms in ("pearson", (a, b)), ("spearman", map(rank_term, (a, b))):
                yield rows.of(statistic, b, cell.correlation(correlation_within([cell], *terms)), a)
