"""The key `keep`, and the view `nights`."""

import datetime
import os
import shutil
from pathlib import Path

import duckdb
import pytest

import plymill
from plymill.api.querying import export_script
from plymill.nightly.config import read_config
from plymill.nightly.night import plan_night
from plymill.nightly.retention import last_expired_day
from plymill.pipeline.lake.lake import Lake
from plymill.pipeline.maintenance.verification import verify
from tests.harness.dumps import dump, game, globbed
from tests.harness.inline import grade_embedded

SOURCE = '[[source]]\nfolder = "drop"\n[[grade]]\nevals = "embedded"\n'


def drop(folder, name, ages_in_days):
    today = datetime.datetime.now(datetime.UTC)
    games = [game(n, date=f"{today - datetime.timedelta(days=n):%Y.%m.%d}") for n in ages_in_days]
    os.utime(dump(folder / "drop" / name, games), (1e9, 1e9))


def ages(folder):
    return [int(game_id[1:]) for (game_id,) in globbed(folder / "lake", "games", "game_id")]


@pytest.mark.parametrize(
    ("keep", "day"),
    [
        ("1 day", "2024-03-29"),
        ("2w", "2024-03-16"),
        ("1 month", "2024-02-28"),
        ("13 Months", "2023-02-27"),
        ("2 years", "2022-03-30"),
        ("9999 years", "0001-01-01"),
    ],
)
def test_a_time_to_keep_counts_back_from_today(keep, day):
    assert last_expired_day(keep, datetime.date(2024, 3, 31)).isoformat() == day


@pytest.mark.parametrize("keep", ['"6m"', '"0 days"', '"-1 year"', '""', "6"])
def test_an_unclear_time_is_refused_before_anything_is_deleted(keep, in_process):
    with pytest.raises(plymill.UsageError, match="keep"):
        in_process(f"keep = {keep}\n{SOURCE}")


@pytest.mark.slow
def test_a_night_neither_grades_nor_keeps_older_games(in_process, tmp_path):
    drop(tmp_path, "a.pgn", [1, 20, 40, 100])
    drop(tmp_path, "lichess_db_standard_rated_2013-01.pgn", [2])  # its name says that it is too old
    first = in_process(f'keep = "60 days"\n{SOURCE}')
    assert (first.graded, first.deleted, ages(tmp_path)) == (3, 0, [1, 20, 40])

    drop(tmp_path, "b.pgn", [3, 35])
    assert plan_night(read_config(tmp_path / "nightly.toml", {"keep": "30 days"})).to_delete == 1
    second = in_process(f'keep = "30 days"\n{SOURCE}')
    assert (second.graded, second.deleted, ages(tmp_path)) == (1, 1, [1, 3, 20])

    third = in_process(f'keep = "38 days"\n{SOURCE}')
    assert (third.state, ages(tmp_path)) == ("done", [1, 3, 20, 35])


def keeping(keep, source=SOURCE):
    return f'keep = "{keep}"\n{source}'


def in_days(days):
    return datetime.datetime.now(datetime.UTC).date() + datetime.timedelta(days=days)


@pytest.mark.slow
def test_a_clock_ten_years_ahead_stops_one_night_and_harms_no_other(in_process, tmp_path):
    drop(tmp_path, "a.pgn", [1, 20])
    in_process(keeping("1 year"))
    drop(tmp_path, "b.pgn", [2])

    wrong = in_process(keeping("1 year"), today=in_days(3650))

    assert (wrong.state, wrong.exit_code, wrong.runs, ages(tmp_path)) == ("failed", 1, (), [1, 20])
    [problem] = wrong.problems
    assert "2 of the 2 games" in problem
    assert f"today is {in_days(3650)}" in problem
    assert in_process(keeping("1 year"), today=in_days(3651)).state == "failed"
    assert (in_process(keeping("1 year")).state, ages(tmp_path)) == ("done", [1, 2, 20])


@pytest.mark.slow
@pytest.mark.parametrize("design", ["", "sample_games = 10"])
@pytest.mark.parametrize("corrected", [keeping("1 year"), SOURCE])
def test_games_that_a_typo_left_out_come_with_its_correction(
    in_process, tmp_path, corrected, design
):
    drop(tmp_path, "a.pgn", [1, 20, 40])
    assert in_process(keeping("1 week") + design).graded == 1
    assert in_process(keeping("1 week") + design).up_to_date == 1

    assert (in_process(corrected + design).graded, ages(tmp_path)) == (2, [1, 20, 40])
    assert in_process(corrected + design).up_to_date == 1
    assert Lake.open(tmp_path / "lake").state.deletions.until is None


@pytest.mark.slow
def test_a_much_shorter_time_deletes_only_once_it_is_confirmed(in_process, tmp_path):
    drop(tmp_path, "a.pgn", [1, 6, 7])
    in_process(keeping("8 days"))
    plan = plan_night(read_config(tmp_path / "nightly.toml", {"keep": "2 days"}))
    assert (plan.to_delete, "--confirm-keep" in plan.problems[0]) == (2, True)
    assert (in_process(keeping("2 days")).state, ages(tmp_path)) == ("failed", [1, 6, 7])

    assert (in_process(keeping("2 days"), confirm_keep=True).deleted, ages(tmp_path)) == (2, [1])

    usual = in_process(keeping("2 days"), today=in_days(2))  # all that is left ages as usual
    assert (usual.state, usual.deleted, ages(tmp_path)) == ("done", 1, [])
    assert (in_process(keeping("8 days")).graded, ages(tmp_path)) == (3, [1, 6, 7])
    with plymill.connect(tmp_path / "lake") as connection:
        assert connection.sql("SELECT games, deleted FROM runs").fetchall() == [(3, 0)]


@pytest.mark.slow
def test_keep_touches_only_what_its_file_has_graded(in_process, tmp_path):
    lake, bad = tmp_path / "lake", "1. e5 { [%eval 0] }"
    old = [game(n, date="2001.02.03", moves=bad if n % 10 == 9 else None) for n in range(900, 920)]
    grade_embedded(dump(tmp_path / "study.pgn", [old[0], old[1], old[9]]), lake)
    os.utime(dump(tmp_path / "drop" / "old.pgn", [old[1], old[2], old[19]]), (1e9, 1e9))
    drop(tmp_path, "new.pgn", [1, 2, 3, 4])
    in_process(SOURCE)
    (tmp_path / "drop" / "old.pgn").unlink()

    assert in_process(keeping("1 year")).deleted == 1

    assert ages(tmp_path) == [1, 2, 3, 4, 900, 901]
    assert globbed(lake, "rejects", "dump") == [("study.pgn",)]
    with plymill.connect(lake) as connection:
        runs = connection.sql("SELECT dumps[1], games FROM runs ORDER BY ALL").fetchall()
    assert runs == [("new.pgn", 4), ("old.pgn", 0), ("study.pgn", 2)]
    assert verify(Lake.open(lake)).problems == ()
    assert grade_embedded(dump(tmp_path / "more.pgn", [old[3]]), lake).graded == 1


@pytest.mark.slow
def test_a_game_with_only_a_year_expires_with_the_end_of_that_year(in_process, tmp_path):
    dates = ["1985.??.??", "198?.??.??", f"{in_days(0).year}.??.??", "????.??.??"]
    games = [game(n, date="?", Date=date) for n, date in enumerate(dates)]
    os.utime(dump(tmp_path / "drop" / "a.pgn", games), (1e9, 1e9))
    assert grade_embedded(tmp_path / "drop" / "a.pgn", tmp_path / "lake").graded == 4

    assert (in_process(keeping("1 week"), confirm_keep=True).deleted, ages(tmp_path)) == (2, [2, 3])

    os.utime(dump(tmp_path / "drop" / "b.pgn", [game(7, date="?", Date="1972")]), (1e9, 1e9))
    assert (in_process(keeping("1 week")).state, ages(tmp_path)) == ("done", [2, 3])
    assert verify(Lake.open(tmp_path / "lake")).problems == ()


@pytest.mark.slow
def test_the_date_that_an_earlier_releases_keep_wrote_is_lifted(in_process, tmp_path):
    """That release graded these games, deleted 2019 on request, and then had `keep = "1 day"`."""
    shutil.copytree(Path(__file__).parent.parent / "release/lake-3-expired", tmp_path / "lake")
    games = [game(1, date="2019.05.05"), game(2, date="2020.05.05"), game(3, date="2024.05.05")]
    os.utime(dump(tmp_path / "drop" / "a.pgn", games), (1e9, 1e9))
    assert ages(tmp_path) == []

    night = in_process(keeping("2 years"), today=datetime.date(2025, 1, 1))

    assert (night.state, ages(tmp_path)) == ("done", [3])
    assert (in_process(SOURCE).graded, ages(tmp_path)) == (1, [2, 3])
    assert Lake.open(tmp_path / "lake").state.deletions.until == datetime.date(2019, 12, 31)


def test_the_view_shows_every_night(in_process, tmp_path):
    drop(tmp_path, "a.pgn", [1, 2])
    first = in_process(SOURCE)
    query = "SELECT state, exit_code, graded, dumps, up_to_date, len(problems) FROM nights"
    expected = [("done", 0, 2, ["a.pgn"], 0, 0), ("failed", 1, 0, [], 1, 1)]
    with plymill.connect(tmp_path / "lake") as connection:
        [(started, file)] = connection.sql("SELECT started, file FROM nights").fetchall()
        assert started.replace(tzinfo=datetime.UTC) == first.started
        assert file == str(tmp_path / "nightly.toml")
        in_process(f'[[source]]\nfolder = "unmounted"\n{SOURCE}')
        assert connection.sql(query).fetchall() == expected
    with duckdb.connect() as shell:
        assert shell.execute(export_script(tmp_path / "lake")).sql(query).fetchall() == expected
