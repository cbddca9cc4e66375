"""The causes layer with a real engine, and the reviews that show it."""

# ruff: noqa: F811
import functools
import io
import shlex
import shutil

import chess
import chess.pgn
import msgspec
import pyarrow as pa
import pytest

import plymill
from plymill.pipeline.lake.lake import Lake
from plymill.pipeline.maintenance.compaction import compact
from plymill.pipeline.maintenance.verification import verify
from plymill.review.drills import drill_table
from plymill.review.page import review_page
from plymill.review.pgn import annotated_pgn, puzzle_pgn
from tests.harness.browser import PHONE, chromium, visit
from tests.harness.dumps import contents, dump, game
from tests.harness.inline import grade_embedded
from tests.harness.servers import cluster  # noqa: F401
from tests.maia.lakes import CHESS960, SCHOLAR, built, query  # noqa: F401
from tests.review.test_page import drawn

pytestmark = pytest.mark.slow

ROWS = "FROM causes ORDER BY game_id, ply"


@functools.cache
def _explained(layered):
    lake = shutil.copytree(layered, layered.with_name("explained"))
    plymill.grade(None, lake, causes=True, jobs=1, shard_games=9)
    return lake


@pytest.fixture
def explained(built):
    return _explained(built.layered)


def test_exactly_the_judged_moves_are_explained_and_no_grade_changes(built, explained):
    moves = "SELECT game_id, ply FROM moves WHERE {} IS NOT NULL ORDER BY ALL"
    judged = query(explained, moves.format("label"))
    assert len(judged) > 5
    assert query(explained, moves.format("explanation")) == judged
    assert contents(explained) == contents(built.plain)
    assert verify(Lake.open(explained)).problems == ()


def test_known_errors_get_their_causes(explained):
    sql = (
        "SELECT cause, motifs, explanation, refutation FROM moves WHERE game_id = '{}' AND ply = {}"
    )
    assert query(explained, sql.format(SCHOLAR, 6)) == [
        ("allows_mate", [], "allows a mate in 1", "Qxf7#")
    ]
    ((cause, _, sentence, refutation),) = query(explained, sql.format(CHESS960, 9))
    assert (cause, sentence) == ("loses_material", "loses the queen for a pawn")
    assert refutation.startswith("gxh6")


def test_the_lines_are_legal_and_the_better_move_is_another(explained):
    columns = "game_id, fen_at(game_id, ply - 1), san, refutation, better_uci, better_line"
    rows = query(explained, f"SELECT {columns} FROM moves WHERE better_san IS NOT NULL")
    assert len(rows) > 5
    for game_id, fen, san, refutation, better_uci, better_line in rows:
        played, better = (chess.Board(fen, chess960=game_id == CHESS960) for _ in range(2))
        first, *_ = map(played.push_san, [san, *refutation.split()])
        other, *_ = map(better.push_san, better_line.split())
        assert first.uci() != other.uci() == better_uci


def test_a_cluster_makes_the_same_rows_and_compaction_keeps_them(built, explained, cluster):
    shutil.copytree(built.plain, cluster.lake)
    cluster.worker()
    plymill.grade(None, cluster.lake, causes=True, broker=cluster.url, shard_games=1)
    compact(Lake.open(cluster.lake))
    assert query(cluster.lake, ROWS) == query(explained, ROWS)


def test_the_command_that_a_review_gives_explains_that_game_only(cli, tmp_path):
    moves = "1. f3 e5 2. g4 { [%eval #-1] } a6 { [%eval -1] }"
    games = [game(number, moves=moves) for number in range(2)]
    grade_embedded(dump(tmp_path / "games.pgn", games), lake := tmp_path / "lake")
    before = plymill.game(lake, SCHOLAR)
    assert before.causes_command in str(before)
    assert "grade --causes" in review_page(before)
    cli(*shlex.split(before.causes_command)[1:], "--lake", lake)
    assert query(lake, "SELECT game_id, ply, better_san, explanation FROM causes") == [
        (SCHOLAR, 4, "Qh4#", "misses a mate in 1")
    ]
    after = plymill.game(lake, SCHOLAR)
    assert "--causes" not in str(after) + review_page(after)


def test_every_form_of_a_review_gives_the_sentence_and_the_lines(explained):
    review = plymill.game(explained, SCHOLAR)
    assert msgspec.to_builtins(review)["moves"][5]["why"]["explanation"] == "allows a mate in 1"
    assert "It allows a mate in 1." in str(review)
    assert "Played: 3...Nf6 4.Qxf7#" in str(review)
    error = list(chess.pgn.read_game(io.StringIO(annotated_pgn(review))).mainline())[5]
    assert "It allows a mate in 1." in " ".join(" ".join(error.comments).split())
    assert error.parent.variations[-1].end().board().is_checkmate()


def test_the_page_plays_the_refutation_on_a_phone(explained, tmp_path):
    plymill.game(explained, SCHOLAR, output=tmp_path / "review.html")
    with (
        chromium() as browser,
        visit(browser, tmp_path / "review.html", PHONE, reduced_motion="reduce") as seen,
    ):
        page = seen.page
        page.click("#errors .moment:has-text('It allows a mate in 1.')")
        page.click("#notes article:not([hidden]) .refutation button:has-text('Qxf7#')")
        assert drawn(page).piece_at(chess.F7) == chess.Piece.from_symbol("Q")
        assert not seen.scrolls_sideways()
        assert seen.internal_words() == seen.troubles == []


def test_drills_give_the_cause_or_the_command_that_adds_it(built, explained):
    assert "plymill grade --causes" in drill_table(plymill.drills(built.layered))
    drills = plymill.drills(explained)
    table = drill_table(drills)
    assert len(drills) and "--causes" not in table
    for drill in drills.to_pylist():
        assert f"    It {drill['explanation']}.\n    Played: " in table
        played = chess.pgn.read_game(io.StringIO(puzzle_pgn(drill))).variations[-1]
        assert [node.san() for node in played.mainline()] == drill["refutation"].split()


def test_a_drill_that_misses_something_shows_the_line_that_its_sentence_is_about(explained):
    drill = plymill.drills(explained).to_pylist()[0] | {
        "fen": "6k1/5ppp/8/8/8/8/8/R3R1K1 w - - 0 30",
        "color": "white",
        "cause": "misses_mate",
        "explanation": "misses a mate in 1",
        "best_line": "Ra8#",
        "missed_line": "Re8#",
    }
    assert "Better: 30.Re8#" in drill_table(pa.Table.from_pylist([drill]))
    assert "It misses a mate in 1: 30. Re8#." in " ".join(puzzle_pgn(drill).split())
