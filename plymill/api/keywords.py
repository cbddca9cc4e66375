"""The keywords of the public functions. Each is a flag of the command of the same name."""

import datetime
import functools
import inspect
import numbers
import os
import textwrap
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, TypeVar, cast

import msgspec

from plymill.api.declared_keywords import GradeOptionKeywords
from plymill.base.checking import did_you_mean
from plymill.base.errors import UsageError
from plymill.pipeline.ingest.selection.arguments import make_filters, parse_day
from plymill.schemas.option import OptionField, nested_structs, options_of
from plymill.schemas.selection import Filters
from plymill.schemas.tasks import Progress

Names = str | Sequence[str] | None  # of runs or analyses, each by any unique part
Function = TypeVar("Function", bound=Callable[..., Any])
Options = TypeVar("Options", bound=msgspec.Struct)

_HELP_WIDTH = 92
_LARGEST_COUNT = 2**63 - 1  # DuckDB's BIGINT


class GradeKeywords(GradeOptionKeywords, total=False):
    """The keywords of `grade`, but for `dry_run`, which decides the type of the result."""

    _on_progress: Callable[[Progress], None]


def listed(names: Names) -> list[str]:
    """Return one name or several as a list, without the empty ones."""
    return [name for name in ([names] if isinstance(names, str) else names or ()) if name]


def takes(*structs: type[msgspec.Struct]) -> Callable[[Function], Function]:
    """A decorator for a function whose `**keywords` are the options of these structs.

    It lists them in the docstring, for `help()`, and refuses any other keyword with advice.
    """
    options = options_of(*structs)

    def decorate(function: Function) -> Function:
        parameters = inspect.signature(function).parameters.values()
        known = [*options, *(each.name for each in parameters if each.kind != each.VAR_KEYWORD)]

        @functools.wraps(function)
        def checking(*arguments: Any, **keywords: Any) -> Any:
            for name, value in keywords.items():
                if name not in known and not name.startswith("_") and value is not None:
                    raise UsageError(f"There is no keyword `{name}`.{did_you_mean(name, known)}")
            return function(*arguments, **keywords)

        entries = "\n".join(map(_help_entry, options.values()))
        checking.__doc__ = f"{inspect.getdoc(function)}\n\nKeywords:\n{entries}"
        return cast(Function, checking)

    return decorate


def read_options(struct: type[Options], keywords: Mapping[str, object], **more: object) -> Options:
    """Check a caller's keywords and return them as a struct. None means an option's default."""
    options = options_of(struct)
    given = {k: v for k, v in {**keywords, **more}.items() if k in options and v is not None}
    if struct is Filters:
        return cast(Options, make_filters(given))
    nested, values = nested_structs(struct), {}
    for name in struct.__struct_fields__:
        if name in given and name not in nested:
            values[name] = _checked(given[name], options[name])
    values |= {name: read_options(inner, given) for name, inner in nested.items()}
    return struct(**values)


def _checked(value: object, field: OptionField) -> object:
    """Return a value as its struct stores it. One item may stand for a list."""
    if field.value_type is datetime.date:
        return parse_day(str(value), field)
    if not field.is_list:
        return _checked_item(value, field)
    items = value if isinstance(value, Iterable) and not isinstance(value, str) else [value]
    return tuple(_checked_item(item, field) for item in items)


def _checked_item(value: Any, field: OptionField) -> object:
    least = field.option.minimum
    if field.option.is_path:
        if isinstance(value, str | os.PathLike):
            return os.fspath(value)
        expected = "a path"
    elif field.choices:
        if value in field.choices:
            return value
        expected = " or ".join(field.choices)
    elif field.value_type is bool:
        if value in (True, False):
            return bool(value)
        expected = "True or False"
    elif field.value_type is int:
        if isinstance(value, numbers.Integral) and (
            least is None or least <= int(value) <= _LARGEST_COUNT
        ):
            return int(value)
        expected = "a whole number" if least is None else f"a whole number of {least} or more"
    elif field.value_type is float:
        if isinstance(value, numbers.Real) and (least is None or least <= float(value)):
            return float(value)
        expected = "a number" if least is None else f"a number of {least} or more"
    elif isinstance(value, str):
        return value
    else:
        expected = "text"
    raise UsageError(f"`{field.name}` must be {expected}, not {value!r}.")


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
