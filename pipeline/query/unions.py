"""The union of samples that need not nest, although they have the same seed.

A sample that takes the lowest values of one hash lies within every larger one. Some samples cut on
two hashes, and one of them can be the larger by the first and the smaller by the second. A game's
chance of being in either is then not known, since the lake records only its chances in the runs
that chose it. But the weights of each sample describe the population, and so does their average.
"""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from plymill.pipeline.query.weights import cuts_twice, hash_family, run_weight, with_sources
from plymill.schemas.records import Run

_SIZES = ("sample", "sample_games", "per_band", "sample_players", "games_per_player")


@dataclass(frozen=True)
class Share:
    """How much a run's weights count in the average."""

    population: int  # the same number for the runs that chose from the same games
    share: float


def shares_of(runs: Sequence[Run], games: Mapping[str, int]) -> dict[str, Share]:
    """Give each run's share of its population, by run id.

    That is needed only where some sample of the population cuts on two hashes.

    A run counts by the number of `games` that it lists, and not at all if it lies within another.
    """
    shares: dict[str, Share] = {}
    for number, alike in enumerate(_by_population(runs)):
        if any(map(cuts_twice, alike)):
            sizes = {run.id: games[run.id] for run in outermost(alike) if run_weight(run)}
            total = max(sum(sizes.values()), 1)
            shares |= {run.id: Share(number, sizes.get(run.id, 0) / total) for run in alike}
    return shares


def outermost(runs: Sequence[Run]) -> list[Run]:
    """List the runs that lie within no other run of their population.

    Of equal samples, the first is kept.
    """
    found = []
    for alike in _by_population(runs):
        kept: list[Run] = []
        for run in alike:
            if not any(lies_within(run, other) for other in kept):
                kept = [other for other in kept if not lies_within(other, run)] + [run]
        found += kept
    return found


def share_a_dump(runs: Sequence[Run], known: Mapping[str, Run]) -> bool:
    """Whether two runs of one analysis read the same dump, themselves or through their sources."""
    readers = defaultdict[tuple[str, str], set[str]](set)
    for run in runs:
        for source in with_sources([run], known):
            for dump in source.dumps:
                readers[run.analysis, dump.id].add(run.id)
    return any(len(ids) > 1 for ids in readers.values())


def lies_within(inner: Run, outer: Run) -> bool:
    """Whether `outer` has every game of `inner`, if both chose from the same games."""
    if outer.state != "complete" or run_weight(outer) is None:
        return False
    if hash_family(outer) not in (None, hash_family(inner)):
        return False
    return all(_size(inner, name) <= _size(outer, name) for name in _SIZES)


def _size(run: Run, name: str) -> float:
    return getattr(run.selection, name) or math.inf


def _by_population(runs: Sequence[Run]) -> list[list[Run]]:
    populations = defaultdict[str, list[Run]](list)
    for run in runs:
        populations[run.population].append(run)
    return list(populations.values())
