"""What is asked of an engine, and what it answers."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Position:
    """A start and every move since: repetitions make the history part of a position."""

    start_fen: str
    moves: tuple[str, ...] = ()  # legal, in UCI notation

    @property
    def white_to_move(self) -> bool:
        return (" w " in self.start_fen) == (len(self.moves) % 2 == 0)


@dataclass(frozen=True)
class Limit:
    """A search ends at whichever comes first. There is no time limit, which would not repeat."""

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
        """Centipawns within `bound`, at which mates lie. `sign_to_move` is 1 for White, else -1."""
        if self.cp is not None:
            return max(-bound, min(bound, self.cp))
        return bound if (self.mate or -sign_to_move) > 0 else -bound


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
