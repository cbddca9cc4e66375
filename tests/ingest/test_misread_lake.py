"""Games that the second release misread are not counted twice, and `refresh` corrects them.

That release wrote `lake-2-misread` from the files in `misread-2`, with --evals embedded.
"""

import datetime
import shutil
from pathlib import Path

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


def test_an_imported_game_is_also_looked_for_on_the_day_of_its_upload():
    """A large lake compares a game only with those of about the same date."""
    imported = scan(RELEASE / "misread-2/lichess.ndjson").candidates.to_pylist()[0]
    assert (imported["former_id"], imported["former_date"]) == (
        "g0000002",
        datetime.date(2024, 3, 15),
    )
