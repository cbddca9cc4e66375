"""The cause of an error, from where the move leads and where a better move would have led."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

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
# Material counts from the value of a rook for a knight.
_LEAST_POINTS = 2
# It explains an error only if the scores differ by at least a pawn.
MATERIAL_GAP_CP = 100
# From this gap, a late win of material counts, and so does a pin that wins nothing.
_WIDE_GAP_CP = 200
# The plies in which the material must be won, with a narrow gap and with a wide one.
_SHORT_PLIES, _LONG_PLIES = 5, 10
# A missed win that takes more plies than this needs a gap in proportion, and a deeper search.
_QUICK_PLIES, _GAP_CP_PER_POINT = 3, 60


def is_mate(score: int) -> bool:
    return abs(score) > MATE_CP // 2


@dataclass(frozen=True)
class Outcome:
    """Where a move leads. Scores are the mover's centipawns, and a mate in n is `MATE_CP` - n."""

    line: Variation  # it begins with that move
    score: int
    last_score: int  # of the last search along the line
    repeats: bool = False  # the line ends in a draw by repetition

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
    is_shared: bool = False  # the better move loses material too

    @property
    def needs_check(self) -> bool:
        """Tell whether this is a slow win of material, which a short search often imagines."""
        return self.name == "misses_material" and len(self.attack or ()) > _QUICK_PLIES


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
    if is_mate(played.score) or gap < MATERIAL_GAP_CP:
        return _OTHER
    plies = _LONG_PLIES if gap >= _WIDE_GAP_CP else _SHORT_PLIES
    for cause in _material_causes(played, better, gap):
        if cause.attack and len(cause.attack) <= plies:
            return cause
    # Unlike the other motifs, a pin does harm even if nothing is captured.
    pins = _unshared(Cause("other", None, tuple(motifs_of(played.refutation))), better).motifs
    pins = tuple(motif for motif in pins if motif.name == "pin")
    return Cause("other", motifs=pins) if gap >= _WIDE_GAP_CP else _OTHER


def _material_causes(played: Outcome, better: Outcome, gap: int) -> Iterator[Cause]:
    """Give what the count of material suggests, with the best explanation first."""
    board, move = played.line.boards[0], played.line.moves[0]
    gain, better_gain = played.line.gain(), better.line.gain()
    # What both moves win at once, as by a recapture, does not make up for a later loss.
    taken = points_of(board, move)
    kept = taken - won_by_exchange(played.line.boards[1], move.to_square)
    both = max(0, min(kept, better_gain.points))
    common = Gain(both, both if both >= _LEAST_POINTS else 0)
    behind = better_gain.points - gain.points
    loses = _is_material(common - gain)
    is_shared = behind <= 0 or _is_material(common - better_gain)
    loss = _cause("loses_material", _decisive_part(played.refutation, taken - both))
    if not both or taken - both >= _LEAST_POINTS:
        loss = replace(loss, taken_first=captured_by(board, move))
    if loses and not is_shared:
        yield loss
    if behind >= _LEAST_POINTS and _is_material(better_gain) and not _is_material(gain):
        missed = _decisive_part(better.line, 0)
        # A large gain with a small gap is usually one that the opponent could have avoided.
        if len(missed) <= _QUICK_PLIES or gap >= _GAP_CP_PER_POINT * min(behind, 7):
            yield _cause("misses_material", missed)
    if loses and is_shared and (behind >= _LEAST_POINTS or gap >= 2 * _WIDE_GAP_CP):
        yield _unshared(replace(loss, name="other", is_shared=True), better)
    elif not loses and played.refutation.gain().points >= _LEAST_POINTS:
        # The refutation only wins back what the error took, but perhaps by a tactic.
        regained = _unshared(_cause("other", _decisive_part(played.refutation, 0)), better)
        if regained.motifs:
            yield regained


def _is_material(gain: Gain) -> bool:
    """Tell whether a gain counts. Pawns alone do not, but a piece for two pawns does."""
    return gain.points > 0 and gain.without_pawns >= _LEAST_POINTS


def _unshared(cause: Cause, better: Outcome) -> Cause:
    """Leave out the motifs that the better move allows too, against the same kinds of piece."""
    shared = {(motif.name, motif.targets) for motif in motifs_of(better.refutation)}
    kept = (motif for motif in cause.motifs if (motif.name, motif.targets) not in shared)
    return replace(cause, motifs=tuple(kept))


def _cause(name: str, attack: Variation) -> Cause:
    return Cause(name, attack, tuple(motifs_of(attack)))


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
