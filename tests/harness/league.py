"""A made-up league as PGN, whose evals follow a known curve.

The result is drawn first, and every move then adds normal evidence for it to the log-odds. So at
any ply White scores exactly 1 / (1 + exp(-SLOPE * centipawns)).
"""

import datetime
import functools
import random
from dataclasses import dataclass
from unittest import mock

import plymill
from plymill.studies.compare.metrics import Contenders

SLOPE = 0.002
PLAYERS = 50
PLIES = 44
HOSTILE = "<img src=x onerror=alert(1)>'; --</td></pre><script>alert(2)</script>"
# It trades down through all three phases.
LINE = (
    "e4 e5 Nf3 Nc6 d4 exd4 Nxd4 Nxd4 Qxd4 Qf6 Qxf6 Nxf6 Bg5 Be7 Bxf6 Bxf6 Nc3 Bxc3+ bxc3 d6 Bc4 "
    "Be6 Bxe6 fxe6 O-O Ke7 f4 Rhf8 f5 exf5 Rxf5 Rxf5 exf5 Rf8 Rf1 Kf6 g4 h6 h4 g6 fxg6+ Kxg6 "
    "Rxf8 Kg7"
)
CONTROLS = {"60+0": "bullet", "300+0": "blitz"}


@dataclass(frozen=True)
class Game:
    id: str
    white: str
    black: str
    time_control: str
    result: str
    evals: list  # centipawns after each ply
    clocks: list
    text: str


def name(player):
    return HOSTILE if player == 0 else f"Player{player}"


def game(number, players=None, site="https://lichess.org/", **tags):
    dice = random.Random(number)
    pair = players or dice.sample(range(PLAYERS), 2)
    control, white_wins = dice.choice(list(CONTROLS)), dice.random() < 0.5
    left, odds, evals, clocks, words = [int(control[:-2])] * 2, 0, [], [], []
    for ply, san in enumerate(LINE.split()[: dice.choice([30, 38, PLIES])]):
        side = ply % 2
        # Weaker players, and anyone short of time, swing the eval more.
        swing = (0.3 - 0.2 * pair[side] / PLAYERS) * (2.5 if left[side] < 10 else 1)
        odds += dice.gauss((1 if white_wins else -1) * swing**2 / 2, swing)
        left[side] = max(1, left[side] - dice.randint(1, 6)) if ply > 1 else left[side]
        evals.append(round(odds / SLOPE))
        clocks.append(left[side])
        comment = f"[%eval {evals[-1] / 100}] [%clk {datetime.timedelta(seconds=left[side])}]"
        words += [f"{ply // 2 + 1}."] * (side == 0) + [f"{san} {{ {comment} }}"]
    result = "1-0" if white_wins else "0-1"
    tags = {
        "Event": "Rated game",
        "Site": f"{site}s{number:07}",
        "White": name(pair[0]),
        "Black": name(pair[1]),
        "Result": result,
        "UTCDate": f"2024.0{1 + number % 2}.{1 + number % 28:02}",
        "WhiteElo": 1200 + 12 * pair[0],
        "BlackElo": 1200 + 12 * pair[1],
        "TimeControl": control,
        "Termination": "Normal",
    } | tags
    header = "".join(f'[{key} "{value}"]\n' for key, value in tags.items())
    text = f"{header}\n{' '.join(words)} {result}\n\n"
    return Game(f"s{number:07}", tags["White"], tags["Black"], control, result, evals, clocks, text)


def grade(games, folder, **selection):
    dump = folder / "league.pgn"
    dump.write_text("".join(each.text for each in games))
    return plymill.grade(dump, folder / "lake", evals="embedded", jobs=1, **selection)


@functools.cache
def season():
    return [game(number) for number in range(1000)]


def season_lake(tmp_path_factory):
    """Graded once for all test modules."""
    folder = tmp_path_factory.getbasetemp() / "league"
    if not folder.exists():
        folder.mkdir()
        grade(season(), folder)
    return folder / "lake"


def figure(rows, **wanted):
    """The one row of an Arrow table that has these values, over all rows unless they say else."""
    wanted = {"subset": "all", "level": "all"} | wanted
    (row,) = (r for r in rows.to_pylist() if all(r[key] == value for key, value in wanted.items()))
    return row


def two_methods():
    """In studies, one accuracy and the loss index stand for all methods. That halves the time."""

    def of_two(methods, own=(), of=Contenders.of):
        return of([each for each in methods if each.name in ("lichess", "mq")], own)

    return mock.patch.object(Contenders, "of", of_two)
