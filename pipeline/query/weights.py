"""The chances with which runs chose their games."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping

from plymill.schemas.records import Run


def run_weight(run: Run) -> float | None:
    """The factor that all of its games' weights share. None if their chances are unknown."""
    selection, weight = run.selection, 1.0
    if selection.limit and run.tally.selected >= selection.limit:
        return None
    if selection.sample is not None and not selection.has_fixed_size:
        weight = 1 / selection.sample
        if selection.sample_by == "player":  # either player may bring a game in
            weight /= 2 - selection.sample
    if selection.random_order:
        if not (run.draw and run.draw.done.selected):
            return None
        weight *= run.draw.scan.selected / run.draw.done.selected
    return weight


def is_fair_sample(run: Run) -> bool:
    """Whether the games that it lists now are a random sample of all that it may choose from."""
    return run_weight(run) is not None and (run.state == "complete" or run.selection.random_order)


def hash_family(run: Run) -> tuple[int, str, bool] | None:
    """Samples of one family nest, and others are independent. None if the run takes no sample."""
    selection = run.selection
    if selection.sample is None and not selection.is_drawn:
        return None
    return selection.seed, selection.sample_by, bool(selection.from_runs)


def with_sources(runs: Iterable[Run], known: Mapping[str, Run]) -> Iterator[Run]:
    """Each run after those that it took its games from, as far as the lake still has them."""
    for run in runs:
        yield from with_sources(filter(None, map(known.get, run.selection.from_runs)), known)
        yield run


def chances_are_known(runs: Iterable[Run], known: Mapping[str, Run]) -> bool:
    """For the union of runs, they are not if two independent samples read the same dump."""
    families = defaultdict[str, set[object]](set)
    for run in runs:
        for source in with_sources([run], known):
            for dump in source.dumps:
                families[dump.id].add(hash_family(run))
    return all(len(each - {None}) <= 1 for each in families.values())
