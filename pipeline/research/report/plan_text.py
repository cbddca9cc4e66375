"""A study's plan in words."""

from plymill.pipeline.research.report import numbers
from plymill.pipeline.research.report.findings import Finding
from plymill.pipeline.research.report.grids import Grid, Row
from plymill.pipeline.research.report.sections import Section
from plymill.pipeline.research.statistics.planning import Plan, Projection
from plymill.pipeline.research.statistics.provenance import Provenance

PLAN_CAVEAT = (
    "A projection assumes that more games bring more players, in the pilot's mix of games and at "
    "its cost. More games of the same players narrow an interval less."
)
_SHARE = numbers.Style(2, 100, " points")


def plan_findings(plan: Plan, source: Provenance) -> list[Finding]:
    first = plan.projections[0]
    games, margin = numbers.counted(first.games, "game"), f"±{first.margin:.2f}"
    label = plan.pilot.chosen_metric.label
    gives = f"gives mean {label} to {margin} for {first.core_hours:,.2f} core-hours"
    if not source.correction or plan.cost_ratio is None:
        hint = (
            "That leaves out the search's own error. To plan its correction, grade a few hundred "
            "of the pilot's games more deeply with `grade --from-run`, and add --correct-with."
        )
        return [Finding(f"A study of {games} under {source.analysis} {gives}.", hint)]
    deep = source.correction.analysis
    claim = (
        f"Grading {games} under {source.analysis}, and {first.deep_games:,} of them "
        f"({first.deep_games / first.games:.1%}) under {deep}, {gives}."
    )
    evidence = (
        f"The same interval costs {1 / plan.cost_ratio:.1f} times as much under {deep} alone."
    )
    advice = "" if plan.cost_ratio < 1 else " So use the deep search alone."
    return [Finding(claim, evidence + advice)]


def plan_section(plan: Plan) -> Section:
    def row(projection: Projection) -> Row:
        chosen = plan.pilot.chosen_metric.label
        label, style = {
            "mean": (f"Mean {'ACPL' if projection.metric == 'acpl' else chosen}", numbers.Style(2)),
            "spearman": (f"Rank correlation of ACPL and {chosen}", numbers.Style(4)),
            "held_out_r2_difference": ("Their difference in rating explained", _SHARE),
            "blunder_rate": ("Blunder rate in the middlegame", _SHARE),
        }[projection.statistic]
        margins = [m for m in (projection.margin, projection.deep_alone_margin) if m is not None]
        cells = [(f"±{style.number(margin)}", style.suffix.strip()) for margin in margins]
        return Row(label, numbers.counted(projection.games, "game"), cells)

    rows = list(map(row, plan.projections))
    columns = ["as planned", "deep alone"][: len(rows[0].cells)]
    explanation = "Half the width of each 95% interval" + ", for the same CPU time" * (
        len(columns) > 1
    )
    return Section("plan", "Projected intervals", f"{explanation}.", [Grid("", columns, rows, "")])
