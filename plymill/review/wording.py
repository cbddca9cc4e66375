"""The sentences that every form of a review shares."""

from collections.abc import Iterable

from plymill.base.sqltext import quoted
from plymill.review.review import Move, Score

# For each of Maia's tags: its name for a reader, and what it means.
TAG_WORDS = {
    "engine_only": ("hard to find", "Almost nobody at this level finds the best move."),
    "common_trap": ("common trap", "Many would play the same error."),
}
CAUSES_ADVICE = "To see why each error was wrong, run this on the lake:"
_LEAST_SHOWN_LOSS = 0.05  # a smaller one would be written as 0.0


def move_verdict(move: Move) -> str:
    """Describe a move, as in `Blunder: it loses 31 points of win percent. Nf3 was best.`"""
    opening = f"{move.label}: it".capitalize() if move.is_error else "It"
    return f"{opening} {harm(move)}. {advice(move)}".rstrip()


def harm(move: Move) -> str:
    """What a move does, as the words after `it`. Its cause is a second sentence."""
    if move.eval_mate == 0:
        return "gives checkmate"
    if move.win_loss is None:
        return "has no eval, so it is not judged"
    harms = [f"loses {move.win_loss:.1f} points of win percent"] if _loses_points(move) else []
    why = move.reason
    if (verb := _effect_on_mate(move)) and not (why and why.cause == f"{verb}_mate"):
        harms.append(f"{verb} a forced mate")
    sentences = [" and ".join(harms), why.explanation if why else ""]
    return ". It ".join(filter(None, sentences)) or "loses nothing"


def advice(move: Move) -> str:
    """The sentence on what to play instead. It is empty if the engine knows nothing better."""
    if move.is_cleared:
        return "But a deeper search finds it good enough."
    return f"{move.better_san} was best." if has_better_move(move) else ""


def causes_command(analysis: str, game_id: str | None = None) -> str:
    """Give the command that adds the causes layer to one game, or to all of an analysis."""
    where = f' --where "game_id = {quoted(game_id)}"' if game_id else ""
    return f"plymill grade --causes --analysis {analysis}{where}"


def has_better_move(move: Move) -> bool:
    """Whether the engine chose another move, and the one that was played is worse."""
    is_worse = _loses_points(move) or _effect_on_mate(move) or move.why
    return bool(move.better_uci and is_worse and not move.is_cleared)


def loss_text(move: Move, sign: str = "") -> str:
    """The points that a move loses. A move that allows or misses a mate may lose none."""
    if _loses_points(move):
        return f"{sign}{score_text(move.win_loss)}"
    verb = _effect_on_mate(move)
    return f"{verb} mate" if verb else ""


def _loses_points(move: Move) -> bool:
    return (move.win_loss or 0) >= _LEAST_SHOWN_LOSS


def _effect_on_mate(move: Move) -> str | None:
    """Return `allows` or `misses`, if the move does that to a forced mate."""
    if move.eval_mate == 0 or move.win_loss is None:
        return None
    sign = 1 if move.color == "white" else -1
    before, after = (sign * (mate or 0) for mate in (move.eval_before_mate, move.eval_mate))
    if after < 0 <= before:
        return "allows"
    return "misses" if after == 0 < before else None


def tags_text(maia_tags: Iterable[str]) -> str:
    """Maia's tags in a reader's words, such as `hard to find, common trap`."""
    return ", ".join(TAG_WORDS[tag][0] for tag in maia_tags)


def maia_verdict(model: int | None, findability: float | None, temptation: float | None) -> str:
    if findability is None or temptation is None:
        return ""
    return (
        f"Maia {model} gives the best move {percent(findability)} "
        f"and the move played {percent(temptation)}."
    )


def percent(probability: float) -> str:
    """Write a percentage.

    It has a decimal near the threshold of a drill, so that 3.9% does not read as 4%.
    """
    return f"{probability:.1%}" if probability < 0.0995 else f"{probability:.0%}"


def score_text(score: float | None) -> str:
    return "–" if score is None else f"{score:z.1f}"


def points_text(points: float | None) -> str:
    """Points of skill."""
    return "–" if points is None else f"{points:+z.0f}"


def sides_text(score: Score) -> tuple[str, str]:
    """White's score and Black's."""
    text = points_text if score.measure == "skill" else score_text
    return text(score.white), text(score.black)
