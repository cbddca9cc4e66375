"""Scaling a model's expected errors, so that a preset costs the same whichever model steers it."""

from collections.abc import Sequence

import numpy as np

from plymill.workers.model.network import Floats, Network
from plymill.workers.passes.adaptive import weighed_errors
from plymill.workers.passes.plans import Adaptive
from plymill.workers.tuning.examples import SearchedGame


def error_unit(network: Network, plan: Adaptive, searched: Sequence[SearchedGame]) -> float:
    """Return the unit at which `network` would choose as many nodes as the plan's own model."""
    assert plan.model
    units, nodes = _possible_searches(plan.model, plan, searched)
    budget = nodes[units >= plan.model.error_unit].sum()
    units, nodes = _possible_searches(network, plan, searched)
    order = np.argsort(units)[::-1]
    last_affordable = order[np.searchsorted(np.cumsum(nodes[order])[:-1], budget)]
    return float(f"{units[last_affordable]:.4g}")


def _possible_searches(
    network: Network, plan: Adaptive, searched: Sequence[SearchedGame]
) -> tuple[Floats, Floats]:
    """Return the largest unit at which each search would be made, and the nodes of each."""
    units, nodes = [], []
    for game in searched:
        for before, deepening in zip(game.passes, plan.passes, strict=False):
            outputs = network.outputs(before.inputs.astype(float))
            errors = weighed_errors(plan, outputs, before.scores.T.astype(float))
            undecided = before.searchable & (abs(before.scores[:, 0]) < 1)
            units += (errors[undecided] / deepening.error).tolist()
            nodes += [deepening.nodes] * int(undecided.sum())
    return np.array(units), np.array(nodes)
