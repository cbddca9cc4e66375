"""The figures and sentences that set one metric against ACPL."""

from plymill.statistics.bands import ALL
from plymill.statistics.figures import Figure
from plymill.studies.compare.comparison import Comparison
from plymill.studies.compare.metrics import ACPL
from plymill.studies.render.finding import capitalised
from plymill.studies.render.numbers import Style, direction


def contest_of(
    comparison: Comparison, table: str, statistic: str, **where: str
) -> tuple[Figure, Figure, Figure] | None:
    """ACPL's figure, the chosen metric's, and their paired difference."""
    figures, chosen = comparison.tables[table], comparison.chosen_metric.column
    where = {"subset": ALL} | where
    acpl, other = (figures.known(statistic=statistic, metric=m, **where) for m in ("acpl", chosen))
    gap = figures.known(statistic=f"{statistic}_difference", metric=chosen, versus="acpl", **where)
    return (acpl, other, gap) if acpl and other and gap else None


def named_pair(
    comparison: Comparison, contest: tuple[Figure, ...], style: Style
) -> tuple[tuple[str, Figure, Style], ...]:
    return ("ACPL", contest[0], style), (comparison.chosen_metric.label, contest[1], style)


def verdict(comparison: Comparison, difference: Figure, win: str, tie: str) -> str:
    """The sentence `win`, with {winner} and {loser} filled in, or `tie` after "Neither A nor B"."""
    acpl, chosen = ACPL.label, comparison.chosen_metric.label
    if not direction(difference):
        return f"Neither {acpl} nor {chosen} {tie}"
    winner, loser = (chosen, acpl) if direction(difference) > 0 else (acpl, chosen)
    return capitalised(win.format(winner=winner, loser=loser))
