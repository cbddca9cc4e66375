"""Made-up dumps, and reading a lake back without plymill's own views."""

import functools
import io
import json
import random
import zipfile
from pathlib import Path

import chess
import duckdb
import pyarrow.parquet as pq


@functools.cache
def movetext(seed, plies=12, evals=True):
    """Random legal moves, each with a random eval."""
    dice, board, words = random.Random(seed), chess.Board(), []
    while len(board.move_stack) < plies and not board.is_game_over():
        move = dice.choice(sorted(board.legal_moves, key=str))
        words += [f"{board.fullmove_number}."] * board.turn + [board.san(move)]
        words += [f"{{ [%eval {dice.randint(-300, 300) / 100}] }}"] * evals
        board.push(move)
    return " ".join(words)


def game(number, *, date="2024.03.05", moves=None, **tags):
    """A game in Lichess's format, whose id is `g` and seven digits."""
    tags = {
        "Event": "Rated Blitz game",
        "Site": f"https://lichess.org/g{number:07}",
        "White": f"white{number % 7}",
        "Black": f"black{number % 5}",
        "Result": "*",
        "UTCDate": date,
        "WhiteElo": 1400 + number % 400,
        "BlackElo": 1500,
        "TimeControl": "180+0",
    } | tags
    header = "".join(f'[{name} "{value}"]\n' for name, value in tags.items())
    return f"{header}\n{moves or movetext(number % 50)} *\n\n"


def dump(path, games):
    """Write games, given as text or by number."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(game(each) if isinstance(each, int) else each for each in games))
    return path


def globbed(lake, table, columns="*"):
    """A table's sorted rows, as someone who globs its folder with plain DuckDB sees them."""
    files = [str(path) for path in Path(lake, table).glob("**/*.parquet")]
    query = f"SELECT {columns} FROM read_parquet(?, hive_partitioning = false) ORDER BY ALL"
    return duckdb.execute(query, [files]).fetchall() if files else []


def contents(lake):
    return {table: globbed(lake, table) for table in ("games", "plies", "run_games", "rejects")}


def staged(lake):
    return [path for path in Path(lake, "staging").rglob("*") if path.is_file()]


def files_with(folder, text):
    """The files that hold this text in any letter case: in their bytes, or in a Parquet value."""
    found = []
    for path in sorted(path for path in Path(folder).rglob("*") if path.is_file()):
        if text.lower() in f"{path.name} {unpacked(path.read_bytes())}".lower():
            found.append(path.relative_to(folder).as_posix())
    return found


def unpacked(content):
    """A file's bytes as text, followed by the values of a Parquet file or the members of a zip."""
    text = content.decode(errors="replace")
    if content.startswith(b"PAR1"):
        values = pq.ParquetFile(io.BytesIO(content)).read().to_pydict()
        text += json.dumps(values, default=str, ensure_ascii=False)
    if content.startswith(b"PK\x03\x04"):
        archive = zipfile.ZipFile(io.BytesIO(content))
        text += " ".join(unpacked(archive.read(name)) for name in archive.namelist())
    return text
