"""The sentences that every form of a review shares."""

from plymill.pipeline.review.review import Move, Score


def move_verdict(move: Move) -> str:
    """Such as `Blunder: it loses 31 points of win percent. Nf3 was best.`"""
    opening = f"{move.label}: it".capitalize() if move.is_error else "It"
    sentences = [f"{opening} {harm(move)}."]
    if move.answer and move.answer.is_cleared:
        sentences.append("A deeper search finds it good enough.")
    elif move.better_san:
        sentences.append(f"{move.better_san} was best.")
    return " ".join(sentences)


def harm(move: Move) -> str:
    """What a move does, as the words after `it`. A missed mate may lose almost no win percent."""
    if move.eval_mate == 0:
        return "gives checkmate"
    if move.win_loss is None:
        return "has no eval, so it is not judged"
    sign = 1 if move.color == "white" else -1
    before, after = (sign * (mate or 0) for mate in (move.eval_before_mate, move.eval_mate))
    harms = []
    if move.win_loss >= 0.05:
        harms.append(f"loses {move.win_loss:.1f} points of win percent")
    if after < 0 <= before:
        harms.append("allows a forced mate")
    elif after == 0 < before:
        harms.append("misses a forced mate")
    return " and ".join(harms) or "loses nothing"


def maia_verdict(model: int | None, findability: float | None, temptation: float | None) -> str:
    if findability is None or temptation is None:
        return ""
    return (
        f"Maia {model} gives the best move {percent(findability)} "
        f"and the move played {percent(temptation)}."
    )


def percent(probability: float) -> str:
    """With a decimal near the threshold of a drill, so that 3.9% does not read as 4%."""
    return f"{probability:.1%}" if probability < 0.0995 else f"{probability:.0%}"


def score_text(score: float | None) -> str:
    return "–" if score is None else f"{score:.1f}"


def points_text(points: float | None) -> str:
    """Points of skill."""
    return "–" if points is None else f"{points:+z.0f}"


def sides_text(score: Score) -> tuple[str, str]:
    """White's score and Black's."""
    text = points_text if score.measure == "skill" else score_text
    return text(score.white), text(score.black)
