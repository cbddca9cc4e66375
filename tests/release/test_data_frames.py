"""The code of the guide to data frames gives the weighted means that are worked out here."""

import os
import re
import shutil
import subprocess
import sys
from statistics import fmean

import pytest

from tests.harness.dumps import dump, game
from tests.harness.inline import grade_embedded
from tests.release.test_docs import DATA_FRAMES, ROOT, blocks, commands

LIBRARIES = ROOT / ".tools/frames"
# White loses this many centipawns with the only move, so Black has no ACPL.
GAMES_BY_RATING = {1000: (12, 110), 1400: (6, 40), 2000: (2, 15)}
WEIGHTED_MEAN = fmean(*zip(*((loss, n) for n, loss in GAMES_BY_RATING.values()), strict=True))


def banded_lake(path):
    games = []
    for rating, (count, loss) in GAMES_BY_RATING.items():
        tags = {"WhiteElo": rating, "BlackElo": rating}
        moves = f"1. a3 {{ [%eval {(15 - loss) / 100}] }}"
        games += [game(rating + number, moves=moves, **tags) for number in range(count)]
    grade_embedded(dump(path / "games.pgn", games), path / "lake", per_band=2)
    return path / "lake"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return banded_lake(tmp_path_factory.mktemp("frames")).parent


def printed_mean(command, folder, **variables):
    output = subprocess.check_output(command, cwd=folder, env=os.environ | variables, text=True)
    assert "blitz" in output
    [mean] = re.findall(r"\d+\.\d+", output)
    return float(mean)


@pytest.mark.slow
@pytest.mark.skipif(not LIBRARIES.exists(), reason="`make test` installs pandas and polars")
@pytest.mark.parametrize("code", blocks(DATA_FRAMES, "python"), ids=["pandas", "polars"])
def test_the_python_code_gives_the_populations_mean(code, folder):
    mean = printed_mean([sys.executable, "-c", code], folder, PYTHONPATH=str(LIBRARIES))
    assert mean == pytest.approx(WEIGHTED_MEAN)


def test_the_r_code_gives_the_populations_mean(folder, cli):
    [export], [code] = commands(DATA_FRAMES), blocks(DATA_FRAMES, "r")
    cli(*export, cwd=folder)
    has_duckdb = ["Rscript", "-e", "library(duckdb)"]
    if not shutil.which("Rscript") or subprocess.run(has_duckdb, capture_output=True).returncode:
        pytest.skip("needs R with its package duckdb")
    (folder / "guide.R").write_text(code)
    assert printed_mean(["Rscript", "guide.R"], folder) == pytest.approx(WEIGHTED_MEAN)
