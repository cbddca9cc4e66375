import datetime
import functools
import hashlib
import http.server
import json
import os
import subprocess
import threading
import time

import pytest

from plymill import UsageError
from plymill.base.deadline import deadline_after
from plymill.base.retry import OutageError, Patience
from plymill.launch.execution import Execution
from plymill.nightly import night as nights
from plymill.nightly.config import read_config
from plymill.nightly.sources import NightlySource
from plymill.pipeline.coordinator.dispatcher import Dispatcher
from plymill.pipeline.lake import staging
from tests.harness.commands import PLYMILL
from tests.harness.dumps import dump, game, globbed, movetext

EMBEDDED = '[[grade]]\nevals = "embedded"\n'
DROP = '[[source]]\nfolder = "drop"\n'


@pytest.fixture
def night(tmp_path, cli):
    def run(text, *flags, expect=0):
        (tmp_path / "nightly.toml").write_text(f'lake = "lake"\njobs = 1\n{text}')
        done = cli("nightly", tmp_path / "nightly.toml", "--json", *flags, expect=expect)
        return json.loads(done.stdout)

    return run


@pytest.fixture
def drop(tmp_path):
    def put(name, games):
        os.utime(dump(tmp_path / "drop" / name, games), (1e9, 1e9))

    return put


def gauges(folder):
    lines = (folder / "night.prom").read_text().splitlines()
    pairs = (line.removeprefix("plymill_").split() for line in lines if line[0] != "#")
    return {name: float(value) for name, value in pairs}


def test_only_what_is_new_is_graded_in_the_stated_order(tmp_path, night, drop):
    drop("2024-01.pgn", [1, 2])
    drop("2024-02.pgn", [3])
    text = f'order = "newest"\nsummary = "night.json"\nmetrics = "night.prom"\n{DROP}{EMBEDDED}'
    first = night(text)
    assert [run["dump"] for run in first["runs"]] == ["2024-02.pgn", "2024-01.pgn"]
    drop("2024-03.pgn", [4])
    second = night(text)
    assert (second["state"], second["graded"], second["up_to_date"]) == ("done", 1, 2)
    assert json.loads((tmp_path / "night.json").read_text()) == second
    finished = datetime.datetime.fromisoformat(second["finished"]).timestamp()
    assert gauges(tmp_path)["last_good_night_timestamp_seconds"] == pytest.approx(finished, abs=1)


def test_a_file_that_is_still_being_copied_is_left_alone(tmp_path, night, drop):
    dump(tmp_path / "drop/fresh.pgn", [1])
    drop("download.pgn.part", [2])
    drop(".rsync.pgn", [3])
    summary = night(DROP + EMBEDDED)
    assert (summary["graded"], summary["still_arriving"]) == (0, ["fresh.pgn"])


def test_a_bad_dump_or_source_fails_the_night_but_not_the_others(tmp_path, cli, night, drop):
    drop("a.pgn", ["<html>502 Bad Gateway</html>"])
    drop("b.pgn", [1])
    summary = night(f'[[source]]\nfolder = "unmounted"\n{DROP}{EMBEDDED}', expect=1)
    assert (summary["state"], summary["graded"], len(summary["problems"])) == ("failed", 1, 2)
    status = json.loads(cli("status", "--lake", tmp_path / "lake", "--json").stdout)
    assert (status["last_night"]["state"], status["last_good_night"]) == ("failed", None)


def test_the_deadline_stops_the_night_and_the_next_carries_on(night, drop, stockfish, tmp_path):
    drop("a.pgn", [1])
    text = f"{DROP}[[grade]]\nnodes = 100\n[[grade]]\ndepth = 99\n"
    assert night(text, "--deadline", "0s", expect=3)["graded"] == 0
    assert night(f"{DROP}[[grade]]\nnodes = 100\n")["graded"] == 1
    summary = night(text, "--deadline", "3s", expect=3)
    assert (summary["state"], summary["up_to_date"], summary["left"]) == ("deadline", 1, ["a.pgn"])


def test_a_second_start_leaves_the_work_to_the_first(night, drop, stockfish, tmp_path):
    drop("a.pgn", [game(1, moves=movetext(1, evals=False))])
    text = f"{DROP}[[grade]]\ndepth = 99\n"
    (tmp_path / "first.toml").write_text(f'lake = "lake"\njobs = 1\n{text}')
    command = [*PLYMILL, "nightly", tmp_path / "first.toml", "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as first:
        try:
            while not list(tmp_path.glob("lake/staging/desks/*/tasks/*.zip")):
                assert first.poll() is None
                time.sleep(0.05)
            assert night(text)["state"] == "skipped"
        finally:
            first.terminate()
        assert json.load(first.stdout)["state"] == "stopped"
    assert first.returncode == 4


def test_a_night_that_was_killed_keeps_its_deadline(in_process, drop, tmp_path, monkeypatch):
    drop("a.pgn", [1])
    text, long_ago = f'deadline = "8h"\n{DROP}{EMBEDDED}', datetime.timedelta(hours=9)
    with monkeypatch.context() as patch:  # a night that began long ago, and left its lease
        patch.setattr(nights, "_now", lambda: datetime.datetime.now(datetime.UTC) - long_ago)
        patch.setattr(staging.StagingArea, "release", lambda _: None)
        patch.setattr(nights._Night, "work", lambda *_: None)
        in_process(text)
    with monkeypatch.context() as patch:
        patch.setattr(nights, "is_live", lambda _: False)
        assert in_process(text).state == "deadline"
    assert in_process(text).graded == 1


def test_an_upgraded_engine_stops_the_night_instead_of_regrading(night, drop, stockfish, tmp_path):
    drop("a.pgn", [1])
    text = f"{DROP}[[grade]]\nnodes = 100\n"
    analysis = night(text)["runs"][0]["summary"]["analysis"]
    upgraded = tmp_path / "upgraded"
    upgraded.write_text(
        f"#!/bin/sh\n{stockfish} | while read -r line; do case $line in\n"
        '"id name"*) echo id name Stockfish 99;; *) echo "$line";; esac; done\n'
    )
    upgraded.chmod(0o755)
    drop("b.pgn", [2])
    for pin in (text, f'{DROP}[[grade]]\nanalysis = "{analysis}"\n'):
        [problem] = night(pin, "--engine", upgraded, expect=1)["problems"]
        assert "Stockfish 99" in problem
    assert globbed(tmp_path / "lake", "games", "analysis") == [(analysis,)]


def test_a_list_of_urls_is_checked_against_its_checksums(tmp_path, night):
    site = tmp_path / "site"
    good, bad = dump(site / "good.pgn", [1, 2]), dump(site / "tampered.pgn", [3])
    digest = hashlib.sha256(good.read_bytes()).hexdigest()
    (site / "sha256sums.txt").write_text(f"{digest}  {good.name}\n{'0' * 64}  {bad.name}\n")
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=site)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as web:
        threading.Thread(target=web.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{web.server_port}"
        local = dump(tmp_path / "private.pgn", [4]).as_uri()
        (site / "list.txt").write_text(f"{url}/good.pgn\r\n{url}/tampered.pgn\r\n{local}\r\n")
        source = f'[[source]]\nlist = "{url}/list.txt"\n'
        [problem] = night(source + EMBEDDED, expect=1)["problems"]
        again = night(f'{source}match = "good*"\n{EMBEDDED}')
        web.shutdown()
    assert "tampered.pgn" in problem
    assert again["up_to_date"] == 1
    assert globbed(tmp_path / "lake", "games", "game_id") == [("g0000001",), ("g0000002",)]


def test_a_lists_login_opens_its_own_server_alone(web, in_process, tmp_path):
    address = web.url.replace("month.pgn", "list.txt").replace("//", "//ann:s3cret@")
    elsewhere = "http://127.0.0.1:1/other.pgn"
    web.files = {
        "/list.txt": f"{web.url}\n{elsewhere}\n".encode(),
        "/month.pgn": game(1).encode(),
    }
    assert NightlySource(url_list=address).offers(Patience())[0][1].location == elsewhere
    source = f'[[source]]\nlist = "{address}"\nchecksums = ""\nmatch = "month*"\n'
    night = in_process(source + source.replace("list.txt", "gone.txt") + EMBEDDED)
    assert (night.graded, "404" in night.problems[0]) == (1, True)
    assert all(request["Authorization"] for request in web.requests)
    assert b"s3cret" not in b"".join(path.read_bytes() for path in tmp_path.glob("lake/**/*.json"))


def test_a_web_page_in_place_of_a_list_fails_the_night(web, in_process):
    web.files = {"/month.pgn": b"<html><script>\n//<![CDATA[\nlogin()\n//]]>\n</script>"}
    [problem] = in_process(f'[[source]]\nlist = "{web.url}"\n{EMBEDDED}').problems
    assert "lists no dumps" in problem


def test_the_metrics_say_so_when_the_lake_cannot_be_opened(in_process, drop, tmp_path):
    drop("a.pgn", [1])
    in_process(DROP + EMBEDDED)
    good = gauges(tmp_path)["last_good_night_timestamp_seconds"]
    (tmp_path / "lake/lake.json").write_text("")
    assert in_process(DROP + EMBEDDED).state == "failed"
    assert gauges(tmp_path)["last_night_exit_code"] == 1
    assert gauges(tmp_path)["last_good_night_timestamp_seconds"] == good > 0


def test_a_summary_that_cannot_be_written_fails_the_night(in_process, drop, tmp_path):
    drop("a.pgn", [1])
    night = in_process(f'summary = "drop/a.pgn/night.json"\n{DROP}{EMBEDDED}')
    assert (night.state, night.graded, "Cannot write" in night.problems[0]) == ("failed", 1, True)
    assert gauges(tmp_path)["last_night_exit_code"] == 1


@pytest.mark.parametrize(("patience", "state"), [(60, "done"), (0, "failed")])
def test_a_night_waits_for_a_broker_that_is_late(in_process, drop, monkeypatch, patience, state):
    outage = [OutageError("Not up yet.")]

    def check_broker(_):
        if outage:
            raise outage.pop()

    monkeypatch.setattr(Execution, "check_broker", check_broker)
    drop("a.pgn", [1])
    assert in_process(DROP + EMBEDDED, patience=patience).state == state


def test_dumps_behind_a_run_that_gave_up_are_left_untried(in_process, drop, monkeypatch):
    monkeypatch.setattr(Dispatcher, "reason_to_give_up", lambda _: "No worker is serving.")
    drop("a.pgn", [1])
    drop("b.pgn", [2])
    night = in_process(DROP + EMBEDDED)
    assert (night.state, len(night.runs), night.left) == ("failed", 1, ("a.pgn", "b.pgn"))


def test_removing_a_file_that_was_no_dump_clears_its_problem(in_process, drop, tmp_path):
    drop("a.pgn", ["<html>502 Bad Gateway</html>"])
    in_process(DROP + EMBEDDED)
    assert gauges(tmp_path)["problems"] == 1
    (tmp_path / "drop/a.pgn").unlink()
    in_process(DROP + EMBEDDED)
    assert gauges(tmp_path)["problems"] == 0


@pytest.mark.parametrize(
    ("text", "named"),
    [
        (f"dedline = '6:00'\n{DROP}{EMBEDDED}", "dedline"),
        (f"{DROP}{EMBEDDED}min_ratng = 5", "min_ratng"),
        (f"{DROP}{EMBEDDED}speeds = ['blits']", "blits"),
        (f"{DROP}{EMBEDDED}sources = ['elsewhere']", "elsewhere"),
        (f"{DROP}{EMBEDDED}preset = 'quick'", "--preset"),
        (f"{DROP}bucket = 's3://b'\n{EMBEDDED}", "exactly one"),
        (EMBEDDED, "source"),
        (f"{DROP}{EMBEDDED}deadline = '8h'", "belongs above the first table"),
        (f"{DROP}{EMBEDDED}speed = 'blitz'", "Did you mean `speeds`"),
        (f"deadline = '6am'\n{DROP}{EMBEDDED}", "'6am' is not a valid deadline"),
        (f"{DROP}[grade]\nnodes = 5", "double brackets"),
        (f"{DROP}{EMBEDDED}sources = []", "one or more names"),
        (f"summary = 's3://b/night.json'\n{DROP}{EMBEDDED}", "not URLs"),
        (f"[[source]]\nfolder = '~drop'\n{EMBEDDED}", "~/drop"),
        (f"[[source]]\nfolder = 'sftp://127.0.0.1/drop'\n{EMBEDDED}", "must be a path"),
        ("[[source", "not valid TOML"),
    ],
)
def test_a_wrong_setting_is_refused_by_name(tmp_path, text, named):
    (tmp_path / "n.toml").write_text(f'lake = "lake"\n{text}')
    with pytest.raises(UsageError, match=named):
        read_config(tmp_path / "n.toml", {})


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_the_file_reads_alike_however_it_was_saved(tmp_path, encoding):
    text = f'lake = "läke"\n{DROP}{EMBEDDED}since = 2024-01-01\nspeeds = "blitz"\n'
    (tmp_path / "n.toml").write_bytes(text.replace("\n", "\r\n").encode(encoding))
    config = read_config(tmp_path / "n.toml", {})
    filters = config.gradings()[0].selection.filters
    assert config.lake == str(tmp_path / "läke")
    assert (filters.since, filters.speeds) == (datetime.date(2024, 1, 1), ("blitz",))


def test_keys_may_be_spelled_as_flags_and_a_deadline_as_a_toml_time(tmp_path):
    text = f'lake = "l"\ndeadline = 06:30:00\nshard-games = 7\n{DROP}{EMBEDDED}min-rating = 1800'
    (tmp_path / "n.toml").write_text(text)
    config = read_config(tmp_path / "n.toml", {})
    assert (config.deadline, config.shard_games) == ("06:30:00", 7)
    assert config.gradings()[0].selection.filters.min_rating == 1800


def test_a_deadline_is_the_next_such_time_or_a_span():
    evening = datetime.datetime(2024, 6, 1, 22, 0).astimezone()
    hours = [
        (deadline_after(evening, t) - evening) / datetime.timedelta(hours=1)
        for t in ("6:30", "23:00", "90m", "1h 15m")
    ]
    assert hours == [8.5, 1, 1.5, 1.25]
    with pytest.raises(UsageError, match="25:00"):
        deadline_after(evening, "25:00")
