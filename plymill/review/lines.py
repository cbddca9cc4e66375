"""The lines that a review shows beside a move, and how their moves are numbered."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from plymill.review.review import Move, Why
from plymill.review.wording import has_better_move

# The later moves of an engine's line are less reliable. A cause's lines are shown whole, since
# each of their moves was searched.
LINE_PLIES = 8


@dataclass(frozen=True)
class ShownLine:
    """Moves in SAN from the position before a move. A refutation begins with that move."""

    kind: Literal["acceptable", "worse", "better", "refutation", "move"]
    sans: Sequence[str]
    eval_text: str = ""


def lines_of(move: Move) -> list[ShownLine]:
    """List a move's lines. The first begins with the better move, if there is one."""
    lines = [
        ShownLine(
            "acceptable" if line.is_acceptable else "worse",
            line.line_san.split()[:LINE_PLIES],
            line.eval_text,
        )
        for line in (move.answer.lines if move.answer else ())
    ]
    why = move.reason
    if why and why.better_line and (not lines or why.cause.startswith("misses")):
        lines.append(ShownLine("better", why.better_line.split()))
    if not lines and move.better_san and has_better_move(move):
        lines.append(ShownLine("move", [move.better_san]))
    if why and why.refutation:
        lines.append(ShownLine("refutation", [move.san, *why.refutation.split()]))
    return lines


def cause_lines(number: int, color: str, san: str, why: Why) -> list[str]:
    """Write an error's refutation and its better line as text, each with its name."""
    lines = {"Played": why.refutation and f"{san} {why.refutation}", "Better": why.better_line}
    return [
        f"{name}: " + " ".join(numbered(number, color, line.split())).replace(". ", ".")
        for name, line in lines.items()
        if line
    ]


def numbered(number: int, color: str, sans: Sequence[str]) -> Iterator[str]:
    """Number a line whose first move has this number and colour."""
    first = 2 * number + (color == "black")
    for ply, san in enumerate(sans, start=first):
        if ply % 2 == 0 or ply == first:
            yield f"{ply // 2}{'...' if ply % 2 else '.'} {san}"
        else:
            yield san
