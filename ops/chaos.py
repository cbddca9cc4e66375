"""Inject random faults into runs on a local cluster, and compare their rows with a clean run's.

    python -m ops.chaos [DUMP] [--seed N] [--faults N] [--s3]

The seed fixes which faults come; their exact timing is the machine's. A run that ends before the
faults do is followed by another, into a new lake. Without a dump, the games are random legal
ones. Logs and lakes are kept if anything is wrong.
"""

import argparse
import collections
import contextlib
import random
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import chess.pgn

from ops.benchmarks.measure import PLYMILL
from tests.harness.faults import FAULTS, S3_FAULTS, FaultyCluster
from tests.harness.loopback import rows_of, wait_until
from tests.harness.s3 import S3Server

# A run that finishes no shard for this long has hung.
STANDSTILL_SECONDS = 300


def write_random_games(path: Path, count: int, chance: random.Random) -> Path:
    with path.open("w") as file:
        for number in range(count):
            board = chess.Board()
            while board.ply() < 40 and not board.is_game_over():
                board.push(chance.choice(list(board.legal_moves)))
            game = chess.pgn.Game.from_board(board)
            game.headers["Round"] = str(number)
            print(game, end="\n\n", file=file)
    return path


def inject(cluster: FaultyCluster, faults: list, chance: random.Random) -> list[str]:
    """Take faults off the list until it or the run ends. Most come at once, so they overlap."""
    injected = []
    while faults and not cluster.finished:
        moment = cluster.tasks_done() + chance.choice([0, 0, 0, 1, 2])

        def strikes(moment: int = moment) -> bool:
            cluster.tend()
            return cluster.finished or (cluster.tasks_done() >= moment and faults[-1](cluster))

        wait_until(strikes, f"task {moment} and then {faults[-1].__name__}", STANDSTILL_SECONDS)
        if not cluster.finished:
            injected.append(faults.pop().__name__)
            print(f"{len(faults):4} to go, after {moment} tasks: {injected[-1]}", flush=True)
    wait_until(cluster.is_over, "the run to end", 2 * STANDSTILL_SECONDS)
    return injected


def problems_of(cluster: FaultyCluster, clean: dict) -> list[str]:
    problems = [f"process {each.pid} was left behind" for each in cluster.survivors()]
    rows = rows_of(cluster.lake)
    problems += [f"`{table}` differs" for table in clean if rows[table] != clean[table]]
    logs = cluster.folder.glob("*.log")
    problems += [f"{log.name} has a traceback" for log in logs if "Traceback" in log.read_text()]
    if subprocess.run([*PLYMILL, "verify", "--lake", cluster.lake]).returncode:
        problems.append("`plymill verify` fails")
    return problems


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("dump", nargs="?", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--faults", type=int, default=100)
    parser.add_argument("--games", type=int, default=60, help="in one run")
    parser.add_argument("--nodes", type=int, default=500)
    parser.add_argument("--s3", action="store_true", help="keep the lake on a mock S3 that fails")
    given = parser.parse_args()
    folder, chance = Path(tempfile.mkdtemp(prefix="plymill-chaos-")), random.Random(given.seed)
    dump = given.dump or write_random_games(folder / "games.pgn", given.games, chance)
    run = ["grade", str(dump), "--limit", str(given.games), "--nodes", str(given.nodes)]
    print(f"Working in {folder}", flush=True)
    subprocess.run([*PLYMILL, *run, "--lake", folder / "clean"], check=True, stdout=sys.stderr)
    clean = rows_of(folder / "clean")
    faults = chance.choices(FAULTS + S3_FAULTS * given.s3, k=given.faults)
    injected, runs = collections.Counter[str](), 0
    with contextlib.closing(S3Server()) if given.s3 else contextlib.nullcontext() as s3:
        while faults:
            runs += 1
            cluster = FaultyCluster(folder / f"run-{runs}", run, chance.random(), s3)
            with contextlib.closing(cluster):
                injected.update(inject(cluster, faults, chance))
                if problems := problems_of(cluster, clean):
                    sys.exit(f"FAILED: {'; '.join(problems)}. See {cluster.folder}.")
            for message in cluster.own_exits:
                print(f"Exited by itself, {message}")
    print(", ".join(f"{count} {name}" for name, count in injected.most_common()))
    counts = ", ".join(f"{table.num_rows:,} {name}" for name, table in clean.items())
    print(f"After {injected.total()} faults, {runs} runs have the clean run's rows: {counts}.")
    shutil.rmtree(folder)


if __name__ == "__main__":
    main()
