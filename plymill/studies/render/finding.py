"""A finding: a claim, with the evidence for it."""

from dataclasses import dataclass

from plymill.statistics.figures import TOO_LITTLE, Figure
from plymill.studies.render.numbers import (
    Style,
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


def capitalised(text: str) -> str:
    return text[0].upper() + text[1:]
