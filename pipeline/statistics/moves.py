"""Figures about single moves. They need `sample_steps`, from `graded.sql`."""

from collections.abc import Iterator

from plymill.pipeline.statistics import bands
from plymill.pipeline.statistics.figures import Figure
from plymill.pipeline.statistics.jackknife import Cell, pooled, ratio, total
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
        parts: list[tuple[str, int, Cell]] = [
            (bands.ALL, level, pooled(cell for key, cell in cells.items() if key[1] == level))
            for level in sorted({level for _, level in cells})
        ]
        parts += [(bands.SPEEDS[speed], level, cell) for (speed, level), cell in cells.items()]
        for subset, level, cell in parts:
            rows = Figure("ply", cell.n, subset, split.name, split.label(level))
            for label in LABELS:
                yield rows.of(f"{label}_rate", method.name, cell.share(cell.mean(label)))
            errors = total(cell[label] for label in LABELS)
            yield rows.of("error_rate", method.name, cell.share(ratio(errors, cell["n"])))
