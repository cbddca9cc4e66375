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


def scale_warning(engine_name: str) -> str | None:
    """For an engine whose centipawns are known to be too large. See docs/reference/search.md."""
    if not re.match(r"Stockfish 19\b", engine_name):
        return None
    return "In one trial, Stockfish 19 gave an ACPL that was about 12 too high."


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
        """Name an analysis readably, such as `stockfish-15.1-quick-3fa2c1d0`."""
        return cls(f"{slug(engine.name)}-{label}-{digest([engine, settings], 8)}", engine, settings)

    @property
    def shown_settings(self) -> dict[str, Any]:
        """The settings with a digest in place of a model, which is 40 kB of weights."""
        model = self.settings.get("model")
        return self.settings | {"model": digest(model, 12)} if model else self.settings


EMBEDDED = Analysis("embedded", None, {})
