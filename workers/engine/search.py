"""What is asked of an engine, and what it answers."""

from dataclasses import dataclass
from typing import NamedTuple


@dataclass(frozen=True)
class UciPosition:
    """A starting position and the moves since. The engine needs them to see repetitions."""

    start_fen: str
    moves: tuple[str, ...] = ()  # legal, in UCI notation

    @property
    def white_to_move(self) -> bool:
        return (" w " in self.start_fen) == (len(self.moves) % 2 == 0)


@dataclass(frozen=True)
class Limit:
    """A search ends at whichever comes first. A time limit would not give repeatable results."""

    depth: int | None = None
    nodes: int | None = None

    def __post_init__(self) -> None:
        given = [bound for bound in (self.depth, self.nodes) if bound is not None]
        if not given or not all(isinstance(bound, int) and bound > 0 for bound in given):
            raise ValueError("a search needs a positive depth or number of nodes")


@dataclass(frozen=True)
class WhiteScore:
    """Centipawns or moves to mate, positive when White is winning. Mate 0 is checkmate."""

    cp: int | None = None
    mate: int | None = None

    def clamped(self, bound: int, sign_to_move: int) -> int:
        """Centipawns from -`bound` to `bound`. A mate counts as the bound.

        `sign_to_move` is 1 if White is to move, else -1. It tells who lost at mate 0.
        """
        if self.cp is not None:
            return max(-bound, min(bound, self.cp))
        white_mates = self.mate > 0 if self.mate else sign_to_move < 0
        return bound if white_mates else -bound


@dataclass(frozen=True)
class Line:
    score: WhiteScore
    depth: int
    moves: tuple[str, ...]  # at least one


@dataclass(frozen=True)
class SearchResult:
    lines: tuple[Line, ...]  # best first, all of one depth
    nodes: int
    earlier: tuple[WhiteScore, ...] = ()  # the best line's at the two depths before, last first

    @property
    def best(self) -> Line:
        return self.lines[0]


# In a `Trace`, a mate in n is this minus n, and being mated is its negative.
MATE = 1_000_000
LONGEST_MATE = 1_000


class Trace(NamedTuple):
    """How a node-limited search went, in plain numbers that arrays can hold.

    Scores are centipawns from the side to move.
    """

    score: int  # the last that the engine gave, even if it is only a bound
    score_1: int  # at the three finished depths before that, last first
    score_2: int
    score_3: int
    first_score: int  # at depth 1
    bound: int  # 1 if `score` is a lower bound, -1 if an upper one, else 0
    depth: int  # the last that was finished; 0 if none was
    selective_depth: int
    nodes: int
    line_length: int
    best_move: str
    best_reply: str  # empty if the engine gave none
    earlier_moves: tuple[str, ...]  # the first choices behind `score_1` to `score_3`
