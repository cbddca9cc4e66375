"""A fidelity study as rows for programs, and as tables for people."""

from collections.abc import Iterator
from dataclasses import astuple, dataclass

import pyarrow as pa

from plymill.pipeline.fidelity.bootstrap import MIN_GAMES, Estimate
from plymill.pipeline.fidelity.comparison import Comparison, Question

ROWS = pa.schema(
    [
        *((name, pa.string()) for name in ("analysis", "reference", "baseline", "method")),
        ("games", pa.int64()),
        ("measure", pa.string()),
        *((name, pa.float64()) for name in ("value", "low", "high")),
        *((name, pa.float64()) for name in ("difference", "difference_low", "difference_high")),
    ]
)


@dataclass(frozen=True)
class Study:
    question: Question
    comparisons: tuple[Comparison, ...]  # cheapest first

    def rows(self) -> pa.Table:
        asked = self.question
        records = [
            (
                *(comparison.analysis, asked.reference, asked.baseline, asked.method.name),
                *(comparison.games, figure.measure, *astuple(figure.estimate)),
                *astuple(figure.difference or Estimate(None)),
            )
            for comparison in self.comparisons
            for figure in comparison.figures
        ]
        return pa.Table.from_pylist([dict(zip(ROWS.names, r, strict=True)) for r in records], ROWS)

    def sections(self) -> Iterator[tuple[str, pa.Table]]:
        """Headed tables: one for each analysis, then all side by side if there are several."""
        asked = self.question
        for comparison in self.comparisons:
            games = f"{comparison.games:,} game{'s' * (comparison.games != 1)}"
            note = "" if comparison.games >= MIN_GAMES else f" (intervals need {MIN_GAMES})"
            title = f"{comparison.analysis} against {asked.reference}"
            yield f"{title}: {games}{note}, {asked.method.name} method", self._details(comparison)
        if len(self.comparisons) > 1:
            same = len({comparison.games for comparison in self.comparisons}) == 1
            advice = "" if same else " (on different games; --run or --baseline evens them out)"
            yield f"Cheapest first{advice}", self._overview()

    def _details(self, comparison: Comparison) -> pa.Table:
        figures = comparison.figures
        columns = {
            "measure": [figure.measure for figure in figures],
            "value": _aligned([figure.estimate for figure in figures]),
            "95% interval": [_interval(figure.estimate) for figure in figures],
        }
        if any(figure.difference for figure in figures):
            differences = [figure.difference or Estimate(None) for figure in figures]
            columns["minus baseline"] = _aligned(differences)
            columns["its 95% interval"] = [_interval(estimate) for estimate in differences]
        return pa.table(columns)

    def _overview(self) -> pa.Table:
        score = self.question.method.move.measure
        measures = ("cpu_ms_per_ply", f"{score}_error", f"{score}_bias", "acpl_bias", "blunder_f1")
        return pa.table(
            {
                "analysis": [comparison.analysis for comparison in self.comparisons],
                "games": [comparison.games for comparison in self.comparisons],
            }
            | {name: _aligned([c[name].estimate for c in self.comparisons]) for name in measures}
        )


def _number(value: float | None) -> str:
    if value is None:
        return "-"
    return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.3f}"


def _aligned(estimates: list[Estimate]) -> list[str]:
    cells = [_number(estimate.value) for estimate in estimates]
    return [cell.rjust(max(map(len, cells))) for cell in cells]


def _interval(estimate: Estimate) -> str:
    return "" if estimate.low is None else f"{_number(estimate.low)} to {_number(estimate.high)}"
