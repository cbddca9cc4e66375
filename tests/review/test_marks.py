# ruff: noqa: F811
"""`?!`, `?` and `??` mean the same wherever plymill writes them."""

import io
import re

import chess.pgn
import pytest

import plymill
from plymill.review.drills import drill_table
from plymill.review.page import review_page
from plymill.review.pgn import annotated_pgn, puzzle_pgn
from plymill.review.terminal import review_text
from tests.harness.dumps import dump, game
from tests.harness.inline import grade_embedded
from tests.maia.lakes import SCHOLAR
from tests.review.test_drills import MOVES
from tests.review.test_drills import lake as drills_lake  # noqa: F401

# The first four moves lose 6, 12, 17 and 32 points of win percent.
MARKS = ["?!", "?", "??", "??", "", ""]
NAGS = [{6}, {2}, {4}, {4}, set(), set()]


def nags(text):
    return [node.nags for node in chess.pgn.read_game(io.StringIO(text)).mainline()]


@pytest.mark.slow
def test_a_review_and_an_export_mark_moves_as_lichess_does(tmp_path):
    grade_embedded(dump(tmp_path / "game.pgn", [game(0, moves=MOVES)]), lake := tmp_path / "lake")
    review = plymill.game(lake, SCHOLAR)
    assert "1.e4?! e5? 2.f4?? f6??" in review_text(review)
    assert re.findall(r'class="mark">(.*?)<', review_page(review)) == MARKS
    plymill.export(lake, output=tmp_path / "export.pgn")
    assert nags(annotated_pgn(review)) == nags((tmp_path / "export.pgn").read_text()) == NAGS
    asked_for = plymill.game(lake, SCHOLAR, method="pawnbook")
    assert [move.mark for move in asked_for.moves] == ["", "?!", "?!", "??", "", ""]


def test_drills_mark_moves_as_lichess_does(drills_lake):
    drills = plymill.drills(drills_lake)
    assert drills["classification"].to_pylist() == ["blunder", "inaccuracy", "inaccuracy"]
    played = re.findall(r"1\.+ f\d\S*", drill_table(drills))
    assert played == ["1... f6??", "1. f3??", "1... f6?"]
    puzzles = [chess.pgn.read_game(io.StringIO(puzzle_pgn(row))) for row in drills.to_pylist()]
    assert [puzzle.variations[-1].nags for puzzle in puzzles] == [{4}, {4}, {2}]
