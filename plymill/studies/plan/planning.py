"""Projecting from a pilot how wide intervals would be in a larger study.

With n games under a cheap search and k of them under a deep one, a figure's variance is
A / n + B (1/k - 1/n). A is the variance for one game of the deep figure, and B of the correction.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import pyarrow as pa

from plymill.base.errors import PlymillError
from plymill.pipeline.lake.state import LakeState
from plymill.schemas.tables import TEXT, column
from plymill.statistics.correction import PerSample
from plymill.statistics.estimator import Estimator
from plymill.statistics.figures import Figure
from plymill.statistics.jackknife import MIN_PLAYERS
from plymill.studies.plan.options import PlanOptions
from plymill.studies.selection.study import Study

TIMES_THE_PILOT = 10  # if no size is given
# With fewer games in the subsample, the correction's interval is too uncertain to rely on.
MIN_DEEP_GAMES = 100

PLAN = pa.schema(
    [
        column("statistic", TEXT, "As in the tables of figures. The plan is for the first row."),
        column("metric", TEXT, "As in the tables of figures."),
        column("games", pa.int64(), "Games in the planned study."),
        column("deep_games", pa.int64(), "Of those, how many the deep search grades."),
        column("core_hours", pa.float64(), "CPU time of both searches."),
        column("margin", pa.float64(), "Half the width of the projected 95% interval."),
        column(
            "deep_alone_margin", pa.float64(), "The same, if all the time went to the deep search."
        ),
        column("subset", TEXT, "As in the tables of figures."),
        column("level", TEXT, "As in the tables of figures."),
    ]
)


@dataclass(frozen=True)
class Projection:
    figure: Figure  # of the pilot
    margin: float
    deep_alone_margin: float | None

    @property
    def prefers_deep_alone(self) -> bool:
        # The two are equal but for rounding where the plan is the deep search alone.
        return self.deep_alone_margin is not None and self.deep_alone_margin < 0.999 * self.margin


@dataclass(frozen=True)
class Allocation:
    """How many games each search grades. The deep ones are among the cheap ones, if any."""

    cheap_games: int
    deep_games: int

    @property
    def games(self) -> int:
        return max(self.cheap_games, self.deep_games)


@dataclass(frozen=True)
class Plan:
    split: Allocation
    core_hours: float
    population: int | None
    projections: list[Projection]  # the first is the figure that it is planned for

    def rows(self) -> pa.Table:
        rows = [
            {
                "statistic": each.figure.statistic,
                "metric": each.figure.metric,
                "games": self.split.games,
                "deep_games": self.split.deep_games,
                "core_hours": self.core_hours,
                "margin": each.margin,
                "deep_alone_margin": each.deep_alone_margin,
                "subset": each.figure.subset,
                "level": each.figure.level,
            }
            for each in self.projections
        ]
        return pa.Table.from_pylist(rows, PLAN)


@dataclass(frozen=True)
class _Variance:
    """A and B, as squares of an interval's half width."""

    of_figure: float
    of_correction: float

    def margin(self, split: Allocation) -> float:
        variance = self.of_figure / split.games
        if split.deep_games:
            variance += self.of_correction * (1 / split.deep_games - 1 / split.games)
        return math.sqrt(variance)


@dataclass(frozen=True)
class _Costs:
    cheap_seconds: float  # for one game
    deep_seconds: float  # 0 without a correction
    population: float  # infinite if it is not known

    def seconds(self, split: Allocation) -> float:
        return split.cheap_games * self.cheap_seconds + split.deep_games * self.deep_seconds

    def capped(self, games: float) -> int:
        return max(int(min(games, self.population)), 1)

    def deep_alone(self, seconds: float) -> Allocation:
        return Allocation(0, self.capped(seconds / self.deep_seconds + 1e-6))


def plan_study(
    study: Study, request: PlanOptions, figures_of: Callable[[Estimator], Sequence[Figure]]
) -> Plan:
    """Plan a larger study for the first of the figures that `figures_of` computes."""
    state, correction = study.scope.snapshot.lake.state, study.provenance.correction
    variances = _variances(study, figures_of)
    population = request.population or study.population()
    costs = _Costs(
        _seconds_a_game(state, study.provenance.analysis),
        _seconds_a_game(state, correction.analysis) if correction else 0.0,
        population or math.inf,
    )
    _, first = variances[0]
    if request.core_hours:
        split = _split_of_time(3600 * request.core_hours, first, costs)
    else:
        games = costs.capped(request.games or TIMES_THE_PILOT * study.games.games)
        split = _split_of_games(games, first, costs)
    seconds = costs.seconds(split)
    projections = [
        Projection(
            figure,
            variance.margin(split),
            variance.margin(costs.deep_alone(seconds)) if correction else None,
        )
        for figure, variance in variances
    ]
    return Plan(split, seconds / 3600, population, projections)


def best_share(a: float, b: float, cheap_seconds: float, deep_seconds: float) -> float:
    """The k / n that gives the least variance for its cost."""
    return min(math.sqrt(b * cheap_seconds / ((a - b) * deep_seconds)), 1.0) if a > b else 1.0


def _variances(
    study: Study, figures_of: Callable[[Estimator], Sequence[Figure]]
) -> list[tuple[Figure, _Variance]]:
    workspaces, correction = study.estimator.workspaces, study.provenance.correction
    if workspaces.deep and correction:
        pilot_games = correction.games
        pilot = figures_of(Estimator(PerSample(workspaces.deep)))
        of_correction = figures_of(Estimator(workspaces, correction_only=True))
    else:
        pilot_games = study.games.games
        pilot = of_correction = figures_of(study.estimator)
    correction_margins = {figure.key: _margin(figure) for figure in of_correction}
    variances = []
    for figure in pilot:
        margin, correction_margin = _margin(figure), correction_margins.get(figure.key)
        if margin is not None and correction_margin is not None:
            variance = _Variance(margin**2 * pilot_games, correction_margin**2 * pilot_games)
            variances.append((figure, variance))
    if not variances or variances[0][0] is not pilot[0]:
        raise PlymillError(
            "The pilot is too small to project that figure from: it needs games of at least "
            f"{MIN_PLAYERS} players and pairings, and a few hundred games are better."
        )
    return variances


def _split_of_games(games: int, variance: _Variance, costs: _Costs) -> Allocation:
    if not costs.deep_seconds:
        return Allocation(games, 0)
    deep_games = max(round(games * _best_share(variance, costs)), MIN_DEEP_GAMES)
    split = Allocation(games, min(deep_games, games))
    if variance.margin(costs.deep_alone(costs.seconds(split))) <= variance.margin(split):
        return Allocation(0, games)
    return split


def _split_of_time(seconds: float, variance: _Variance, costs: _Costs) -> Allocation:
    cheap, deep = costs.cheap_seconds, costs.deep_seconds
    if not deep:
        return Allocation(costs.capped(seconds / cheap), 0)
    cheapest = seconds / (cheap + _best_share(variance, costs) * deep)
    games = costs.capped(min(cheapest, (seconds - MIN_DEEP_GAMES * deep) / cheap))
    alone = costs.deep_alone(seconds)
    if games <= alone.games:
        return alone
    # If the population limits the games, the time that is left goes to the deep search.
    split = Allocation(games, max(int((seconds - games * cheap) / deep), MIN_DEEP_GAMES))
    return min(alone, split, key=variance.margin)


def _best_share(variance: _Variance, costs: _Costs) -> float:
    return best_share(
        variance.of_figure, variance.of_correction, costs.cheap_seconds, costs.deep_seconds
    )


def _margin(figure: Figure) -> float | None:
    return None if figure.low is None or figure.high is None else (figure.high - figure.low) / 2


def _seconds_a_game(state: LakeState, analysis: str) -> float:
    files = state.files_of("games", analysis)
    return max(sum(file.cpu_seconds for file in files) / sum(file.rows for file in files), 1e-6)
