"""Inject random faults into a cluster's work, and compare its rows with those of a clean run.

    python -m ops.chaos [PGN] [--seed N] [--faults N] [--minutes N] [--s3 | --hosts]

The work is a series of `grade` commands with replaced games, layers, sample designs and --from-run,
and then a `delete`. Some of the faults are an early `delete` or an `export`, which may be killed.
Each command has an equal share of the faults. If the work ends before they do, it starts again in a
new lake. The seed fixes which faults come; their exact timing is the machine's. Without a PGN file,
the games are random legal ones. Logs and lakes are kept if anything is wrong.
"""

import argparse
import collections
import contextlib
import itertools
import logging
import math
import os
import random
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import plymill
from ops.benchmarks.measure import PLYMILL
from plymill.pipeline.lake.lake import Lake
from plymill.pipeline.lake.staged_files import REWRITES
from plymill.pipeline.lake.store import open_store
from tests.harness.faults import FAULTS, NETWORK_FAULTS, S3_FAULTS, FaultyCluster
from tests.harness.loopback import wait_until
from tests.harness.network import Network, restart_in_own_network
from tests.harness.s3 import S3Server
from tests.harness.seaweed import SeaweedStore
from tests.harness.supervised import WORKERS
from tests.harness.workload import Workload, all_rows_of, clean_workload, games_in, random_games

# A cluster that reaches neither a fault nor the next command in this time has hung.
STANDSTILL_SECONDS = 600
# How many tasks or results are staged between two faults. Most come at once, so they overlap.
GAPS = (0, 0, 0, 1)
_LISTED_BUT_ABSENT = "FROM run_games ANTI JOIN games USING (analysis, game_id)"


def inject(
    cluster: FaultyCluster, shares: list[collections.deque], chance: random.Random, end: float
) -> list[tuple[str, int]]:
    """Give each command its own share of the faults, until the work is over.

    A command that is repeated gets only what is left of its share, so it cannot use up those of
    the later ones. Returns each fault's name, and the number of the command that it disturbed.
    """
    injected, step, moment = [], None, 0

    def try_fault() -> bool:
        nonlocal step, moment
        if cluster.is_over():
            return True
        if cluster.finished:
            return False
        if step != cluster.step:  # wait until a `grade` is under way
            step, moment = cluster.step, cluster.files_staged() + cluster.is_grading
            return True
        share = shares[step]
        if not share or time.monotonic() > end or cluster.files_staged() < moment:
            return False
        if not share[0](cluster):
            share.rotate()  # it found no victim, so another fault goes first
            return False
        injected.append((name := share.popleft().__name__, step + 1))
        print(f"{sum(map(len, shares)):4} to go, in command {step + 1}: {name}", flush=True)
        moment = cluster.files_staged() + chance.choice(GAPS) * cluster.is_grading
        return True

    while not cluster.is_over():
        wait_until(try_fault, "the next fault or command", STANDSTILL_SECONDS)
    return injected


def problems_of(cluster: FaultyCluster, work: Workload) -> list[str]:
    problems = [f"process {each.pid} was left behind" for each in cluster.survivors()]
    rows = all_rows_of(cluster.lake)
    problems += [f"`{table}` differs" for table, clean in work.rows.items() if rows[table] != clean]
    logs = cluster.folder.glob("*.log")
    problems += [f"{log.name} has a traceback" for log in logs if "Traceback" in log.read_text()]
    if subprocess.run([*PLYMILL, "verify", "--lake", cluster.lake]).returncode:
        problems.append("`plymill verify` fails")
    if open_store(cluster.lake).walk(REWRITES):
        problems.append("a deletion has left files behind")
    return problems + list(export_problems(cluster))


def export_problems(cluster: FaultyCluster) -> Iterator[str]:
    """An export that was disturbed is either no lake, or one in which every file is intact."""
    for export in cluster.exports:
        if lake := Lake.find(export):
            for file in lake.state.files.values():
                lake.content(file)
            with plymill.connect(export) as connection:
                if connection.sql(_LISTED_BUT_ABSENT).fetchall():
                    yield f"{export.name} lists games that it lacks"
    last = plymill.export(cluster.lake, cluster.folder / "last-export").output
    if all_rows_of(last) != all_rows_of(cluster.lake):
        yield "the last export differs from its lake"


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("dump", nargs="?", type=Path, help="a plain PGN file in UTF-8")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--faults", type=int, default=100)
    parser.add_argument(
        "--minutes", type=float, default=math.inf, help="after which no further fault comes"
    )
    parser.add_argument("--games", type=int, default=16, help="in one lake")
    parser.add_argument("--nodes", type=int, default=200)
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument("--s3", action="store_true", help="keep the lake on a mock S3 that fails")
    mode.add_argument(
        "--hosts",
        action="store_true",
        help="give the coordinator and each worker a network namespace, keep the lake on "
        "SeaweedFS, and cut the network; needs Linux and root",
    )
    parser.add_argument("--weed", default="weed", help="SeaweedFS's program, if not on PATH")
    given = parser.parse_args()
    if given.hosts:
        if sys.platform != "linux" or os.geteuid():
            parser.error("--hosts makes network namespaces, so run it as root on Linux.")
        for program in ("ip", "unshare", "nsenter", given.weed):
            if not shutil.which(program):
                parser.error(
                    f"`{program}` was not found. --hosts needs iproute2, util-linux and "
                    "SeaweedFS's `weed`, which --weed can name."
                )
        given.weed = str(Path(shutil.which(given.weed)).absolute())
    return given


def disturb(work: Workload, given: argparse.Namespace, folder: Path) -> None:
    chance, started = random.Random(given.seed), time.monotonic()
    injected, lakes = [], 0
    with contextlib.ExitStack() as stack:
        weights, s3, network = FAULTS, None, None
        if given.s3:
            weights = FAULTS | S3_FAULTS
            s3 = stack.enter_context(contextlib.closing(S3Server()))
        if given.hosts:
            weights = FAULTS | NETWORK_FAULTS
            network = stack.enter_context(contextlib.closing(Network(WORKERS)))
            stack.enter_context(contextlib.closing(SeaweedStore(given.weed, folder / "store")))
        faults = chance.choices(list(weights), list(weights.values()), k=given.faults)
        count, end = len(work.commands), started + 60 * given.minutes
        shares = [collections.deque(faults[step::count]) for step in range(count)]
        while not lakes or (any(shares) and time.monotonic() < end):
            lakes += 1
            cluster = FaultyCluster(folder / f"lake-{lakes}", work, chance.random(), s3, network)
            with contextlib.closing(cluster):
                injected += inject(cluster, shares, chance, end)
                if problems := problems_of(cluster, work):
                    cluster.download_lake()
                    sys.exit(f"FAILED: {'; '.join(problems)}. See {cluster.folder}.")
            for message in cluster.own_exits:
                print(f"Exited by itself, {message}")
    by_name = collections.Counter(name for name, _ in injected)
    print(", ".join(f"{count} {name}" for name, count in by_name.most_common()))
    by_command = collections.Counter(command for _, command in injected)
    print(", ".join(f"{count} in command {number}" for number, count in sorted(by_command.items())))
    counts = ", ".join(f"{table.num_rows:,} {name}" for name, table in work.rows.items())
    print(
        f"After {len(injected)} faults in {(time.monotonic() - started) / 60:.0f} min, "
        f"{lakes} of {lakes} lakes have the clean run's rows: {counts}."
    )


def main() -> None:
    given = arguments()
    if given.hosts:
        restart_in_own_network()
    signal.signal(signal.SIGTERM, lambda *_: sys.exit("Stopped."))  # so that it ends its processes
    logging.disable(logging.WARNING)  # `connect` warns that the lake has several analyses
    if given.dump:
        games = games_in(given.dump, given.games)
    else:
        games = list(itertools.islice(random_games(random.Random(given.seed)), given.games))
    folder = Path(tempfile.mkdtemp(prefix="plymill-chaos-"))
    print(f"Working in {folder}", flush=True)
    work = clean_workload(games, given.nodes, folder)
    print(f"Games that each command of the clean run replaced: {work.replaced}", flush=True)
    print(f"Games that it deleted: {work.deleted}", flush=True)
    disturb(work, given, folder)
    shutil.rmtree(folder)


if __name__ == "__main__":
    main()
