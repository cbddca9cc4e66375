"""Scaling a model's expected errors, so that a preset costs the same whichever model steers it."""

from collections.abc import Sequence

import numpy as np

from plymill.workers.model.network import Network, expected_errors
from plymill.workers.passes.presets import ADAPTIVE_PRESETS
from plymill.workers.tuning.examples import SearchedGame

# The mean for a position, over the games of the first source.
_NODES = {"bulk": 1_400, "fine": 9_500}


def error_unit(weights: bytes, preset: str, searched: Sequence[SearchedGame]) -> float:
    """The unit at which the preset would have spent its nodes on the games that it searched."""
    network, plan = Network(weights, error_unit=1.0), ADAPTIVE_PRESETS[preset]
    games = [game for game in searched if game.source == searched[0].source]
    # For each search that a pass might make: the largest unit at which it would, and its nodes.
    units, nodes = [], []
    for game in games:
        for before, deepening in zip(game.passes, plan.passes, strict=False):
            errors = expected_errors(network.outputs(before.inputs.astype(float)))
            undecided = before.searchable & (abs(before.scores[:, 0]) < 1)
            units += (errors[undecided] / deepening.error).tolist()
            nodes += [deepening.nodes] * int(undecided.sum())
    order = np.argsort(units)[::-1]
    budget = (_NODES[preset] - plan.scan_nodes) * sum(len(game.passes[0].known) for game in games)
    last_affordable = order[np.searchsorted(np.cumsum(np.take(nodes, order))[:-1], budget)]
    return round(float(units[last_affordable]), 4)
