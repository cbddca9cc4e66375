"""The keywords of the public functions. Each is a flag of the command of the same name."""

import inspect
import os
import textwrap
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import Any, TypeVar

import msgspec

from plymill.api.declared_keywords import FilterKeywords as FilterKeywords
from plymill.api.declared_keywords import GradeOptionKeywords
from plymill.base.checking import did_you_mean
from plymill.base.errors import UsageError
from plymill.pipeline.lake.store import Location
from plymill.schemas.option import OptionField, options_of
from plymill.schemas.tasks import Progress

Names = str | Sequence[str] | None  # of runs or analyses, each by any unique part
Function = TypeVar("Function", bound=Callable[..., Any])

_HELP_WIDTH = 92


class GradeKeywords(GradeOptionKeywords, total=False):
    """All but `dry_run`, which decides the type of the result."""

    _on_progress: Callable[[Progress], None]


class PlayerKeywords(FilterKeywords, total=False):
    run: Names
    where: str | None
    weighted: bool
    openings: Location | None
    seed: int
    memory_limit: str | None
    temp_directory: Location | None


class StudyKeywords(PlayerKeywords, total=False):
    correct_with: str | None
    method: str | None
    method_files: Iterable[Location]
    book: Location | None
    ply_games: int | None


class ExportKeywords(FilterKeywords, total=False):
    run: Names
    where: str | None
    correct_with: str | None
    method_files: Iterable[Location]
    book: Location | None
    openings: Location | None
    memory_limit: str | None
    temp_directory: Location | None


def require_known(keywords: Mapping[str, object], known: Collection[str]) -> None:
    for name, value in keywords.items():
        if name not in known and value is not None:
            raise UsageError(f"There is no keyword `{name}`.{did_you_mean(name, known)}")


def take_options(keywords: dict[str, Any], struct: type[msgspec.Struct]) -> dict[str, Any]:
    """Remove a struct's options from `keywords` and return them, with paths as text."""
    taken = {}
    for name, field in options_of(struct).items():
        if name in keywords:
            value = keywords.pop(name)
            if field.option.is_path and isinstance(value, str | os.PathLike):
                value = os.fspath(value) or None
            taken[name] = value
    return taken


def documents(options: Mapping[str, OptionField]) -> Callable[[Function], Function]:
    """A decorator that lists these keywords in a function's docstring, for `help()`."""

    def add_list(function: Function) -> Function:
        entries = "\n".join(map(_help_entry, options.values()))
        function.__doc__ = f"{inspect.getdoc(function)}\n\nKeywords:\n{entries}"
        return function

    return add_list


def _help_entry(field: OptionField) -> str:
    name = f"{field.name}={field.metavar}" if field.metavar else field.name
    sentences = [f"{name}: {field.option.help}"]
    if field.is_list:
        sentences.append("It takes a list.")
    if field.choices:
        sentences.append(f"Choose from {', '.join(field.choices)}.")
    if field.value_type is bool and field.is_optional:
        sentences.append("True means the first, and False the second.")
    text = " ".join(sentences)
    return textwrap.fill(text, _HELP_WIDTH, initial_indent=" " * 4, subsequent_indent=" " * 8)
