"""How often the 95% intervals of `plymill estimate` hold the true value of a simulation.

    python -m ops.benchmarks.estimate_coverage [--studies N]

Some player-games are "tired", which costs 1.5 points of accuracy. Weaker players are tired more
often, so the plain difference is larger than that, and only an adjusted one finds it.
"""

import argparse
import math
from collections.abc import Iterator
from statistics import NormalDist

import numpy as np
import pyarrow as pa

from ops.benchmarks.coverage import DESIGNS, WEIGHTED_AND_CORRECTED
from ops.benchmarks.simulated import SKILL_WEIGHT, Design, designed, simulate
from plymill.schemas.tables import with_columns
from plymill.studies.estimate.means import means_of
from plymill.studies.estimate.options import EstimateOptions
from plymill.studies.estimate.rows import define_rows

EFFECT = -1.5
# A side is tired if its skill plus a standard normal variable is below 0. The mean skill of the
# tired half is then -1 / sqrt(pi), and a deviation of skill is worth 6 * SKILL_WEIGHT points.
_PLAIN_DIFFERENCE = EFFECT - 2 * 6 * SKILL_WEIGHT / math.sqrt(math.pi)
_MEAN = "accuracy_lichess", EstimateOptions(by=("tired",))


def _adjusted(stratum: str) -> tuple[str, EstimateOptions]:
    return "accuracy_lichess", EstimateOptions(by=("tired",), adjust_for=(stratum,))


# Each question, with the true value of its figures by name: (statistic, level, truth).
QUESTIONS = {
    _MEAN: {
        "mean": ("mean", "all", 75 + EFFECT / 2),
        "mean of a group": ("mean", "true", 75 + EFFECT / 2 + _PLAIN_DIFFERENCE / 2),
        "difference": ("mean_difference", "true", _PLAIN_DIFFERENCE),
    },
    ("ln(acpl) > 4.4", EstimateOptions()): {"share": ("mean", "all", NormalDist().cdf(-1))},
    _adjusted("rating // 25"): {"adjusted for rating": ("mean_difference", "true", EFFECT)},
    _adjusted("player"): {"adjusted for player": ("mean_difference", "true", EFFECT)},
}


def with_tiredness(sides: pa.Table, seed: int) -> pa.Table:
    skill = (sides["rating"].to_numpy() - 1500) / 200
    tired = skill + np.random.default_rng([seed, 2]).standard_normal(len(sides)) < 0
    accuracy = sides["accuracy_lichess"].to_numpy() + EFFECT * tired
    return with_columns(sides, {"accuracy_lichess": accuracy}).append_column("tired", [tired])


def study(design: Design, seed: int) -> Iterator[tuple[str, bool]]:
    """For each figure that has an interval, whether that covers the truth."""
    games, sides = simulate(design, seed)
    estimator = designed(design, games, with_tiredness(sides, seed), seed)
    for question, truths in QUESTIONS.items():
        table = means_of(estimator, define_rows(estimator, *question)).table
        for name, (statistic, level, truth) in truths.items():
            figure = table.known(statistic=statistic, level=level)
            if figure and figure.low is not None and figure.high is not None:
                yield name, figure.low <= truth <= figure.high


def coverage(design: Design, studies: int) -> dict[str, list[bool]]:
    hits: dict[str, list[bool]] = {name: [] for truths in QUESTIONS.values() for name in truths}
    for seed in range(studies):
        for name, covered in study(design, seed):
            hits[name].append(covered)
    return hits


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--studies", type=int, default=200, help="for each design")
    parser.add_argument("designs", nargs="*", default=["strangers", "club", "uneven", "both"])
    given = parser.parse_args()
    for name in given.designs:
        hits = coverage((DESIGNS | WEIGHTED_AND_CORRECTED)[name], given.studies)
        shares = (f"{figure} {sum(each)}/{len(each)}" for figure, each in hits.items())
        print(f"{name}: {', '.join(shares)}", flush=True)


if __name__ == "__main__":
    main()
