"""Made-up games in which a few players differ from everyone else, each in one known way.

The result is drawn first, by Elo's formula, and the loser then errs more than the winner.
"""

import itertools
import random

import pyarrow as pa

import plymill
from plymill.launch import layer_choice
from plymill.pipeline.coordinator.jobs import add_layer
from plymill.schemas.layers import CAUSES
from plymill.workers import layer
from tests.harness import league
from tests.harness.inline import InlineExecutor

GAMBIT = "Dubious'; -- <b>Gambit"
FORKED = "forked"
_OPENINGS = [GAMBIT, "Scotch Game", "Italian Game"]
_OPENING_PLIES, _FIRST_ENDGAME_PLY = 14, 23
# How much everyone errs. Sites' evals were on a larger scale in 2022.
_SCALES = {("fide", 2022): 1, ("site", 2022): 1.6, ("site", 2026): 0.6}
_GAPS = (-540, -300, 0, 0, 300, 540)
_numbers = itertools.count()


def game(player, pool="fide", year=2022, gap=0, wins=None, flags=0, errs=lambda ply, opening: 1):
    """Write a game of a player rated 1520.

    `gap` is the opponent's lead in rating, and `flags` the chance of losing a won game on time.
    """
    dice = random.Random(number := next(_numbers))
    side, opening = dice.randrange(2), dice.choice(_OPENINGS)
    has_won = dice.random() < (1 / (1 + 10 ** (gap / 400)) if wins is None else wins)
    cp, words = 0, []
    for ply, san in enumerate(league.LINE.split()):
        is_own = ply % 2 == side
        rate = _SCALES[pool, year] * (0.6 if is_own == has_won else 1.4)
        rate *= errs(ply, opening) if is_own else 1
        loss = dice.expovariate(1 / 12) + 150 * (dice.random() < 0.05 * rate)
        cp += round(loss * rate**0.5) * (1 if ply % 2 else -1)
        words += [f"{ply // 2 + 1}."] * (ply % 2 == 0) + [f"{san} {{ [%eval {cp / 100}] }}"]
    has_won = has_won and dice.random() >= flags
    result = "1-0" if has_won == (side == 0) else "0-1"
    own, other = ("White", "Black") if side == 0 else ("Black", "White")
    tags = {
        "Site": f"https://lichess.org/p{number:07}" if pool == "site" else "Town",
        "Round": number,
        "Date": f"{year}.05.{1 + number % 28:02}",
        "Result": result,
        "TimeControl": "600+0",
        "Opening": opening,
        own: player,
        other: f"opponent{dice.randrange(400)}",
        f"{own}Elo": 1520,
        f"{other}Elo": 1520 + gap,
    } | ({"RatingPool": "fide"} if pool == "fide" else {})
    header = "".join(f'[{key} "{value}"]\n' for key, value in tags.items())
    return f"{header}\n{' '.join(words)} {result}\n\n"


def games():
    for (pool, year), count in zip(_SCALES, (600, 300, 150), strict=True):
        for number in range(count):
            yield game(f"peer{number % 101}", pool, year, _GAPS[number % len(_GAPS)])
    for _ in range(120):
        yield game("bully", gap=-540)
        yield game("slow", flags=0.8)
        yield game("sloppy", errs=lambda *_: 2)
        yield game("tired", errs=lambda ply, _: 4 if ply >= _FIRST_ENDGAME_PLY else 1)
        yield game(
            "gambler", errs=lambda ply, name: 1 + 7 * (name == GAMBIT and ply < _OPENING_PLIES)
        )
        yield game(FORKED)
        yield game("sore", "site", wins=0.05)  # asks for an analysis only after a loss
        yield game("newcomer", "site", 2026)


def add_causes(lake, monkeypatch, where):
    """Make up causes: all of one player's errors are forks, and a tenth of the others'."""

    def causes(shard):
        names = {each["game_id"]: each for each in shard.tables["games"].to_pylist()}
        rows = []
        for move in shard.tables["plies"].to_pylist():
            if move["judgement"]:
                chance = random.Random(f"{move['game_id']} {move['ply']}").random()
                is_fork = names[move["game_id"]][move["color"]] == FORKED or chance < 0.1
                cause = {"cause": "other", "motifs": [], "explanation": "worsens the position"}
                if is_fork:
                    cause = {"cause": "loses_material", "motifs": ["fork"]}
                    cause["explanation"] = "allows a fork"
                rows.append(move | cause)
        return {"causes": pa.Table.from_pylist(rows, CAUSES)}

    def inline(lake, task, wanted, _, **options):
        return add_layer(
            lake, task, wanted, lambda area: InlineExecutor(area, lambda *_: None), **options
        )

    monkeypatch.setitem(layer._MAKERS, "causes", causes)
    monkeypatch.setattr(layer_choice, "add_layer", inline)
    plymill.grade(None, lake, causes=True, where=where, shard_games=1000)
