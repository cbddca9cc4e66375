"""Writing a figure: its value, interval, size and level."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from plymill.base.plaintext import counted
from plymill.statistics import bands
from plymill.statistics.figures import Figure
from plymill.statistics.jackknife import MAX_SHARE_OF_TWO_PLAYERS, MIN_PLAYERS

WHAT_A_FIGURE_NEEDS = (
    f"A figure needs at least {MIN_PLAYERS} players and {MIN_PLAYERS} different pairs of "
    f"opponents, and at most {MAX_SHARE_OF_TWO_PLAYERS:.0%} of its data from two players' games."
)


@dataclass(frozen=True)
class Style:
    decimals: int
    scale: float = 1
    suffix: str = ""
    signed: bool = False
    has_separators: bool = True  # between thousands

    def number(self, value: float | None) -> str:
        if value is None:
            return "∞"
        rounded = round(value * self.scale, self.decimals)
        digits = f"{abs(rounded):{',' if self.has_separators else ''}.{self.decimals}f}"
        if rounded < 0:
            return f"−{digits}"
        return f"+{digits}" if self.signed and rounded > 0 else digits

    def value(self, figure: Figure) -> str:
        return self.number(figure.value) + self.suffix

    def interval(self, figure: Figure) -> str:
        return f"{self.number(figure.low)} to {self.number(figure.high)}"

    def prose(self, figure: Figure) -> str:
        return f"{self.value(figure)} ({self.interval(figure)})"

    def cell(self, figure: Figure) -> tuple[str, str]:
        """The value and the interval."""
        if figure.value is None or figure.low is None:
            return "", figure.why_withheld
        return self.value(figure), f"({self.interval(figure)})"


SCORE = Style(1)
CHANGE = Style(1, signed=True)
CORRELATION = Style(2)
CORRELATION_CHANGE = Style(3, signed=True)
PERCENT = Style(1, 100, "%")
POINTS = Style(1, 100, signed=True)
COUNT = Style(0)
SLOPE = Style(5)
BRIER_GAIN = Style(4, signed=True)


def style_for(margin: float) -> Style:
    """Choose the decimals that show two digits of an interval's half width."""
    return Style(max(1 - math.floor(math.log10(margin)), 0) if margin > 0 else 2)


def size(figure: Figure) -> str:
    return counted(figure.n, figure.unit)


def sizes(figures: Sequence[Figure]) -> str:
    fewest, most = min(f.n for f in figures), max(f.n for f in figures)
    largest = counted(most, figures[0].unit)
    return largest if fewest == most else f"{fewest:,} to {largest}"


def level(figure: Figure) -> str:
    low, high = figure.level_low, figure.level_high
    if figure.level == bands.UNKNOWN:
        return f"unknown {figure.split}"
    if low is None or low == high:
        return figure.level
    if high is not None and figure.split == bands.EVAL.name:
        return f"{low / 100:+g} to {high / 100:+g}".replace("-", "−")
    if high is not None and figure.split == bands.RATING.name:
        return f"{low:g}–{high - 1:g}"
    scale, unit = (100, "%") if figure.split == bands.DECIDED.name else (1, "")
    return f"{low * scale:g}{unit}+" if high is None else f"{low * scale:g}–{high * scale:g}{unit}"


def subset(figure: Figure) -> str:
    return "unknown speed" if figure.subset == bands.UNKNOWN else figure.subset


def place(figure: Figure) -> str:
    """Which rows the figure is about, such as a speed and a rating band."""
    if figure.split == bands.GAMES.name:
        return "over " + counted(int(figure.level), "game")
    named = [name for name in (subset(figure), level(figure)) if name != bands.ALL]
    return " ".join(named) or bands.ALL


def direction(figure: Figure, reference: float = 0) -> int:
    """Return 1 or -1 if the whole interval is above or below the reference, else 0."""
    if figure.low is None or figure.high is None:
        return 0
    if figure.low > reference:
        return 1
    return -1 if figure.high < reference else 0
