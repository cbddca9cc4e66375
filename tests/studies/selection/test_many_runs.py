"""A lake that is fed every hour gets thousands of runs."""

from unittest import mock

import plymill
from ops.benchmarks.many_runs import add_runs
from plymill.pipeline.lake.state import LakeState
from tests.harness import league


def test_an_estimate_reads_the_list_of_files_no_more_often_for_more_runs(tmp_path):
    league.grade(league.season()[:3], tmp_path)
    passes = []
    for runs in (2, 30):
        add_runs(tmp_path / "lake", runs)
        spy = mock.patch.object(
            LakeState, "files_of", autospec=True, side_effect=LakeState.files_of
        )
        with spy as files_of:
            results = plymill.estimate(tmp_path / "lake", "acpl")
        assert [run["games"] for run in results.provenance["runs"]] == [3] + [1] * (runs - 1)
        passes.append(files_of.call_count)
    assert passes[1] <= passes[0]
