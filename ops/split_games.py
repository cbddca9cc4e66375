"""Split the games behind the shipped model into those to tune on and those to test on.

    python -m ops.split_games DATA FOLDER

DATA has the folders `dumps` and `masters`. docs/reference/performance.md says where their games
come from, and docs/guides/engines.md has the rest of the recipe.
"""

import hashlib
import re
import sys
from pathlib import Path

import pyarrow as pa

_TEST_EVENT = "European Team Championship 2025, Open"
_MASTERS_RATING, _UNEQUAL_RATINGS = 2500, 250


def games_of(dump: str | Path) -> list[str]:
    with pa.input_stream(dump) as stream:
        return re.split(r"(?m)^(?=\[Event )", stream.read().decode())[1:]


def tag(game: str, name: str) -> str:
    found = re.search(rf'(?m)^\[{name} "(.*)"\]', game)
    return found[1] if found else ""


def ratings(game: str) -> list[int]:
    return [int(tag(game, f"{color}Elo")) for color in ("White", "Black")]


def shuffled(games: list[str]) -> list[str]:
    """Put games in a fixed random order, so that the first few are a sample of all."""
    return sorted(games, key=lambda game: hashlib.sha256(game.encode()).digest())


def online_games(dumps: Path) -> dict[str, list[str]]:
    june = games_of(dumps / "2026-06_evals.pgn")
    recent = games_of(dumps / "2023-26_evals.pgn.zst")
    # The latest of the older games, whose evals are all on one scale.
    older = games_of(dumps / "2021-22_rapid_evals.pgn.zst")
    late_2022 = [game for game in older if tag(game, "UTCDate") >= "2022.09"]
    return {
        "test/amateurs": june[125:] + recent[::8],
        "june-2026": june[:125],
        "2023-26": [game for number, game in enumerate(recent) if number % 8],
        "late-2022": late_2022[::3],
    }


def tournament_games(masters: Path) -> dict[str, list[str]]:
    """An event that has a test game gives no game to tune on."""
    teams = games_of(masters / "2025_team_championships.pgn.zst")
    tested = [game for game in teams if tag(game, "Event") == _TEST_EVENT]
    champions = games_of(masters / "world_championships_depth25.pgn.zst")
    tested_years = {tag(game, "Date")[:4] for game in champions}
    titles = games_of(masters / "world_championships.pgn.zst")
    return {
        "test/masters": [game for game in tested if min(ratings(game)) >= _MASTERS_RATING],
        "test/unequal": [
            game for game in tested if max(ratings(game)) - min(ratings(game)) >= _UNEQUAL_RATINGS
        ],
        "test/champions": champions,
        "masters": [game for game in teams if tag(game, "Event") != _TEST_EVENT]
        + games_of(masters / "2024_candidates.pgn.zst"),
        "titles": [game for game in titles if tag(game, "Date")[:4] not in tested_years],
    }


def main(data: str, folder: str) -> None:
    Path(folder, "test").mkdir(parents=True, exist_ok=True)
    files = online_games(Path(data, "dumps")) | tournament_games(Path(data, "masters"))
    for name, games in files.items():
        Path(folder, f"{name}.pgn").write_text("".join(shuffled(games)))
        print(f"{name}.pgn: {len(games):,} games")


if __name__ == "__main__":
    main(*sys.argv[1:])
