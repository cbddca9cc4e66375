"""Building the positions layer, and asking it two questions beside a plain query on `plies`.

python -m ops.benchmarks.positions LAKE

The lake should have one analysis, about three million plies and no positions yet. It is copied.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import plymill
from ops.benchmarks.measure import hardware

NAJDORF = "rnbqkb1r/1p2pppp/p2p1n2/8/3NP3/2N5/PPP2PPP/R1BQKB1R w KQkq -"
QUERIES = {
    "mean eval by game": "SELECT game_id, avg(eval_cp) FROM plies GROUP BY game_id",
    "who reached a position": f"""SELECT white, black FROM games WHERE game_id IN (
        SELECT game_id FROM positions WHERE position_hash = position_hash('{NAJDORF}'))""",
    "blunders in rook endings": """SELECT avg(reply_is_blunder::INT)
        FROM positions WHERE pawnless_material = 'KRvKR'""",
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("lake", type=Path)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        lake = shutil.copytree(given.lake, Path(folder, "lake"))
        command = [sys.executable, "-m", "plymill", "grade", "--lake", lake, "--positions"]
        subprocess.run([*command, "--jobs", "1"], check=True, capture_output=True)
        seconds = os.times().children_user + os.times().children_system
        with plymill.connect(lake) as connection:
            [(plies,)] = connection.sql("SELECT count(*) FROM positions").fetchall()
            print(hardware())
            print(f"{plies:,} plies at {plies / seconds:,.0f} a CPU-second (target: 200,000).")
            times = {name: [] for name in QUERIES}
            for _ in range(9):
                for name, query in QUERIES.items():
                    started = time.perf_counter()
                    connection.sql(query).to_arrow_table()
                    times[name].append(time.perf_counter() - started)
        plain = min(times["mean eval by game"])
        for name, taken in times.items():
            print(f"{name}: {1000 * min(taken):.0f} ms, {min(taken) / plain:.2f} (target: 1).")


if __name__ == "__main__":
    main()
