"""Turning SQL templates into figures, with the study's correction if it has one."""

import logging
import time
from collections.abc import Callable, Iterable
from dataclasses import replace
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
from plymill.statistics.jackknife import Replicates
from plymill.statistics.workspace import SumsByKey, Workspace

_SLOW_LOG_SECONDS = 5

_log = logging.getLogger(__name__)


class Estimator:
    """Runs each query once on each sample. A statistic need not know if there is a correction.

    With `correction_only`, intervals hold the error of the correction and no other.
    """

    def __init__(self, workspaces: PerSample[Workspace], *, correction_only: bool = False) -> None:
        self.workspaces = workspaces
        self.whole = workspaces.whole
        self.metrics, self.methods = self.whole.metrics, self.whole.methods
        self.is_corrected = workspaces.deep is not None
        self._correction_only = correction_only

    def run(self, template: str, **values: Any) -> PerSample[pa.Table]:
        """`Workspace.run` on each sample."""
        return self.workspaces.map(lambda workspace: workspace.run(template, **values))

    def sums(self, template: str, **values: Any) -> SumsByKey:
        """`Workspace.sums`, corrected."""
        return self._corrected(self._sums_per_sample(template, values))

    def store_sums(self, name: str, template: str, **values: Any) -> None:
        """`Workspace.store_sums` on each sample."""
        for workspace in self.workspaces.values():
            workspace.store_sums(name, template, **values)

    def corrected(self, statistic: PerSample[Replicates]) -> Replicates:
        """For a statistic that is computed on each sample apart, and not from corrected sums."""
        if self._correction_only:
            statistic = replace(statistic, whole=np.full_like(statistic.whole, statistic.whole[0]))
        return corrected(statistic)

    def figures(
        self, compute: Callable[[SumsByKey], Iterable[Figure]], template: str, **values: Any
    ) -> list[Figure]:
        """The figures that `compute` makes from the template's sums.

        With a correction, `compute` is called again on the whole sample's own sums, for each
        figure's `uncorrected` value. So it must not run a query itself.
        """
        sums = self._sums_per_sample(template, values)
        figures = list(compute(self._corrected(sums)))
        return with_uncorrected(figures, compute(sums.whole)) if self.is_corrected else figures

    def table(self, name: str, figures: Iterable[Figure]) -> Table:
        """Compute the figures, which are given lazily, and keep the SQL behind them."""
        started = time.monotonic()
        table = Table(name, tuple(figures), self.whole.take_sql())
        if (seconds := time.monotonic() - started) > _SLOW_LOG_SECONDS:
            _log.info("Computed %s in %.0f s.", name, seconds)
        return table

    def _sums_per_sample(self, template: str, values: dict[str, Any]) -> PerSample[SumsByKey]:
        sums = self.workspaces.map(lambda workspace: workspace.sums(template, **values))
        if self._correction_only:
            fixed = {key: whole.without_error() for key, whole in sums.whole.items()}
            return PerSample(fixed, sums.deep, sums.cheap)
        return sums

    def _corrected(self, sums: PerSample[SumsByKey]) -> SumsByKey:
        if not self.is_corrected:
            return sums.whole
        return {key: CorrectedSums.of(samples) for key, samples in by_key(sums).items()}
