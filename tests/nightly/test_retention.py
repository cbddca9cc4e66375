"""The key `keep`, and the view `nights`."""

import datetime
import os

import duckdb
import pytest

import plymill
from plymill.api.querying import export_script
from plymill.nightly.config import read_config
from plymill.nightly.night import plan_night
from plymill.nightly.retention import last_expired_day
from tests.harness.dumps import dump, game, globbed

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

    plymill.undelete(tmp_path / "lake", since=2000)
    third = in_process(f'keep = "38 days"\n{SOURCE}')
    assert (third.state, ages(tmp_path)) == ("done", [1, 3, 20, 35])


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
