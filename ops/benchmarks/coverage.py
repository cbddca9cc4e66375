"""How often the 95% intervals of `plymill compare` hold the true value of a simulation.

python -m ops.benchmarks.coverage [--studies N] [--designed]
"""

import argparse
from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from ops.benchmarks.simulated import CONTENDERS, TRUTH, Design, designed, simulate
from plymill.statistics import bands
from plymill.statistics.figures import Figure
from plymill.studies.compare.describe import describe
from plymill.studies.compare.tables import (
    correlations,
    disagreement,
    reliability,
    tracking,
)

DESIGNS = {
    "strangers": Design(games=300, players=100_000),
    "small club": Design(games=600, players=30),
    "club": Design(games=2000, players=100),
    "uneven": Design(games=2000, players=500, unevenness=1.2),
    "by player": Design(games=3000, players=2000, unevenness=1.2, sampled=60),
}
_CLUB = {"games": 20_000, "players": 1500, "unevenness": 0.7}
WEIGHTED_AND_CORRECTED = {
    "banded": Design(**_CLUB, per_band=300),
    "corrected": Design(4000, 1500, 0.7, deep_share=0.15),
    "both": Design(**_CLUB, per_band=500, deep_share=0.2),
    "unweighted": Design(**_CLUB, per_band=300, weighs=False),
    "uncorrected": Design(4000, 1500, 0.7, deep_share=0),
}
NAIVE = ("distributions", "mean, as if rows were independent", "accuracy_lichess")


def study(design: Design, seed: int) -> Iterator[tuple[tuple[str, str, str], bool]]:
    """For each known figure that has an interval, whether that covers the truth."""
    games, sides = simulate(design, seed)
    accuracy = sides["accuracy_lichess"].to_numpy()
    margin = 1.96 * accuracy.std(ddof=1) / np.sqrt(len(accuracy))
    is_plain = design.per_band is None and design.deep_share is None
    if is_plain:
        yield NAIVE, abs(accuracy.mean() - TRUTH["distributions", "mean", NAIVE[2]]) <= margin
    estimator = designed(design, games, sides, seed)
    tables: dict[str, Iterator[Figure]] = {
        "distributions": describe(estimator, "sides", bands.EVERYTHING, CONTENDERS.metrics),
        "correlations": correlations.figures(estimator, CONTENDERS),
        "disagreement": disagreement.figures(estimator, CONTENDERS),
        "tracking": tracking.figures(estimator, CONTENDERS),
        "reliability": reliability.figures(estimator, CONTENDERS),
    }
    if not is_plain:
        del tables["reliability"]  # it is per player, so it is not weighted
    for table, figures in tables.items():
        # The first figure of each kind is the one on all rows, so the rest need not be computed.
        wanted = {key for key in TRUTH if key[0] == table}
        for figure in figures:
            if (key := (table, figure.statistic, figure.metric or "")) in wanted:
                wanted.remove(key)
                if figure.low is not None:
                    high = np.inf if figure.high is None else figure.high
                    yield key, figure.low <= TRUTH[key] <= high
            if not wanted:
                break


def coverage(design: Design, studies: int) -> dict[tuple[str, str, str], list[bool]]:
    hits = defaultdict[tuple[str, str, str], list[bool]](list)
    for seed in range(studies):
        for key, covered in study(design, seed):
            hits[key].append(covered)
    return hits


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--studies", type=int, default=200, help="for each design")
    parser.add_argument("--designed", action="store_true", help="weighted and corrected studies")
    given = parser.parse_args()
    designs = WEIGHTED_AND_CORRECTED if given.designed else DESIGNS
    results = [coverage(design, given.studies) for design in designs.values()]
    print(f"{'':66}" + "".join(f"{name:>12}" for name in designs))
    for key in (*TRUTH, NAIVE):
        shares = (f"{np.mean(hits[key]):.1%}" if key in hits else "-" for hits in results)
        print(f"{' '.join(key):66}" + "".join(f"{share:>12}" for share in shares))


if __name__ == "__main__":
    main()
