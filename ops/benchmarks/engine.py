"""Fidelity against cost: the presets and a fixed-depth python-chess script, side by side.

    python -m ops.benchmarks.engine compare DUMP_WITH_EVALS.pgn FOLDER --jobs 2
    python -m ops.benchmarks.engine report FOLDER --chart docs/images/fidelity-cost.svg
    python -m ops.benchmarks.engine scaling DUMP.pgn

A contender is a preset or the script's `depth-N`. It runs on the engine of `plymill engine
install`, or with the suffix `.system` on the system's Stockfish.

`compare` takes turns among the contenders, block by block, so that a busy machine slows them
alike. Finished blocks are kept in FOLDER: run it again to resume. `scaling` needs two idle cores.
"""

import argparse
import json
import shutil
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from ops.benchmarks.engine_report import CONTENDERS, Block, report
from ops.benchmarks.measure import PLYMILL, hardware, measure
from ops.split_games import games_of
from plymill.workers.engine.discovery import find_engine, find_engines


def run_block(block: Block, games: list[str], engines: dict[bool, str]) -> None:
    if block.stats.exists():
        return
    shutil.rmtree(block.folder, ignore_errors=True)  # half a block's CPU time is unknown
    block.folder.mkdir(parents=True)
    block.pgn.write_text("".join(games))
    engine = engines[block.contender.endswith(".system")]
    if block.script_depth:
        script = (PLYMILL[0], "-m", "ops.benchmarks.engine_baseline")
        measured = measure([*script, block.pgn, engine, block.script_depth])
        block.positions.write_text(measured.output)
        inside = None
    else:
        way = ("--evals" if block.search == "embedded" else "--preset", block.search)
        flags = ("--lake", block.lake, "--engine", engine, "--jobs", 1, "--json")
        measured = measure([*PLYMILL, "grade", block.pgn, *way, *flags])
        inside = json.loads(measured.output)["engine_cpu_seconds"]
    block.stats.write_text(json.dumps({"cpu": measured.cpu_seconds, "engine_cpu": inside}))
    print(f"{block.folder}: {measured.cpu_seconds:.1f} s of CPU", flush=True)


def compare(given: argparse.Namespace) -> None:
    games = games_of(given.dump)[given.skip :][: given.games]
    settings = f"{given.dump.name} {given.skip} {len(games)} {given.block}\n"
    note = given.folder / "selection.txt"
    if note.exists() and note.read_text() != settings:
        raise SystemExit(f"{given.folder} holds other games or blocks. Choose another folder.")
    given.folder.mkdir(parents=True, exist_ok=True)
    note.write_text(settings)
    work = [
        (Block(given.folder, contender, first), games[first : first + given.block])
        for first in range(0, len(games), given.block)
        for contender in ("embedded", *given.contenders.split(","))
    ]
    *others, system = find_engines(None)
    if not (given.engine or others) or system.installed:
        raise SystemExit("This needs the system's Stockfish and that of `plymill engine install`.")
    engines = {False: find_engine(given.engine).path, True: system.path}
    with ThreadPoolExecutor(given.jobs) as pool:
        list(pool.map(lambda job: run_block(*job, engines), work))
    report(given.folder, given.chart)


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


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    commands = parser.add_subparsers(required=True)
    comparing, reporting, timing = map(commands.add_parser, ("compare", "report", "scaling"))
    for command in (comparing, timing):
        command.add_argument("dump", type=Path)
        command.add_argument("--engine")
    for command in (comparing, reporting):
        command.add_argument("folder", type=Path)
        command.add_argument("--chart", type=Path, help="draw fidelity against cost in this file")
    comparing.add_argument("--skip", type=int, default=0, help="games to pass over")
    comparing.add_argument("--games", type=int, default=250)
    comparing.add_argument("--contenders", default=",".join(CONTENDERS))
    comparing.add_argument("--block", type=int, default=250, help="games in one call")
    comparing.add_argument("--jobs", type=int, default=1, help="calls at a time")
    timing.add_argument("--games", type=int, default=1000)
    reporting.add_argument("--since", help="only the games from this month on")
    comparing.set_defaults(action=compare)
    reporting.set_defaults(action=lambda given: report(given.folder, given.chart, given.since))
    timing.set_defaults(action=scaling)
    given = parser.parse_args()
    given.action(given)


if __name__ == "__main__":
    main()
