"""A fuller copy of a game takes the place of the stored one, and `refresh` reads games again."""

import json
import shutil
from pathlib import Path

import pytest

import plymill
from plymill.pipeline.lake.lake import Lake
from plymill.pipeline.maintenance.verification import verify
from tests.harness.dumps import dump, game, globbed, movetext
from tests.harness.inline import grade_embedded
from tests.ingest.reading import lichess, pgn

pytestmark = pytest.mark.slow

BLUNDERS = "1. e4 e5 2. Qh5 Nc6 3. Qxe5+ Nxe5"
WHOLE = lichess(1, f"{movetext(1, 8)} 1-0")
LESSER = {
    "moves": lichess(1, f"{movetext(1, 3)} *", UTCDate=None),
    "result": lichess(1, f"{movetext(1, 8)} *"),
    "evals": lichess(1, f"{{ [%eval 0] }} {movetext(1, 8, evals=False)} 1-0"),
}


def rows(lake):
    assert verify(Lake.open(lake)).problems == ()
    queries = (
        "* EXCLUDE (dump, dump_id, byte_offset) FROM games",
        "* FROM plies",
        "* FROM player_games",
    )
    with plymill.connect(lake) as connection:
        return [connection.sql(f"SELECT {query} ORDER BY ALL").fetchall() for query in queries]


@pytest.mark.parametrize("lack", LESSER)
def test_the_fuller_copy_stays_in_either_order_and_in_one_run_or_two(tmp_path, lack):
    grade_embedded(dump(tmp_path / "clean.pgn", [WHOLE, 2]), tmp_path / "clean")
    for number, order in enumerate([[LESSER[lack], 2, WHOLE], [WHOLE, 2, LESSER[lack]]]):
        one, two = tmp_path / f"one{number}", tmp_path / f"two{number}"
        assert grade_embedded(dump(tmp_path / "all.pgn", order), one).rejected == 0
        first = grade_embedded(dump(tmp_path / "a.pgn", order[:2]), two)
        assert grade_embedded(dump(tmp_path / "b.pgn", order[2:]), two).rejected == 0
        assert rows(one) == rows(two) == rows(tmp_path / "clean")
        with plymill.connect(two, run=first.run) as connection:
            assert connection.sql("SELECT count(*) FROM games").fetchall() == [(2,)]


def test_no_commit_shows_both_copies_or_neither(tmp_path):
    grade_embedded(dump(tmp_path / "a.pgn", [LESSER["moves"], 2, WHOLE]), tmp_path / "lake")
    games, counts = {}, []
    for commit in Lake.open(tmp_path / "lake").history():
        games = {path: count for path, count in games.items() if path not in commit.removed}
        games |= {file.path: file.rows for file in commit.added if file.table == "games"}
        counts.append(sum(games.values()))
    assert len(counts) > 1
    assert set(counts) == {2}


def test_a_stub_that_another_run_commits_meanwhile_is_replaced(tmp_path):
    lake = tmp_path / "lake"

    def commit_the_stub(*_):
        grade_embedded(dump(tmp_path / "stub.pgn", [LESSER["moves"]]), lake)

    summary = grade_embedded(dump(tmp_path / "a.pgn", [WHOLE]), lake, intercept=commit_the_stub)
    assert (summary.graded, summary.replaced) == (1, 1)
    assert globbed(lake, "games", "ply_count") == [(8,)]


def searched(lake):
    with plymill.connect(lake) as connection:
        errors = connection.sql("SELECT game_id, ply, best_san FROM errors ORDER BY ALL").fetchall()
        return errors, connection.sql("SELECT games FROM layers").fetchall()


def test_layers_go_with_a_stub_and_stay_when_only_clocks_are_added(tmp_path):
    def grade(name, *texts, **more):
        return plymill.grade(
            dump(tmp_path / name, texts), tmp_path / "lake", nodes=2000, jobs=1, **more
        )

    grade("a.pgn", lichess(1, f"{BLUNDERS} *"), lichess(2, f"{BLUNDERS} 0-1"), lines=True)
    errors, _ = searched(tmp_path / "lake")
    with_clock = lichess(2, f"{BLUNDERS} {{ [%clk 0:01:00] }} 0-1")
    summary = grade("b.pgn", lichess(1, f"{BLUNDERS} 4. d4 0-1"), with_clock)
    assert (summary.graded, summary.replaced, summary.already_in_lake) == (1, 1, 1)
    kept = [error for error in errors if error[0] == "g0000002"]
    assert kept
    assert searched(tmp_path / "lake") == (kept, [(1,)])
    plymill.grade(tmp_path / "b.pgn", tmp_path / "clean", nodes=2000, jobs=1)
    assert rows(tmp_path / "lake") == rows(tmp_path / "clean")


def test_naming_the_encoding_later_counts_no_game_twice_and_refresh_renames_it(tmp_path, cli):
    lake, path = tmp_path / "lake", tmp_path / "a.pgn"
    path.write_bytes((pgn(f"{BLUNDERS} 0-1", White="Пётр") + game(2)).encode("cp1251"))
    search = {"nodes": 2000, "jobs": 1}
    plymill.grade(path, lake, lines=True, sample_games=5, **search)
    assert plymill.grade(path, lake, encoding="cp1251", **search).already_in_lake == 2
    for changed in (1, 0):
        done = cli("refresh", path, "--lake", lake, "--encoding", "cp1251", "--json")
        assert json.loads(done.stdout)["changed"] == changed
    plymill.grade(path, tmp_path / "clean", encoding="cp1251", lines=True, **search)
    assert rows(lake) == rows(tmp_path / "clean")
    assert searched(lake) == searched(tmp_path / "clean")
    with plymill.connect(lake) as connection:
        listed = connection.sql("SELECT count(weight) FROM run_games JOIN games USING (game_id)")
        assert listed.fetchall() == [(4,)]


def test_games_that_the_first_release_misread_are_known_and_refreshed(tmp_path, cli):
    """The lake was written by that release, from the dump beside it, with --evals embedded."""
    here = Path(__file__).parents[1] / "release"
    lake, games = shutil.copytree(here / "lake-1-misread", tmp_path / "lake"), here / "misread.pgn"
    assert len(globbed(lake, "games")) == 5
    assert grade_embedded(games, lake).graded == 0
    assert len(globbed(lake, "games")) == 5
    cli("refresh", games, "--lake", lake)
    grade_embedded(games, tmp_path / "clean")
    assert rows(lake) == rows(tmp_path / "clean")
    assert len(globbed(lake, "games")) == 4
