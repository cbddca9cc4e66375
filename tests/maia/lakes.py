"""A small lake with both layers, built once for the tests of layers and reviews."""

import functools
import shutil
from dataclasses import dataclass
from pathlib import Path

import pytest

import plymill
from tests.harness.dumps import dump, game
from tests.maia.networks import write_weights

# What it must stay in HTML, PGN, CSV and a terminal: text.
HOSTILE = '=1+1 </script><img src=x onerror=alert(1)> "} [%eval 9] [bold]:fire: {{7*7}} \\ \x1b[2J'

SCHOLAR, SHILLING, CHESS960, FLAWLESS = (f"g{number:07}" for number in (0, 1, 2, 4))
GAMES = [
    game(
        0,
        moves="1. e4 { [%clk 0:03:00] } e5 { [%clk 1:02:59.5] } 2. Qh5 Nc6 3. Bc4 Nf6 4. Qxf7#",
        White="Ann",
        Black="Bob",
        WhiteElo=1240,
        BlackElo=1810,
        Result="1-0",
    ).replace("*", "1-0"),
    game(
        1,
        moves="1. e4 e5 2. Nf3 Nc6 3. Bc4 Nd4 4. Nxe5 Qg5 5. Nxf7 Qxg2 6. Rf1 Qxe4+ 7. Be2 Nf3#",
        **dict.fromkeys(("White", "Event", "Opening"), HOSTILE.replace("\\", r"\\")),
        BlackElo="?",
    ).replace('"}', r"\"}"),
    game(
        2,
        moves="1. Ng3 Ng6 2. O-O O-O 3. e3 h6 4. Qh5 Nb6 5. Qxh6 gxh6",
        Variant="Chess960",
        FEN="nbbqrnkr/pppppppp/8/8/8/8/PPPPPPPP/NBBQRNKR w KQkq - 0 1",
    ),
    game(
        3, moves="30... Rd1+ 31. Rxd1 h6", FEN="3r2k1/5ppp/8/8/8/8/5PPP/R5K1 b - - 0 30", Site="?"
    ),
    game(4, moves="1. e4 e5 2. Nf3", date="2024.04.01", White="Cy"),
]


@dataclass(frozen=True)
class Built:
    dump: Path
    weights: Path
    plain: Path  # graded, with no layers
    layered: Path
    summary: object


@functools.cache
def _build(folder):
    source, weights = dump(folder / "games.pgn", GAMES), write_weights(folder / "weights")
    plymill.grade(source, folder / "plain", nodes=2000, jobs=1, shard_games=9)
    layered = shutil.copytree(folder / "plain", folder / "layered")
    summary = plymill.grade(
        source, layered, nodes=2000, jobs=1, shard_games=9, maia=True, maia_weights=weights
    )
    return Built(source, weights, folder / "plain", layered, summary)


@pytest.fixture
def built(tmp_path_factory):
    """Copy a lake before changing it."""
    return _build(tmp_path_factory.getbasetemp() / "with-layers")


def query(lake, sql, **scope):
    with plymill.connect(lake, **scope) as connection:
        return connection.execute(sql).fetchall()


def layer_rows(lake):
    with plymill.connect(lake) as connection:
        return [
            connection.execute(f"FROM stored.{table} ORDER BY ALL").fetchall()
            for table in ("searched_errors", "lines", "maia")
        ]
