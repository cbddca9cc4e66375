"""The commands that the chaos script disturbs, and what they make of a lake when undisturbed."""

import itertools
import json
import random
import subprocess
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import chess.pgn
import pyarrow as pa

from tests.harness.loopback import TABLES, rows_of

RANDOM_GAME_PLIES = 16
# This player is in no game of the first run, from which the deeper sample is drawn. So the lake
# ends up the same whenever the deletion comes.
LEAVER = "Leaver"
DELETE = ["delete", "--player", LEAVER, "--even-if-absent", "--yes"]
# Every command that may replace a game adds these. Otherwise the game would have them only if a
# fault sent the work back to its start.
_LAYERS = ("--positions", "--causes", "--top-moves", 2, "--top-moves-nodes", 500)
_LAYER_TABLES = (
    *("positions", "stored.start_boards", "errors", "lines", "causes"),
    *("top_moves", "stored.match_rates"),
)


@dataclass(frozen=True)
class Workload:
    commands: list[list[object]]  # each is repeated until it succeeds, and then the next starts
    analyses: list[str]
    replaced: list[int]  # games, by each `grade`
    deleted: int
    rows: dict[str, pa.Table]


def clean_workload(games: Sequence[chess.pgn.Game], nodes: int, folder: Path) -> Workload:
    """Write the dumps into the folder, and run the commands there without a cluster."""
    early, late = _write_dumps(games, folder)
    commands, summaries, lake = [], [], folder / "clean"

    def run(*arguments: object) -> dict:
        commands.append(list(arguments))
        command = [sys.executable, "-m", "plymill", *arguments, "--lake", lake, "--json"]
        done = subprocess.run(list(map(str, command)), check=True, stdout=subprocess.PIPE)
        return json.loads(done.stdout)

    def grade(*arguments: object) -> str:
        summaries.append(run("grade", *arguments, "--shard-games", 1))
        return summaries[-1]["run"]

    first = grade(early, "--nodes", nodes, *_LAYERS)
    # Few games, since the search for lines is deep whatever the nodes are.
    deeper = ("--from-run", first, "--nodes", 2 * nodes, "--sample-games", 4, "--lines")
    grade(*deeper)
    grade(late, "--nodes", nodes, "--per-band", max(1, len(games) // 8), *_LAYERS)
    grade(late, "--nodes", nodes, "--sample-players", 3, *_LAYERS)
    grade(*deeper)  # now some of its games have been replaced
    deleted = run(*DELETE)["games"]
    analyses = sorted({summary["analysis"] for summary in summaries})
    replaced = [summary["replaced"] for summary in summaries]
    return Workload(commands, analyses, replaced, deleted, all_rows_of(lake))


def all_rows_of(lake: Path | str) -> dict[str, pa.Table]:
    return rows_of(lake, (*TABLES, *_LAYER_TABLES))


def games_in(dump: Path, count: int) -> list[chess.pgn.Game]:
    with dump.open(encoding="utf-8-sig") as file:
        return list(itertools.islice(iter(lambda: chess.pgn.read_game(file), None), count))


def random_games(chance: random.Random) -> Iterator[chess.pgn.Game]:
    """Legal games of six players, in three rating bands."""
    while True:
        board = chess.Board()
        while board.ply() < RANDOM_GAME_PLIES and not board.is_game_over():
            board.push(chance.choice(list(board.legal_moves)))
        game = chess.pgn.Game.from_board(board)
        white, black = chance.sample("ABCDEF", 2)
        rating = str(chance.choice([1300, 1500, 1700]))
        game.headers.update(White=white, Black=black, WhiteElo=rating, BlackElo=rating)
        game.headers.update(Date="2024.03.15", TimeControl="180+2", Result=board.result())
        yield game


def _write_dumps(games: Sequence[chess.pgn.Game], folder: Path) -> tuple[Path, Path]:
    """Of each four games, one is in the early dump and one in the late.

    The other two are unfinished in the early dump, and whole in the late one.
    """
    early, late = folder / "early.pgn", folder / "late.pgn"
    with early.open("w") as early_file, late.open("w") as late_file:
        for number, game in enumerate(games):
            game.headers["Site"] = f"https://lichess.org/g{number:07}"  # one id for both copies
            if number % 4 == 1:
                game.headers["White"] = LEAVER
            print(game, end="\n\n", file=late_file if number % 4 else early_file)
            if number % 4 > 1:
                print(_first_half(game), end="\n\n", file=early_file)
    return early, late


def _first_half(game: chess.pgn.Game) -> chess.pgn.Game:
    moves, half = list(game.mainline_moves()), chess.pgn.Game(game.headers)
    half.add_line(moves[: len(moves) // 2])
    half.headers["Result"] = "*"
    return half
