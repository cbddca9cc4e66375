"""Whether a corrected `bulk` study covers the answers of a whole dump's own evals.

    python -m ops.benchmarks.correction DUMP_WITH_EVALS FOLDER [--games 4000] [--parts 5]

The dump's evals stand in for the deep search. FOLDER keeps the lakes, so a second call is quick.
"""

import argparse
import shutil
from pathlib import Path

import plymill

KEY = ("statistic", "metric", "versus", "subset", "split", "level")
MAIN = [
    ("distributions", "mean", "acpl", None, "all", "all", "all"),
    ("distributions", "mean", "accuracy_lichess", None, "all", "all", "all"),
    ("correlations", "spearman", "accuracy_lichess", "acpl", "all", "all", "all"),
    ("tracking", "held_out_r2", "acpl", None, "all", "all", "all"),
    ("tracking", "held_out_r2_difference", "accuracy_lichess", "acpl", "all", "all", "all"),
    ("errors_by_phase", "blunder_rate", "lichess", None, "all", "phase", "middlegame"),
]


def figures(lake: Path, **arguments: object) -> dict[tuple, dict]:
    """Those about games and moves. The players of a sample have fewer games than the dump's."""
    tables = plymill.compare(lake, ply_games=10**6, **arguments).tables
    return {
        (name, *(row[column] for column in KEY)): row
        for name, table in tables.items()
        for row in table.to_pylist()
        if row.get("low") is not None and row["unit"] != "player"
    }


def show(title: str, study: dict[tuple, dict], truth: dict[tuple, dict]) -> None:
    shared = study.keys() & truth.keys()
    covered = {
        key for key in shared if study[key]["low"] <= truth[key]["value"] <= study[key]["high"]
    }
    print(f"{title}: {len(covered) / len(shared):.1%} of {len(shared):,} intervals cover.")
    for key in MAIN:
        row, mark = study[key], "" if key in covered else "  MISSED"
        interval = f"{row['value']:8.3f} ({row['low']:.3f} to {row['high']:.3f})"
        print(
            f"  {key[1]:24}{key[2]:18}{interval:32} all: {truth[key]['value']:.3f}{mark}",
            flush=True,
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dump", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--games", type=int, default=4000)
    parser.add_argument("--share", type=float, default=0.15, help="of each part")
    parser.add_argument("--parts", type=int, default=5)
    given = parser.parse_args()
    whole, bulk, part = (given.folder / name for name in ("whole", "bulk", "part"))
    plymill.grade(given.dump, whole, evals="embedded")
    plymill.grade(given.dump, bulk, preset="bulk", sample_games=given.games)
    truth = figures(whole)
    show("Uncorrected", figures(bulk, analysis="bulk"), truth)
    for seed in range(1, given.parts + 1):
        shutil.rmtree(part, ignore_errors=True)
        shutil.copytree(bulk, part)
        plymill.grade(given.dump, part, evals="embedded", sample=given.share, seed=seed)
        show(f"Part {seed}", figures(part, analysis="bulk", correct_with="embedded"), truth)


if __name__ == "__main__":
    main()
