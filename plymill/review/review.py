"""One game under one method: the record that the terminal, the PGN and the page all show.

The fields of `Review`, and of the records in it, are the public keys of `game --format json`.
"""

import datetime
from collections import Counter
from collections.abc import Iterator
from typing import Literal

import chess
import msgspec

from plymill.base.notebook import framed
from plymill.base.plaintext import counted, printable
from plymill.pipeline.pgn.phases import PHASES
from plymill.schemas.method import ERROR_LABELS
from plymill.schemas.selection import Variant

Color = Literal["white", "black"]
COLORS: tuple[Color, Color] = ("white", "black")


class Look(msgspec.Struct, frozen=True):
    mark: str
    nag: int | None
    colour: str


# How each label is shown, whichever method gave it. The colours are pawnbook's.
LOOKS = {
    "best": Look("!!", 3, "#6da7ec"),
    "great": Look("!", 1, "#3987e5"),
    "good": Look("", None, "#256abf"),
    "ok": Look("", None, "#6f6f69"),
    "inaccuracy": Look("?!", 6, "#8f4a45"),
    "mistake": Look("?", 2, "#b85a50"),
    "blunder": Look("??", 4, "#dd7065"),
}


class Evaluated(msgspec.Struct, frozen=True, kw_only=True):
    eval_cp: int | None  # White's view
    eval_mate: int | None

    @property
    def eval_text(self) -> str:
        if self.eval_mate is not None:
            return f"#{self.eval_mate or ''}"
        if self.eval_cp is None:
            return ""
        return f"{self.eval_cp / 100:+.2f}" if self.eval_cp else "0.00"


class EngineLine(Evaluated, frozen=True):
    """One line of the deeper search of an error."""

    line_uci: str
    """Its moves in UCI notation, with spaces between."""
    line_san: str
    is_acceptable: bool


class Answer(msgspec.Struct, frozen=True):
    """What the lines and Maia layers say of an error."""

    is_cleared: bool | None
    is_drill: bool | None
    maia_model: int | None
    findability: float | None
    temptation: float | None
    instructiveness: float | None
    maia_tags: tuple[str, ...] | None
    lines: tuple[EngineLine, ...]
    """The engine's lines, best first."""


class Why(msgspec.Struct, frozen=True):
    """What the causes layer says of an error."""

    cause: str
    motifs: tuple[str, ...]
    explanation: str
    refutation: str | None
    better_line: str | None


class Move(Evaluated, frozen=True):
    """One move, graded by the review's method. Evals are from White's view."""

    ply: int
    move_number: int
    """The move's number on a score sheet."""
    color: Color
    san: str
    uci: str
    eval_before_cp: int | None
    """`eval_cp` of the position before the move."""
    eval_before_mate: int | None
    """`eval_mate` of the position before the move."""
    white_win_percent: float | None
    """White's win percent after the move."""
    counted: bool
    cp_loss: int | None
    win_loss: float | None
    accuracy: float | None
    loss_index: float | None
    skill: float | None
    label: str | None
    is_critical: bool
    is_book: bool | None
    phase: str
    """`opening`, `middlegame` or `endgame`: by Lichess's division, except under `pawnbook`."""
    clock_seconds: float | None
    elapsed_seconds: float | None
    seconds_spent: float | None
    better_san: str | None
    """The choice of the deepest search; null if it is the move played."""
    better_uci: str | None
    """The same in UCI notation."""
    answer: Answer | None
    """What the layers have for this move; null unless it is in the view `errors`."""
    why: Why | None = None
    """Why the move was wrong; null unless it is in the view `causes`."""

    @property
    def is_error(self) -> bool:
        return self.label in ERROR_LABELS

    @property
    def mark(self) -> str:
        return LOOKS[self.label].mark if self.label else ""

    @property
    def numbered(self) -> str:
        return f"{self.move_number}{'.' if self.color == 'white' else '...'} {self.san}"

    @property
    def is_cleared(self) -> bool:
        return bool(self.answer and self.answer.is_cleared)

    @property
    def reason(self) -> Why | None:
        """Give the cause to show, which is none if a deeper search accepts the move."""
        return None if self.is_cleared else self.why

    @property
    def is_noted(self) -> bool:
        """Tell whether a player should look at the move again."""
        return bool(self.is_error or self.is_critical or self.answer or self.why)

    @property
    def maia_tags(self) -> tuple[str, ...]:
        return (self.answer and self.answer.maia_tags) or ()


class GameDetails(msgspec.Struct, frozen=True):
    """The columns of `games` that a review needs."""

    analysis: str
    game_id: str
    date: datetime.date | None
    utc_time: datetime.time | None
    white: str | None
    black: str | None
    white_elo: int | None
    black_elo: int | None
    white_title: str | None
    black_title: str | None
    result: str | None
    termination: str | None
    speed: str | None
    time_control: str | None
    variant: Variant
    event: str | None
    eco: str | None
    opening: str | None
    url: str | None
    tags: dict[str, str]
    start_fen: str
    start_eval_cp: int | None
    start_eval_mate: int | None

    def board(self) -> chess.Board:
        return chess.Board(self.start_fen, chess960=self.variant == "chess960")

    def name(self, color: Color) -> str:
        return (self.white if color == "white" else self.black) or color.capitalize()

    def rating(self, color: Color) -> int | None:
        return self.white_elo if color == "white" else self.black_elo

    def title(self, color: Color) -> str | None:
        return self.white_title if color == "white" else self.black_title

    def heading_facts(self) -> list[str]:
        return [
            str(fact)
            for fact in (
                self.event,
                self.date or self.tags.get("Date", "").strip("?."),
                self.time_control != "-" and self.time_control,
                self.variant == "chess960" and "Chess960",
                " ".join(filter(None, (self.eco, self.opening))),
                self.termination != "normal" and self.termination,
            )
            if fact
        ]


class Score(msgspec.Struct, frozen=True):
    """A row of scores: one measure by one method, for both players."""

    method: str
    """The method's name."""
    measure: Literal["accuracy", "loss_index", "strength", "skill", "acpl"]
    """What is measured."""
    white: float | None
    """White's score."""
    black: float | None
    """Black's score."""

    @property
    def measure_name(self) -> str:
        """What follows the method's name in a heading."""
        if self.method == self.measure:
            return ""
        return "ACPL" if self.measure == "acpl" else self.measure.replace("_", " ")


class Review(msgspec.Struct, frozen=True):
    """One game under one method."""

    game: GameDetails
    """The game's details."""
    method: str
    """The method that grades the moves."""
    scores: tuple[Score, ...]
    """The players' scores under each method."""
    start_white_win_percent: float | None
    """White's win percent in the starting position."""
    moves: tuple[Move, ...]
    """The moves, in order."""
    has_labels: bool
    """Whether the method labels moves."""
    causes_command: str | None = None
    """If the game has errors but no causes, the command that adds them to its lake."""

    def __repr__(self) -> str:
        players = " against ".join(map(self.game.name, COLORS))
        plies = counted(len(self.moves), "ply")
        return printable(f"<Review of {self.game.game_id} by {self.method}: {players}, {plies}>")

    def __str__(self) -> str:
        from plymill.review.terminal import review_text  # which imports this module

        return review_text(self)

    def _repr_html_(self) -> str:
        from plymill.review.page import review_page  # which imports this module

        return framed(review_page(self))

    @property
    def critical_moments(self) -> list[Move]:
        return [move for move in self.moves if move.is_critical]

    @property
    def noted_moves(self) -> list[Move]:
        """The moves that a player should look at again."""
        return [move for move in self.moves if move.is_noted]

    def label_counts(self) -> Iterator[tuple[str, int, int]]:
        """White's and Black's count of each error, and of any other label that the game has."""
        counts = Counter((move.label, move.color) for move in self.moves)
        for label in LOOKS if self.has_labels else ():
            white, black = (counts[label, color] for color in COLORS)
            if white or black or label in ERROR_LABELS:
                yield label, white, black

    def errors_by_phase(self) -> Iterator[tuple[str, list[int], list[int]]]:
        """For each phase that the game reached, White's and Black's counts of ERROR_LABELS."""
        counts = Counter((move.phase, move.color, move.label) for move in self.moves)
        for phase in PHASES if self.has_labels else ():
            if any(move.phase == phase for move in self.moves):
                white, black = ([counts[phase, c, label] for label in ERROR_LABELS] for c in COLORS)
                yield phase, white, black
