"""Model files: those that `plymill tune` writes, and the one that ships with plymill."""

import functools
from pathlib import Path
from typing import Literal

import msgspec

from plymill.base.assets import read_asset
from plymill.base.jsonfile import read_json_file
from plymill.schemas.analysis import EngineIdentity
from plymill.workers.model.network import Network


class ModelFile(msgspec.Struct, frozen=True):
    """A model and where it came from. Only `network` affects a row."""

    format: Literal["plymill-model-2"]
    engine: EngineIdentity  # that it was fitted with
    reference: str  # where the evals came from that it was fitted to
    games: int
    network: Network

    def encode(self) -> bytes:
        return msgspec.json.format(msgspec.json.encode(self)) + b"\n"


def read_model(file: Path) -> ModelFile:
    return read_json_file(
        file,
        ModelFile,
        "a model",
        "Make one with `plymill tune`. A lake's analysis goes on without its model's file, with "
        "--analysis NAME.",
    )


@functools.cache
def shipped_model() -> ModelFile:
    """Return the model that serves every engine for which the user names no other."""
    return msgspec.json.decode(read_asset("workers/model/shipped.json"), type=ModelFile)
