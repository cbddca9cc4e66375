"""Projecting from a pilot how wide the main intervals would be in a larger study.

With n games under a cheap search and k of them under a deep one, a figure's variance is
A / n + B (1/k - 1/n). A is the variance for one game of the deep figure, and B of the correction.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import pyarrow as pa

from plymill.base.errors import PlymillError
from plymill.pipeline.lake.state import LakeState
from plymill.pipeline.research.statistics.bands import ALL
from plymill.pipeline.research.statistics.comparison import Comparison, compare
from plymill.pipeline.research.statistics.correction import PerSample
from plymill.pipeline.research.statistics.estimator import Estimator
from plymill.pipeline.research.statistics.figures import Figure
from plymill.pipeline.research.statistics.jackknife import MIN_PLAYERS
from plymill.pipeline.research.statistics.study import Study
from plymill.schemas.tables import TEXT, column

TIMES_THE_PILOT = 10  # if no size is given
# With fewer games in the subsample, the correction's interval is too uncertain to rely on.
MIN_DEEP_GAMES = 100

PLAN = pa.schema(
    [
        column("statistic", TEXT, "As in the tables of figures."),
        column("metric", TEXT, "As in the tables of figures."),
        column("games", pa.int64(), "Games in the planned study."),
        column("deep_games", pa.int64(), "Of those, how many the deep search grades too."),
        column("core_hours", pa.float64(), "CPU time of both searches."),
        column("margin", pa.float64(), "Half the width of the projected 95% interval."),
        column(
            "deep_alone_margin", pa.float64(), "The same, if all the time went to the deep search."
        ),
    ]
)


@dataclass(frozen=True)
class Projection:
    statistic: str
    metric: str | None
    games: int
    deep_games: int
    core_hours: float
    margin: float
    deep_alone_margin: float | None


@dataclass(frozen=True)
class Plan:
    pilot: Comparison
    projections: list[Projection]  # the first is the mean of the method's score
    cost_ratio: float | None  # of the split against the deep search alone, for an equal interval


def plan_study(study: Study, games: int | None, core_hours: float | None) -> Plan:
    sides, method = study.prepare_comparison(), study.question.method
    state, correction = study.scope.snapshot.lake.state, study.provenance.correction
    pilot_games = correction.games if correction else study.games.games
    workspaces = study.estimator.workspaces
    if workspaces.deep:
        pilot = compare(Estimator(PerSample(workspaces.deep)), sides, method)
        of_correction = compare(Estimator(workspaces, correction_only=True), sides, method)
    else:
        pilot = of_correction = compare(study.estimator, sides, method)
    variances = [
        (figure, _margin(figure) ** 2 * pilot_games, _margin(other) ** 2 * pilot_games)
        for figure, other in zip(_main_figures(pilot), _main_figures(of_correction), strict=True)
        if figure and other
    ]
    if not variances:
        raise PlymillError(
            f"The pilot is too small to project from: it needs games of at least {MIN_PLAYERS} "
            "players and pairings, and a few hundred games are better."
        )
    cheap = _seconds_a_game(state, study.provenance.analysis)
    deep = _seconds_a_game(state, correction.analysis) if correction else 0.0
    _, first_a, first_b = variances[0]
    share = best_share(first_a, first_b, cheap, deep) if correction else 0.0
    if core_hours:
        seconds = 3600 * core_hours
        games = int(
            min(seconds / (cheap + share * deep), (seconds - MIN_DEEP_GAMES * deep) / cheap)
        )
        games = games if games >= MIN_DEEP_GAMES else int(seconds / (cheap + deep))
    games = max(TIMES_THE_PILOT * study.games.games if games is None else games, 1)
    deep_games = min(max(round(share * games), MIN_DEEP_GAMES), games) if correction else 0
    seconds = games * cheap + deep_games * deep
    projections = [
        Projection(
            figure.statistic,
            figure.metric,
            games,
            deep_games,
            core_hours=seconds / 3600,
            margin=math.sqrt(a / games + (b * (1 / deep_games - 1 / games) if deep_games else 0)),
            deep_alone_margin=math.sqrt(a * deep / seconds) if deep_games else None,
        )
        for figure, a, b in variances
    ]
    margin, alone = projections[0].margin, projections[0].deep_alone_margin
    return Plan(pilot, projections, (margin / alone) ** 2 if alone else None)


def best_share(a: float, b: float, cheap_seconds: float, deep_seconds: float) -> float:
    """The k / n that gives the least variance for its cost."""
    return min(math.sqrt(b * cheap_seconds / ((a - b) * deep_seconds)), 1.0) if a > b else 1.0


def _main_figures(pilot: Comparison) -> Iterator[Figure | None]:
    tables, chosen = pilot.tables, pilot.chosen_metric.column
    overall = {"subset": ALL, "split": ALL}
    for metric in (chosen, "acpl"):
        yield tables["distributions"].known(statistic="mean", metric=metric, **overall)
    pair = {"metric": chosen, "versus": "acpl", **overall}
    yield tables["correlations"].known(statistic="spearman", **pair)
    yield tables["tracking"].known(statistic="held_out_r2_difference", **pair)
    yield tables["errors_by_phase"].known(
        statistic="blunder_rate", metric=pilot.labeller, subset=ALL, level="middlegame"
    )


def _margin(figure: Figure) -> float:
    return ((figure.high or 0) - (figure.low or 0)) / 2


def _seconds_a_game(state: LakeState, analysis: str) -> float:
    files = state.files_of("games", analysis)
    return max(sum(file.cpu_seconds for file in files) / sum(file.rows for file in files), 1e-6)
