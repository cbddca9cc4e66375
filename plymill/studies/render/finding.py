"""A finding, and the sentences that set one metric against ACPL."""

from dataclasses import dataclass

from plymill.statistics.bands import ALL
from plymill.statistics.figures import TOO_LITTLE, Figure
from plymill.statistics.metrics import ACPL
from plymill.studies.compare.comparison import Comparison
from plymill.studies.render.numbers import (
    Style,
    direction,
)


@dataclass(frozen=True)
class Finding:
    claim: str
    evidence: str
    figures: tuple[tuple[str, Figure, Style], ...] = ()  # the main ones, each with a name

    @property
    def moved(self) -> str:
        """How far a correction moved the main figures. Empty if there was none."""
        moves = [
            f"{name} from {style.number(figure.uncorrected)}{style.suffix} to {style.value(figure)}"
            for name, figure, style in self.figures
            if figure.uncorrected is not None
        ]
        return f"The correction moved {'; '.join(moves)}." if moves else ""

    @property
    def lacks_data(self) -> bool:
        return TOO_LITTLE in self.claim

    def __str__(self) -> str:
        return f"{self.claim} {self.evidence} {self.moved}".rstrip()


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


def capitalised(text: str) -> str:
    return text[0].upper() + text[1:]
