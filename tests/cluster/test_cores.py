"""A container's quota and a Slurm job's share decide how much of a large host is used."""

import os
import sys

import pytest

import plymill
from plymill.base import cores
from plymill.base.cores import core_count
from plymill.base.database import open_database
from tests.harness.dumps import dump
from tests.harness.inline import grade_embedded


@pytest.fixture(autouse=True)
def host(tmp_path, monkeypatch):
    """A host with 64 cores. Returns the function that puts this process into control groups."""
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: set(range(64)), raising=False)
    monkeypatch.setattr(cores, "OWN_CGROUPS", tmp_path / "own")
    monkeypatch.setattr(cores, "CGROUPS", tmp_path / "cgroup")
    for name in [name for name in os.environ if name.startswith("SLURM_")]:
        monkeypatch.delenv(name)

    def confine(own, files):
        (tmp_path / "own").write_text(own)
        for name, text in files.items():
            (file := tmp_path / "cgroup" / name).parent.mkdir(parents=True, exist_ok=True)
            file.write_text(f"{text}\n")

    return confine


def version_1(quota):
    return {"cpu/cpu.cfs_quota_us": quota, "cpu/cpu.cfs_period_us": 100000}


@pytest.mark.parametrize(
    ("own", "files", "expected"),
    [
        ("0::/\n", {"cpu.max": "max 100000"}, 64),
        ("0::/\n", {"cpu.max": "400000 100000"}, 4),
        ("0::/\n", {"cpu.max": "75000 50000"}, 2),
        ("0::/\n", {"cpu.max": "10000 100000"}, 1),
        ("0::/\n", {"cpu.max": "9900000 100000"}, 64),
        # The quota of a systemd slice holds for each unit in it.
        ("0::/a.slice/b\n", {"a.slice/cpu.max": "3000 1000", "a.slice/b/cpu.max": "8000 1000"}, 3),
        # A container on version 1 is told the host's path, but sees its own group at the top.
        ("3:cpuset:/x\n2:cpu,cpuacct:/docker/4f\n", version_1(200000), 2),
        ("2:cpu,cpuacct:/\n0::/\n", version_1(-1), 64),
    ],
)
def test_a_cpu_quota_is_rounded_up_to_whole_cores(host, own, files, expected):
    host(own, files)
    assert core_count() == expected


@pytest.mark.parametrize(
    ("variables", "expected"),
    [
        ({}, 64),
        ({"SLURM_CPUS_ON_NODE": "8"}, 8),
        ({"SLURM_CPUS_ON_NODE": "8", "SLURM_GTIDS": "0"}, 8),
        ({"SLURM_CPUS_ON_NODE": "8", "SLURM_GTIDS": "4,5,6,7"}, 2),
        ({"SLURM_CPUS_ON_NODE": "1", "SLURM_GTIDS": "0,1"}, 1),
        ({"SLURM_CPUS_ON_NODE": "128"}, 64),
        ({"SLURM_CPUS_ON_NODE": ""}, 64),
    ],
)
def test_the_tasks_of_a_slurm_job_share_its_cores_on_a_node(monkeypatch, variables, expected):
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    assert core_count() == expected


def test_duckdb_gets_the_same_cores(host, tmp_path):
    grade_embedded(dump(tmp_path / "games.pgn", [1]), tmp_path / "lake")
    host("0::/\n", {"cpu.max": "700000 100000"})
    with plymill.connect(tmp_path / "lake") as connection:
        assert connection.sql("SELECT current_setting('threads')").fetchall() == [(7,)]


@pytest.mark.skipif(sys.platform != "linux", reason="DuckDB knows Slurm only on Linux")
def test_duckdb_stays_within_a_slurm_jobs_memory(monkeypatch):
    monkeypatch.setenv("SLURM_MEM_PER_NODE", "1000")
    [(limit,)] = open_database().sql("SELECT current_setting('memory_limit')").fetchall()
    assert limit.endswith(" MiB")
    assert 500 < float(limit.split()[0]) < 1000


def test_a_worker_takes_its_share_by_default(cluster):
    worker = cluster.plymill("worker", env={"SLURM_CPUS_ON_NODE": "1"})
    worker.await_log("is ready: --jobs 1,")
