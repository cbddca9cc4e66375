"""A study's plan in words."""

from plymill.base.plaintext import counted
from plymill.statistics.bands import ALL
from plymill.statistics.figures import Figure
from plymill.studies.plan.planning import Plan
from plymill.studies.render import numbers
from plymill.studies.render.finding import Finding
from plymill.studies.render.grids import Grid, Row
from plymill.studies.render.sections import Section
from plymill.studies.selection.provenance import Provenance

_MOST_NAMED = 3


def plan_findings(plan: Plan, source: Provenance) -> list[Finding]:
    first, split = plan.projections[0], plan.split
    games = counted(split.games, "game")
    gives = (
        f"gives the {_name(first.figure)} to {_plus_or_minus(first.margin)} "
        f"for {plan.core_hours:,.2f} core-hours"
    )
    if not source.correction:
        hint = (
            "That leaves out the search's own error. To plan its correction, grade a few hundred "
            "of the pilot's games more deeply with `grade --from-run`, and add --correct-with."
        )
        return [Finding(f"A study of {games} under {source.analysis} {gives}.", hint)]
    deep = source.correction.analysis
    if not split.cheap_games:
        reason = f"For this figure and size, a correction of {source.analysis} would save nothing."
        return [Finding(f"Grading {games} under {deep} alone {gives}.", reason)]
    claim = (
        f"Grading {games} under {source.analysis}, and {split.deep_games:,} of them "
        f"({split.deep_games / split.games:.1%}) under {deep}, {gives}."
    )
    alone = _plus_or_minus(first.deep_alone_margin or 0)
    findings = [Finding(claim, f"In the same time, {deep} alone gives {alone}.")]
    if worse := [each.figure for each in plan.projections if each.prefers_deep_alone]:
        names = " and the ".join(map(_name, worse[:_MOST_NAMED]))
        findings.append(
            Finding(
                f"That split is worse than the deep search alone for the {names}.",
                f"If that is your question, add --plan-for {worse[0].statistic}.",
            )
        )
    return findings


def plan_caveats(plan: Plan) -> list[str]:
    caveats = [
        "A projection assumes that more games bring more players, in the pilot's mix of games and "
        "at its cost. More games of the same players narrow an interval less."
    ]
    if plan.population is None:
        caveats.append(
            "The pilot is not a random sample, so the number of games in its dumps is not known. "
            "Give that number with --population, or the plan may ask for more than there are."
        )
    elif plan.split.games == plan.population:
        caveats.append(
            f"The plan stops at the population of {counted(plan.population, 'game')}. "
            "To plan for larger dumps, give their number of games with --population."
        )
    return caveats


def plan_section(plan: Plan) -> Section:
    rows = []
    for each in plan.projections:
        margins = [m for m in (each.margin, each.deep_alone_margin) if m is not None]
        cells = [(_plus_or_minus(margin), "") for margin in margins]
        rows.append(Row(_name(each.figure), counted(plan.split.games, "game"), cells))
    columns, explanation = ["as planned"], "Half the width of each 95% interval."
    if plan.split.deep_games:
        columns.append("deep alone")
        explanation += " Both columns take the same CPU time."
    explanation += " Shares run from 0 to 1."
    return Section("plan", "Projected intervals", explanation, [Grid("", columns, rows, "")])


def _name(figure: Figure) -> str:
    """Name a figure in the words of the CSV, which are also those of --plan-for."""
    name = f"{figure.statistic} of {figure.metric}"
    if figure.versus:
        name += f" versus {figure.versus}"
    if rows := [each for each in (figure.subset, figure.level) if each != ALL]:
        name += f" ({', '.join(rows)})"
    return name


def _plus_or_minus(margin: float) -> str:
    return f"±{numbers.style_for(margin).number(margin)}"
