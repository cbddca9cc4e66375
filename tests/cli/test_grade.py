import json
import os
import pty
import signal
import subprocess
import sys
import time

import chess.pgn
import psutil
import pytest

import plymill
from tests.conftest import SAMPLE
from tests.harness.commands import PLYMILL
from tests.harness.dumps import contents, dump, game, staged

SEARCH = ("--nodes", 2000)


def start(*arguments, **options):
    command = [*PLYMILL, "grade", *map(str, arguments)]
    return subprocess.Popen(command, start_new_session=True, text=True, **options)


def wait_for_a_result(process, lake):
    """The process's descendants, once a shard is finished and others are under way."""
    while not list(lake.glob("staging/desks/*/results/*.zip")):
        assert process.poll() is None
        time.sleep(0.01)
    return psutil.Process(process.pid).children(recursive=True)


def assert_all_end(processes):
    def alive(process):
        try:
            return process.status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    deadline = time.monotonic() + 30
    while any(map(alive, processes)):
        assert time.monotonic() < deadline
        time.sleep(0.05)


def test_the_bundled_games_replay_and_fischer_outplays_byrne(sample_lake):
    with SAMPLE.open() as text:
        games = list(iter(lambda: chess.pgn.read_game(text), None))
    assert len(games) >= 12
    assert not any(each.errors for each in games)
    with plymill.connect(sample_lake) as connection:
        plies = connection.sql("SELECT ply_count FROM games ORDER BY byte_offset").fetchall()
        unfilled = connection.sql(
            "FROM plies WHERE coalesce(eval_cp, eval_mate) IS NULL OR phase IS NULL "
            "OR classification IS NULL OR lichess_phase IS NULL OR best_uci IS NULL"
        ).fetchall()
        ranked = connection.sql(
            "SELECT player FROM player_games WHERE month = '1956-10' ORDER BY accuracy_lichess"
        ).fetchall()
    assert plies == [(each.end().ply(),) for each in games]
    assert unfilled == []
    assert ranked == [("Byrne, Donald",), ("Fischer, Robert James",)]


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGINT, signal.SIGTERM], ids=str)
def test_a_stopped_run_leaves_no_engine_and_resumes_to_the_same_rows(
    cli, sample_lake, tmp_path, stop
):
    lake = tmp_path / "lake"
    arguments = (SAMPLE, "--lake", lake, *SEARCH, "--json")
    with start(
        *arguments, "--shard-games", 1, stdout=subprocess.PIPE, stderr=subprocess.PIPE
    ) as run:
        descendants = wait_for_a_result(run, lake)
        names = [process.name() for process in descendants]
        os.killpg(run.pid, stop)
        output, errors = run.communicate()
    assert any("stockfish" in name for name in names)
    assert_all_end(descendants)
    if stop != signal.SIGKILL:
        assert (run.returncode, json.loads(output)["state"]) == (1, "stopped")
        assert "The same command resumes" in errors
        assert "Traceback" not in errors

    resumed = json.loads(cli("grade", *arguments, "--shard-games", 3).stdout)
    assert 0 < resumed["already_in_lake"] < 14 == resumed["graded"] + resumed["already_in_lake"]
    assert contents(lake) == contents(sample_lake)
    assert staged(lake) == []
    third = json.loads(cli("grade", *arguments).stdout)
    assert (third["graded"], third["already_in_lake"], third["cpu_seconds"]) == (0, 14, 0)


@pytest.mark.parametrize(
    ("arguments", "code", "words"),
    [
        (["absent.pgn"], 1, "absent.pgn"),
        ([SAMPLE, "--engine", "/absent/stockfish"], 1, "/absent/stockfish"),
        ([SAMPLE, "--nodes", 5, "--depth", 5], 2, "Choose one"),
        ([SAMPLE, "--sample", 5], 2, "fraction"),
        ([SAMPLE, "--min-rating", 2000, "--max-rating", 1000], 2, "Swap"),
        ([SAMPLE, "--analysis", "stockfish-1-quick-00"], 1, "no analysis"),
    ],
)
def test_a_mistake_gives_one_message_and_no_lake(cli, stockfish, tmp_path, arguments, code, words):
    done = cli("grade", *arguments, "--lake", "lake", expect=code, cwd=tmp_path)
    [message] = done.stderr.splitlines()
    assert words in message
    assert list(tmp_path.iterdir()) == []


def test_a_dry_run_counts_and_estimates_and_writes_nothing(cli, tmp_path):
    games, lake = dump(tmp_path / "a.pgn", [*range(30), 29]), tmp_path / "lake"
    arguments = ("grade", games, "--lake", lake, "--evals", "embedded", "--json")
    assert json.loads(cli(*arguments, "--dry-run").stdout)["to_grade"] == 30
    assert not lake.exists()
    cli(*arguments, "--limit", 10)
    files = sorted(lake.rglob("*"))
    estimate = json.loads(cli(*arguments, "--dry-run").stdout)
    assert (estimate["seen"], estimate["to_grade"], estimate["already_in_lake"]) == (31, 20, 11)
    assert estimate["core_hours"] > 0
    assert estimate["disk_bytes"] > 0
    assert sorted(lake.rglob("*")) == files


def test_flags_outrank_variables_and_variables_the_settings_file(cli, stockfish, tmp_path):
    games = dump(tmp_path / "a.pgn", [game(1, moves="1. e4 { [%eval 0.2] }")])
    (tmp_path / "plymill.toml").write_text('lake = "from-file"\nevals = "embedded"\njobs = 1\n')

    def graded(*flags, **env):
        summary = json.loads(cli("grade", games, "--json", *flags, env=env, cwd=tmp_path).stdout)
        return summary["lake"].rpartition("/")[2], summary["analysis"]

    assert graded() == ("from-file", "embedded")
    lake, analysis = graded("--depth", 1, PLYMILL_LAKE="from-variable", PLYMILL_NODES="9")
    assert (lake, "-depth-1-" in analysis) == ("from-variable", True)
    (tmp_path / "plymill.toml").write_text('laek = "x"\n')
    assert "Did you mean `lake`" in cli("status", cwd=tmp_path, expect=2).stderr


@pytest.mark.slow
def test_a_terminal_gets_a_progress_bar(stockfish, tmp_path):
    ours, theirs = pty.openpty()
    arguments = (SAMPLE, "--lake", tmp_path, "--nodes", 1000, "--limit", 8, "--shard-games", 1)
    environment = os.environ | {"TERM": "xterm", "COLUMNS": "100"}
    shown = b""
    with start(*arguments, "--jobs", 1, stdout=theirs, stderr=theirs, env=environment):
        os.close(theirs)
        try:
            while chunk := os.read(ours, 4096):
                shown += chunk
        except OSError:  # how Linux ends a pseudo-terminal
            pass
    for words in (" of 8 games", " left", "8 games seen", "plymill sql"):
        assert words in shown.decode()


def test_logs_can_be_json_and_hostile_names_stay_text(cli, tmp_path):
    page = tmp_path / "\x1b[31mred.pgn"
    page.write_text("<html></html>")
    arguments = ("grade", page, "--lake", tmp_path / "lake", "--evals", "embedded")
    assert "\x1b" not in cli(*arguments, expect=1).stderr
    lines = cli(*arguments, "--log-format", "json", expect=1).stderr.splitlines()
    assert [json.loads(line)["level"] for line in lines][-1] == "error"


@pytest.mark.slow
def test_the_function_works_from_an_unguarded_script_beside_a_pipeline_py(tmp_path):
    dump(tmp_path / "a.pgn", [1, game(2, TimeControl="60+0")])
    (tmp_path / "pipeline.py").write_text("raise SystemExit('shadowed')")
    (tmp_path / "study.py").write_text(
        "import plymill\n"
        "print(plymill.grade('a.pgn', 'lake', evals='embedded', speeds='blitz').graded)\n"
        "print(plymill.connect('lake').sql('SELECT game_id FROM games').fetchall())\n"
    )
    output = subprocess.check_output([sys.executable, "study.py"], cwd=tmp_path, text=True)
    assert output == "1\n[('g0000001',)]\n"


@pytest.mark.slow
def test_the_function_raises_with_its_summary_when_a_dump_is_cut(tmp_path):
    games = dump(tmp_path / "a.pgn", [1, game(2)[:-60]])
    with pytest.raises(plymill.IncompleteError, match=r"a\.pgn") as raised:
        plymill.grade(games, tmp_path / "lake", evals="embedded", jobs=1)
    assert raised.value.summary.graded == 1
    with pytest.raises(plymill.UsageError, match="min_ratng"):
        plymill.grade(games, tmp_path / "lake", min_ratng=5)


def test_doctor_reports_each_part(cli, sample_lake):
    findings = json.loads(cli("doctor", "--lake", sample_lake, "--json").stdout)["findings"]
    assert {finding["subject"] for finding in findings} == {"engine", "lake", "broker"}
    assert any("14 games" in finding["message"] for finding in findings)
    assert "problem engine" in cli("doctor", "--engine", "/absent/stockfish", expect=1).stdout


def test_help_loads_no_heavy_library():
    script = "import sys, plymill.cli.main; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"pyarrow", "duckdb", "numpy", "celery", "chess", "redis", "rich"} & set(loaded)
