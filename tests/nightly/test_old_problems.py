"""When a problem leaves `status` and the metrics."""

import json

import pytest

from plymill.nightly.config import read_config
from plymill.nightly.night import run_night
from plymill.pipeline.lake.lake import Lake
from plymill.pipeline.maintenance.status import lake_status
from tests.harness.dumps import dump, game
from tests.harness.inline import grade_embedded

NIGHT = 'settle_seconds = 0\n[[source]]\nfolder = "drop"\n[[grade]]\nevals = "embedded"\n'
CUT = [1, 2, game(3)[:-40]]


def problems(tmp_path):
    found = [p for run in lake_status(Lake.open(tmp_path / "lake")).runs for p in run.problems]
    assert f"plymill_problems {len(found)}.0" in (tmp_path / "night.prom").read_text()
    return found


@pytest.fixture
def cut(tmp_path, in_process):
    """A dump that has failed a night, after two of its games were graded."""
    file = dump(tmp_path / "drop/cut.pgn", CUT)
    assert in_process(NIGHT).graded == 2
    assert len(problems(tmp_path)) == 1
    return file


@pytest.mark.parametrize("from_an_older_release", [False, True])
def test_a_problem_goes_with_its_dump(tmp_path, in_process, cut, from_an_older_release):
    if from_an_older_release:
        for record in tmp_path.glob("lake/nights/*.json"):
            fields = json.loads(record.read_text())
            del fields["file"]
            record.write_text(json.dumps(fields))
    cut.unlink()
    for _ in range(2):
        assert in_process(NIGHT).state == "done"
        assert problems(tmp_path) == []


def test_a_problem_comes_back_with_its_dump(tmp_path, in_process, cut):
    cut.unlink()
    in_process(NIGHT)
    dump(cut, CUT)
    in_process(NIGHT)
    assert len(problems(tmp_path)) == 1


def test_a_night_with_a_backlog_clears_only_what_is_gone(tmp_path, in_process, cut):
    assert in_process(NIGHT, deadline="0s").state == "deadline"
    assert len(problems(tmp_path)) == 1
    cut.unlink()
    dump(tmp_path / "drop/other.pgn", [7])
    assert in_process(NIGHT, deadline="0s").state == "deadline"
    assert problems(tmp_path) == []


def test_a_source_that_is_not_mounted_clears_nothing(tmp_path, in_process, cut):
    cut.parent.rename(tmp_path / "unmounted")
    assert in_process(NIGHT).state == "failed"
    assert len(problems(tmp_path)) == 1


def test_a_night_leaves_the_problems_of_other_work_alone(tmp_path, cut):
    grade_embedded(dump(tmp_path / "by-hand.pgn", [8, *CUT]), tmp_path / "lake")
    dump(tmp_path / "other/notes.txt", [])
    other = tmp_path / "other.toml"
    other.write_text((tmp_path / "nightly.toml").read_text().replace('"drop"', '"other"'))
    assert run_night(read_config(other, {}), lambda _: None).state == "done"
    assert len(problems(tmp_path)) == 2
