"""The sentence that explains an error. Every page shows it as it is stored."""

from collections import Counter

import chess

from plymill.pipeline.grading.causes.cause import CLEAR_GAP_CP, Cause, Outcome
from plymill.pipeline.grading.causes.material import VALUES, Variation
from plymill.pipeline.grading.causes.motifs import Motif

_NUMBERS = {2: "two", 3: "three", 4: "four", 5: "five"}


def explanation(cause: Cause, played: Outcome, better: Outcome | None) -> str:
    """Say what the move does, as the words after "It", such as "misses a mate in 2"."""
    if played.line.boards[1].is_stalemate():
        missed = f" and misses {_mate(cause, better)}" if better and better.mates else ""
        return f"gives stalemate{missed}"
    if better is None or better.score - played.score < CLEAR_GAP_CP:
        return "worsens the position in a way that a short search does not see"
    if cause.attack is None:
        if played.repeats:
            return "allows a draw by repetition"
        return "worsens the position, but no short tactic shows why"
    if cause.name == "allows_mate":
        return f"allows {_mate(cause, played)}"
    if cause.name == "misses_mate":
        return f"misses {_mate(cause, better)}"
    shared = ", although the better move gives up material too" if cause.is_shared else ""
    return _material_sentence(cause, cause.attack) + shared


def _mate(cause: Cause, outcome: Outcome) -> str:
    kind = "back-rank mate" if any(each.name == "back_rank" for each in cause.motifs) else "mate"
    return f"a {kind} in {outcome.mate_in}" if outcome.mate_in else f"a forced {kind}"


def _material_sentence(cause: Cause, attack: Variation) -> str:
    is_allowed = cause.name != "misses_material"
    verb = "allows" if is_allowed else "misses"
    won, given = _balance(attack, cause.taken_first)
    motif = next((motif for motif in cause.motifs if motif.is_decisive), None)
    if not won:
        promotes = any(move.promotion for move in attack.moves[::2])
        return f"{verb} the promotion of a pawn" if promotes else f"{verb} a win of material"
    prize = _listed(won) + (f" for {_listed(given)}" if given else "")
    if motif and motif.name == "pin":
        return f"loses {prize} to a pin" if is_allowed else f"misses the win of {prize} by a pin"
    if motif and motif.name != "hanging_piece":
        return f"{verb} {_tactic(motif, prize)}"
    if not given and attack.captures()[:1] == won and _is_on_one_square(attack):
        piece = f"{chess.piece_name(won[0])} on {chess.square_name(attack.moves[0].to_square)}"
        if attack.answered_points() and not is_allowed:
            return f"misses the recapture of the {piece}"
        if motif:
            return f"leaves the {piece} hanging" if is_allowed else f"misses the hanging {piece}"
        prize = f"the {piece}"
    return f"loses {prize}" if is_allowed else f"misses the win of {prize}"


def _tactic(motif: Motif, prize: str) -> str:
    targets = [chess.piece_name(kind) for kind in motif.targets]
    pair = f"two {targets[0]}s" if targets[:1] == targets[1:2] else " and ".join(targets[:2])
    match motif.name:
        case "fork":
            return f"a {chess.piece_name(motif.attacker)} fork of {pair}"
        case "skewer":
            return f"a skewer of {pair}"
    return f"a discovered {'check' if targets == ['king'] else 'attack'} that wins {prize}"


def _is_on_one_square(attack: Variation) -> bool:
    captures = zip(attack.moves, attack.captures(), strict=True)
    return len({move.to_square for move, taken in captures if taken}) == 1


def _balance(
    attack: Variation, taken_first: chess.PieceType | None
) -> tuple[list[chess.PieceType], list[chess.PieceType]]:
    """List what the attacker wins and what it gives for that, without equal trades."""
    taken = attack.captures()
    won, given = list(filter(None, taken[::2])), list(filter(None, [taken_first, *taken[1::2]]))
    for kind in list(given):
        equals = [each for each in won if VALUES[each] == VALUES[kind]]
        if equals:
            won.remove(kind if kind in equals else equals[0])
            given.remove(kind)
    return won, given


def _listed(kinds: list[chess.PieceType]) -> str:
    """Name some pieces, such as "the queen", or "a rook and two pawns"."""
    words = [
        f"{_NUMBERS.get(count, count)} {chess.piece_name(kind)}s"
        if count > 1
        else f"{'the' if kind == chess.QUEEN else 'a'} {chess.piece_name(kind)}"
        for kind, count in sorted(Counter(kinds).items(), reverse=True)
    ]
    return " and ".join(filter(None, [", ".join(words[:-1]), words[-1]]))
