"""The accuracy that a site states, beside each metric."""

from collections.abc import Iterator, Sequence
from functools import partial

from plymill.statistics.estimator import Estimator
from plymill.statistics.figures import Figure
from plymill.statistics.jackknife import correlation_within
from plymill.statistics.metrics import BOUNDS, Metric
from plymill.statistics.workspace import SumsByKey
from plymill.studies.compare.correlations import rank_term

SITE = "site_accuracy"


def site_accuracy(estimator: Estimator) -> Iterator[Figure]:
    estimator.run("stated")
    columns = [*(metric.column for metric in estimator.metrics), SITE]
    accuracies = [metric.column for metric in estimator.metrics if metric.measure == "accuracy"]
    ranks = list(map(rank_term, columns))
    estimator.run("ranks", name="stated_ranks", source="stated", stratum="site", columns=columns)
    differences = [f"{term}({x})" for x in accuracies for term in ("gap", "distance")]
    products = [(x, x) for x in columns + ranks]
    products += [(x, SITE) for x in columns[:-1]]
    products += [(x, rank_term(SITE)) for x in ranks[:-1]]
    yield from estimator.figures(
        partial(_figures, estimator.metrics),
        "products",
        source="stated_ranks",
        keys="site",
        terms=columns + ranks + differences,
        products=products,
    )


def _figures(metrics: Sequence[Metric], by_site: SumsByKey) -> Iterator[Figure]:
    for (site,), sums in by_site.items():
        rows = Figure("player-game", sums.n, site)
        yield rows.of("mean", SITE, sums.estimate(sums.mean(SITE), *BOUNDS["accuracy"]))
        for metric in metrics:
            x = metric.column
            pearson = correlation_within([sums], x, SITE)
            spearman = correlation_within([sums], rank_term(x), rank_term(SITE))
            yield rows.of("mean", x, sums.estimate(sums.mean(x), *metric.bounds))
            yield rows.of("pearson", x, sums.correlation(pearson), SITE)
            yield rows.of("spearman", x, sums.correlation(spearman), SITE)
            if metric.measure == "accuracy":
                difference = sums.estimate(sums.mean(f"gap({x})"), -100, 100)
                distance = sums.estimate(sums.mean(f"distance({x})"), 0, 100)
                yield rows.of("mean_difference", x, difference, SITE)
                yield rows.of("mean_distance", x, distance, SITE)
