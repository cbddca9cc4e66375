"""The small run that the fault tests disturb, and a way to catch it in mid-shard."""

import itertools
import json
import os
import signal
import sys

import psutil

from tests.conftest import SAMPLE
from tests.harness.loopback import rows_of, wait_until
from tests.harness.scripted_engine import commands_to, faults_of, faulty_engine

GAMES = 6
RUN = ("grade", SAMPLE, "--limit", GAMES, "--nodes", 300, "--json")
# The first moves of the fourth game, Lasker-Bauer, and of no other.
FOURTH_GAME = "moves f2f4 d7d5 e2e3"


def grade(cluster, *flags, **options):
    """Start the run in three shards; the fourth game is in the second."""
    return cluster.plymill(*RUN, "--shard-games", 2, *flags, **options)


def patched(statement):
    """The real command, as another release or another host would run it."""
    return [sys.executable, "-c", f"{statement}; from plymill.cli.main import main; main()"]


def finish(coordinator, expect=0):
    assert coordinator.wait() == expect, coordinator.log
    return json.loads(coordinator.output)


def assert_undisturbed(coordinator, lake, clean_rows):
    summary = finish(coordinator)
    assert (summary["graded"] + summary["already_in_lake"], summary["pending"]) == (GAMES, 0)
    assert rows_of(lake) == clean_rows
    return summary


def games_searched(*engines):
    """One entry for each time that an engine searched a game's tenth ply: its moves."""
    return [
        position
        for engine in engines
        for position, command in itertools.pairwise(commands_to(engine.path))
        if command == "go nodes 300" and len(position.partition("moves")[2].split()) == 10
    ]


def assert_searched_once(*engines):
    searched = games_searched(*engines)
    assert len(searched) == len(set(searched)) == GAMES


class Stall:
    """Stockfish with a record of its commands. It stops in the fourth game, `times` times.

    Its task is healthy meanwhile.
    """

    def __init__(self, folder, stockfish, times=1):
        self.path = faulty_engine(folder, stockfish, on=FOURTH_GAME, fault="hang", times=times)

    def worker(self, cluster, *flags, **options):
        patient = {"PLYMILL_ENGINE_TIMEOUT": "600"}
        return cluster.worker("--engine", self.path, *flags, env=patient, **options)

    def reached(self, count=1):
        """The stalled engine's process."""
        wait_until(lambda: len(faults_of(self.path)) >= count, "the fourth game")
        return psutil.Process(faults_of(self.path)[count - 1])

    def release(self):
        """The task starts the game again on a new engine."""
        os.kill(faults_of(self.path)[-1], signal.SIGKILL)

    def await_games(self, count):
        wait_until(lambda: len(games_searched(self)) >= count, f"{count} games")
