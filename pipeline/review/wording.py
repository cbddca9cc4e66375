"""The sentences that every form of a review shares."""

from plymill.pipeline.review.review import Move


def move_verdict(move: Move) -> str:
    """Such as `Blunder: it loses 31 points of win percent. Nf3 was best.`"""
    sentences = []
    if move.win_loss is not None:
        loss = f"loses {move.win_loss:.0f} points of win percent."
        label = move.label if move.is_error else None
        sentences.append(f"{label.capitalize()}: it {loss}" if label else f"It {loss}")
    if move.answer and move.answer.is_cleared:
        sentences.append("A deeper search finds it good enough.")
    elif move.better_san:
        sentences.append(f"{move.better_san} was best.")
    return " ".join(sentences)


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
