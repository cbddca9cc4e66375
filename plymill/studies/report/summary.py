"""The summary at the top of the report."""

from plymill.statistics.bands import ALL
from plymill.statistics.figures import Figure, Table
from plymill.studies.compare import rating_findings
from plymill.studies.compare.comparison import Comparison
from plymill.studies.compare.findings import agreement, comparison_findings, known_ends
from plymill.studies.compare.folding import folded
from plymill.studies.compare.metrics import SKILL, Metric
from plymill.studies.render.finding import capitalised
from plymill.studies.render.numbers import COUNT, PERCENT, direction, level, subset

# The measures that a reader cannot know from elsewhere.
_DEFINITIONS = {
    "skill": "is how much less a player's moves lose than people usually lose in the same "
    "situations, in rating points",
    "strength": "is a fitted estimate of a game's level from both sides' play, in rating points",
}


def summary(comparison: Comparison) -> list[str]:
    """Give the report's main results in a few sentences."""
    shown = folded(comparison)
    explained = shown.tables["tracking"].where(
        statistic="held_out_r2", subset=ALL, split=ALL, note=None
    )
    ranking = sorted(explained, key=lambda figure: -(figure.value or 0))
    results = (
        _tracking(shown, ranking),
        _by_rating(comparison),
        rating_findings.describes_the_game(comparison),
        _agreement(comparison),
    )
    if not any(results):
        return [comparison_findings(comparison)[0].claim]
    named = {SKILL.column, comparison.chosen_metric.column, *(f.metric for f in ranking[:2])}
    definitions = (_definition(metric) for metric in shown.metrics if metric.column in named)
    return list(filter(None, (results[0], *definitions, *results[1:])))


def _tracking(comparison: Comparison, ranking: list[Figure]) -> str | None:
    """Name the metric that explains most of rating. `ranking` has every metric's R², best first."""
    if len(ranking) < 2:
        return None
    table, (best, second, *_) = comparison.tables["tracking"], ranking
    ranks = table.where(statistic="spearman", subset=ALL, split=ALL)
    if not any(direction(correlation) > 0 for correlation in ranks):
        return "No metric clearly follows rating in a single game."
    claim = f"{comparison.label_of(best)} tracks rating best"
    if not _clearly_differ(table, best, second):
        claim += f", though not clearly better than {comparison.label_of(second)}"
    usual = {"acpl", comparison.chosen_metric.column, second.metric}
    *earlier, last = (
        f"{comparison.label_of(figure)} {PERCENT.value(figure)}"
        for figure in ranking[1:]
        if figure.metric in usual
    )
    return (
        f"In a single game, {claim}: it explains {PERCENT.value(best)} of the variance in rating, "
        f"{', '.join(earlier)}{' and ' if earlier else 'and '}{last}."
    )


def _clearly_differ(table: Table, one: Figure, other: Figure) -> bool:
    gaps = table.where(statistic="held_out_r2_difference", subset=ALL, split=ALL)
    pair = {one.metric, other.metric}
    return any(direction(gap) for gap in gaps if {gap.metric, gap.versus} == pair)


def _definition(metric: Metric) -> str | None:
    meaning = _DEFINITIONS.get(metric.measure)
    return meaning and f"{capitalised(metric.label)} {meaning}."


def _agreement(comparison: Comparison) -> str | None:
    opposed = comparison.tables["disagreement"].known(
        statistic="opposite_verdicts",
        metric=comparison.chosen_metric.column,
        versus="acpl",
        split=ALL,
    )
    if not (opposed and (found := agreement(comparison))):
        return None
    return (
        f"{found.claim.removesuffix('.')}, and name different sides as the better in "
        f"{PERCENT.value(opposed)} of games."
    )


def _by_rating(comparison: Comparison) -> str | None:
    """Say how the means change with rating, at the speed with the most games."""
    table, chosen = comparison.tables["distributions"], comparison.chosen_metric
    speeds = table.where(statistic="mean", metric="acpl", split="speed")
    speed = max(speeds, key=lambda figure: figure.n).level if speeds else None
    acpl, other = (
        known_ends(table.where(statistic="mean", metric=metric, split="rating", subset=speed))
        for metric in ("acpl", chosen.column)
    )
    if not (acpl and other):
        return None
    style = chosen.style(COUNT)
    return (
        f"From ratings of {level(acpl[0])} to {level(acpl[1])} in {subset(acpl[0])} games, mean "
        f"ACPL goes from {COUNT.value(acpl[0])} to {COUNT.value(acpl[1])}, and {chosen.label} from "
        f"{style.value(other[0])} to {style.value(other[1])}."
    )
