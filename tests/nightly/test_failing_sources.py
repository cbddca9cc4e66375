"""Servers that are silent or busy, budgets, and errors that nobody foresaw."""

import asyncio
import datetime
import json
import logging

import pytest

from plymill.base import retry
from plymill.nightly import night as nights
from plymill.nightly import output_files, schedule
from plymill.pipeline.coordinator.sources import dumps as dump_source
from plymill.pipeline.ingest import download
from plymill.pipeline.ingest.formats import json_games
from tests.harness.dumps import dump, game

EMBEDDED = '[[grade]]\nevals = "embedded"\n'
DROP = '[[source]]\nfolder = "drop"\n'
NAMES = [f"{number}.pgn" for number in range(8)]


@pytest.fixture
def night(in_process, tmp_path, monkeypatch):
    """With waits that are short enough for a test, and a healthy folder to grade."""
    monkeypatch.setattr(download, "MIN_TIMEOUT_SECONDS", 0.3)
    monkeypatch.setattr(nights, "FIRST_PATIENCE_SECONDS", 0.3)
    dump(tmp_path / "drop/healthy.pgn", [100])
    return lambda text, **keys: in_process(text, settle_seconds=0, **keys)


@pytest.fixture
def listed(web):
    web.files = {f"/{name}": game(number).encode() for number, name in enumerate(NAMES)}
    web.files["/month.pgn"] = "\n".join(NAMES).encode()
    return f'[[source]]\nlist = "{web.url}"\nchecksums = ""\n'


def graded(night):
    return [run.dump for run in night.runs if run.summary.graded]


@pytest.mark.slow
def test_a_silent_server_is_not_asked_for_every_dump(web, listed, night):
    web.is_silent = lambda path: path != "/month.pgn"
    ended = night(listed + DROP + EMBEDDED, patience=0.6)
    assert (ended.state, graded(ended)) == ("failed", ["healthy.pgn"])
    assert {path for path, _ in web.asked} == {"/month.pgn", "/0.pgn", "/1.pgn"}
    assert list(ended.left) == NAMES
    assert "did not answer" in ended.problems[0]


@pytest.mark.slow
@pytest.mark.parametrize("silent", ["/month.pgn", "/0.pgn"])
def test_a_silent_server_takes_neither_the_others_time_nor_more(
    web, listed, night, silent, monkeypatch
):
    monkeypatch.setattr(nights, "FIRST_PATIENCE_SECONDS", 600)
    monkeypatch.setattr(retry, "_STOP_GRACE_SECONDS", 0.2)
    web.is_silent = lambda path: path == silent
    began = datetime.datetime.now(datetime.UTC)

    def now():
        """The deadline comes during the second request."""
        is_over = [path for path, _ in web.asked].count(silent) > 1
        return began + datetime.timedelta(seconds=4 if is_over else 0)

    monkeypatch.setattr(nights, "_now", now)
    ended = night(listed + DROP + EMBEDDED, deadline="4s")
    assert (ended.state, graded(ended)) == ("failed", ["healthy.pgn"])
    [problem] = ended.problems
    assert silent in problem
    assert "did not answer for 0.5 s" in problem


@pytest.mark.slow
def test_one_dump_that_never_answers_does_not_keep_the_rest_from_being_graded(web, listed, night):
    web.is_silent = lambda path: path == "/0.pgn"
    ended = night(f'{listed}match = "[012].pgn"\n{EMBEDDED}', patience=0.6)
    assert (ended.state, graded(ended), ended.left) == ("failed", NAMES[1:3], ("0.pgn",))


@pytest.mark.slow
def test_dumps_that_are_refused_quickly_do_not_count_as_silence(web, listed, night):
    web.refuses = lambda request: (
        500 if web.asked[-1][0] in ("/0.pgn", "/1.pgn", "/2.pgn") else None
    )
    ended = night(f'{listed}match = "[0123].pgn"\n{EMBEDDED}', patience=0.6)
    assert (graded(ended), len(ended.problems)) == (["3.pgn"], 3)


@pytest.mark.slow
@pytest.mark.parametrize("refused", [1, 2, 3], ids=["list", "fingerprint", "download"])
def test_a_source_that_comes_back_is_graded_after_the_others(web, listed, night, refused):
    web.refuses, web.retry_after = lambda request: 429 if request == refused else None, "1"
    ended = night(f'{listed}match = "[01].pgn"\n{DROP}{EMBEDDED}')
    assert (ended.state, ended.left, ended.problems) == ("done", (), ())
    assert graded(ended) == ["healthy.pgn", "0.pgn", "1.pgn"]
    assert web.asked[refused][1] - web.asked[refused - 1][1] >= 1


def test_after_the_deadline_no_server_is_asked(web, listed, night):
    ended = night(listed + EMBEDDED, deadline="0s")
    assert (ended.state, web.asked) == ("deadline", [])


@pytest.mark.slow
def test_a_budget_that_is_a_time_of_day_ends_once_for_all_dumps(night, tmp_path, monkeypatch):
    dump(tmp_path / "drop/later.pgn", [1])
    now = datetime.datetime.now().astimezone()
    began, end = now - datetime.timedelta(hours=2), now - datetime.timedelta(minutes=1)
    monkeypatch.setattr(nights, "_start_of_killed_night", lambda *_: began)
    ended = night(f'{DROP}{EMBEDDED}budget = "{end:%H:%M}"\n')
    assert (ended.state, ended.runs, ended.left) == ("deadline", (), ("healthy.pgn", "later.pgn"))
    assert night(f'{DROP}{EMBEDDED}budget = "1h"\n').graded == 2  # a span is for each dump


def test_a_budget_gives_each_dump_the_time_that_is_left(night, monkeypatch):
    budgets, grade_run = [], nights.grade_run

    def spy(lake, request, *arguments, **options):
        budgets.append(request.budget_seconds)
        return grade_run(lake, request, *arguments, **options)

    monkeypatch.setattr(nights, "grade_run", spy)
    end = (datetime.datetime.now(datetime.UTC) + datetime.timedelta(minutes=10)).astimezone()
    assert night(f"{DROP}{EMBEDDED}budget = {end:%H:%M:%S}\n").state == "done"
    assert budgets == [pytest.approx(600, abs=60)]


@pytest.mark.slow
@pytest.mark.parametrize(
    "error", [KeyError("White"), asyncio.CancelledError(), ValueError("\udce9")], ids=repr
)
@pytest.mark.parametrize(
    ("module", "function"),
    [(dump_source, "scan_dump"), (schedule, "find_dumps"), (nights, "grade_run")],
)
def test_no_error_in_one_dump_ends_the_night(
    night, tmp_path, monkeypatch, caplog, module, function, error
):
    caplog.set_level(logging.CRITICAL, "plymill")  # xdist cannot pass on a log with a surrogate
    dump(tmp_path / "drop/bad.pgn", [1])
    original = getattr(module, function)

    def failing(*arguments, **options):
        if "bad.pgn" in repr(arguments):
            raise error
        return original(*arguments, **options)

    monkeypatch.setattr(module, function, failing)
    night(DROP + EMBEDDED, summary=str(tmp_path / "night.json"))
    summary = json.loads((tmp_path / "night.json").read_text())
    assert (summary["state"], summary["graded"]) == ("failed", 1)
    [problem] = summary["problems"]
    assert "bad.pgn" in problem
    assert type(error).__name__ in problem
    assert "plymill_last_night_exit_code 1.0" in (tmp_path / "night.prom").read_text()


def test_the_metrics_are_written_even_if_the_status_cannot_be_made(night, tmp_path, monkeypatch):
    monkeypatch.setattr(output_files, "cluster_status", lambda *_: 1 / 0)
    assert night(DROP + EMBEDDED).graded == 1
    assert "plymill_last_night_graded_games 1.0" in (tmp_path / "night.prom").read_text()


def test_a_file_that_cannot_be_judged_does_not_hide_its_folder(night, tmp_path, monkeypatch):
    monkeypatch.setattr(json_games, "holds_games", lambda _: 1 / 0)
    dump(tmp_path / "drop/bad.json", ["{"])
    ended = night(DROP + EMBEDDED)
    assert (graded(ended), ended.left) == (["healthy.pgn"], ("bad.json",))
