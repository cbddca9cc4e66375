"""One export at a time writes to a folder, and it removes only what an export wrote."""

import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from unittest import mock

import pytest

import plymill
from plymill.pipeline.lake import staging
from plymill.pipeline.lake.export_folder import export_folder
from plymill.pipeline.lake.lake import Lake
from plymill.pipeline.lake.new_lake import NewLake
from plymill.pipeline.lake.store import open_store
from plymill.pipeline.maintenance.verification import verify
from tests.harness.dumps import dump, files_with
from tests.harness.inline import grade_embedded

pytestmark = pytest.mark.slow

# It gets the signal when all but the marker is written.
SIGNALLED = """
import os, sys, plymill
from plymill.pipeline.lake.export_folder import ExportFolder
def write(self, files, original=ExportFolder.write):
    original(self, files)
    if "README.md" in files:
        os.kill(os.getpid(), int(sys.argv[3]))
ExportFolder.write = write
plymill.export(sys.argv[1], sys.argv[2])
"""


@pytest.fixture(scope="module")
def lake(tmp_path_factory):
    folder = tmp_path_factory.mktemp("folder")
    grade_embedded(dump(folder / "a.pgn", range(6)), folder / "lake")
    return folder / "lake"


def signalled_export(lake, out, number):
    command = [sys.executable, "-c", SIGNALLED, lake, out, str(number.value)]
    assert subprocess.run(command, capture_output=True).returncode


def assert_has_only_pseudonyms(out):
    assert files_with(out, "white1") == []
    assert verify(Lake.open(out)).problems == ()
    assert not {"staging", "unfinished-export"} & {path.name for path in out.iterdir()}


def test_sigterm_leaves_nothing(lake, tmp_path):
    signalled_export(lake, tmp_path / "out", signal.SIGTERM)
    assert list((tmp_path / "out").iterdir()) == []


def test_after_a_kill_the_next_export_removes_only_what_the_first_wrote(lake, tmp_path):
    signalled_export(lake, out := tmp_path / "out", signal.SIGKILL)
    assert files_with(out, "white1")
    for name in ("thesis.tex", "README.md", "games/embedded/2024-03/0123456789abcdef.parquet"):
        (out / name).write_text("mine")
        with pytest.raises(plymill.UsageError, match=f"it has {name}"):
            plymill.export(lake, out, pseudonymise=True)
        assert (out / name).read_text() == "mine"
        (out / name).unlink()
    plymill.export(lake, out, pseudonymise=True)
    assert_has_only_pseudonyms(out)


@pytest.mark.parametrize("place", ["folder", "s3"])
def test_a_second_export_is_refused_while_the_first_writes(lake, tmp_path, place, request):
    out = "s3://chess/out" if place == "s3" and request.getfixturevalue("s3") else tmp_path / "out"

    def finish(*arguments, original=NewLake.finish):
        with pytest.raises(plymill.UsageError, match="Another export is writing"):
            plymill.export(lake, out)
        original(*arguments)

    with mock.patch.object(NewLake, "finish", finish):
        plymill.export(lake, out, pseudonymise=True)
    assert verify(Lake.open(out)).problems == ()
    with pytest.raises(plymill.UsageError, match="inside the lake"):
        plymill.export(lake, f"{out}/games/more")


def test_an_export_that_found_the_folder_empty_does_not_join_a_quicker_one(lake, tmp_path):
    with export_folder(open_store(tmp_path)) as slower:
        plymill.export(lake, tmp_path, pseudonymise=True)
        with pytest.raises(plymill.UsageError, match="in use"):
            slower.write({"games/a.parquet": b"white1"})
    assert_has_only_pseudonyms(tmp_path)


def test_a_suspended_export_writes_nothing_once_another_has_taken_over(lake, tmp_path):
    with export_folder(open_store(tmp_path)) as suspended:
        suspended.write({"games/a.parquet": b"white1"})
        with mock.patch.object(staging, "is_live", return_value=False):
            plymill.export(lake, tmp_path, pseudonymise=True)
        with pytest.raises(plymill.PlymillError, match="suspended"):
            suspended.write({"games/b.parquet": b"white1"})
    assert_has_only_pseudonyms(tmp_path)


def test_of_many_exports_at_once_exactly_one_succeeds(tmp_path):
    def export(out, name):
        try:
            with export_folder(open_store(out)) as folder:
                folder.write({f"games/{name}.parquet": b""})
                folder.write({"lake.json": b"{}"})
        except plymill.UsageError:
            return None
        return f"games/{name}.parquet"

    for out in (tmp_path / str(number) for number in range(20)):
        with ThreadPoolExecutor(4) as pool:
            [winner] = filter(None, pool.map(export, [out] * 4, "abcd"))
        assert open_store(out).walk("") == [winner, "lake.json"]
