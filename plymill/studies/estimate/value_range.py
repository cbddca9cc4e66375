"""The intervals of means, given the least and the greatest value that occurs."""

from dataclasses import dataclass

import numpy as np

from plymill.statistics.jackknife import Interval, Sums

# A mean that is this few half widths from the least or the greatest value rests on a few dozen
# other values at most. A centred interval is then too short on the far side.
_RARE_WITHIN_MARGINS = 3
_ROUNDING = 1e-9  # of the range


@dataclass(frozen=True)
class ValueRange:
    """The least and the greatest value of the expression, which bound its means and intervals."""

    least: float
    most: float
    is_of_shares: bool

    @classmethod
    def of(cls, values: list[float], *, is_condition: bool) -> "ValueRange":
        least, most = (0, 1) if is_condition else (min(values, default=0), max(values, default=0))
        return cls(least, most, (least, most) == (0, 1))

    @property
    def span(self) -> float:
        return self.most - self.least

    def mean(self, sums: Sums) -> Interval:
        """Estimate the mean of the term `total`. A value that never varies gets no interval."""
        means = sums.mean("total")
        if self.is_of_shares:
            return sums.share(means)
        centred = sums.interval(means)
        if centred.value is None or centred.high is None:
            return centred
        value, margin = centred.value, centred.high - centred.value
        if not self.span:
            return Interval(self.least)
        if self.is_constant(sums):
            # Some rows of the population may still have any other value of the range.
            unseen = sums.share(np.zeros_like(means)).high or 0
            ends = (value + unseen * (end - value) for end in (self.least, self.most))
            return Interval(value, *ends).within(self.least, self.most)
        if min(value - self.least, self.most - value) > _RARE_WITHIN_MARGINS * margin:
            return centred
        share = sums.share((means - self.least) / self.span)
        scaled = (self.least + self.span * (x or 0) for x in (share.value, share.low, share.high))
        return Interval(*scaled)

    def is_constant(self, sums: Sums) -> bool:
        """Whether the mean is the same without any group, so that the jackknife sees no error."""
        return bool(np.ptp(sums.mean("total")) <= _ROUNDING * self.span)

    def difference(self, estimate: Interval, own: Sums, other: Sums) -> Interval:
        """Widen the interval of a difference by that of each side whose mean is constant."""
        if estimate.low is None or estimate.high is None:
            return estimate
        if not self.span:
            return Interval(0)
        low, high = estimate.low, estimate.high
        for sums, sign in ((own, 1), (other, -1)):
            mean = self.mean(sums)
            if self.is_constant(sums) and mean.value is not None:
                shifts = [sign * ((end or 0) - mean.value) for end in (mean.low, mean.high)]
                low, high = low + min(shifts), high + max(shifts)
        return Interval(estimate.value, low, high).within(-self.span, self.span)
