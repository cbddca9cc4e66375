# ruff: noqa: F811
import io
import json
import os
import shutil
import subprocess

import chess.pgn
import pytest

import plymill
from plymill.pipeline.lake.lake import Lake
from plymill.review.page import review_page
from plymill.review.pgn import annotated_pgn
from plymill.review.terminal import review_text
from tests.harness.commands import PLYMILL
from tests.harness.dumps import dump, game
from tests.harness.inline import grade_embedded
from tests.maia.lakes import CHESS960, SCHOLAR, SHILLING, built, query  # noqa: F401
from tests.review.reviews import reviewed


@pytest.mark.slow
def test_scores_and_labels_are_those_of_the_views(built):
    review = reviewed(built.layered, SHILLING, "pawnbook")
    its = f"WHERE game_id = '{SHILLING}'"
    columns = (
        "accuracy_lichess, accuracy_gchess, accuracy_chessblood, accuracy_pawnbook, loss_index, "
        "skill"
    )
    white, black = query(
        built.plain, f"SELECT {columns} FROM player_games {its} ORDER BY color DESC"
    )
    scores = [(score.white, score.black) for score in review.scores if score.measure != "acpl"]
    assert scores == list(zip(white, black, strict=True))
    stored = query(built.plain, f"SELECT classification, phase FROM plies {its} ORDER BY ply")
    assert [(move.label, move.phase) for move in review.moves] == stored


def test_the_terminal_shows_every_section(built, cli):
    text = cli("game", f"https://lichess.org/{SCHOLAR}/black#6", "--lake", built.layered).stdout
    assert text.startswith("Ann (1240) – Bob (1810)  1-0\n")
    assert "3.Bc4 Nf6?? 4.Qxf7#" in text and "█" in text and "\x1b" not in text
    assert "3... Nf6??  Blunder" in text.partition("Critical moments")[2]
    assert "findable" in text and "mq loss index" in text and "Errors by phase" in text


def test_a_hostile_name_stays_text_in_the_terminal(built):
    text = review_text(reviewed(built.layered, SHILLING, "pawnbook"))
    assert "[bold]:fire:" in text and r"\x1b[2J" in text and "\x1b" not in text


def test_a_users_method_judges_the_moves_and_joins_the_scores(built, cli, tmp_path):
    (tmp_path / "mild.toml").write_text('extends = "gchess"\n[labels]\nblunder = 100\n')
    flags = ["--lake", built.plain, "--method-file", tmp_path / "mild.toml", "--format", "json"]
    review = json.loads(cli("game", SCHOLAR, *flags).stdout)
    assert review["moves"][5]["label"] == "mistake"
    assert {"mild", "lichess", "mq"} < {score["method"] for score in review["scores"]}


@pytest.mark.slow
def test_another_book_changes_the_review_and_not_the_lake(built, tmp_path):
    (tmp_path / "book.tsv").write_text("pgn\n1. e4\n")
    commits = Lake.open(built.plain).state.number
    review = plymill.game(built.plain, SCHOLAR, book=tmp_path / "book.tsv")
    assert [move.is_book for move in review.moves[:2]] == [True, False]
    assert Lake.open(built.plain).state.number == commits


@pytest.mark.slow
def test_annotated_pgn_has_nags_better_moves_and_evals(built):
    review = reviewed(built.layered, SCHOLAR, "lichess")
    nodes = list(chess.pgn.read_game(io.StringIO(annotated_pgn(review))).mainline())
    blunder = nodes[5]
    assert (blunder.nags, blunder.eval().white().mate()) == ({chess.pgn.NAG_BLUNDER}, 1)
    assert blunder.parent.variations[1].san() in ("g6", "Qe7", "Qf6")
    assert "Maia 1200" in " ".join(" ".join(blunder.comments).split())


@pytest.mark.slow
def test_annotated_pgn_grades_back_to_the_same_games_and_evals(built, tmp_path):
    ids = [game_id for (game_id,) in query(built.layered, "SELECT game_id FROM games")]
    texts = [annotated_pgn(reviewed(built.layered, game_id, "pawnbook")) for game_id in ids]
    assert grade_embedded(dump(tmp_path / "back.pgn", texts), tmp_path / "lake").graded == 5
    for sql in (
        "SELECT game_id, ply, uci, eval_cp, eval_mate, clock_seconds FROM plies ORDER BY ALL",
        "SELECT game_id, white, black_elo, date, result, variant, "
        "start_fen, start_eval_cp, unparsed_annotations FROM games ORDER BY ALL",
    ):
        assert query(tmp_path / "lake", sql) == query(built.layered, sql)
    assert CHESS960 in ids


@pytest.mark.slow
def test_gaps_in_the_evals_and_a_method_without_labels_show_in_every_form(tmp_path):
    moves = "1. e4 { [%eval 0.2] } e5 2. Nf3 { [%eval 0.3] } f6 { [%eval 3] } 3. Nxe5"
    grade_embedded(dump(tmp_path / "gaps.pgn", [game(0, moves=moves)]), tmp_path / "lake")
    review = plymill.game(tmp_path / "lake", SCHOLAR, method="mq")
    assert [move.san for move in review.critical_moments] == ["f6"]
    assert "2... f6  It loses 22.1 points" in review_text(review)
    assert annotated_pgn(review).count("[%eval") == 3
    assert review_page(review).count("<polygon") == 2


@pytest.mark.slow
def test_a_label_that_a_mate_earns_is_explained_by_the_mate(tmp_path):
    moves = "1. f3 { [%eval -12] } e5 { [%eval -12] } 2. g4 { [%eval #-1] } a6 { [%eval -12] }"
    grade_embedded(dump(tmp_path / "mates.pgn", [game(0, moves=moves)]), tmp_path / "lake")
    text = " ".join(annotated_pgn(plymill.game(tmp_path / "lake", SCHOLAR)).split())
    assert "g4 $6 { [%eval #-1] Inaccuracy: it allows a forced mate. }" in text
    assert "a6 $6 { [%eval -12.00] Inaccuracy: it misses a forced mate. }" in text


@pytest.mark.slow
def test_an_unknown_game_and_one_in_two_analyses_are_refused(built, tmp_path):
    with pytest.raises(plymill.PlymillError, match="has no game x' OR"):
        plymill.game(built.plain, "x' OR '1'='1")
    lake = shutil.copytree(built.plain, tmp_path / "lake")
    text = annotated_pgn(reviewed(built.layered, SCHOLAR, "lichess"))
    grade_embedded(dump(tmp_path / "again.pgn", [text]), lake)
    with pytest.raises(plymill.UsageError, match="--analysis: embedded, stockfish"):
        plymill.game(lake, SCHOLAR)
    assert plymill.game(lake, SCHOLAR, "embedded").game.analysis == "embedded"


@pytest.mark.slow
def test_the_python_function_writes_the_format_that_the_name_asks_for(built, tmp_path):
    review = plymill.game(built.plain, SHILLING, output=tmp_path / "game.PGN")
    assert f"1. {review.moves[0].san} " in (tmp_path / "game.PGN").read_text()
    with pytest.raises(plymill.UsageError, match=r"must end in \.html or \.pgn"):
        plymill.game(built.plain, SHILLING, output=tmp_path / "game.pdf")


@pytest.mark.slow
def test_pgn_carries_no_control_characters_to_a_terminal(built):
    reader, terminal = os.openpty()
    command = [*PLYMILL, "game", SHILLING, "--lake", built.plain, "--format", "pgn"]
    subprocess.run(command, stdout=terminal, check=True)
    shown = os.read(reader, 4096)
    os.close(terminal)
    os.close(reader)
    assert rb"\x1b[2J" in shown and b"\x1b" not in shown
