"""What a night asks of a web server."""

import hashlib
import json
import shutil
import types

import pytest

from plymill.pipeline.ingest import dump_bytes
from tests.harness.dumps import game

NAMES = ("a.pgn", "b.pgn", "c.pgn")
TWO_GRADINGS = '[[grade]]\nevals = "embedded"\nmax_rating = 1500\nsample = 0.1\n' + (
    '[[grade]]\nevals = "embedded"\nsample = 0.2\n'
)


@pytest.fixture
def source(web):
    dumps = {
        f"/{name}": "".join(game(300 * at + n) for n in range(300)).encode()
        for at, name in enumerate(NAMES)
    }
    sums = "".join(
        f"{hashlib.sha256(text).hexdigest()}  {path[1:]}\n" for path, text in dumps.items()
    )
    web.files = dumps | {"/list.txt": "\n".join(NAMES).encode(), "/sha256sums.txt": sums.encode()}
    return f'[[source]]\nlist = "{web.url.replace("month.pgn", "list.txt")}"\n'


def downloads(web):
    return [path for path, size in web.served if ".pgn" in path and size == len(web.files[path])]


@pytest.mark.slow
@pytest.mark.parametrize(("checksums", "requests"), [("", 2), ('checksums = ""\n', 4)])
def test_each_dump_is_downloaded_once_and_an_idle_night_is_cheap(
    web, source, in_process, tmp_path, checksums, requests
):
    text = source + checksums + TWO_GRADINGS
    assert len(in_process(text).runs) == 6
    assert downloads(web) == ["/a.pgn", "/b.pgn", "/c.pgn"]
    assert list((tmp_path / "plymill/downloads").iterdir()) == []
    web.served.clear()
    assert in_process(text).up_to_date == 6
    assert (len(web.served), downloads(web)) == (requests, [])


@pytest.mark.slow
def test_with_no_room_for_copies_the_night_still_ends(
    web, source, in_process, monkeypatch, tmp_path
):
    held = []

    def full(folder):
        held.append(sum(file.stat().st_size > 0 for file in folder.iterdir()))
        return types.SimpleNamespace(free=0)

    monkeypatch.setattr(dump_bytes.shutil, "disk_usage", full)
    assert in_process(source + TWO_GRADINGS).state == "done"
    assert max(held) == 1


@pytest.mark.slow
def test_the_first_request_is_repeated(web, source, in_process):
    web.refuses = lambda request: 503 if request < 3 else None
    assert in_process(source + TWO_GRADINGS).state == "done"


@pytest.mark.slow
def test_a_listed_checksum_that_changes_is_noticed(web, source, in_process):
    in_process(source + TWO_GRADINGS)
    web.files["/sha256sums.txt"] = b"0" * 64 + web.files["/sha256sums.txt"][64:]
    [problem] = in_process(source + TWO_GRADINGS).problems
    assert "a.pgn fails its checksum" in problem


def test_a_dry_run_lists_the_work_and_writes_nothing(web, source, in_process, cli, tmp_path):
    def plan():
        return json.loads(cli("nightly", tmp_path / "nightly.toml", "--dry-run", "--json").stdout)

    in_process(f'{source}match = "a*"\n{TWO_GRADINGS}')
    (tmp_path / "nightly.toml").write_text(f'lake = "lake"\n{source}{TWO_GRADINGS}')
    web.served.clear()
    planned = plan()
    assert [run["dump"] for run in planned["runs"]] == ["b.pgn", "c.pgn"] * 2
    assert (planned["up_to_date"], downloads(web)) == (2, [])
    shutil.rmtree(tmp_path / "lake")
    assert len(plan()["runs"]) == 6
    assert not (tmp_path / "lake").exists()


@pytest.mark.slow
@pytest.mark.parametrize("web_page", [None, b"<html>No such page</html>"])
def test_a_list_needs_no_checksums_beside_it(web, source, in_process, caplog, web_page):
    web.files["/sha256sums.txt"] = web_page
    night = in_process(source + TWO_GRADINGS)
    assert (night.state, len(night.runs)) == ("done", 6)
    assert caplog.text.count("are not verified") == 1
    assert in_process(source + TWO_GRADINGS).up_to_date == 6


def test_checksums_that_were_asked_for_must_be_there(web, source, in_process):
    del web.files["/sha256sums.txt"]
    asked = f'checksums = "{web.url.replace("month.pgn", "sha256sums.txt")}"\n'
    night = in_process(source + asked + TWO_GRADINGS)
    assert (night.graded, "404" in night.problems[0]) == (0, True)


def test_checksums_that_are_down_are_not_taken_for_missing(web, source, in_process):
    web.refuses = lambda request: 503 if request == 2 else None
    night = in_process(source + TWO_GRADINGS, patience=0)
    assert (night.graded, "503" in night.problems[0]) == (0, True)
