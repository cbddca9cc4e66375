"""Exported PGN is read by other programs, and gives the same scores when it is graded again."""

import os
import shutil
import subprocess

import chess.pgn
import pytest

import plymill
from tests.harness.dumps import dump, game
from tests.harness.inline import grade_embedded
from tests.sampling.test_from_run import AWKWARD

pytestmark = pytest.mark.slow

SCORES = """
    SELECT game_id, color, acpl, COLUMNS('^accuracy_'), skill, blunders, engine_match_rate
    FROM player_games WHERE eval_coverage > 0 ORDER BY ALL
"""
MOVES = """
    SELECT game_id, ply, uci, eval_cp, eval_mate, clock_seconds, seconds_spent, judgement
    FROM moves SEMI JOIN (FROM player_games WHERE eval_coverage > 0) USING (game_id) ORDER BY ALL
"""
HOSTILE = 'a \\"] } [%eval 9] \\\\'


def ask(lake, query):
    with plymill.connect(lake) as connection:
        return connection.sql(query).fetchall()


def read_by_others(path):
    with path.open(encoding="utf-8") as file:
        games = list(iter(lambda: chess.pgn.read_game(file), None))
    assert [each.errors for each in games] == [[]] * len(games)
    if program := shutil.which("pgn-extract", path=f"{os.environ['PATH']}{os.pathsep}/usr/games"):
        done = subprocess.run([program, "-s", "--quiet", path], capture_output=True, check=True)
        assert (done.stderr, done.stdout.count(b"[Event ")) == (b"", len(games))
    return games


def assert_same_when_graded_again(lake, folder):
    plymill.export(lake, folder / "out.pgn")
    games = read_by_others(folder / "out.pgn")
    assert grade_embedded(folder / "out.pgn", folder / "again", shard_games=1000).rejected == 0
    for query in (SCORES, MOVES):
        assert ask(folder / "again", query) == ask(lake, query) != []
    return games


@pytest.fixture(scope="module")
def lake(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pgn")
    grade_embedded(dump(folder / "a.pgn", [*AWKWARD, game(9, White=HOSTILE)]), folder / "lake")
    return folder / "lake"


def test_awkward_games_keep_their_ids_evals_and_clocks(lake, tmp_path):
    assert len(assert_same_when_graded_again(lake, tmp_path)) == len(AWKWARD) + 1


def test_an_engines_analysis_keeps_its_scores_and_shows_its_judgements(sample_lake, tmp_path):
    games = assert_same_when_graded_again(sample_lake, tmp_path)
    blunders = sum(chess.pgn.NAG_BLUNDER in node.nags for each in games for node in each.mainline())
    assert ask(sample_lake, "SELECT count_if(is_blunder) FROM plies") == [(blunders,)]
    assert blunders


def test_real_games_keep_their_scores(test_data, tmp_path):
    dumps = [test_data / "dumps/2026-06_evals.pgn", test_data / "sites/lichess_api.ndjson"]
    grade_embedded(dumps, tmp_path / "lake", shard_games=1000)
    assert_same_when_graded_again(tmp_path / "lake", tmp_path)


@pytest.mark.parametrize("suffix", ["zst", "gz", "bz2", "xz"])
def test_a_sql_question_ends_in_a_compressed_file(lake, tmp_path, suffix):
    file, mates = tmp_path / f"out.PGN.{suffix}", "SELECT game_id FROM moves WHERE eval_mate = 0"
    plymill.export(lake, file, where=f"game_id IN ({mates})")
    assert b"[White" not in file.read_bytes()[:20]
    assert plymill.grade(file, tmp_path / "lake", evals="embedded", dry_run=True, jobs=1).seen == 1


def test_games_that_differ_only_in_hidden_tags_stay_apart(tmp_path):
    twins = [game(n, White="a", Black="b", moves="1. e4 { [%eval 0] }") for n in (1, 2)]
    grade_embedded(dump(tmp_path / "a.pgn", twins), tmp_path / "lake")
    plymill.export(tmp_path / "lake", tmp_path / "out.pgn", pseudonymise=True)
    assert {each.headers["Date"] for each in read_by_others(tmp_path / "out.pgn")} == {"2024.03.05"}
    assert grade_embedded(tmp_path / "out.pgn", tmp_path / "again").graded == 2


def test_an_unknown_compression_is_refused(lake, tmp_path):
    with pytest.raises(plymill.UsageError, match=r"\.pgn\.zst"):
        plymill.export(lake, tmp_path / "out.pgn.zip")


@pytest.mark.parametrize("name", ["Ann\tLee", "\u202bAnn\u202c Lee", "Ann\x1b\u2028\x85Lee"])
def test_a_name_with_control_characters_can_still_be_deleted(tmp_path, name):
    grade_embedded(dump(tmp_path / "a.pgn", [game(1, White=name), 2]), tmp_path / "lake")
    plymill.export(tmp_path / "lake", tmp_path / "all.pgn")
    plymill.game(tmp_path / "lake", "g0000001", output=tmp_path / "one.pgn")
    for file in ("all", "one"):
        grade_embedded(tmp_path / f"{file}.pgn", tmp_path / file)
        assert plymill.delete(tmp_path / file, players=name).games == 1


def test_no_line_of_moves_is_over_79_characters_or_splits_a_command(tmp_path):
    notes = "{ [%eval -12.34] [%clk 10:03:00.125] [%emt 0:00:01.5] }"
    moves = " ".join(f"{san} {notes}" for san in ["1. e4", "e5", "2. Nf3", "Nc6", "3. Bb5"])
    grade_embedded(dump(tmp_path / "a.pgn", [game(1, moves=moves), 2]), tmp_path / "lake")
    assert_same_when_graded_again(tmp_path / "lake", tmp_path)
    lines = (tmp_path / "out.pgn").read_text().splitlines()
    assert max(map(len, lines)) <= 79
    assert all(line.count("[") == line.count("]") and line[:2] != "[%" for line in lines)


def test_pseudonymised_games_still_say_whether_they_were_rated_or_berserk(tmp_path):
    halved = "1. e4 { [%eval 0] [%clk 0:01:30] } e5 { [%eval 0] [%clk 0:03:00] }"
    games = [game(0, moves=halved), game(1, Event="Casual game"), game(2, Event="Cup")]
    grade_embedded(dump(tmp_path / "a.pgn", games), tmp_path / "lake")
    plymill.export(tmp_path / "lake", tmp_path / "direct.pgn", pseudonymise=True)
    plymill.export(tmp_path / "lake", tmp_path / "dataset", pseudonymise=True)
    plymill.export(tmp_path / "dataset", tmp_path / "indirect.pgn")
    for file in ("direct", "indirect"):
        grade_embedded(tmp_path / f"{file}.pgn", tmp_path / file)
        rated = ask(tmp_path / file, "SELECT rated, white_berserk FROM games ORDER BY white_elo")
        assert rated == [(True, True), (False, None), (None, None)]
