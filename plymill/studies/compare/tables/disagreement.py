"""Where the metrics disagree on who played better, and by how much."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import combinations

from plymill.statistics import bands
from plymill.statistics.bands import ALL
from plymill.statistics.estimator import Estimator
from plymill.statistics.figures import Figure
from plymill.statistics.workspace import SumsByKey
from plymill.studies.compare.comparison import Comparison
from plymill.studies.compare.metric_grids import pair_label
from plymill.studies.compare.metrics import Contenders, Metric
from plymill.studies.compare.own_metrics import paired_figures
from plymill.studies.render import numbers
from plymill.studies.render.charts import Chart, MissingChart, chart
from plymill.studies.render.grids import Grid, grid_of_statistics
from plymill.studies.render.numbers import level
from plymill.studies.render.sections import TableLayout


def figures(estimator: Estimator, contenders: Contenders) -> Iterator[Figure]:
    pairs = list(combinations(contenders.metrics, 2))
    for split in (bands.EVERYTHING, bands.LENGTH, bands.DECIDED):
        opposed = estimator.sums("opposed", ["level", "scored"], split=split, pairs=pairs)
        yield from paired_figures(opposed, contenders.metrics, partial(_opposite_verdicts, split))
        gaps = estimator.sums("gap_terms", ["level", "scored"], split=split)
        yield from paired_figures(gaps, contenders.metrics, partial(_percentile_gaps, split))


def _opposite_verdicts(
    split: bands.Split, metrics: Sequence[Metric], by_level: SumsByKey
) -> Iterator[Figure]:
    for (key,), sums in by_level.items():
        rows = Figure("game", sums.n).at(split, key)
        for a, b in combinations(metrics, 2):
            opposed = sums.share(sums.mean(f"{a.column}/{b.column}"))
            yield rows.of("opposite_verdicts", b.column, opposed, a.column)


def _percentile_gaps(
    split: bands.Split, metrics: Sequence[Metric], by_level: SumsByKey
) -> Iterator[Figure]:
    acpl, *others = (metric.column for metric in metrics)
    bounds = {"distance": (0, 100)}
    if split is not bands.EVERYTHING:  # over all rows, the signed gaps add up to 0
        bounds["gap"] = (-100, 100)
    for (key,), sums in by_level.items():
        rows = Figure("player-game", sums.n).at(split, key)
        for other in others:
            for term, (least, most) in bounds.items():
                mean = sums.interval(sums.mean(f"{term}({other})"), least, most)
                yield rows.of(f"percentile_{term}", other, mean, acpl)


def _kind_of_game(figure: Figure) -> str:
    return f"{level(figure)} {'plies' if figure.split == 'plies' else 'decided'}"


def _grids(comparison: Comparison) -> Iterator[Grid]:
    table, metric = comparison.tables["disagreement"], comparison.chosen_metric
    opposed = {"opposite_verdicts": ("share", numbers.PERCENT)}
    gaps = {
        "percentile_distance": ("mean distance", numbers.SCORE),
        "percentile_gap": ("mean shift", numbers.CHANGE),
    }
    overall = table.where(split=ALL)
    by_kind = [f for f in table.where(metric=metric.column, versus="acpl") if f.split != ALL]
    both = f"ACPL and {metric.label}"
    yield grid_of_statistics("Opposite verdicts", overall, partial(pair_label, comparison), opposed)
    yield grid_of_statistics(f"Opposite verdicts of {both}", by_kind, _kind_of_game, opposed)
    yield grid_of_statistics(f"Percentiles between {both}", by_kind, _kind_of_game, gaps)


def _charts(comparison: Comparison) -> Iterator[Chart | MissingChart]:
    table, metric = comparison.tables["disagreement"], comparison.chosen_metric
    for split, title, place_label in (
        ("decided_share", "share of decided positions", "Positions already decided"),
        ("plies", "length of the game", "Plies"),
    ):
        yield chart(
            f"Shift from ACPL, by {title}",
            table.where(statistic="percentile_gap", metric=metric.column, split=split),
            value_label=f"Percentiles higher by\n{metric.label}",
            place_label=place_label,
            reference=(0, ""),
        )


LAYOUT = TableLayout(
    "disagreement",
    "Where they disagree",
    "Two metrics disagree when they name opposite sides as having played better. A shift "
    "is how many percentiles higher a metric places a player-game than ACPL does. A "
    "position is decided when one side's win percent is 90 or more.",
    _grids,
    _charts,
)
