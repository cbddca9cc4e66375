"""The published rules in plain Python. It shares no code, constant or parameter with the SQL."""

import math
import statistics
from dataclasses import dataclass

from tests.methods.games import Mate, negated

LONG = (103.1668100711649, 0.04354415386753951, 3.166924740191411)
SHORT = (103.1668, 0.04354, 3.1669)


@dataclass
class Move:
    ply: int
    color: str
    counted: bool = False
    drop: float | None = None
    cp_loss: int | None = None
    score: float | None = None
    label: str | None = None
    critical: bool = False


def centipawns(method, score):
    limit = 1500 if method == "chessblood" else 1000
    if isinstance(score, Mate):
        return limit if score.moves >= 0 else -limit
    return max(-limit, min(limit, score))


def sigmoid(cp):
    return 50 + 50 * math.tanh(0.00368208 * cp / 2)


def win(method, score):
    if method == "mq":
        if isinstance(score, Mate) or abs(score) > 1000:
            return 100 if centipawns(method, score) > 0 else 0
        return 50 + 50 * (2 / (1 + math.exp(-0.003624 * score)) - 1)
    if method == "chessblood" and isinstance(score, Mate):
        return 100 if score.moves >= 0 else 0
    return sigmoid(centipawns(method, score))


def move_score(method, drop):
    if method == "mq":
        return 100 * abs(drop / 50)
    if drop <= 0:
        return 100
    a, k, b = SHORT if method in ("gchess", "chessblood") else LONG
    bonus = method in ("lichess", "chessanalysis", "gchess")
    return min(100, max(1 if method == "pawnbook" else 0, a * math.exp(-k * drop) - b + bonus))


def by_thresholds(drop, thresholds):
    passed = sum(drop >= threshold for threshold in thresholds)
    return [None, "inaccuracy", "mistake", "blunder"][passed]


def judgement(a, b):
    match a, b:
        case int(), int():
            return by_thresholds(sigmoid(a) - sigmoid(b), (5, 10, 15))
        case int(), Mate(moves) if moves < 0:
            return "inaccuracy" if a <= -1000 else "mistake" if a <= -701 else "blunder"
        case Mate(moves), int() if moves > 0:
            return "inaccuracy" if b >= 1000 else "mistake" if b >= 701 else "blunder"
        case Mate(had), Mate(has) if had > 0 > has:
            return "blunder"
    return None


def label(method, ply, move, before, after):
    match method:
        case "lichess":
            return None if ply.is_best else judgement(before, after)
        case "gchess":
            return None if ply.is_book else by_thresholds(move.drop, (5, 10, 15))
        case "chessblood":
            return by_thresholds(move.drop, (5, 10, 20))
        case "pawnbook":
            tier = "great" if move.cp_loss < 25 else "good" if move.cp_loss < 50 else "ok"
            return by_thresholds(move.drop, (10, 20, 30)) or ("best" if ply.is_best else tier)
    return None


def is_left_out(method, ply):
    if method == "chessblood":
        return ply.is_book or ply.legal_moves == 1
    return method == "mq" and (
        ply.legal_moves < 2 or (ply.elapsed is not None and ply.elapsed < 0.4)
    )


def evals(method, game):
    scores = [game.start, *(ply.eval for ply in game.plies)]
    if method in ("lichess", "gchess"):
        return [None if score == Mate(0) else score for score in scores]
    return scores


def moves(method, game):
    scores, graded = evals(method, game), []
    for number, ply in enumerate(game.plies, 1):
        move = Move(number, game.color(number))
        graded.append(move)
        before, after = scores[number - 1], scores[number]
        if before is None or after is None:
            continue
        if move.color == "black":
            before, after = negated(before), negated(after)
        mates = after == Mate(0)
        move.drop = 0 if mates else win(method, before) - win(method, after)
        move.cp_loss = (
            0 if mates else max(0, centipawns(method, before) - centipawns(method, after))
        )
        move.score = move_score(method, move.drop)
        move.counted = not is_left_out(method, ply)
        move.label = label(method, ply, move, before, after) if move.counted else None
        move.critical = method == "chessblood" and move.counted and move.score < 80
    if method == "gchess":
        drops = [move for move in graded if move.counted and move.drop >= 10]
        for move in sorted(drops, key=lambda move: -round(move.drop, 9))[:3]:
            move.critical = True
    return graded


def volatilities(method, game, first, last):
    """By ply, for the plies from `first` to `last` taken as a game."""
    wins = []
    for number, score in list(enumerate(evals(method, game)))[first - 1 : last + 1]:
        if score == Mate(0):
            score = Mate(1 if game.color(number) == "white" else -1)
        wins.append(None if score is None else win(method, score))
    n = max((i for i, value in enumerate(wins) if value is not None), default=0)
    k = min(8, max(2, n // 10))
    weights = {}
    for i in range(1, n + 1):
        window = wins[max(0, i - k + 1) :][:k]
        if None not in window:
            weights[first + i - 1] = min(12, max(0.5, statistics.pstdev(window)))
    return weights


def game_score(method, game, own, volatility):
    if method == "chessanalysis":
        return None
    if method not in ("mq", "pawnbook"):
        own = [move for move in own if move.ply in volatility]
    if not own:
        return None
    values = [move.score for move in own]
    if method == "mq":
        weights = [math.log(game.plies[move.ply - 1].legal_moves + 1) for move in own]
        return statistics.fmean(values, weights)
    if method == "pawnbook":
        mean, deviation = statistics.fmean(values), statistics.pstdev(values) or 1
        weights = [1 + abs(value - mean) / deviation for value in values]
    else:
        weights = [volatility[move.ply] for move in own]
    harmonic = len(values) / sum(1 / max(1, value) for value in values)
    score = (statistics.fmean(values, weights) + harmonic) / 2
    return math.floor(score * 10 + 0.5) / 10 if method == "chessblood" else score


def scores(method, game, phase=None):
    """By colour: the columns of `method_scores`, or of `method_phases`."""
    graded = [m for m in moves(method, game) if phase in (None, game.plies[m.ply - 1].phase)]
    volatility = volatilities(method, game, graded[0].ply, graded[-1].ply) if graded else {}
    measure = "loss_index" if method == "mq" else "accuracy"
    result = {}
    for color in ("white", "black"):
        own = [move for move in graded if move.color == color and move.counted]
        labelled = own and method not in ("chessanalysis", "mq")
        compared = [best for m in own if (best := game.plies[m.ply - 1].is_best) is not None]
        result[color] = {
            measure: game_score(method, game, own, volatility),
            "counted_moves": len(own),
            "acpl": statistics.fmean(move.cp_loss for move in own) if own else None,
            "mean_win_loss": statistics.fmean(max(0, move.drop) for move in own) if own else None,
            "engine_match_rate": statistics.fmean(compared) if compared else None,
            "inaccuracies": sum(m.label == "inaccuracy" for m in own) if labelled else None,
            "mistakes": sum(m.label == "mistake" for m in own) if labelled else None,
            "blunder_rate": sum(m.label == "blunder" for m in own) / len(own) if labelled else None,
        }
    if method in ("lichess", "gchess") and None in (side[measure] for side in result.values()):
        for side in result.values():
            side[measure] = None
    return result
