"""Fidelity against cost at each level of play: the presets beside a python-chess script.

    python -m ops.benchmarks.engine compare TEST_GAMES FOLDER --jobs 2
    python -m ops.benchmarks.engine report FOLDER --chart CHART.svg --errors ERRORS.json
    python -m ops.benchmarks.engine scaling DUMP.pgn

TEST_GAMES is the folder `test` of `python -m ops.split_games`, with a file for each level.

A contender is a preset or the script's `depth-N`, on the engine of `plymill engine install`. With
a suffix, as in `bulk.15`, it runs as `--engine 15=PATH` or `--checkout 15=FOLDER` says: on another
engine, or from another checkout of plymill. `standard:80` takes only the first 80 games.

`compare` goes level by level, so that a busy machine slows the contenders alike. Finished calls are
kept in FOLDER: run it again to resume. `scaling` needs two idle cores.
"""

import argparse
import json
import shutil
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from ops.benchmarks.engine_lake import Call
from ops.benchmarks.engine_report import LEVELS, report
from ops.benchmarks.measure import PLYMILL, hardware, measure
from ops.split_games import games_of
from plymill.workers.engine.discovery import find_engine

_CONTENDERS = "bulk,fine,standard:100,depth-12:100,depth-16:20"


def run_call(call: Call, games: list[str], given: argparse.Namespace) -> None:
    if call.stats.exists():
        return
    shutil.rmtree(call.folder, ignore_errors=True)  # half a call's CPU time is unknown
    call.folder.mkdir(parents=True)
    call.pgn.write_text("".join(games))
    engine = find_engine(dict(given.engine).get(call.suffix)).path
    if call.script_depth:
        script = (PLYMILL[0], "-m", "ops.benchmarks.engine_baseline")
        measured = measure([*script, call.pgn, engine, call.script_depth])
        call.positions.write_text(measured.output)
        inside = None
    else:
        checkout = dict(given.checkout).get(call.suffix)
        plymill = ("env", f"PYTHONPATH={checkout}", PLYMILL[0], "-P", *PLYMILL[1:])
        way = ("--evals" if call.search == "embedded" else "--preset", call.search)
        flags = ("--lake", call.lake, "--engine", engine, "--jobs", 1, "--json")
        measured = measure([*(plymill if checkout else PLYMILL), "grade", call.pgn, *way, *flags])
        inside = json.loads(measured.output)["engine_cpu_seconds"]
    stats = {"cpu": measured.cpu_seconds, "engine_cpu": inside, "engine": engine}
    call.stats.write_text(json.dumps(stats))
    print(f"{call.folder}: {measured.cpu_seconds:.1f} s of CPU", flush=True)


def compare(given: argparse.Namespace) -> None:
    work = []
    for level in given.levels.split(","):
        games = games_of(given.test_games / f"{level}.pgn")[: given.games]
        for contender in ("embedded", *given.contenders.split(",")):
            name, _, count = contender.partition(":")
            work.append((Call(given.folder / level, name), games[: int(count or len(games))]))
    with ThreadPoolExecutor(given.jobs) as pool:
        list(pool.map(lambda job: run_call(*job, given), work))


def scaling(given: argparse.Namespace) -> None:
    seconds = {1: 0.0, 2: 0.0}
    # In this order a steady drift in the machine's speed favours neither.
    for jobs in (2, 1, 2):
        with tempfile.TemporaryDirectory() as folder:
            flags = ("--lake", Path(folder, "lake"), "--limit", given.games, "--jobs", jobs)
            flags += ("--engine", find_engine(given.engine).path, "--preset", "bulk", "--json")
            measured = measure([*PLYMILL, "grade", given.dump, *flags])
        seconds[jobs] += measured.wall_seconds / jobs  # there are as many runs as jobs
        inside = json.loads(measured.output)["engine_cpu_seconds"] / measured.cpu_seconds
        print(
            f"--jobs {jobs}: {given.games} games in {measured.wall_seconds:.1f} s, "
            f"{inside:.1%} of the CPU inside Stockfish"
        )
    print(f"Two cores give {seconds[1] / seconds[2]:.2f} times one, on {hardware()}.")


def _named_path(text: str) -> tuple[str, str]:
    suffix, path = text.split("=", 1)
    return suffix, path


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    commands = parser.add_subparsers(required=True)
    comparing, reporting, timing = map(commands.add_parser, ("compare", "report", "scaling"))
    comparing.add_argument("test_games", type=Path)
    comparing.add_argument("folder", type=Path)
    comparing.add_argument("--levels", default=",".join(LEVELS))
    comparing.add_argument("--games", type=int, default=250, help="the most of each level")
    comparing.add_argument("--contenders", default=_CONTENDERS)
    for flag in ("--engine", "--checkout"):
        comparing.add_argument(flag, type=_named_path, action="append", default=[])
    comparing.add_argument("--jobs", type=int, default=1, help="calls at a time")
    reporting.add_argument("folder", type=Path)
    reporting.add_argument("--chart", type=Path, help="draw fidelity against cost in this file")
    reporting.add_argument("--errors", type=Path, help="write the figures that reports quote")
    timing.add_argument("dump", type=Path)
    timing.add_argument("--engine")
    timing.add_argument("--games", type=int, default=1000)
    comparing.set_defaults(action=compare)
    reporting.set_defaults(action=lambda given: report(given.folder, given.chart, given.errors))
    timing.set_defaults(action=scaling)
    given = parser.parse_args()
    given.action(given)


if __name__ == "__main__":
    main()
