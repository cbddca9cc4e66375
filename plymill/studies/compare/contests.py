"""The figures and sentences that set one metric against ACPL."""

from dataclasses import replace

from plymill.statistics.bands import ALL
from plymill.statistics.figures import Figure
from plymill.studies.compare.comparison import Comparison
from plymill.studies.compare.metrics import ACPL
from plymill.studies.compare.tables.tracking import GAME_COUNTS
from plymill.studies.render.finding import capitalised
from plymill.studies.render.numbers import Style, direction, size

_PLAYERS_TO_QUOTE = 100


def contest_of(
    comparison: Comparison, table: str, statistic: str, **where: str
) -> tuple[Figure, Figure, Figure] | None:
    """ACPL's figure, the chosen metric's, and their paired difference."""
    figures, chosen = comparison.tables[table], comparison.chosen_metric.column
    where = {"subset": ALL} | where
    acpl, other = (figures.known(statistic=statistic, metric=m, **where) for m in ("acpl", chosen))
    gap = figures.known(statistic=f"{statistic}_difference", metric=chosen, versus="acpl", **where)
    return (acpl, other, gap) if acpl and other and gap else None


def on_other_rows(contest: tuple[Figure, Figure, Figure]) -> str:
    """Say so if ACPL's figure has rows that the chosen metric's, and the difference, lack."""
    acpl, _, gap = contest
    return "" if acpl.n == gap.n else f" ACPL's own figure is from all {size(acpl)}."


def games_to_quote(comparison: Comparison) -> str:
    """Choose the level of `tracking` for several games: the most that enough players have."""
    levels = [str(games) for games in GAME_COUNTS[1:]]
    tracking = comparison.tables["tracking"]
    figures = tracking.where(statistic="held_out_r2", metric="acpl", subset=ALL, note=None)
    enough = [f.level for f in figures if f.level in levels and f.n >= _PLAYERS_TO_QUOTE]
    return enough[-1] if enough else levels[0]


def lead_in_own_share(earlier: Figure, later: Figure, gap: Figure) -> Figure:
    """Give the difference an interval above 0 if the later metric is clearly nearer to 1.

    A share above 1 depends on the opponent too, so the higher share is not always the better.
    """
    sides = direction(earlier, 1), direction(later, 1)
    if not any(sides) or set(sides) == {-1, 1} or gap.low is None or gap.high is None:
        return replace(gap, low=None, high=None)
    return replace(gap, low=-gap.high, high=-gap.low) if 1 in sides else gap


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
