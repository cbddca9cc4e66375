"""The cause of an error, from where the move leads and where a better move would have led."""

from dataclasses import dataclass

import chess

from plymill.pipeline.grading.causes.material import (
    Gain,
    Variation,
    captured_by,
    points_of,
    won_by_exchange,
)
from plymill.pipeline.grading.causes.motifs import Motif, motifs_of

MATE_CP = 100_000
# Two moves whose scores are closer than this are equally good, as far as a short search can tell.
CLEAR_GAP_CP = 40
# Material counts from the value of two pawns, or of a rook for a knight.
_LEAST_POINTS = 2
# It explains an error only if the scores differ by at least a pawn.
_MATERIAL_GAP_CP = 100
# A pin that wins nothing is named only if they differ by two pawns.
_PIN_GAP_CP = 200


def is_mate(score: int) -> bool:
    return abs(score) > MATE_CP // 2


@dataclass(frozen=True)
class Outcome:
    """Where a move leads. Scores are the mover's centipawns, and a mate in n is `MATE_CP` - n."""

    line: Variation  # it begins with that move
    score: int
    last_score: int  # of the last search along the line

    @property
    def refutation(self) -> Variation:
        return self.line.part(1, len(self.line))

    @property
    def mates(self) -> bool:
        return is_mate(self.score) and self.score > 0

    @property
    def is_mated(self) -> bool:
        return is_mate(self.score) and self.score < 0

    @property
    def is_steady(self) -> bool:
        """Tell whether the searches along the line found no mate that the first one lacks."""
        return is_mate(self.score) or not is_mate(self.last_score)

    @property
    def mate_in(self) -> int | None:
        """Count the moves to mate, if the first search and the line agree on them."""
        moves = (len(self.line) + 1) // 2
        is_shown = self.line.boards[-1].is_checkmate() and moves == MATE_CP - abs(self.score)
        return moves if is_shown else None


@dataclass(frozen=True)
class Cause:
    name: str
    # The moves that give mate or win the material, from the first move of the side that wins.
    attack: Variation | None = None
    motifs: tuple[Motif, ...] = ()
    taken_first: chess.PieceType | None = None  # what the error took in return for its loss


_OTHER = Cause("other")


def cause_of(played: Outcome, better: Outcome | None) -> Cause:
    """Name what the move allows or misses. It is never something that the better move does too."""
    if better is None:
        return _OTHER
    if played.is_mated and not better.is_mated:
        return _cause("allows_mate", played.refutation)
    if better.mates and not played.mates:
        return _cause("misses_mate", better.line)
    gap = min(better.score - played.score, better.last_score - played.last_score)
    if is_mate(played.score) or gap < _MATERIAL_GAP_CP:
        return _OTHER
    return _material_cause(played, better) or _other_tactic(played.refutation, gap)


def _material_cause(played: Outcome, better: Outcome) -> Cause | None:
    board, move = played.line.boards[0], played.line.moves[0]
    gain, better_gain = played.line.gain(), better.line.gain()
    # What both moves win at once, as by a recapture, does not make up for a later loss.
    taken = points_of(board, move)
    kept = taken - won_by_exchange(played.line.boards[1], move.to_square)
    both = max(0, min(kept, better_gain.points))
    common = Gain(both, both if both >= _LEAST_POINTS else 0)
    behind = better_gain.points - gain.points
    if behind > 0 and _is_material(common - gain) and not _is_material(common - better_gain):
        attack = _decisive_part(played.refutation, taken - both)
        return _cause("loses_material", attack, captured_by(board, move) if taken > both else None)
    if behind >= _LEAST_POINTS and _is_material(better_gain) and not _is_material(gain):
        return _cause("misses_material", _decisive_part(better.line, 0))
    return None


def _is_material(gain: Gain) -> bool:
    """Tell whether a gain counts. One pawn does not, but a piece for two pawns does."""
    return gain.points > 0 and max(gain.points, gain.without_pawns) >= _LEAST_POINTS


def _other_tactic(refutation: Variation, gap: int) -> Cause:
    """Find the motifs of a refutation although the count of material gives no cause.

    The refutation may only win back what the error took, or the better move may lose material too.
    """
    if refutation.gain().points >= _LEAST_POINTS:
        found = _cause("other", _decisive_part(refutation, 0))
        if found.motifs:
            return found
    # Unlike the other motifs, a pin does harm even if nothing is captured.
    pins = tuple(motif for motif in motifs_of(refutation) if motif.name == "pin")
    return Cause("other", motifs=pins) if gap >= _PIN_GAP_CP else _OTHER


def _cause(name: str, attack: Variation, taken_first: chess.PieceType | None = None) -> Cause:
    return Cause(name, attack, tuple(motifs_of(attack)), taken_first)


def _decisive_part(attack: Variation, given: int) -> Variation:
    """Cut a line where the attacker has won for good. It has lost `given` points before it."""
    gains = [gain - given for gain in attack.gains()]
    needed = min(gains[-1], 3)
    for ply in range(0, len(attack), 2):
        end = _end_of_exchange(attack, ply)
        if needed <= gains[end] <= gains[-1] + 1 and min(gains[ply + 1 :: 2]) >= needed:
            return attack.part(0, end)
    return attack


def _end_of_exchange(line: Variation, ply: int) -> int:
    """Count the plies up to the last of those that go to the same square as the move at `ply`."""
    end = ply + 1
    while end < len(line) and line.moves[end].to_square == line.moves[ply].to_square:
        end += 1
    return end
