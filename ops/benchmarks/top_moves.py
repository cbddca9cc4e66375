"""The cost and the rates of `grade --top-moves 3`, beside a python-chess script and a deep search.

    python -m ops.benchmarks.top_moves TEST_GAMES FOLDER

TEST_GAMES is the folder `test` of `python -m ops.split_games`. Each search takes the first games of
a level, after `--skip`. Finished searches are kept in FOLDER: run it again to resume.

A rate is the share of positions with a choice in which the played move is the engine's first, or
among its first three. Each difference is on the same positions, with a 95% interval over games.
`best_uci` under `bulk` is compared too, and so is the `[%brsp]` command in the masters' games,
which is the best reply by another, far deeper search.
"""

import argparse
import io
import json
import re
import shutil
from collections.abc import Sequence
from pathlib import Path

import chess.pgn
import numpy as np
from scipy import stats

import plymill
from ops.benchmarks.measure import PLYMILL, hardware, measure
from ops.split_games import games_of
from plymill.workers.engine.discovery import find_engine

# By a game's place in its file and the ply: the played move's rank, or None if it has none.
Ranks = dict[tuple[int, int], int | None]

_DEEP_NODES = 300_000
_RANKS = """
    SELECT dense_rank() OVER (ORDER BY byte_offset) - 1, ply, {rank}
    FROM moves JOIN (SELECT game_id, byte_offset FROM games) USING (game_id)
    QUALIFY legal_moves > 1
"""


def script_ranks(folder: Path, games: Sequence[str], *limit: object) -> tuple[Ranks, float]:
    """Run the script unless that is done, and give its ranks and its CPU seconds."""
    output, receipt = folder / "positions.ndjson", folder / "cpu.json"
    if not receipt.exists():
        script = (PLYMILL[0], "-m", "ops.benchmarks.top_moves_baseline")
        measured = measure([*script, _afresh(folder, games), find_engine(None).path, *limit])
        output.write_text(measured.output)
        receipt.write_text(json.dumps(measured.cpu_seconds))
    ranks: Ranks = {}
    for number, line in enumerate(output.read_text().splitlines()):
        for ply, played, top in json.loads(line):
            moves = [move for move, _ in top]
            ranks[number, ply] = moves.index(played) + 1 if played in moves else None
    return ranks, json.loads(receipt.read_text())


def plymill_ranks(
    folder: Path, games: Sequence[str], rank: str, *flags: object
) -> tuple[Ranks, float]:
    """Run `grade` unless that is done, and give a column of `moves` and the command's CPU time."""
    lake, receipt = folder / "lake", folder / "cpu.json"
    if not receipt.exists():
        command = [*PLYMILL, "grade", _afresh(folder, games), "--lake", lake, "--jobs", 1, *flags]
        receipt.write_text(json.dumps(measure(command).cpu_seconds))
    with plymill.connect(lake) as connection:
        rows = connection.execute(_RANKS.format(rank=rank)).fetchall()
    return {(number, ply): rank for number, ply, rank in rows}, json.loads(receipt.read_text())


def _afresh(folder: Path, games: Sequence[str]) -> Path:
    shutil.rmtree(folder, ignore_errors=True)  # half a call's CPU time is unknown
    folder.mkdir(parents=True)
    (folder / "games.pgn").write_text("".join(games))
    return folder / "games.pgn"


def stated_ranks(games: Sequence[str]) -> Ranks:
    ranks: Ranks = {}
    for number, text in enumerate(games):
        game = chess.pgn.read_game(io.StringIO(text))
        for node in game.mainline() if game else ():
            best = re.search(r"%brsp ([^]]+)", " ".join(node.comments))
            if best and (reply := node.next()):
                is_best = reply.san().rstrip("+#") == best[1].rstrip("+#")
                ranks[number, reply.ply()] = 1 if is_best else None
    return ranks


def difference(ours: Ranks, theirs: Ranks, top: int) -> str:
    shared = sorted(ours.keys() & theirs.keys())
    mine, other = (
        100 * np.array([(ranks[key] or top + 1) <= top for key in shared])
        for ranks in (ours, theirs)
    )
    gap = (mine - other).mean()
    games = np.unique([number for number, _ in shared], return_inverse=True)[1]
    residuals = np.bincount(games, mine - other - gap)
    error = residuals.std(ddof=1) * len(residuals) ** 0.5 / len(shared)
    half = stats.t.ppf(0.975, len(residuals) - 1) * error
    return (
        f"top {top}: {mine.mean():.1f} against {other.mean():.1f}, {gap:+.1f} ({gap - half:+.1f} "
        f"to {gap + half:+.1f}), {len(shared):,} positions of {len(residuals)} games"
    )


def report(level: str, given: argparse.Namespace) -> None:
    games = games_of(given.test_games / f"{level}.pgn")[given.skip :]
    many, folder = games[: given.games], given.folder / level
    deep, _ = script_ranks(folder / "deep", games[: given.deep_games], "nodes", _DEEP_NODES)
    script, script_cpu = script_ranks(folder / "script", games[: given.script_games], "depth", 12)
    flags = ("--evals", "embedded", "--top-moves", 3)
    layer, layer_cpu = plymill_ranks(folder / "layer", many, "move_rank", *flags)
    bulk, _ = plymill_ranks(folder / "bulk", many, "if(is_best, 1, NULL)", "--preset", "bulk")
    ours, theirs = 1000 * layer_cpu / len(layer), 1000 * script_cpu / len(script)
    print(f"{level}: {ours:.1f} ms a position, {ours / theirs:.2f} of the script's {theirs:.1f}")
    for name, ranks, tops in [("layer", layer, (1, 3)), ("script", script, (1, 3))]:
        for top in tops:
            print(f"  {name} and deep, {difference(ranks, deep, top)}")
    print(f"  bulk and deep, {difference(bulk, deep, 1)}")
    print(f"  bulk and layer, {difference(bulk, layer, 1)}")
    if stated := stated_ranks(many):
        for name, ranks in [("deep", deep), ("layer", layer), ("bulk", bulk)]:
            print(f"  {name} and [%brsp], {difference(ranks, stated, 1)}")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("test_games", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--levels", default="amateurs,masters")
    parser.add_argument("--skip", type=int, default=150, help="games that may have been tuned on")
    parser.add_argument("--games", type=int, default=60, help="for plymill")
    parser.add_argument("--script-games", type=int, default=20)
    parser.add_argument("--deep-games", type=int, default=20)
    given = parser.parse_args()
    for level in given.levels.split(","):
        report(level, given)
    print(f"On {hardware()}.")


if __name__ == "__main__":
    main()
