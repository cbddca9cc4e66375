"""The agreement of every analysis, as rows for programs, and as tables for people."""

from collections.abc import Iterator
from dataclasses import astuple, dataclass

import pyarrow as pa

from plymill.schemas.tables import TEXT, column
from plymill.studies.fidelity.agreement import Agreement, Benchmark
from plymill.studies.fidelity.bootstrap import MIN_GAMES, Ratio

ROWS = pa.schema(
    [
        column("analysis", TEXT, "The analysis that is measured."),
        column("reference", TEXT, "The analysis that is taken as true."),
        column("baseline", TEXT, "The analysis of `--baseline`."),
        column("method", TEXT, "The method that grades the moves."),
        column("games", pa.int64(), "Games behind the figure."),
        column("measure", TEXT, "The name of the [measure](statistics.md#fidelity)."),
        column("value", pa.float64(), "The estimate."),
        column("low", pa.float64(), "The lower end of its 95% interval."),
        column("high", pa.float64(), "The upper end of that interval."),
        column("difference", pa.float64(), "The value minus the baseline's, on the same games."),
        column("difference_low", pa.float64(), "The lower end of the difference's 95% interval."),
        column("difference_high", pa.float64(), "The upper end of that interval."),
        column("split", TEXT, "What `--by` splits the games by, or `all`."),
        column("level", TEXT, "Which group of that split, or `all`."),
    ]
)


@dataclass(frozen=True)
class Scorecard:
    benchmark: Benchmark
    agreements: tuple[Agreement, ...]  # cheapest first

    def rows(self) -> pa.Table:
        against = self.benchmark.reference, self.benchmark.baseline, self.benchmark.method.name
        records = [
            (
                *(agreement.analysis, *against, agreement.games, measurement.measure),
                *astuple(measurement.ratio),
                *astuple(measurement.difference or Ratio(None)),
                *(agreement.split, agreement.level),
            )
            for whole in self.agreements
            for agreement in (whole, *whole.levels)
            for measurement in agreement.measurements
        ]
        return pa.Table.from_pylist([dict(zip(ROWS.names, r, strict=True)) for r in records], ROWS)

    def sections(self) -> Iterator[tuple[str, pa.Table]]:
        """Headed tables: one for each analysis, then all side by side if there are several."""
        reference, method = self.benchmark.reference, self.benchmark.method.name
        for agreement in self.agreements:
            games = f"{agreement.games:,} game{'s' * (agreement.games != 1)}"
            note = "" if agreement.games >= MIN_GAMES else f" (intervals need {MIN_GAMES})"
            title = f"{agreement.analysis} against {reference}: {games}{note}, {method} method"
            yield title, self._details(agreement)
            for split in self.benchmark.splits:
                if levels := [level for level in agreement.levels if level.split == split]:
                    title = f"{agreement.analysis} by {split.replace('_', ' ')}"
                    yield title, self._by_level(split, levels)
        if len(self.agreements) > 1:
            same = len({agreement.games for agreement in self.agreements}) == 1
            advice = "" if same else " (on different games; --run or --baseline evens them out)"
            yield f"Cheapest first{advice}", self._overview()

    def _details(self, agreement: Agreement) -> pa.Table:
        measurements = agreement.measurements
        columns = {
            "measure": [measurement.measure for measurement in measurements],
            "value": _aligned([measurement.ratio for measurement in measurements]),
            "95% interval": [_interval(measurement.ratio) for measurement in measurements],
        }
        if any(measurement.difference for measurement in measurements):
            differences = [measurement.difference or Ratio(None) for measurement in measurements]
            columns["minus baseline"] = _aligned(differences)
            columns["its 95% interval"] = [_interval(ratio) for ratio in differences]
        return pa.table(columns)

    def _by_level(self, split: str, levels: list[Agreement]) -> pa.Table:
        score = self.benchmark.method.move.measure
        columns = [(split, [a.level for a in levels]), ("games", [a.games for a in levels])]
        for name in (f"{score}_error", f"{score}_bias", "acpl_bias", "blunder_f1"):
            ratios = [level[name].ratio for level in levels]
            columns.append((name, _aligned(ratios)))
            if name.endswith("bias"):
                columns.append((f"{name.split('_')[0]} 95% interval", list(map(_interval, ratios))))
        return pa.table(dict(columns))

    def _overview(self) -> pa.Table:
        score = self.benchmark.method.move.measure
        measures = ("cpu_ms_per_ply", f"{score}_error", f"{score}_bias", "acpl_bias", "blunder_f1")
        return pa.table(
            {
                "analysis": [agreement.analysis for agreement in self.agreements],
                "games": [agreement.games for agreement in self.agreements],
            }
            | {name: _aligned([a[name].ratio for a in self.agreements]) for name in measures}
        )


def _number(value: float | None) -> str:
    if value is None:
        return "-"
    return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.3f}"


def _aligned(ratios: list[Ratio]) -> list[str]:
    cells = [_number(ratio.value) for ratio in ratios]
    return [cell.rjust(max(map(len, cells))) for cell in cells]


def _interval(ratio: Ratio) -> str:
    return "" if ratio.low is None else f"{_number(ratio.low)} to {_number(ratio.high)}"
