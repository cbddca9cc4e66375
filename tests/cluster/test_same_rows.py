"""Celery gives the local executor's rows, however the work is cut and wherever it is scanned."""

import signal
import struct

import pyarrow as pa
import pytest

from tests.cluster.runs import assert_undisturbed, finish, games_searched, grade, patched
from tests.harness.loopback import rows_of, send, wait_until

FRAMES = 6


def test_two_workers_share_a_run_and_give_the_local_rows(cluster, stall, healthy, clean_rows):
    # Meant for some other program on the host; plymill must not follow it.
    cluster.environment["CELERY_BROKER_URL"] = cluster.another_redis().url
    cluster.redis.client.lpush("celery", "another program's message")
    stall.worker(cluster)
    run = grade(cluster, "--shard-games", 1)
    stall.reached()
    healthy.worker(cluster)
    cluster.await_results(5)
    stall.release()
    assert_undisturbed(run, cluster.lake, clean_rows)
    assert (len(games_searched(stall)), len(games_searched(healthy))) == (4, 2)
    assert cluster.redis.client.llen("celery") == 1


@pytest.mark.usefixtures("s3")
def test_workers_need_no_shared_folder_with_a_lake_on_s3(cluster, clean_rows):
    cluster.lake = "s3://chess/cluster"
    cluster.worker()
    assert_undisturbed(grade(cluster), cluster.lake, clean_rows)


def test_real_month_gives_the_local_rows_with_any_shard_size(cluster, cli, test_data):
    month = test_data / "dumps" / "lichess_db_standard_rated_2013-01.pgn.zst"
    run = ("grade", month, "--limit", 20, "--nodes", 300, "--json")
    cli(*run, "--lake", cluster.folder / "local", "--jobs", 1)
    cluster.worker("--jobs", 2)
    assert finish(cluster.plymill(*run, "--shard-games", 3))["graded"] == 20
    assert rows_of(cluster.lake) == rows_of(cluster.folder / "local")


@pytest.fixture
def framed_dump(tmp_path):
    """Thirty games in frames as pzstd writes them, with games cut across the frames."""
    game = '[Event "?"]\n[White "w{0}"]\n\n1. e4 {{ [%eval 0.{0}] }} e5 {{ [%eval 0.4] }} *\n\n'
    text = "".join(game.format(number) for number in range(30)).encode()
    step = len(text) // FRAMES + 1
    path = tmp_path / "dumps" / "framed.pgn.zst"
    path.parent.mkdir()
    with path.open("wb") as file:
        for start in range(0, len(text), step):
            frame = pa.compress(text[start : start + step], "zstd", asbytes=True)
            file.write(struct.pack("<III", 0x184D2A50, 4, len(frame)) + frame)
    return path


def test_only_workers_with_a_dump_root_scan_ranges(cluster, cli, framed_dump):
    run = ("grade", framed_dump, "--evals", "embedded", "--shard-games", 30, "--json")
    cli(*run, "--lake", cluster.folder / "local", "--jobs", 1)
    cluster.worker()
    cluster.worker("--dump-root", framed_dump.parent)
    # This coordinator would fail if it had to stream the dump from its start.
    only_the_end = (
        "import plymill.pipeline.ingest.scan as s; read = s.read_text; "
        "s.read_text = lambda dump, at, *more: read(dump, at, *more) if at.frame_offset else 1 / 0"
    )
    assert finish(cluster.plymill(*run, program=patched(only_the_end)))["graded"] == 30
    assert rows_of(cluster.lake) == rows_of(cluster.folder / "local")


def test_coordinator_scans_by_itself_when_the_last_reader_dies(cluster, framed_dump):
    cluster.worker()
    reader = cluster.worker("--dump-root", framed_dump.parent)
    send(signal.SIGSTOP, reader.family()[1:])
    run = cluster.plymill("grade", framed_dump, "--evals", "embedded", "--json")
    wait_until(lambda: list(cluster.lake.glob("staging/**/tasks/*.zip")), "the first range")
    reader.kill()
    assert finish(run)["graded"] == 30


def test_dump_outside_the_dump_root_is_scanned_by_the_coordinator(cluster, framed_dump):
    # So slow that the run would not end if these failures made the worker rest.
    cluster.environment["PLYMILL_HEARTBEAT_SECONDS"] = "30"
    (cluster.folder / "elsewhere").mkdir()
    cluster.worker("--dump-root", cluster.folder / "elsewhere")
    run = cluster.plymill("grade", framed_dump, "--evals", "embedded", "--json")
    assert finish(run)["graded"] == 30
    assert "is not under this worker's dump root" in run.log
