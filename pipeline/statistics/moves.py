"""Figures about single moves. They need `sample_steps`, from `graded.sql`."""

from collections import defaultdict
from collections.abc import Iterator

from plymill.pipeline.statistics import bands
from plymill.pipeline.statistics.figures import Figure
from plymill.pipeline.statistics.jackknife import Cell, Estimate, pooled, ratio, total
from plymill.pipeline.statistics.workspace import Workspace

LOSSES_CP = (50, 100, 200, 300)
LOSS_TOLERANCE_PERCENT = 20
LABELS = ("inaccuracy", "mistake", "blunder")


def equal_losses(workspace: Workspace) -> Iterator[Figure]:
    split = bands.EVAL
    cells = workspace.cells(
        "equal_losses", split=split, sizes=LOSSES_CP, tolerance=LOSS_TOLERANCE_PERCENT
    )
    for (size, level), cell in cells.items():
        rows = Figure("ply", cell.n, f"{size} cp", split.name, split.label(level))
        for method in workspace.methods:
            mean = cell.estimate(cell.mean(f"score({method.name})"))
            yield rows.of(f"move_{method.move.measure}", method.name, mean)


def error_rates(workspace: Workspace, split: bands.Split) -> Iterator[Figure]:
    """Each label's share of the moves that a method counts, over all speeds and within each."""
    for method in workspace.methods:
        if method.labels.rule == "none":
            continue
        cells = workspace.cells("error_rates", method=method, split=split, labels=LABELS)
        subsets = defaultdict[str, dict[int, Cell]](dict)
        for level in sorted({level for _, level in cells}):
            subsets[bands.ALL][level] = pooled(c for key, c in cells.items() if key[1] == level)
        for (speed, level), cell in cells.items():
            subsets[bands.SPEEDS[speed]][level] = cell
        for subset, levels in subsets.items():
            for level, cell in levels.items():
                rows = Figure("ply", cell.n, subset, split.name, split.label(level))
                rest = [other for other in levels.values() if other is not cell]
                yield from _rates(rows, method.name, cell, rest)


def _rates(rows: Figure, method: str, cell: Cell, rest: list[Cell]) -> Iterator[Figure]:
    for label in LABELS:
        yield rows.of(f"{label}_rate", method, cell.share(cell.mean(label)))
    errors = total(cell[label] for label in LABELS)
    yield rows.of("error_rate", method, cell.share(ratio(errors, cell["n"])))
    excess = Estimate()
    if rest and cell.is_enough and (others := pooled(rest)).is_enough:
        excess = (cell + others).estimate(cell.mean("blunder") - others.mean("blunder"))
    yield rows.of("blunder_rate_excess", method, excess)
