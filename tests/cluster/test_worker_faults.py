"""Engines, task processes and whole workers that die, hang or leave."""

import json
import signal

from plymill.workers.cluster.broker import Broker
from tests.cluster.runs import (
    FOURTH_GAME,
    GAMES,
    Stall,
    assert_searched_once,
    assert_undisturbed,
    finish,
    games_searched,
    grade,
)
from tests.harness.loopback import is_alive, rows_of, send, wait_until
from tests.harness.scripted_engine import faulty_engine


def test_killed_engine_costs_no_attempt_and_is_logged_as_json(cluster, stall, clean_rows):
    worker = stall.worker(cluster, "--log-format", "json")
    run = grade(cluster)
    stall.reached().kill()
    assert_undisturbed(run, cluster.lake, clean_rows)
    assert_searched_once(stall)
    assert any("SIGKILL" in json.loads(line)["message"] for line in worker.log.splitlines())


def test_search_that_timed_out_is_retried_not_rejected(cluster, stockfish, clean_rows):
    # Three timeouts are all that one attempt at a shard puts up with.
    stall = Stall(cluster.folder, stockfish, times=3)
    cluster.worker("--engine", stall.path, env={"PLYMILL_ENGINE_TIMEOUT": "1"})
    run = grade(cluster)
    assert_undisturbed(run, cluster.lake, clean_rows)
    assert "gave no answer" in run.log


def test_game_that_always_crashes_the_engine_is_rejected_alone(cluster, stockfish, clean_rows):
    engine = faulty_engine(cluster.folder, stockfish, on=FOURTH_GAME, fault="crash")
    cluster.worker("--engine", engine)
    summary = finish(grade(cluster))
    assert (summary["graded"], summary["rejected_by_reason"]) == (GAMES - 1, {"engine_crash": 1})
    others = [game for game in clean_rows["games"].to_pylist() if "Lasker" not in game["white"]]
    assert rows_of(cluster.lake)["games"].to_pylist() == others


def test_killed_task_process_is_replaced_and_leaves_no_engine(cluster, stall, clean_rows):
    stall.worker(cluster)
    run = grade(cluster)
    engine = stall.reached()
    engine.parent().kill()
    assert_undisturbed(run, cluster.lake, clean_rows)
    assert not is_alive(engine)


def test_frozen_task_process_does_not_hold_its_shard_for_ever(cluster, stall, clean_rows):
    stall.worker(cluster)
    run = grade(cluster)
    child = stall.reached().parent()
    child.suspend()
    assert_undisturbed(run, cluster.lake, clean_rows)
    assert not is_alive(child)


def test_killed_workers_shard_runs_elsewhere(cluster, stall, healthy, clean_rows):
    doomed = stall.worker(cluster)
    run = grade(cluster)
    stall.reached()
    family = doomed.family()
    healthy.worker(cluster)
    doomed.process.kill()
    assert_undisturbed(run, cluster.lake, clean_rows)
    assert len(games_searched(healthy)) == 4
    assert not any(map(is_alive, family))


def test_by_default_a_dead_workers_shard_moves_within_half_a_minute():
    broker = Broker("redis://127.0.0.1:1")
    assert broker.expiry + broker.grace <= 30


def test_frozen_worker_that_wakes_adds_no_rows_and_works_again(cluster, stockfish, clean_rows):
    first, second = Stall(cluster.folder, stockfish), Stall(cluster.folder, stockfish)
    sleeper = first.worker(cluster)
    run = grade(cluster)
    engine = first.reached()
    family = sleeper.family()
    send(signal.SIGSTOP, family)
    heir = second.worker(cluster)
    second.reached()
    send(signal.SIGCONT, family)
    wait_until(lambda: not is_alive(engine), "it to give up the shard")
    heir.process.terminate()
    assert_undisturbed(run, cluster.lake, clean_rows)


def test_sigterm_hands_work_back_without_using_up_attempts(cluster, stockfish, clean_rows):
    stall = Stall(cluster.folder, stockfish, times=4)
    run = grade(cluster)
    for count, everyone in enumerate((False, True, False, True), 1):
        worker = stall.worker(cluster)
        stall.reached(count)
        family = worker.family()
        send(signal.SIGTERM, family if everyone else [worker.process])
        assert worker.wait() == 0
        assert not any(map(is_alive, family))
    cluster.worker()
    assert_undisturbed(run, cluster.lake, clean_rows)


def test_shard_that_keeps_failing_is_left_pending_then_retried(cluster, stockfish, clean_rows):
    cluster.environment["PLYMILL_HEARTBEAT_SECONDS"] = "0.25"  # shortens a failing worker's pauses
    stall = Stall(cluster.folder, stockfish, times=4)
    stall.worker(cluster)
    run = grade(cluster)
    for count in range(1, 5):
        stall.reached(count).parent().kill()
    summary = finish(run, expect=1)
    assert (summary["state"], summary["graded"], summary["pending"]) == ("incomplete", 4, 2)
    assert "4 attempts" in summary["problems"][0]
    assert assert_undisturbed(grade(cluster), cluster.lake, clean_rows)["graded"] == 2
