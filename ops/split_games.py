r"""Split the games behind the shipped models into those to tune on and those to test on.

    python -m ops.split_games 2026-06_evals.pgn 2023-26_evals.pgn.zst \
        2021-22_rapid_evals.pgn.zst FOLDER

docs/guides/tuning.md has the rest of the recipe.
"""

import re
import sys
from pathlib import Path

import pyarrow as pa


def games_of(dump: str | Path) -> list[str]:
    with pa.input_stream(dump) as stream:
        return re.split(r"(?m)^(?=\[Event )", stream.read().decode())[1:]


def main(june_2026: str, recent_years: str, older: str, folder: str) -> None:
    june, recent = games_of(june_2026), games_of(recent_years)
    # The latest of the older games, whose evals are all on one scale.
    late_2022 = [game for game in games_of(older) if re.search(r'UTCDate "2022\.(09|1)', game)]
    files = {
        "test.pgn": june[125:] + recent[::8],
        "june-2026.pgn": june[:125],
        "2023-26.pgn": [game for number, game in enumerate(recent) if number % 8],
        "late-2022.pgn": late_2022[::3],
    }
    Path(folder).mkdir(parents=True, exist_ok=True)
    for name, games in files.items():
        Path(folder, name).write_text("".join(games))
        print(f"{name}: {len(games):,} games")


if __name__ == "__main__":
    main(*sys.argv[1:])
