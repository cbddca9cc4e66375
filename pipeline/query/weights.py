"""The chances with which runs chose their games."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from plymill.schemas.records import Run

_EQUAL_WEIGHTS = 1.001  # the largest over the smallest


@dataclass(frozen=True)
class Weights:
    """How the sample weights of one analysis's games vary. It is a row of `stored.weighting`."""

    spread: float  # the largest over the smallest
    are_known: bool

    @property
    def vary(self) -> bool:
        return self.spread > _EQUAL_WEIGHTS


def has_design(runs: Iterable[Run]) -> bool:
    """Whether their games can have weights of their own. Plain fractions are pooled without."""
    return any(run.selection.is_drawn or run.selection.from_runs for run in runs)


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
    """Samples of different families are independent. None if the run takes no sample."""
    selection = run.selection
    if selection.sample is None and not selection.is_drawn:
        return None
    return selection.seed, selection.sample_by, bool(selection.from_runs)


def cuts_twice(run: Run) -> bool:
    """Whether it chose by two hashes.

    `--games-per-player` chooses players and then their games. An unfinished `--budget` chooses
    among the games of a sample by player or by band with another hash than the sample's.
    """
    selection = run.selection
    is_cut_short = selection.random_order and run.state != "complete"
    has_other_order = bool(selection.per_band) or selection.sample_by == "player"
    return bool(selection.games_per_player) or (is_cut_short and has_other_order)


def with_sources(runs: Iterable[Run], known: Mapping[str, Run]) -> Iterator[Run]:
    """Each run after those that it took its games from, as far as the lake still has them."""
    for run in runs:
        yield from with_sources(filter(None, map(known.get, run.selection.from_runs)), known)
        yield run


def chances_are_known(runs: Iterable[Run], known: Mapping[str, Run]) -> bool:
    """Say whether each game's chance of being in some run is known.

    It is not if two independent samples read the same dump.
    """
    readers = defaultdict[str, list[tuple[Run, Run]]](list)
    for run in runs:
        for source in with_sources([run], known):
            for dump in source.dumps:
                readers[dump.id].append((run, source))
    return all(map(_can_be_united, readers.values()))


def _can_be_united(readers: Sequence[tuple[Run, Run]]) -> bool:
    """Each pair is a run, and the run that read one dump for it, which may be itself."""
    for runs in zip(*readers, strict=True):
        if len(set(map(hash_family, runs)) - {None}) > 1:
            return False
    if len({run.selection.from_runs for run, _ in readers}) == 1:
        return True
    # Samples of different samples need not nest, even if their sources do.
    return not any(
        source is not run and hash_family(source) and (hash_family(run) or cuts_twice(source))
        for run, source in readers
    )


def common_weight(runs: Sequence[Run], known: Mapping[str, Run]) -> float:
    """The one weight of all games of runs that have no design: 1, unless they share another."""
    weights = set(map(run_weight, runs))
    if len(weights) == 1 and chances_are_known(runs, known):
        return weights.pop() or 1.0
    return 1.0
