"""The title games through Celery, and each champion's mean loss beside that by the file's evals.

python -m ops.benchmarks.title_games world_championships.pgn.zst LAKE --presets fine,bulk
"""

import argparse
from pathlib import Path

import plymill
from ops.benchmarks.archive import through_celery
from ops.benchmarks.measure import PLYMILL, hardware

CHAMPIONS = (
    *("Steinitz", "Lasker", "Capablanca", "Alekhine", "Euwe", "Botvinnik", "Smyslov", "Tal"),
    *("Petrosian", "Spassky", "Fischer", "Karpov", "Kasparov", "Kramnik", "Anand", "Carlsen"),
    "Ding",
)
# Each analysis is judged on the moves for which the file's own evals give a loss.
_LOSSES = """
    WITH own AS (
        SELECT game_id, ply, player, cp_loss AS own_loss
        FROM moves JOIN player_games USING (analysis, game_id, color)
        WHERE analysis = 'embedded' AND cp_loss IS NOT NULL
    )
    SELECT
        regexp_extract(player, '^\\w+') AS champion, count(DISTINCT game_id) AS games,
        avg(own_loss) AS own_loss, avg(cp_loss) AS loss
    FROM moves JOIN own USING (game_id, ply)
    WHERE analysis = $analysis AND champion IN $champions
    GROUP BY champion ORDER BY own_loss
"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dump", type=Path)
    parser.add_argument("lake", type=Path)
    parser.add_argument("--presets", default="fine")
    parser.add_argument("--workers", type=int, default=2)
    given = parser.parse_args()
    plymill.grade(given.dump, given.lake, evals="embedded")
    for preset in given.presets.split(","):
        grade = [*PLYMILL, "grade", given.dump, "--preset", preset, "--json"]
        summary, _, cpu = through_celery(grade, given.lake, given.workers)
        print(f"{summary['analysis']}, {given.workers} workers, on {hardware()}:")
        print(f"{summary['graded']:,} games and {summary['plies']:,} plies in ", end="")
        print(f"{summary['seconds']:.0f} s, with {cpu / 60:.1f} CPU-minutes in all processes.")
        with plymill.connect(given.lake, "all") as connection:
            parameters = {"analysis": summary["analysis"], "champions": list(CHAMPIONS)}
            for champion, games, own, loss in connection.execute(_LOSSES, parameters).fetchall():
                print(f"| {champion} | {games} | {own:.1f} | {loss:.1f} |")


if __name__ == "__main__":
    main()
