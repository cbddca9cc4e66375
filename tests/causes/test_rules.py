"""Causes, motifs and sentences, from lines that are written by hand."""

import chess
import pytest

from plymill.pipeline.grading.causes.cause import MATE_CP, Outcome, cause_of
from plymill.pipeline.grading.causes.material import Variation
from plymill.pipeline.grading.causes.wording import explanation


def mate(moves):
    return MATE_CP - moves if moves > 0 else -MATE_CP - moves


def explain(fen, played, played_score, better, better_score, *, last=None, mirror=False):
    """`last` is the opponent's move before the error. `mirror` swaps the colours."""
    board = chess.Board(f"{fen} - - 0 1")
    if last:
        board.push_san(last)

    def outcome(sans, score):
        scratch = board.copy()
        moves = [scratch.push_san(san) for san in sans.split()]
        if not mirror:
            return Outcome(Variation.of(board, moves), score, score)
        start = board.root().mirror()
        for move in board.move_stack:
            start.push(flipped(move))
        return Outcome(Variation.of(start, list(map(flipped, moves))), score, score)

    outcomes = outcome(played, played_score), better and outcome(better, better_score)
    cause = cause_of(*outcomes)
    return cause.name, [motif.name for motif in cause.motifs], explanation(cause, *outcomes)


def flipped(move):
    squares = map(chess.square_mirror, (move.from_square, move.to_square))
    return chess.Move(*squares, move.promotion)


BACK_RANK = "r5k1/5ppp/8/8/8/8/5PPP/4R1K1"
FORK = "r3k3/7p/8/3N4/8/8/7P/4K3"
CASES = {
    "back rank": (
        (f"{BACK_RANK} b", "Ra2 Re8#", mate(-1), "h6 h3", 0),
        ("allows_mate", ["back_rank"], "allows a back-rank mate in 1"),
    ),
    "missed mate": (
        ("k7/8/2K5/8/8/8/8/7R w", "Rh8+ Ka7", 500, "Kb6 Kb8 Rh8#", mate(2)),
        ("misses_mate", [], "misses a mate in 2"),
    ),
    "mate of unsure length": (
        (f"{BACK_RANK} b", "Ra2 Re8#", mate(-4), "h6 h3", 0),
        ("allows_mate", ["back_rank"], "allows a forced back-rank mate"),
    ),
    "stalemate": (
        ("k7/8/1K6/8/8/8/7Q/8 w", "Qc7", 0, "Qh8#", mate(1)),
        ("misses_mate", [], "gives stalemate and misses a mate in 1"),
    ),
    "fork": (
        (f"{FORK} b", "h6 Nc7+ Kd7 Nxa8 Kc6", -300, "Kd7 h3", 200),
        ("loses_material", ["fork"], "allows a knight fork of king and rook"),
    ),
    "missed fork": (
        (f"{FORK} w", "h3 Kd7", -200, "Nc7+ Kd7 Nxa8 Kc6", 300),
        ("misses_material", ["fork"], "misses a knight fork of king and rook"),
    ),
    "hanging piece with mate": (
        (f"{BACK_RANK} b", "Re8 Rxe8#", mate(-1), "h6 h3", 0),
        ("allows_mate", ["hanging_piece", "back_rank"], "allows a back-rank mate in 1"),
    ),
    "skewer": (
        ("r7/7p/3k4/8/8/8/7P/4KB2 b", "Kd5 Bg2+ Kd4 Bxa8", -300, "h6 h3", 200),
        ("loses_material", ["skewer"], "allows a skewer of king and rook"),
    ),
    "pin to the king": (
        ("4k3/8/3p4/8/6n1/8/5P2/4R1K1 b", "Ne5 f4 Kd7 fxe5 dxe5 Rxe5", -600, "Kd7 f3", -200),
        ("loses_material", ["pin"], "loses a knight to a pin"),
    ),
    "pin to the queen": (
        ("3qk3/p5p1/5n2/6B1/4P3/8/8/2Q1K3 b", "a6 e5 a5 exf6 gxf6", -300, "Qd4 e5", 0),
        ("loses_material", ["pin"], "loses a knight for a pawn to a pin"),
    ),
    "discovered attack": (
        ("6k1/3q2pp/8/8/8/3B4/8/3R2K1 b", "Qd5 Bxh7+ Kxh7 Rxd5", -500, "Qe7 Bc4+", 300),
        (
            "loses_material",
            ["discovered_attack"],
            "allows a discovered attack that wins the queen and a pawn for a bishop",
        ),
    ),
    "promotion": (
        ("8/P7/1k6/8/8/8/8/4K3 b", "Kb5 a8=Q", -900, "Kxa7", 0),
        ("loses_material", [], "allows the promotion of a pawn"),
    ),
    "even trade": (
        ("r3k3/7p/8/8/8/8/1K5P/R7 b", "Rxa1 Kxa1", -200, "Rb8+ Kc2", 0),
        ("other", [], "worsens the position, but no short tactic shows why"),
    ),
    "piece for a pawn": (
        (f"{BACK_RANK} w", "Re7 Ra2 Rxf7 Kxf7", -500, "g3 g6", 0),
        ("loses_material", [], "loses a rook for a pawn"),
    ),
    "only a pawn": (
        ("4k3/8/8/4p3/8/5N2/8/4K3 b", "Kd7 Nxe5+", -150, "e4 Nd4", 0),
        ("other", [], "worsens the position, but no short tactic shows why"),
    ),
    "no better move": (
        (f"{FORK} b", "h6 Nc7+ Kd7 Nxa8", -300, None, None),
        ("other", [], "worsens the position in a way that a short search does not see"),
    ),
}


@pytest.mark.parametrize("mirror", [False, True])
@pytest.mark.parametrize(("given", "expected"), CASES.values(), ids=CASES)
def test_an_error_gets_its_cause_motifs_and_sentence(given, expected, mirror):
    assert explain(*given, mirror=mirror) == expected


def test_an_undefended_piece_is_named_with_its_square():
    fen = "4k3/3n4/8/8/8/5N2/8/4K3"
    allowed = explain(f"{fen} b", "Ne5 Nxe5 Ke7", -300, "Ke7 Ke2", 0)
    assert allowed == ("loses_material", ["hanging_piece"], "leaves the knight on e5 hanging")
    missed = explain(f"{fen} b", "Nd4 Ke7", 0, "Nxe5 Ke7", 300, last="Ne5")
    assert missed == ("misses_material", ["hanging_piece"], "misses the hanging knight on e5")


def test_a_piece_that_has_just_captured_is_not_called_hanging():
    found = explain("4k3/3n4/8/4N3/8/5N2/8/4K3 b", "Nd4 Ke7", 0, "Nxe5 Ke7", 300, last="Nxe5")
    assert found == ("misses_material", [], "misses the recapture of the knight on e5")


@pytest.mark.parametrize(
    "given",
    [
        (f"{BACK_RANK} b", "Ra2 Re8#", mate(-1), "Ra3 Re8#", mate(-9)),
        ("k7/8/2K5/8/8/8/8/7R w", "Rh8+ Ka7", mate(6), "Kb6 Kb8 Rh8#", mate(2)),
        (f"{FORK} b", "h6 Nc7+ Kd7 Nxa8", -500, "h5 Nc7+ Kd7 Nxa8", -300),
        (f"{FORK} w", "h3 h6 Nc7+ Kd7 Nxa8", 300, "Nc7+ Kd7 Nxa8", 500),
        # The scores say that the material does not matter.
        (f"{FORK} b", "h6 Nc7+ Kd7 Nxa8", -50, "Kd7 h3", 0),
    ],
)
def test_nothing_that_the_better_move_shares_is_a_cause(given):
    assert explain(*given)[:2] == ("other", [])
