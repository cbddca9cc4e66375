"""The Slurm job script, with real Redis and workers, and stand-ins for the commands of Slurm."""

import contextlib
import os
import re
import signal
import sys
from pathlib import Path

import psutil
import pytest

from tests.cluster.runs import GAMES, RUN, assert_undisturbed, finish
from tests.harness.loopback import is_alive, send, wait_until

SCRIPT = Path(__file__).parents[2] / "ops" / "grade.sbatch"
SLURM = {
    "srun": 'echo $$ > step; while [ "$1" != plymill ]; do shift; done; exec "$@"',
    "scancel": 'kill "$(cat step)"',
    "scontrol": 'echo "$@" > scontrol-call',
}


@pytest.fixture
def submit(cluster):
    programs = cluster.folder / "bin"
    programs.mkdir()
    for name, script in SLURM.items():
        (programs / name).write_text(f"#!/bin/sh\n{script}\n")
        (programs / name).chmod(0o755)
    path = os.pathsep.join([str(programs), str(Path(sys.executable).parent), os.environ["PATH"]])

    def submit(engine, *flags, restarts=0):
        job = {"SLURM_JOB_ID": "7", "SLURM_CPUS_ON_NODE": "1", "SLURM_RESTART_COUNT": str(restarts)}
        host = {"PATH": path, "PLYMILL_ENGINE": str(engine.path), "PLYMILL_ENGINE_TIMEOUT": "600"}
        command = [SCRIPT, cluster.lake, *RUN[1:], "--shard-games", 2, *flags]
        return cluster.start(command, job | host, cwd=cluster.folder)

    return submit


def requeue_request(cluster):
    call = cluster.folder / "scontrol-call"
    return call.read_text().strip() if call.exists() else None


def assert_all_end(processes):
    wait_until(lambda: not any(map(is_alive, processes)), "the job's processes to end", 60)


def test_a_job_requeues_itself_before_its_time_limit_and_then_ends(
    cluster, submit, stall, clean_rows
):
    job = submit(stall)
    stall.reached()
    processes = job.family()
    job.process.send_signal(signal.SIGUSR1)
    first = finish(job, expect=1)
    assert (first["state"], first["graded"]) == ("stopped", 2)
    assert requeue_request(cluster) == "requeue 7"
    assert_all_end(processes)

    (cluster.folder / "scontrol-call").unlink()
    job = submit(stall, restarts=1)
    job.await_log("is ready: --jobs 1")
    processes = job.family()
    assert assert_undisturbed(job, cluster.lake, clean_rows)["seen"] == GAMES
    assert requeue_request(cluster) is None
    assert_all_end(processes)


def test_a_job_that_is_preempted_commits_and_leaves_the_requeue_to_slurm(cluster, submit, stall):
    job = submit(stall)
    stall.reached()
    processes = job.family()
    [password] = {secret for process in processes for secret in passwords_of(process)}
    assert not any(password in " ".join(process.cmdline()) for process in processes)
    send(signal.SIGTERM, processes)
    assert finish(job, expect=1)["graded"] == 2
    assert requeue_request(cluster) is None
    assert password not in job.log
    assert_all_end(processes)


def passwords_of(process):
    with contextlib.suppress(psutil.Error):
        return re.findall(r"//:(\w+)@127\.0\.0\.1:", process.environ().get("PLYMILL_BROKER", ""))
    return []


def test_a_job_does_not_return_for_ever(cluster, submit, stall):
    job = submit(stall, restarts=20)
    job.await_log("is ready")
    job.process.send_signal(signal.SIGUSR1)
    assert job.wait() != 0
    assert "more --time" in job.log
    assert requeue_request(cluster) is None


def test_a_wrong_flag_ends_the_job_with_the_exit_code_of_grade(cluster, submit, healthy):
    job = submit(healthy, "--banana")
    assert job.wait() == 2
    assert "--banana" in job.log
    assert requeue_request(cluster) is None
