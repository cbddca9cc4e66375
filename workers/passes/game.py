"""A game as the engine passes see it, and what they find out about each position."""

import functools
from collections.abc import Iterator
from dataclasses import dataclass

import chess
import pyarrow as pa

from plymill.workers.engine.search import SearchResult, UciPosition, WhiteScore

_parse_move = functools.cache(chess.Move.from_uci)


@dataclass(frozen=True)
class GameMoves:
    """Position `i` is the one after `i` plies, so `moves[i]` is played from it."""

    id: str
    start_fen: str
    chess960: bool
    moves: tuple[str, ...]
    forced: frozenset[int]  # the positions from which the one legal move was played
    decisive: bool
    legal_moves: tuple[int, ...] = ()  # before each move
    checks: tuple[bool, ...] = ()  # whether each move gives check

    def position(self, index: int) -> UciPosition:
        return UciPosition(self.start_fen, self.moves[:index])

    def sign(self, index: int) -> int:
        """Return 1 if White is to move in a position, else -1."""
        return 1 if (" w " in self.start_fen) == (index % 2 == 0) else -1

    def boards(self) -> Iterator[chess.Board]:
        """Each position in turn. It is one board, which changes between the steps."""
        board = chess.Board(self.start_fen, chess960=self.chess960)
        yield board
        for move in self.moves:
            board.push(_parse_move(move))
            yield board

    def final_board(self) -> chess.Board:
        *_, board = self.boards()
        return board

    def final_score(self, board: chess.Board) -> WhiteScore | None:
        """The last position's score if the rules settle it. An engine may not notice a draw."""
        if board.is_checkmate():
            return WhiteScore(mate=0)
        claimed = not self.decisive and (board.is_repetition() or board.is_fifty_moves())
        return WhiteScore(cp=0) if claimed or board.is_game_over() else None

    def score_before(self, index: int, after: WhiteScore) -> WhiteScore:
        """What position `index` is worth if its move is best and leads to `after`."""
        sign = self.sign(index)
        if after.mate is not None and after.mate * sign >= 0:
            return WhiteScore(mate=after.mate + sign)
        return after


@dataclass(frozen=True)
class PositionFinding:
    """What is known of a position. One that the rules settle has depth 0 and no best move."""

    raw: WhiteScore
    best_move: str | None = None
    depth: int = 0
    nodes: int = 0  # of all its searches
    earlier: tuple[WhiteScore, ...] = ()  # the same search's scores at lower depths, last first
    replaced: "PositionFinding | None" = None  # what an earlier pass found

    @classmethod
    def of(
        cls, result: SearchResult, replaced: "PositionFinding | None" = None
    ) -> "PositionFinding":
        best = result.best
        nodes = result.nodes + (replaced.nodes if replaced else 0)
        return cls(best.score, best.moves[0], best.depth, nodes, result.earlier, replaced)


@dataclass(frozen=True)
class Evaluation:
    """What the search found, and the eval to store, for each position of a game."""

    findings: list[PositionFinding]
    evals: list[WhiteScore]


def with_forced_moves(
    game: GameMoves, findings: dict[int, PositionFinding]
) -> list[PositionFinding]:
    """The findings of all positions, given those of the positions with a choice of moves."""
    for index in sorted(game.forced, reverse=True):
        after = findings[index + 1]
        score = game.score_before(index, after.raw)
        findings[index] = PositionFinding(score, game.moves[index], after.depth)
    return [findings[index] for index in range(len(findings))]


def games_of(games: pa.Table, plies: pa.Table) -> Iterator[GameMoves]:
    """The games of GAMES and PLIES rows, whose plies are grouped in the order of the games."""
    columns = games.select(["game_id", "start_fen", "variant", "result", "ply_count"])
    first = 0
    for row in columns.to_pylist():
        own = plies.slice(first, row["ply_count"])
        first += row["ply_count"]
        legal_moves = own["legal_moves"].to_pylist()
        yield GameMoves(
            id=row["game_id"],
            start_fen=row["start_fen"],
            chess960=row["variant"] == "chess960",
            moves=tuple(own["uci"].to_pylist()),
            forced=frozenset(i for i, n in enumerate(legal_moves) if n == 1),
            decisive=row["result"] in ("1-0", "0-1"),
            legal_moves=tuple(legal_moves),
            checks=tuple(san[-1] in "+#" for san in own["san"].to_pylist()),
        )
