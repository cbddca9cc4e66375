"""The causes layer: its motifs against the themes of Lichess's puzzles, and its cost.

python -m ops.benchmarks.causes puzzles PUZZLES.csv.zst [--part tuning]
python -m ops.benchmarks.causes cost DUMP --games 200

A puzzle's first move is an error from a real game. It is graded as a game of that one move, so
plymill never sees the solution. The rules were tuned on one half of the puzzles, which a hash of
their ids chooses. The default is the other half.
"""

import argparse
import hashlib
import json
import tempfile
from pathlib import Path
from typing import Any

import chess
import pyarrow.csv

import plymill
from ops.benchmarks.measure import PLYMILL, hardware, measure

# For each cause or motif: Lichess's theme, and the F1 to reach.
TARGETS = {
    "allows_mate": ("mate", 0.95),
    "hanging_piece": ("hangingPiece", 0.8),
    "fork": ("fork", 0.8),
    "pin": ("pin", 0.7),
    "skewer": ("skewer", 0.7),
    "discovered_attack": ("discoveredAttack", 0.7),
    "back_rank": ("backRankMate", 0.7),
}
PARTS = ("tuning", "test")
FINDINGS = """
    SELECT white AS id, label, list_append(motifs, cause) AS found,
        if(color = 'white', 1, -1) * eval_before_mate < 0 AS was_mated
    FROM moves JOIN games USING (game_id)
"""


def game_of(puzzle: dict[str, Any]) -> str:
    board = chess.Board(puzzle["FEN"])
    error = board.variation_san([chess.Move.from_uci(puzzle["Moves"].split()[0])])
    tags = {"White": puzzle["PuzzleId"], "Result": "*", "SetUp": "1", "FEN": puzzle["FEN"]}
    return "".join(f'[{name} "{value}"]\n' for name, value in tags.items()) + f"\n{error} *\n\n"


def f1_text(rows: list[dict[str, Any]], name: str, theme: str) -> str:
    pairs = [(name in (row["found"] or ()), theme in row["themes"]) for row in rows]
    both = pairs.count((True, True))
    given, tagged = (sum(column) for column in zip(*pairs, strict=True))
    return f"{2 * both / (given + tagged):.3f} ({both} of {given} given, {tagged} tagged)"


def score_puzzles(file: Path, part: str, nodes: int, folder: Path) -> None:
    puzzles = {
        row["PuzzleId"]: row
        for row in pyarrow.csv.read_csv(file).to_pylist()
        if PARTS[hashlib.sha256(row["PuzzleId"].encode()).digest()[0] % 2] == part
    }
    dump, lake = folder / "puzzles.pgn", folder / "lake"
    dump.write_text("".join(map(game_of, puzzles.values())))
    measure([*PLYMILL, "grade", dump, "--lake", lake, "--nodes", nodes, "--causes", "--jobs", 1])
    with plymill.connect(lake) as connection:
        rows = connection.sql(FINDINGS).to_arrow_table().to_pylist()
    rows = [row | {"themes": puzzles[row["id"]]["Themes"].split()} for row in rows]
    # If every move is mated, then none is an error, and none has a cause.
    avoidable = [row for row in rows if not row["was_mated"]]
    errors = [row for row in rows if row["label"]]
    groups = {"errors": errors, "not mated anyway": avoidable, "all": rows}
    for title, group in groups.items():
        print(f"\nF1 on {len(group):,} of {len(puzzles):,} puzzles: {title}")
        for name, (theme, target) in TARGETS.items():
            print(f"  {name}: {f1_text(group, name, theme)}; target {target}")


def measure_cost(dump: Path, games: int, folder: Path) -> None:
    for name, search in {"bulk": "--preset=bulk", "embedded": "--evals=embedded"}.items():
        grade = [*PLYMILL, "grade", "--lake", folder / name, "--jobs", 1, "--json"]
        graded = measure([*grade, dump, search, "--limit", games])
        if name == "bulk":
            bulk = graded.cpu_seconds
            print(f"{hardware()}. bulk: {bulk:.1f} CPU-seconds.")
        explained = measure([*grade, "--causes"])
        errors = json.loads(explained.output)["layers"][0]["errors"]
        print(
            f"Causes of {errors:,} errors by {name}: {explained.cpu_seconds:.1f} CPU-seconds, "
            f"{explained.cpu_seconds / bulk:.2f} times bulk (target on amateurs: 5)."
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["puzzles", "cost"])
    parser.add_argument("file", type=Path)
    parser.add_argument("--part", choices=PARTS, default="test")
    parser.add_argument("--nodes", type=int, default=10_000, help="to grade the puzzles' moves")
    parser.add_argument("--games", type=int, default=200)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        if given.what == "puzzles":
            score_puzzles(given.file, given.part, given.nodes, Path(folder))
        else:
            measure_cost(given.file, given.games, Path(folder))


if __name__ == "__main__":
    main()
