"""Figures about single moves. They need `sample_steps`, from `graded.sql`."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from plymill.pipeline.research.statistics import bands
from plymill.pipeline.research.statistics.figures import Figure
from plymill.pipeline.research.statistics.jackknife import Cell, Estimate, pooled, ratio, total
from plymill.pipeline.research.statistics.workspace import Workspace
from plymill.schemas.method import ERROR_LABELS

LOSSES_CP = (50, 100, 200, 300)
LOSS_TOLERANCE_PERCENT = 20


def equal_losses(workspace: Workspace) -> Iterator[Figure]:
    split = bands.EVAL
    cells = workspace.cells(
        "equal_losses", split=split, sizes=LOSSES_CP, tolerance=LOSS_TOLERANCE_PERCENT
    )
    for (size, level), cell in cells.items():
        rows = Figure("ply", cell.n, f"{size} cp").at(split, level)
        for method in workspace.methods:
            mean = cell.estimate(cell.mean(f"score({method.name})"))
            yield rows.of(f"move_{method.move.measure}", method.name, mean)


def error_rates(workspace: Workspace, split: bands.Split) -> Iterator[Figure]:
    """Each label's share of the moves that a method counts, over all speeds and within each."""
    for method in workspace.methods:
        if method.labels.rule == "none":
            continue
        cells = workspace.cells("error_rates", method=method, split=split, labels=ERROR_LABELS)
        speeds = defaultdict[str, dict[int, Cell]](dict)
        for (speed, level), cell in cells.items():
            speeds[bands.SPEEDS[speed]][level] = cell
        subsets = {bands.ALL: [*speeds.values()]} | {name: [of] for name, of in speeds.items()}
        for subset, strata in subsets.items():
            for level in sorted({level for levels in strata for level in levels}):
                cell = pooled(levels[level] for levels in strata if level in levels)
                rows = Figure("ply", cell.n, subset).at(split, level)
                for label in ERROR_LABELS:
                    yield rows.of(f"{label}_rate", method.name, cell.share(cell.mean(label)))
                errors = ratio(total(cell[label] for label in ERROR_LABELS), cell["n"])
                yield rows.of("error_rate", method.name, cell.share(errors))
                yield rows.of("blunder_rate_excess", method.name, _excess(strata, level))


def _excess(speeds: Sequence[Mapping[int, Cell]], level: int) -> Estimate:
    """A level's blunder rate minus that of the other moves at the same speed.

    Bullet has both short clocks and many blunders, so the speeds are compared apart and averaged
    with Mantel and Haenszel's weights.
    """
    pairs = [
        (levels[level], pooled(cell for other, cell in levels.items() if other != level))
        for levels in speeds
        if level in levels and len(levels) > 1
    ]
    if not pairs:
        return Estimate()
    here, elsewhere = map(pooled, zip(*pairs, strict=True))
    if not here.is_enough or not elsewhere.is_enough:
        return Estimate()
    weights = [np.nan_to_num(ratio(a["n"] * b["n"], a["n"] + b["n"])) for a, b in pairs]
    gaps = [np.nan_to_num(a.mean("blunder") - b.mean("blunder")) for a, b in pairs]
    weighted = total(weight * gap for weight, gap in zip(weights, gaps, strict=True))
    return (here + elsewhere).estimate(ratio(weighted, total(weights)))
