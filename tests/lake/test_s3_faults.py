"""S3 that is slow, down, frozen, strict or unsafe."""

import itertools
import json
import time

import pytest

import plymill
from plymill.base.retry import OutageError, Patience
from plymill.pipeline.lake.change import Change
from plymill.pipeline.lake.lake import Lake
from plymill.pipeline.lake.store import open_store
from plymill.schemas.analysis import EMBEDDED
from tests.harness.commands import PLYMILL
from tests.harness.dumps import dump
from tests.harness.inline import grade_embedded
from tests.harness.loopback import Background, rows_of, wait_until


@pytest.fixture
def server(s3_server):
    s3_server.requests.clear()
    yield s3_server
    s3_server.fault = lambda _: None


@pytest.fixture
def lake(server, tmp_path):
    return f"s3://chess/{tmp_path.name}"


@pytest.fixture
def games(tmp_path):
    return dump(tmp_path / "a.pgn", range(4))


def on_log_record(fault):
    return lambda request: fault if request.method == "PUT" and "/log/" in request.path else None


@pytest.mark.parametrize("fault", [503, "cut", "lost"])
def test_a_run_and_a_query_outlast_failed_requests(server, lake, games, tmp_path, fault):
    count = itertools.count()
    server.fault = lambda _: fault if next(count) % 5 == 0 else None
    assert grade_embedded(games, lake, shard_games=2).state == "complete"
    grade_embedded(games, tmp_path / "clean")
    assert rows_of(lake) == rows_of(tmp_path / "clean")


def test_a_file_that_another_has_moved_is_skipped_however_the_store_says_so(server, lake):
    store = open_store(lake)
    store.write("here", b"content")
    # SeaweedFS answers so, in place of NoSuchKey, when the source of a copy is missing.
    server.fault = lambda request: 400 if "X-Amz-Copy-Source" in request.headers else None
    store.move({"gone": "target"})
    with pytest.raises(plymill.PlymillError, match="InvalidArgument"):
        store.move({"here": "target"})
    assert store.walk("") == ["here"]


def test_a_lasting_conflict_on_the_log_ends_with_the_patience(server, lake):
    opened = Lake.open(lake, create=True, patience=Patience(0.3))
    server.fault = on_log_record(409)
    with pytest.raises(OutageError, match="ConditionalRequestConflict") as failure:
        opened.commit(lambda _: Change(analyses=[EMBEDDED]))
    assert "credentials" not in str(failure.value)


@pytest.mark.parametrize("fault", [409, "hang"])
def test_sigterm_ends_a_wait_for_s3_and_loses_nothing(server, lake, games, tmp_path, fault):
    server.fault = on_log_record(fault)
    command = [*PLYMILL, "grade", games, "--lake", lake, "--evals", "embedded", "--jobs", 1]
    with Background(command, tmp_path / "run") as run:
        wait_until(lambda: any(m == "PUT" and "/log/" in p for m, p in server.requests), "a commit")
        run.process.terminate()
        assert run.wait(25) == 1  # less than one timeout of a request
    server.fault = lambda _: None
    assert grade_embedded(games, lake).already_in_lake == 4


def test_time_spent_suspended_does_not_count_as_waiting_for_s3(server, lake, games, tmp_path):
    def commits():
        return sum(method == "PUT" and "/log/" in path for method, path in server.requests)

    server.fault = on_log_record(503)
    command = [*PLYMILL, "grade", games, "--lake", lake, "--evals", "embedded", "--patience", 3]
    with Background(command, tmp_path / "run") as run:
        wait_until(commits, "a commit")
        run.process.suspend()
        time.sleep(3.5)
        before = commits()
        run.process.resume()
        wait_until(lambda: commits() > before or run.exit_code is not None, "another failure")
        server.fault = lambda _: None
        assert run.wait() == 0, run.log


def test_cleaning_up_after_an_outage_does_not_wait_again():
    patience, tries = Patience(0.2), []

    def request():
        tries.append(time.monotonic())
        raise OutageError("Down.")

    counts = []
    for _ in range(2):
        tries.clear()
        with pytest.raises(OutageError):
            patience.call("S3", request)
        counts.append(len(tries))
    assert counts[0] > counts[1] == 1


def test_a_query_names_the_cause_of_a_failed_read(server, lake, games, cli):
    grade_embedded(games, lake)
    server.fault = lambda request: 403 if "/plies/" in request.path else None
    message = cli("sql", "SELECT max(ply) FROM plies", "--lake", lake, expect=1).stderr
    assert "s3:ListBucket" in message
    assert "verify" not in message


def test_a_denied_read_of_a_missing_key_is_explained(server, lake, cli):
    server.fault = lambda _: 403
    assert "only missing" in cli("status", "--lake", lake, expect=1).stderr


def test_a_lake_copied_to_an_unsafe_store_can_be_read_but_not_written(
    server, lake, games, tmp_path, cli
):
    grade_embedded(games, lake)
    server.fault = lambda _: "unconditional"
    findings = json.loads(cli("doctor", "--lake", lake, "--json", expect=1).stdout)
    assert "ignores conditional writes" in str(findings)
    with pytest.raises(plymill.PlymillError, match="ignores conditional writes"):
        grade_embedded(dump(tmp_path / "b.pgn", [9]), lake)
    with plymill.connect(lake) as connection:
        assert len(connection.sql("FROM method_scores('mq')").fetchall()) == 8
    assert Lake.open(lake).state.number == 1
