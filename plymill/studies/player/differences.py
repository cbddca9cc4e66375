"""Which differences from the peers are tested, and which of them are named."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from plymill.statistics.bands import ALL
from plymill.statistics.figures import Figure, Table
from plymill.studies.player.measures import ERRORS, LOSSES, PATTERNS, Measure
from plymill.studies.player.peers import Contrast, Gap, gap_of

# The chance that a player who equals their peers has any strength or weakness named.
FALSE_ALARM_RATE = 0.05
_MOST_WEAKNESSES, _MOST_STRENGTHS = 5, 3
_MOST_KINDS_OF_ERROR = 3


@dataclass(frozen=True)
class Difference:
    """A measure on which the player can be better or worse than their peers."""

    table: str
    measure: Measure
    own: Figure
    of_peers: Figure
    gap: Figure
    games: int  # behind the gap
    p_value: float
    gap_elsewhere: float | None = None  # for a level of a split: at all its other levels

    @property
    def is_strength(self) -> bool:
        return (self.gap.value or 0) * self.measure.sign > 0

    @property
    def cost(self) -> float | None:
        """Give the win percent that it costs in a game, if that is what it measures."""
        return (self.gap.value or 0) * self.gap.n / self.games if self.measure in LOSSES else None


def against_other_levels(
    level: Contrast, others: Sequence[Contrast], measure: Measure
) -> tuple[float, float] | None:
    """Test whether the gap to the peers at one level goes beyond that at the others.

    Return the p-value and the gap at the other levels, or None if there is too little data.
    """
    if not others or not (elsewhere := gap_of(others)).rows.is_enough:
        return None
    # Someone who errs a third more everywhere is furthest behind where everyone errs most. So
    # errors are compared in proportion to the peers'.
    usual = sum(each.peer_mean[0] * each.player["n"][0] for each in others) / elsewhere.rows["n"][0]
    scale = float(level.peer_mean[0] / usual) if measure.sign < 0 < usual else 1
    here = level.gap
    noise = here.noise + elsewhere.noise.times(scale)
    beyond = Gap(here.rows, here.value - scale * elsewhere.value, noise)
    if not (tested := beyond.tested()):
        return None
    agree = beyond.value[0] * here.value[0] > 0
    return tested[1] if agree else 1, float(elsewhere.value[0])


def named_among(tested: Sequence[Difference]) -> list[Difference]:
    """Choose those that pass Bonferroni's correction: the weaknesses, and then the strengths.

    The weaknesses that have examples come first, by what they cost. Otherwise the clearest do.
    """
    clear = [each for each in tested if each.p_value * len(tested) < FALSE_ALARM_RATE]
    clear.sort(key=lambda each: each.p_value)
    weaknesses = [each for each in clear if not each.is_strength]
    weaknesses.sort(key=lambda each: -(each.cost or 0) if _has_examples(each) else 0)
    strengths = [each for each in clear if each.is_strength]
    return [
        *list(_distinct(weaknesses, _MOST_KINDS_OF_ERROR))[:_MOST_WEAKNESSES],
        *list(_distinct(strengths, 1))[:_MOST_STRENGTHS],
    ]


def with_examples(named: Sequence[Difference], by_error: Table) -> list[Figure]:
    """List the player's means in what they should work on.

    If no kind of error is a weakness, the last is the pattern that costs the player most.
    """
    weak = [found for found in named if _has_examples(found)]
    means = [found.own for found in weak]
    if any(found.measure.topic == ERRORS for found in weak):
        return means
    patterns = {pattern.name for pattern in PATTERNS}
    kinds = [f for f in by_error.where(statistic="mean") if f.value and f.metric in patterns]
    return means + sorted(kinds, key=lambda mean: mean.value or 0)[-1:]


def _has_examples(found: Difference) -> bool:
    """Tell whether it is a weakness in a kind of error, a phase or an opening."""
    is_specific = found.measure.topic == ERRORS or found.own.split in ("phase", "opening")
    return is_specific and not found.is_strength


def _distinct(clear: Sequence[Difference], kinds_of_error: int) -> Iterator[Difference]:
    """Yield the first of each topic and of each split, and the first few kinds of error."""
    subjects: list[str | None] = []
    for found in clear:
        subject = found.measure.topic if found.own.split == ALL else found.table
        if subjects.count(subject) < (kinds_of_error if subject == ERRORS else 1):
            subjects.append(subject)
            yield found
