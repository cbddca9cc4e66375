"""The guide to tournaments gives the right answers, on made-up archives and on real ones."""

import csv
import itertools
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.harness.dumps import dump, game
from tests.release.test_docs import TOURNAMENTS, blocks

pytestmark = pytest.mark.slow
# The knights go out and back until move 12.
MOVES = [*["Nf3", "Nf6", "Ng1", "Ng8"] * 5, "e4", "e5", "d3", "d6"]


def follow_the_guide(folder):
    """Run all of its commands in one shell. Return what they print, with single spaces."""
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    output = subprocess.check_output(
        ["bash", "-ec", "".join(blocks(TOURNAMENTS, "sh"))],
        cwd=folder,
        env=os.environ | {"PATH": path, "PLYMILL_JOBS": "1"},
        text=True,
    )
    return " ".join(output.split())


def rows_of(file):
    return list(csv.DictReader(file.read_text().splitlines()))


def played(names, losses, **tags):
    """Write a game in which each move of a side loses the same centipawns."""
    evals = itertools.accumulate([-losses[0], losses[1]] * (len(MOVES) // 2), initial=15)
    words = (f"{san} {{ [%eval {cp / 100}] }}" for san, cp in zip(MOVES, [*evals][1:], strict=True))
    tags = {"Site": "?", "UTCDate": "?", "WhiteElo": 2700, "BlackElo": 2700} | tags
    return game(0, moves=" ".join(words), White=names[0], Black=names[1], **tags)


def title_games():
    for year, karpov in ((1984, "Karpov, Anatoly"), (1985, "Karpov,A")):
        tags = {"Event": "World Championship Match", "Date": f"{year}.??.??"}
        for number in range(6):
            losses = (11 + 2 * (number % 2), 10)
            yield played((karpov, "Kasparov, Garry"), losses, **tags, Time=f"1{number}:00:00")


def candidates():
    """Eight players meet twice. After a loss, each move costs about 6 more."""
    names, losers = [f"{letter * 4}, Bo" for letter in "ABCDEFGH"], set()
    for number in range(14):
        circle = [7, *((number + step) % 7 for step in range(7))]
        pairs = [(circle[board], circle[-1 - board]) for board in range(4)]
        tags = {"Event": "Candidates 2024", "Date": "2024.04.??", "Round": f"{number + 1}.1"}
        after_loss, losers = losers, set()
        for board, (white, black) in enumerate(pairs):
            result = ("1-0", "0-1", "1/2-1/2")[(number + board) % 3]
            losses = [10 + 6 * (each in after_loss) + board % 2 for each in (white, black)]
            yield played((names[white], names[black]), losses, **tags, Result=result)
            losers |= {"1-0": {black}, "0-1": {white}}.get(result, set())


def test_it_finds_what_was_put_into_made_up_archives(tmp_path):
    dump(tmp_path / "archives/titles.pgn", title_games())
    dump(tmp_path / "archives/event.pgn", candidates())

    output = follow_the_guide(tmp_path)

    event = rows_of(tmp_path / "event.csv")
    assert (len(event), list(event[0])) == (8, ["player", *(f"{n:02}" for n in range(1, 15))])
    # The last player has White on the first board, and so loses the second round.
    assert [event[-1][key] for key in ("01", "02", "03", "04")] == ["10", "10", "16", "10"]
    champions = rows_of(tmp_path / "champions.csv")
    found = [(row["champion"], row["loss"]) for row in champions]
    assert found == [("Kasparov, Garry", "10.0"), ("Karpov, Anatoly", "12.0")]
    assert float(champions[1]["low"]) < 12 < float(champions[1]["high"])
    low, high = re.search(r"difference is \S+ \(\+(\S+) to \+(\S+)\)", output).groups()
    assert 5 < float(low) < 6 < float(high) < 7


def test_real_archives_give_the_figures_that_it_quotes(test_data, tmp_path):
    (tmp_path / "archives").symlink_to(test_data / "masters")

    output = follow_the_guide(tmp_path)

    text = TOURNAMENTS.read_text()
    for page_rows, file in zip(blocks(TOURNAMENTS, "text"), ("aliases", "champions"), strict=True):
        lines = (tmp_path / f"{file}.csv").read_text().splitlines()
        assert set(page_rows.splitlines()) - {"…"} <= set(lines)
    difference, interval = re.search(r"difference is (\S+) \((.*?)\)", output).groups()
    assert f"| {difference} | {interval} | Both ratings" in text
