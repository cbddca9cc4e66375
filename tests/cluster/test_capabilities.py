"""Which workers take a run's tasks, and what the others and the coordinator say."""

import sys
import tomllib
from pathlib import Path

import pytest

import plymill
from plymill.workers.cluster.heartbeats import live_workers
from tests.cluster.runs import assert_searched_once, assert_undisturbed, finish, grade, patched
from tests.conftest import SAMPLE
from tests.harness.loopback import is_alive, wait_until
from tests.harness.scripted_engine import commands_to, other_engine


def await_engine(cluster, version):
    def names():
        return [engine.name for worker in live_workers(cluster.url) for engine in worker.engines]

    wait_until(lambda: f"Stockfish {version}" in names(), "the worker to notice its engine")


def test_with_no_worker_the_coordinator_says_so_and_gives_up(cluster):
    run = grade(cluster, "--patience", 2)
    summary = finish(run, expect=1)
    assert (summary["state"], summary["graded"]) == ("failed", 0)
    assert "Warning: No worker is serving" in run.log
    assert "Start `plymill worker`" in summary["problems"][0]


def test_unfit_workers_decline_and_say_why_until_a_fit_one_joins(
    cluster, stockfish, healthy, clean_rows
):
    newer = patched("import plymill.schemas.records as r; r.FORMAT_VERSION = 99")
    engine = other_engine(cluster.folder, stockfish, name="Stockfish 99")
    unfit = {
        "the worker has Stockfish 99": cluster.worker("--engine", engine),
        "the worker format 99": cluster.worker(program=newer),
        "not alive in the worker's lake": cluster.worker("--lake", cluster.folder / "other"),
    }
    run = grade(cluster)
    run.await_log("No worker can take this run")
    healthy.worker(cluster)
    assert_undisturbed(run, cluster.lake, clean_rows)
    for reason, worker in unfit.items():
        assert f"-{worker.process.pid}-" in run.log
        assert reason in run.log
        assert worker.log.count(reason) == 1
    assert_searched_once(healthy)
    assert not (cluster.folder / "other").exists()


def test_worker_declines_another_releases_run_and_both_say_so(cluster):
    worker = cluster.worker(
        program=patched("import plymill.base.version as v; v.VERSION = '9.0.0'")
    )
    run = grade(cluster, "--patience", 2)
    summary = finish(run, expect=1)
    reason = f"the run is of plymill {plymill.__version__} and the worker of 9.0.0"
    assert summary["graded"] == 0
    for text in (worker.log, run.log, summary["problems"][0]):
        assert reason in text


def test_the_version_is_the_one_in_pyproject(cli):
    project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text())["project"]
    assert cli("--version").stdout == f"plymill {project['version']}\n", "run ops/setup.sh again"


def test_worker_notices_that_its_engine_was_upgraded(cluster, stockfish, clean_rows):
    installed = cluster.folder / "stockfish"
    installed.symlink_to(other_engine(cluster.folder, stockfish, name="Stockfish 14"))
    worker = cluster.worker("--engine", installed)
    finish(grade(cluster, "--engine", installed, "--limit", 1))
    old_engines = worker.family()[2:]
    assert old_engines
    installed.unlink()
    installed.symlink_to(stockfish)
    await_engine(cluster, clean_rows["games"]["analysis"][0].as_py().split("-")[1])
    run = grade(cluster, "--engine", stockfish)
    assert finish(run)["analysis"] == clean_rows["games"]["analysis"][0].as_py()
    assert not any(map(is_alive, old_engines))


def test_worker_without_stockfish_says_so_and_grades_embedded_evals(cluster, cli):
    bare = patched("import plymill.workers.engine.discovery as i; i._USUAL_FOLDERS = ()")
    worker = cluster.worker(program=bare, env={"PATH": str(Path(sys.executable).parent)})
    assert "Stockfish was not found" in worker.log
    assert wait_until(lambda: live_workers(cluster.url), "its presence")[0].engines == ()
    dump = cluster.folder / "evals.pgn"
    dump.write_text('[Event "?"]\n\n1. e4 { [%eval 0.3] } e5 { [%eval 0.4] } *\n')
    assert finish(cluster.plymill("grade", dump, "--evals", "embedded", "--json"))["graded"] == 1


def test_only_a_worker_with_the_weights_does_maia_work(cluster, test_data):
    pytest.importorskip("onnxruntime")
    weights = ("--maia-weights", test_data / "maia")
    cluster.worker(env={"XDG_DATA_HOME": str(cluster.folder)})
    run = grade(cluster, "--limit", 1, "--maia", *weights)
    run.await_log("the run needs Maia")
    cluster.worker(*weights)
    assert [layer["state"] for layer in finish(run)["layers"]] == ["complete", "complete"]


def test_a_worker_serves_each_run_with_the_engine_that_it_needs(cluster, stockfish, cli):
    engines = {"PLYMILL_ENGINE_DIR": str(cluster.folder / "engines")}
    cluster.worker(env=engines)
    begun = finish(grade(cluster, "--limit", 1))["analysis"]
    newer = other_engine(cluster.folder, stockfish, name="Stockfish 99")
    cli("engine", "install", "--from", newer, env=engines)
    await_engine(cluster, "99")
    assert finish(grade(cluster, "--limit", 2, "--engine", newer))["graded"] == 2
    searches = len(commands_to(newer))
    # A coordinator with no engine of its own goes on with the analysis that it began.
    bare = patched("import plymill.workers.engine.discovery as i; i._USUAL_FOLDERS = ()")
    command = ("grade", SAMPLE, "--nodes", 300, "--limit", 1, "--json")
    alone = {"PATH": str(Path(sys.executable).parent)}
    assert finish(cluster.plymill(*command, program=bare, env=alone))["analysis"] == begun
    assert finish(grade(cluster, "--limit", 3, "--engine", stockfish))["graded"] == 2
    assert commands_to(newer)[searches:] == ["quit"]


def test_workers_add_positions(cluster):
    cluster.worker()
    [layer] = finish(grade(cluster, "--limit", 1, "--positions"))["layers"]
    assert (layer["kind"], layer["state"]) == ("positions", "complete")
