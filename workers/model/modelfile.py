"""Model files: those that `plymill tune` writes, and the two that ship with plymill."""

import functools
from pathlib import Path
from typing import Literal

import msgspec

from plymill.base.assets import read_asset
from plymill.base.errors import PlymillError, UsageError
from plymill.base.textfile import decode_text
from plymill.schemas.analysis import EngineIdentity
from plymill.workers.model.network import Network

_MAX_BYTES = 2**20
# By the engine's probe. A preset keeps its meaning, so no entry may change and none may be added:
# a model for another engine needs new presets.
_SHIPPED = {"621eba6e5c05": "stockfish-15.1.json", "bc95a26d2574": "stockfish-17.1.json"}


class ModelFile(msgspec.Struct, frozen=True):
    """Only `error_units` and `weights` affect a row."""

    format: Literal["plymill-model-1"]
    engine: EngineIdentity
    reference: str  # where the evals came from that it was fitted to
    games: int
    error_units: dict[str, float]  # by preset
    weights: bytes

    def __post_init__(self) -> None:
        for preset in ("bulk", "fine"):
            self.network_for(self.engine, preset)

    def network_for(self, engine: EngineIdentity, preset: str) -> Network:
        if engine != self.engine:
            raise PlymillError(
                f"The model was fitted for {self.engine}, but the engine is {engine}. "
                "Name its engine with --engine, or fit another with `plymill tune`."
            )
        return Network(self.weights, self.error_units.get(preset, 0.0))

    def encode(self) -> bytes:
        return msgspec.json.format(msgspec.json.encode(self)) + b"\n"


def read_model(file: Path) -> ModelFile:
    try:
        with file.open("rb") as stream:
            return msgspec.json.decode(decode_text(stream.read(_MAX_BYTES)), type=ModelFile)
    except OSError as error:
        raise UsageError(f"Cannot read {file}: {error.strerror}. Check its path.") from error
    except (msgspec.DecodeError, RecursionError) as error:
        raise UsageError(
            f"{file} is not a model that this plymill can use ({error}). "
            "Make one with `plymill tune`."
        ) from error


@functools.cache
def shipped_model(engine: EngineIdentity) -> ModelFile | None:
    if engine.probe not in _SHIPPED:
        return None
    text = read_asset(f"workers/model/{_SHIPPED[engine.probe]}")
    model = msgspec.json.decode(text, type=ModelFile)
    return model if model.engine == engine else None
