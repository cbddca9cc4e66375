"""Games that an earlier release misread are not counted twice, and are corrected.

The second release wrote `lake-2-misread` from the files in `misread-2`, with --evals embedded. The
third wrote `lake-3-misread` from those in `misread-3` in the same way.
"""

import datetime
import shutil
from pathlib import Path

import pytest

import plymill
from tests.coordinator.test_copies import rows
from tests.harness.dumps import globbed
from tests.ingest.reading import scan

RELEASE = Path(__file__).parents[1] / "release"
DUMPS = sorted((RELEASE / "misread-2").iterdir())


def test_grade_and_refresh_give_the_rows_of_a_new_lake(tmp_path, cli):
    lake = shutil.copytree(RELEASE / "lake-2-misread", tmp_path / "lake")
    assert len(globbed(lake, "games")) == 10
    # Only the game that was rejected for a null is new.
    assert plymill.grade(DUMPS, lake, evals="embedded", jobs=1).graded == 1
    cli("refresh", *DUMPS, "--lake", lake)
    plymill.grade(DUMPS, tmp_path / "clean", evals="embedded", jobs=1)
    assert rows(lake) == rows(tmp_path / "clean")
    assert len(globbed(lake, "games")) == 10  # one was there under two ids


@pytest.mark.parametrize("refresh_first", [False, True])
@pytest.mark.slow
def test_tables_that_the_third_release_misread_are_corrected(tmp_path, cli, refresh_first):
    dumps = sorted((RELEASE / "misread-3").iterdir())
    lake = shutil.copytree(RELEASE / "lake-3-misread", tmp_path / "lake")
    assert globbed(lake, "games", "ply_count") == [(1,)] * 2 + [(2,)] * 5
    if refresh_first:
        cli("refresh", *dumps, "--lake", lake)
    summary = plymill.grade(dumps, lake, evals="embedded", jobs=1)
    # New are the game that was rejected for its result, and one that shared another's first move.
    assert (summary.graded, summary.replaced, summary.already_in_lake) == (4, 2, 5)
    if not refresh_first:
        cli("refresh", *dumps, "--lake", lake)
    plymill.grade(dumps, tmp_path / "clean", evals="embedded", jobs=1)
    assert rows(lake) == rows(tmp_path / "clean")
    with plymill.connect(lake) as connection:
        assert connection.sql("FROM rejects").fetchall() == []
        assert connection.sql("SELECT count(*) FROM run_games").fetchall() == [(9,)]


def test_an_imported_game_is_also_looked_for_on_the_day_of_its_upload():
    """A large lake compares a game only with those of about the same date."""
    imported = scan(RELEASE / "misread-2/lichess.ndjson").candidates.to_pylist()[0]
    assert (imported["former_id"], imported["former_date"]) == (
        "g0000002",
        datetime.date(2024, 3, 15),
    )
