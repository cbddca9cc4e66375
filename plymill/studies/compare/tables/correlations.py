"""How closely the metrics follow one another."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import combinations, combinations_with_replacement

from plymill.statistics.estimator import Estimator
from plymill.statistics.figures import Figure
from plymill.statistics.jackknife import correlation_within
from plymill.statistics.workspace import SumsByKey
from plymill.studies.compare.comparison import Comparison
from plymill.studies.compare.metric_grids import pair_label
from plymill.studies.compare.metrics import Contenders, Metric, rank_term
from plymill.studies.compare.own_metrics import paired_figures
from plymill.studies.render.grids import Grid, grid_of_statistics
from plymill.studies.render.numbers import Style
from plymill.studies.render.sections import TableLayout


def figures(estimator: Estimator, contenders: Contenders) -> Iterator[Figure]:
    columns = [metric.column for metric in contenders.metrics]
    ranks = list(map(rank_term, columns))
    products = [pair for xs in (columns, ranks) for pair in combinations_with_replacement(xs, 2)]
    sums = estimator.sums(
        "products", ["scored"], source="ranked_sides", terms=columns + ranks, products=products
    )
    yield from paired_figures(sums, contenders.metrics, _figures)


def _figures(metrics: Sequence[Metric], overall: SumsByKey) -> Iterator[Figure]:
    columns = [metric.column for metric in metrics]
    for sums in overall.values():
        rows = Figure("player-game", sums.n)
        for a, b in combinations(columns, 2):
            pearson = correlation_within([sums], a, b)
            spearman = correlation_within([sums], rank_term(a), rank_term(b))
            yield rows.of("pearson", b, sums.correlation(pearson), versus=a)
            yield rows.of("spearman", b, sums.correlation(spearman), versus=a)


def _grids(comparison: Comparison) -> Iterator[Grid]:
    columns = {"pearson": ("Pearson", Style(3)), "spearman": ("Spearman", Style(3))}
    figures = comparison.tables["correlations"].figures
    yield grid_of_statistics("Correlation", figures, partial(pair_label, comparison), columns)


LAYOUT = TableLayout(
    "correlations",
    "Agreement between the metrics",
    "ACPL and a loss index fall as play improves, while an accuracy rises.",
    _grids,
)
