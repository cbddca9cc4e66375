"""The accuracy that a site states, beside each metric."""

from collections.abc import Iterator

from plymill.pipeline.research.statistics.correlations import rank_term
from plymill.pipeline.research.statistics.figures import Figure
from plymill.pipeline.research.statistics.jackknife import correlation_within
from plymill.pipeline.research.statistics.workspace import Workspace

SITE = "site_accuracy"


def site_accuracy(workspace: Workspace) -> Iterator[Figure]:
    workspace.run("stated")
    columns = [*(metric.column for metric in workspace.metrics), SITE]
    accuracies = [metric.column for metric in workspace.metrics if metric.measure == "accuracy"]
    ranks = list(map(rank_term, columns))
    workspace.run("ranks", name="stated_ranks", source="stated", stratum="site", columns=columns)
    cells = workspace.cells(
        "products",
        source="stated_ranks",
        keys="site",
        terms=[*columns, *ranks, *(f"{t}({x})" for x in accuracies for t in ("gap", "distance"))],
        products=list({(x, y): 0 for xs in (columns, ranks) for x in xs for y in (x, xs[-1])}),
    )
    for (site,), cell in cells.items():
        rows = Figure("player-game", cell.n, site)
        yield rows.of("mean", SITE, cell.estimate(cell.mean(SITE)))
        for x in columns[:-1]:
            yield rows.of("mean", x, cell.estimate(cell.mean(x)))
            for name, terms in ("pearson", (x, SITE)), ("spearman", map(rank_term, (x, SITE))):
                yield rows.of(name, x, cell.correlation(correlation_within([cell], *terms)), SITE)
            if x in accuracies:
                yield rows.of("mean_difference", x, cell.estimate(cell.mean(f"gap({x})")), SITE)
                yield rows.of("mean_distance", x, cell.estimate(cell.mean(f"distance({x})")), SITE)
