"""A query of one month, some dates or one game leaves the other months' files unopened."""

import shutil

import duckdb
import pytest

import plymill
from plymill.api.querying import export_script
from plymill.pipeline.lake.lake import Lake
from plymill.pipeline.query import scans
from tests.harness.dumps import dump, game
from tests.harness.inline import grade_embedded

DATES = ["2024.01.05", "2024.02.05", "2024.03.05", "2024.03.25", "2024.04.05", "2024.05.05"]
UNDATED = ["2024.03.??", "????.??.??"]
VIEWS = ["games", "plies", "moves", "player_games", "method_scores('mq')", "run_games"]


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    folder = tmp_path_factory.mktemp("months")
    games = [game(number, date=date) for number, date in enumerate([*DATES, *UNDATED])]
    # Two runs, so that March has a part with dates and one without.
    grade_embedded(dump(folder / "a.pgn", games[: len(DATES)]), folder / "lake")
    grade_embedded(dump(folder / "b.pgn", games[len(DATES) :]), folder / "lake")
    return folder / "lake"


@pytest.fixture
def grouped(monkeypatch):
    monkeypatch.setattr(scans, "MIN_GROUP_FILES", 1)


@pytest.fixture
def without_april(whole, tmp_path, grouped):
    """Any query that opens a file of April's parts fails."""
    lake = shutil.copytree(whole, tmp_path / "lake")
    plymill.connect(lake).sql("FROM method_scores('mq')").fetchall()
    for file in Lake.open(lake).state.files.values():
        if file.month == "2024-04" and file.part:
            (lake / file.path).write_bytes(b"not Parquet")
    return lake


@pytest.mark.slow
@pytest.mark.parametrize("group_files", [1, 2, 3])
def test_grouping_changes_no_answer(whole, monkeypatch, group_files):
    def answers(connection):
        return [connection.sql(f"FROM {view} ORDER BY ALL").fetchall() for view in VIEWS]

    expected = answers(plymill.connect(whole))
    monkeypatch.setattr(scans, "MIN_GROUP_FILES", group_files)
    assert "UNION ALL\nSELECT analysis" in (script := export_script(whole))
    assert answers(plymill.connect(whole)) == answers(duckdb.connect().execute(script)) == expected


@pytest.mark.parametrize(
    ("rows", "games"),
    [
        ("moves WHERE month = '2024-03'", 3),
        ("plies WHERE month IN ('2024-01', '2024-05')", 2),
        ("moves WHERE game_date BETWEEN '2024-02-01' AND '2024-03-10'", 2),
        ("player_games WHERE date >= '2024-05-01'", 1),
        ("method_scores('mq') WHERE date = '2024-03-25'", 1),
        ("games WHERE month = '2024-02' AND game_id = 'g0000001'", 1),
    ],
)
def test_a_filter_on_months_or_dates_skips_the_other_months(without_april, rows, games):
    with plymill.connect(without_april) as connection:
        query = "SELECT count(DISTINCT game_id) FROM {}"
        assert connection.sql(query.format(rows)).fetchall() == [(games,)]
        with pytest.raises(duckdb.Error):
            connection.sql(query.format(rows.partition(" WHERE")[0])).fetchall()


@pytest.mark.slow
@pytest.mark.parametrize("number", [1, 6, 7])
def test_reviewing_a_game_opens_only_the_parts_of_its_date(without_april, number):
    assert len(plymill.game(without_april, f"g{number:07}").moves) == 12
