"""Building the positions layer, and asking it questions beside one scan of `plies`.

python -m ops.benchmarks.positions LAKE

The lake should have one analysis, about three million plies and no positions yet. It is copied.
The target for a search by pattern is 3 scans.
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
PATTERNS = {
    "a pattern of pawns": "8/8/4p3/3pP3/3P4/8/8/8",
    "a pattern of four kinds of piece": "5rk1/5pbp/6p1/8/8/8/8/8",
    "a pattern of all pieces": NAJDORF,
}
QUERIES = {
    "scan": "SELECT lichess_phase, avg(eval_cp) FROM plies GROUP BY 1",
    "who reached a position": f"""SELECT white, black FROM games WHERE game_id IN (
        SELECT game_id FROM positions WHERE position_hash = position_hash('{NAJDORF}'))""",
    "blunders in rook endings": """SELECT avg(reply_is_blunder::INT)
        FROM positions WHERE pawnless_material = 'KRvKR'""",
    **{
        name: f"SELECT count(*) FROM positions WHERE board_contains(board, '{placement}')"
        for name, placement in PATTERNS.items()
    },
    "isolated queen's pawns": """SELECT count(*)
        FROM positions WHERE isolated_pawns(board, 'white', files := 'd') > 0""",
    "moves by piece": "SELECT moved_piece, avg(cp_loss) FROM moves GROUP BY 1",
    "moves from a pattern": f"""SELECT avg(cp_loss)
        FROM moves WHERE board_contains(board_before, '{PATTERNS["a pattern of pawns"]}')""",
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
            for _ in range(3):
                for name, query in QUERIES.items():
                    started = time.process_time()
                    connection.sql(query).to_arrow_table()
                    times[name].append(time.process_time() - started)
        plain = min(times["scan"])
        for name, taken in times.items():
            print(f"{name}: {1000 * min(taken):.0f} CPU-ms, {min(taken) / plain:.1f} scans")


if __name__ == "__main__":
    main()
