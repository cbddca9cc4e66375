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
