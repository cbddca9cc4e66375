"""How often the 95% intervals of `plymill estimate` hold the true value of a simulation.

    python -m ops.benchmarks.estimate_coverage [--studies N]

Some player-games are "tired", which costs 1.5 points of accuracy. Weaker players are tired more
often, so the plain difference is larger than that, and only an adjusted one finds it. Likewise,
each hour of play costs half a point, and weaker players play for more hours.
"""

import argparse
import math
from collections.abc import Iterator
from statistics import NormalDist

import numpy as np
import pyarrow as pa

from ops.benchmarks.coverage import DESIGNS, WEIGHTED_AND_CORRECTED
from ops.benchmarks.simulated import SKILL_WEIGHT, Design, designed, expected_acpl, simulate
from plymill.schemas.tables import with_columns
from plymill.statistics.jackknife import MIN_PLAYERS
from plymill.studies.estimate.clusters import clustered_means
from plymill.studies.estimate.options import EstimateOptions
from plymill.studies.estimate.rows import define_rows

EFFECT = -1.5
# A side is tired if its skill plus a standard normal variable is below 0. The mean skill of the
# tired half is then -1 / sqrt(pi), and a deviation of skill is worth 6 * SKILL_WEIGHT points.
_PLAIN_DIFFERENCE = EFFECT - 2 * 6 * SKILL_WEIGHT / math.sqrt(math.pi)
_MEAN = "accuracy_lichess", EstimateOptions(by=("tired",))
SLOPE = -0.5
# Hours are a standard normal variable minus skill. So their variance is 2, and their covariance
# with accuracy is minus that of skill.
_PLAIN_SLOPE = SLOPE - (6 * SKILL_WEIGHT - EFFECT / 2 / math.sqrt(math.pi)) / 2
FEW_PLAYERS = {"match": Design(games=12, players=2), "tournament": Design(games=56, players=8)}

Question = tuple[str, EstimateOptions]
Questions = dict[Question, dict[str, tuple[str, str, float]]]


def _slope(*strata: str, by: tuple[str, ...] = ()) -> Question:
    options = EstimateOptions(slope="hours", adjust_for=strata, by=by)
    return f"accuracy_lichess + {SLOPE} * hours", options


def _adjusted(stratum: str) -> Question:
    return "accuracy_lichess", EstimateOptions(by=("tired",), adjust_for=(stratum,))


# Each question, with the true value of its figures by name: (statistic, level, truth).
QUESTIONS: Questions = {
    _MEAN: {
        "mean": ("mean", "all", 75 + EFFECT / 2),
        "mean of a group": ("mean", "true", 75 + EFFECT / 2 + _PLAIN_DIFFERENCE / 2),
        "difference": ("mean_difference", "true", _PLAIN_DIFFERENCE),
    },
    ("ln(acpl) > 4.4", EstimateOptions()): {"share": ("mean", "all", NormalDist().cdf(-1))},
    _adjusted("rating // 25"): {"adjusted for rating": ("mean_difference", "true", EFFECT)},
    _adjusted("player"): {"adjusted for player": ("mean_difference", "true", EFFECT)},
    _slope(by=("color",)): {
        "slope": ("slope", "white", _PLAIN_SLOPE),
        "difference of slopes": ("slope_difference", "white", 0),
    },
    _slope("player"): {"slope within players": ("slope", "all", SLOPE)},
}


def few_players_questions(sides: pa.Table) -> Questions:
    """List what can be asked about these very players, as intervals by game describe them."""
    return {
        ("acpl", EstimateOptions()): {"their mean ACPL": ("mean", "all", expected_acpl(sides))},
        _slope("player"): QUESTIONS[_slope("player")],
    }


def with_traits(sides: pa.Table, seed: int) -> pa.Table:
    skill = (sides["rating"].to_numpy() - 1500) / 200
    tired = skill + np.random.default_rng([seed, 2]).standard_normal(len(sides)) < 0
    hours = np.random.default_rng([seed, 3]).standard_normal(len(sides)) - skill
    accuracy = sides["accuracy_lichess"].to_numpy() + EFFECT * tired
    sides = with_columns(sides, {"accuracy_lichess": accuracy})
    return sides.append_column("tired", [tired]).append_column("hours", [hours])


def study(design: Design, seed: int, word: str = "") -> Iterator[tuple[str, bool]]:
    """Say of each figure with an interval, and `word` in its name, whether it covers the truth."""
    games, sides = simulate(design, seed)
    estimator = designed(design, games, with_traits(sides, seed), seed)
    questions = few_players_questions(sides) if design.players < MIN_PLAYERS else QUESTIONS
    for question, truths in questions.items():
        if not any(word in name for name in truths):
            continue
        table = clustered_means(estimator, define_rows(estimator, *question)).table
        for name, (statistic, level, truth) in truths.items():
            figure = table.known(statistic=statistic, level=level)
            if figure and figure.low is not None and figure.high is not None:
                yield name, figure.low <= truth <= figure.high


def coverage(design: Design, studies: int, word: str = "") -> dict[str, list[bool]]:
    hits: dict[str, list[bool]] = {}
    for seed in range(studies):
        for name, covered in study(design, seed, word):
            hits.setdefault(name, []).append(covered)
    return hits


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--studies", type=int, default=200, help="for each design")
    parser.add_argument("--figures", default="", help="only those with this word in their name")
    usual = ["strangers", "club", "uneven", "both", *FEW_PLAYERS]
    parser.add_argument("designs", nargs="*", default=usual)
    given = parser.parse_args()
    for name in given.designs:
        design = (DESIGNS | WEIGHTED_AND_CORRECTED | FEW_PLAYERS)[name]
        hits = coverage(design, given.studies, given.figures)
        shares = (f"{figure} {sum(each)}/{len(each)}" for figure, each in hits.items())
        print(f"{name}: {', '.join(shares)}", flush=True)


if __name__ == "__main__":
    main()
