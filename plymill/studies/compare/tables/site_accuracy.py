"""The accuracy that a site states, beside each metric."""

from collections.abc import Iterator, Sequence

from plymill.statistics.estimator import Estimator
from plymill.statistics.figures import Figure
from plymill.statistics.jackknife import correlation_within
from plymill.statistics.workspace import SumsByKey
from plymill.studies.compare.comparison import Comparison
from plymill.studies.compare.metrics import BOUNDS, Contenders, Metric, rank_term
from plymill.studies.compare.own_metrics import paired_figures
from plymill.studies.render import numbers
from plymill.studies.render.grids import Grid, grid_of_statistics
from plymill.studies.render.sections import TableLayout

SITE = "site_accuracy"


def figures(estimator: Estimator, contenders: Contenders) -> Iterator[Figure]:
    columns = [*(metric.column for metric in contenders.metrics), SITE]
    accuracies = [metric.column for metric in contenders.metrics if metric.measure == "accuracy"]
    ranks = list(map(rank_term, columns))
    differences = [f"{term}({x})" for x in accuracies for term in ("gap", "distance")]
    products = [(x, x) for x in columns + ranks]
    products += [(x, SITE) for x in columns[:-1]]
    products += [(x, rank_term(SITE)) for x in ranks[:-1]]
    sums = estimator.sums(
        "products",
        ["site", "scored"],
        source="ranked_stated",
        columns=columns,
        terms=columns + ranks + differences,
        products=products,
    )
    yield from paired_figures(sums, contenders.metrics, _figures)


def _figures(metrics: Sequence[Metric], by_site: SumsByKey) -> Iterator[Figure]:
    for (site,), sums in by_site.items():
        rows = Figure("player-game", sums.n, site)
        yield rows.of("mean", SITE, sums.interval(sums.mean(SITE), *BOUNDS["accuracy"]))
        for metric in metrics:
            x = metric.column
            pearson = correlation_within([sums], x, SITE)
            spearman = correlation_within([sums], rank_term(x), rank_term(SITE))
            yield rows.of("mean", x, sums.interval(sums.mean(x), *metric.bounds))
            yield rows.of("pearson", x, sums.correlation(pearson), SITE)
            yield rows.of("spearman", x, sums.correlation(spearman), SITE)
            if metric.measure == "accuracy":
                difference = sums.interval(sums.mean(f"gap({x})"), -100, 100)
                distance = sums.interval(sums.mean(f"distance({x})"), 0, 100)
                yield rows.of("mean_difference", x, difference, SITE)
                yield rows.of("mean_distance", x, distance, SITE)


def _grids(comparison: Comparison) -> Iterator[Grid]:
    def label(figure: Figure) -> str:
        return "the site's own" if figure.metric == "site_accuracy" else comparison.label_of(figure)

    table = comparison.tables["site_accuracy"]
    columns = {
        "mean": ("mean", numbers.SCORE),
        "pearson": ("Pearson", numbers.CORRELATION),
        "mean_difference": ("ours minus theirs", numbers.CHANGE),
        "mean_distance": ("mean distance", numbers.SCORE),
    }
    for site in dict.fromkeys(figure.subset for figure in table.figures):
        yield grid_of_statistics(
            f"Against the accuracy that {site} states", table.where(subset=site), label, columns
        )


LAYOUT = TableLayout(
    "site_accuracy",
    "The sites' own accuracy",
    "On the player-games whose source states an accuracy, which the site computed from its "
    "own search. Somebody asked for each of those analyses, so they are not a random "
    "sample.",
    _grids,
)
