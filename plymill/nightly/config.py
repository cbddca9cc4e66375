"""The TOML file of `plymill nightly`."""

import datetime
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec

from plymill.api.keywords import take_options
from plymill.base.checking import checked, did_you_mean
from plymill.base.deadline import budget_seconds, deadline_after
from plymill.base.errors import UsageError
from plymill.base.tomlfile import read_toml
from plymill.base.userpath import user_path
from plymill.launch.analysis_choice import AnalysisChoice
from plymill.launch.execution import Execution
from plymill.launch.layer_choice import LayerChoice
from plymill.nightly.retention import last_expired_day
from plymill.nightly.sources import NightlySource
from plymill.pipeline.ingest.dump_names import full_path
from plymill.pipeline.ingest.selection.arguments import make_selection
from plymill.schemas.grade_options import GRADE_OPTIONS, ExecutionOptions, Seconds
from plymill.schemas.option import options_of
from plymill.schemas.selection import Filters, Selection

# A relative path in the file starts at the file's own folder.
_PATH_OPTIONS = {name for name, field in GRADE_OPTIONS.items() if field.option.is_path}


@dataclass(frozen=True)
class Grading:
    """One `[[grade]]` table: which games of which sources, under which analysis."""

    sources: tuple[NightlySource, ...]
    selection: Selection
    choice: AnalysisChoice
    layers: LayerChoice
    budget: str | None  # for each dump


class NightlyKeys(ExecutionOptions, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """The keys above the first table."""

    lake: str
    source: Annotated[list[NightlySource], msgspec.Meta(min_length=1)]
    grade: Annotated[list[dict[str, Any]], msgspec.Meta(min_length=1)]
    deadline: str | None = None
    order: Literal["oldest", "newest"] = "oldest"
    settle_seconds: Seconds = 120.0
    summary: str | None = None
    metrics: str | None = None
    keep: str | None = None


def _today() -> datetime.date:
    return datetime.datetime.now(datetime.UTC).date()


class NightlyConfig(NightlyKeys, frozen=True, kw_only=True):
    file: str = ""  # that the keys were read from
    today: datetime.date = msgspec.field(default_factory=_today)  # the same for a whole night
    confirm_keep: bool = False  # only a flag, so that no file can switch the check off for good

    def __post_init__(self) -> None:
        if self.deadline:
            deadline_after(datetime.datetime.now(datetime.UTC), self.deadline)
        self.last_expired_day()
        if "://" in f"{self.summary} {self.metrics}":
            raise UsageError("`summary` and `metrics` must be files on this host, not URLs.")

    @property
    def execution(self) -> Execution:
        return Execution(**{name: getattr(self, name) for name in options_of(Execution)})

    def last_expired_day(self) -> datetime.date | None:
        if self.keep is None:
            return None
        return last_expired_day(self.keep, self.today)

    def gradings(self) -> list[Grading]:
        return [self._grading(dict(table)) for table in self.grade]

    def _grading(self, table: dict[str, Any]) -> Grading:
        names = table.pop("sources", None)
        names = [names] if isinstance(names, str) else names
        if names is not None and not (names and isinstance(names, list)):
            raise UsageError("`sources` must list one or more names. Leave it out to take all.")
        known = [source.name for source in self.source if source.name]
        for name in names or ():
            if name not in known:
                raise UsageError(
                    f"[[grade]] asks for the source '{name}', but no [[source]] has that `name`. "
                    f"The names are: {', '.join(known) or 'none'}."
                )
        choice = checked(take_options(table, AnalysisChoice), AnalysisChoice)
        layers = checked(take_options(table, LayerChoice), LayerChoice)
        sources = tuple(source for source in self.source if not names or source.name in names)
        if (budget := table.pop("budget", None)) is not None:
            budget = str(budget)  # it may be TOML's own 06:30:00, without quotes
            budget_seconds(budget)
        selection = make_selection(table | {"random_order": budget is not None})
        return Grading(sources, selection, choice, layers, budget)


def _keys_of(record: type[msgspec.Struct]) -> set[str]:
    return {field.encode_name for field in msgspec.structs.fields(record)}


_TOP = "above the first table"
_KEYS = {
    _TOP: _keys_of(NightlyKeys),
    "in [[source]]": _keys_of(NightlySource),
    "in [[grade]]": {
        "sources",
        "budget",
        *options_of(AnalysisChoice, LayerChoice, Filters, Selection),
    },
}


def read_config(file: Path, overrides: Mapping[str, Any]) -> NightlyConfig:
    """Read a nightly file. `overrides` take precedence over its values."""
    values = read_toml(file)
    try:
        values = _tidied(values, file.parent)
        values |= {key: value for key, value in overrides.items() if value is not None}
        if "lake" not in values:
            raise UsageError('No lake is named. Add `lake = "..."` at the top, or give --lake.')
        config = checked(values | {"file": str(full_path(file))}, NightlyConfig)
        config.gradings()
    except UsageError as error:
        raise UsageError(f"{file}: {error}") from error
    return config


def _tidied(values: dict[str, Any], folder: Path) -> dict[str, Any]:
    top = _known_keys(values, _TOP)
    for name in ("source", "grade"):
        tables = top.get(name)
        if not (tables and isinstance(tables, list) and all(isinstance(t, dict) for t in tables)):
            raise UsageError(f"It needs one or more [[{name}]] tables, with double brackets.")
        top[name] = [_known_keys(table, f"in [[{name}]]") for table in tables]
    if isinstance(top.get("deadline"), datetime.time):  # TOML's own 06:30:00, without quotes
        top["deadline"] = top["deadline"].isoformat("seconds")
    paths = {"lake", "summary", "metrics", *_PATH_OPTIONS}
    if "/" not in str(top.get("engine")):  # a bare name is looked up on the PATH
        paths.remove("engine")
    _anchor(top, paths, folder)
    for source in top["source"]:
        _anchor(source, ("folder", "checksums"), folder)
    for grading in top["grade"]:
        _anchor(grading, _PATH_OPTIONS, folder)
    return top


def _known_keys(table: dict[str, Any], place: str) -> dict[str, Any]:
    """A key may be spelled with hyphens, as its flag is."""
    table = {key.replace("-", "_"): value for key, value in table.items()}
    for key in sorted(table.keys() - _KEYS[place]):
        homes = [f" It belongs {other}." for other, keys in _KEYS.items() if key in keys]
        hint = "".join(homes[:1]) or did_you_mean(key, _KEYS[place])
        choices = f" Choose from: {', '.join(sorted(_KEYS[place]))}."
        raise UsageError(f"There is no key `{key}` {place}.{hint or choices}")
    return table


def _anchor(table: dict[str, Any], keys: Iterable[str], folder: Path) -> None:
    for key in keys:
        if isinstance(path := table.get(key), str) and path and "://" not in path:
            table[key] = str(folder / user_path(path))
