"""An analysis: how a set of evals was obtained."""

import hashlib
import re
from typing import Any, Self

import msgspec


def digest(value: object, length: int) -> str:
    """A hex name for a record, the same on every machine and in every release."""
    return hashlib.sha256(msgspec.json.encode(value, order="sorted")).hexdigest()[:length]


def slug(engine_name: str) -> str:
    """Safe in a file's name."""
    return re.sub(r"[^a-z0-9.]+", "-", engine_name.lower())[:40].strip("-.") or "engine"


def search_label(analysis: str, engine_name: str) -> str:
    """Return the word for the search in an analysis's name, such as `bulk` or `nodes-300`."""
    return analysis.removeprefix(f"{slug(engine_name)}-").rpartition("-")[0]


class EngineIdentity(msgspec.Struct, frozen=True):
    """What makes two engines search alike. Builds of one version for different CPUs are equal."""

    name: str
    network: str | None
    probe: str  # digest of a fixed search's outcome

    def __str__(self) -> str:
        return f"{self.name} (probe {self.probe})"


class Analysis(msgspec.Struct, frozen=True):
    """An engine with every setting that affects a result, or a dump's own evals."""

    name: str
    engine: EngineIdentity | None
    # Only workers interpret the settings, so a lake still opens after the search has changed.
    settings: dict[str, Any]

    @classmethod
    def of_engine(cls, engine: EngineIdentity, label: str, settings: dict[str, Any]) -> Self:
        """Name an analysis readably, such as `stockfish-17.1-bulk-3fa2c1d0`."""
        return cls(f"{slug(engine.name)}-{label}-{digest([engine, settings], 8)}", engine, settings)

    @property
    def label(self) -> str:
        return search_label(self.name, self.engine.name) if self.engine else self.name

    @property
    def searches_backward(self) -> bool:
        """Whether the engine had seen each played move, so that `best_uci` is biased by it."""
        return str(self.settings.get("type")).startswith(("adaptive", "ladder"))

    @property
    def shown_settings(self) -> dict[str, Any]:
        """The settings with a digest in place of a model, which is over 40 kB of weights."""
        model = self.settings.get("model")
        return self.settings | {"model": digest(model, 12)} if model else self.settings


EMBEDDED = Analysis("embedded", None, {})
