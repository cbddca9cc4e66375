"""The lines and Maia layers of an analysis, and which of them the views show."""

from plymill.pipeline.lake.state import LakeState
from plymill.schemas.layers import LinesSettings, MaiaSettings
from plymill.schemas.records import Layer


def covered_games(state: LakeState, analysis: str) -> dict[str, int]:
    """By the key of each layer that covers any, in the order in which they were last asked for."""
    counts = dict.fromkeys(state.layers, 0)
    for file in state.files_of("layer_games", analysis):
        counts[file.scope] += file.rows
    return {key: count for key, count in counts.items() if count}


def current_layers(state: LakeState, analysis: str) -> dict[str, Layer]:
    """By kind: the latest lines, and the latest Maia layer over those lines."""
    layers = [state.layers[key] for key in covered_games(state, analysis)]
    current = {layer.kind: layer for layer in layers if layer.kind == LinesSettings.kind}
    keys = [layer.key for layer in current.values()]
    return current | {
        layer.kind: layer
        for layer in layers
        if layer.kind == MaiaSettings.kind and basis_of(layer) in keys
    }


def basis_of(layer: Layer) -> str | None:
    """The key of the layer whose rows this one is made from."""
    return MaiaSettings.of(layer).lines_layer if layer.kind == MaiaSettings.kind else None
