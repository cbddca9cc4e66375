"""Turning SQL files into figures, with the study's correction if it has one."""

import copy
import logging
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa

from plymill.statistics.correction import (
    CorrectedSums,
    PerSample,
    by_key,
    corrected,
)
from plymill.statistics.figures import Figure, Table, with_uncorrected
from plymill.statistics.jackknife import Replicates, Sums, pooled
from plymill.statistics.workspace import SumsByKey, Workspace

Key = tuple[Any, ...]

_SLOW_LOG_SECONDS = 5

_log = logging.getLogger(__name__)


class Estimator:
    """Runs each query once on each sample. A statistic need not know if there is a correction.

    With `correction_only`, intervals hold the error of the correction and no other.
    """

    def __init__(self, workspaces: PerSample[Workspace], *, correction_only: bool = False) -> None:
        self.workspaces = workspaces
        self.whole = workspaces.whole
        self.is_corrected = workspaces.deep is not None
        self._correction_only = correction_only
        self._min_groups: int | None = None

    def with_min_groups(self, groups: int) -> "Estimator":
        """Return one whose intervals need this many groups, for clusters that are not players."""
        other = copy.copy(self)
        other._min_groups = groups
        return other

    def use(self, folder: str, /, **values: Any) -> None:
        """Call `Workspace.use` on each sample."""
        for workspace in self.workspaces.values():
            workspace.use(folder, **values)

    def run(self, query: str, /, **values: Any) -> PerSample[pa.Table]:
        """Call `Workspace.run` on each sample."""
        return self.workspaces.map(lambda workspace: workspace.run(query, **values))

    def sums(self, query: str, /, keys: Sequence[str], **values: Any) -> "SampleSums":
        """Call `Workspace.sums` on each sample."""
        return self._sample_sums(lambda workspace: workspace.sums(query, keys, **values))

    def merged_sums(self, table: str, /, keys: Sequence[str], **values: Any) -> "SampleSums":
        """Call `Workspace.merged_sums` on each sample."""
        return self._sample_sums(lambda workspace: workspace.merged_sums(table, keys, **values))

    def corrected(self, statistic: PerSample[Replicates]) -> Replicates:
        """Correct a statistic that is computed on each sample apart, not from corrected sums."""
        if self._correction_only:
            statistic = replace(statistic, whole=np.full_like(statistic.whole, statistic.whole[0]))
        return corrected(statistic)

    def table(self, name: str, figures: Iterable[Figure]) -> Table:
        """Compute the figures, which are given lazily, and keep the SQL behind them."""
        started = time.monotonic()
        table = Table(name, tuple(figures), self.whole.take_sql())
        if (seconds := time.monotonic() - started) > _SLOW_LOG_SECONDS:
            _log.info("Computed %s in %.0f s.", name, seconds)
        return table

    def _sample_sums(self, sums_of: Callable[[Workspace], SumsByKey]) -> "SampleSums":
        sums = self.workspaces.map(sums_of)
        if groups := self._min_groups:
            sums = sums.map(lambda each: {k: replace(each[k], min_groups=groups) for k in each})
        if self._correction_only:
            fixed = {key: whole.without_error() for key, whole in sums.whole.items()}
            sums = replace(sums, whole=fixed)
        return SampleSums(sums)


@dataclass(frozen=True)
class SampleSums:
    """One query's sums on each sample."""

    samples: PerSample[SumsByKey]

    @cached_property
    def by_key(self) -> SumsByKey:
        """The sums, with the correction if the study has one."""
        if self.samples.deep is None:
            return self.samples.whole
        return {key: CorrectedSums.of(samples) for key, samples in by_key(self.samples).items()}

    def regrouped(self, new_key: Callable[[Key], Key | None]) -> "SampleSums":
        """Pool the sums whose keys have the same new key, and leave out those that have none."""

        def pooled_sample(sums: SumsByKey) -> SumsByKey:
            parts: dict[Key, list[Sums]] = {}
            for key, each in sums.items():
                if (new := new_key(key)) is not None:
                    parts.setdefault(new, []).append(each)
            return {key: pooled(each) for key, each in parts.items()}

        return SampleSums(self.samples.map(pooled_sample))

    def figures(self, compute: Callable[[SumsByKey], Iterable[Figure]]) -> list[Figure]:
        """Return the figures that `compute` makes from the sums.

        With a correction, `compute` is called again on the whole sample's own sums, for each
        figure's `uncorrected` value. So it must not run a query itself.
        """
        figures = list(compute(self.by_key))
        if self.samples.deep is None:
            return figures
        return with_uncorrected(figures, compute(self.samples.whole))
