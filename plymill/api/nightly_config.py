"""The TOML file of `plymill nightly`."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec

from plymill.api.choices import AnalysisChoice, Positive, checked, make_selection
from plymill.api.execution import DEFAULT_PATIENCE_SECONDS, Execution
from plymill.api.layering import LayerChoice
from plymill.pipeline.nightly.sources import Source
from plymill.schemas.errors import UsageError
from plymill.schemas.selection import Selection
from plymill.schemas.tomlfile import read_toml
from plymill.schemas.userpath import user_path

Seconds = Annotated[float, msgspec.Meta(ge=0)]
_PATHS = ("lake", "summary", "metrics", "maia_weights")


@dataclass(frozen=True)
class Grading:
    """One `[[grade]]` table: which games of which sources, under which analysis."""

    sources: tuple[Source, ...]
    selection: Selection
    choice: AnalysisChoice
    layers: LayerChoice


class NightlyConfig(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    lake: str
    source: Annotated[list[Source], msgspec.Meta(min_length=1)]
    grade: Annotated[list[dict[str, Any]], msgspec.Meta(min_length=1)]
    broker: str | None = None
    engine: str | None = None
    maia_weights: str | None = None
    jobs: Positive | None = None
    shard_games: Positive | None = None
    patience: Seconds = DEFAULT_PATIENCE_SECONDS
    deadline: str | None = None
    order: Literal["oldest", "newest"] = "oldest"
    settle_seconds: Seconds = 120.0
    summary: str | None = None
    metrics: str | None = None

    @property
    def execution(self) -> Execution:
        return Execution(
            self.engine, self.jobs, self.broker, self.shard_games, self.patience, self.maia_weights
        )

    def gradings(self) -> list[Grading]:
        return [self._grading(dict(table)) for table in self.grade]

    def _grading(self, table: dict[str, Any]) -> Grading:
        names = table.pop("sources", None)
        names = [names] if isinstance(names, str) else names
        for name in msgspec.convert(names or [], list[str]):
            if name not in [source.name for source in self.source]:
                raise UsageError(f"[[grade]] asks for the source '{name}', but none has that name.")
        ways = {name: table.pop(name, None) for name in AnalysisChoice.__struct_fields__}
        choice = checked(ways, AnalysisChoice)
        layers = checked({name: table.pop(name, None) for name in ("lines", "maia")}, LayerChoice)
        sources = tuple(source for source in self.source if not names or source.name in names)
        return Grading(sources, make_selection(table), choice, layers)


def read_config(file: Path, overrides: Mapping[str, Any]) -> NightlyConfig:
    """`overrides` outrank the file. Paths in the file count from its own folder."""
    values = read_toml(file)

    def anchor(table: object, keys: tuple[str, ...]) -> None:
        for key in keys:
            if isinstance(table, dict) and isinstance(path := table.get(key), str):
                is_path = path and "://" not in path
                table[key] = str(file.parent / user_path(path)) if is_path else path

    anchor(values, (*_PATHS, "engine") if "/" in str(values.get("engine")) else _PATHS)
    for source in values["source"] if isinstance(values.get("source"), list) else ():
        anchor(source, ("folder", "checksums"))
    try:
        config = checked(
            values | {k: v for k, v in overrides.items() if v is not None}, NightlyConfig
        )
        config.gradings()
    except (UsageError, msgspec.ValidationError) as error:
        raise UsageError(f"{file}: {error}") from error
    return config
