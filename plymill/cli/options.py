"""Making click's flags from declared options, and the flags for the lake and the output."""

import datetime
import functools
import logging
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click
import msgspec
from click.core import ParameterSource

from plymill.base.errors import UsageError
from plymill.base.outputs import check_output
from plymill.pipeline.ingest.selection.arguments import parse_day
from plymill.schemas.grade_options import GradeOptions
from plymill.schemas.option import OptionField, options_of

Command = Callable[..., Any]
Decorator = Callable[[Command], Command]

_FORMATS_BY_EXTENSION = {"text": "table", "txt": "table", "htm": "html"}

_log = logging.getLogger(__name__)


class Count(click.IntRange):
    name = "whole number"  # in "'10k' is not a valid ...", where click says "integer range"


def option(*names: str, **attributes: Any) -> Decorator:
    """A flag that can also be set as `PLYMILL_<FLAG>`, or as `<flag>` in the settings file."""
    variable = "PLYMILL_" + names[0].split("/")[0].lstrip("-").replace("-", "_").upper()
    return click.option(*names, envvar=variable, **attributes)


def stacked(*decorators: Decorator) -> Decorator:
    """Several flags as one decorator, shown by `--help` in the order given."""
    return lambda command: functools.reduce(lambda f, add: add(f), reversed(decorators), command)


def announced(*names: str, **attributes: Any) -> Decorator:
    """An `option` for files that change results. The log names those that a setting supplies."""

    def announce(context: click.Context, flag: click.Parameter, value: Any) -> Any:
        source = context.get_parameter_source(flag.name or "")
        if source in (ParameterSource.ENVIRONMENT, ParameterSource.DEFAULT_MAP):
            origin = flag.envvar if source is ParameterSource.ENVIRONMENT else "the settings file"
            for file in value if flag.multiple else [value]:
                _log.info("Using %s %s, from %s.", names[0], file, origin)
        return value

    return option(*names, callback=announce, **attributes)


def once(name: str, **attributes: Any) -> Decorator:
    """A flag that is refused if it is repeated, where click would keep the last value."""

    def only(_context: click.Context, _flag: click.Parameter, values: tuple[object, ...]) -> object:
        if len(set(values)) > 1:
            given = " and ".join(map(str, values))
            raise click.UsageError(f"{name} takes one value here, not {given}.")
        return next(iter(values), None)

    return click.option(name, multiple=True, callback=only, **attributes)


def several(flag: str, name: str, words: tuple[str, ...], description: str) -> Decorator:
    """A flag that takes some of a few words, repeated or with commas."""

    def split(_context: click.Context, _flag: click.Parameter, given: tuple[str, ...]) -> list[str]:
        chosen = [word.strip().lower() for each in given for word in each.split(",")]
        for word in chosen:
            if word not in words:
                raise click.BadParameter(f"'{word}' is not one of {', '.join(words)}.")
        return chosen

    help_text = f"{description}: {', '.join(words)}."
    return click.option(flag, name, multiple=True, metavar="A,B", callback=split, help=help_text)


def declared(struct: type[msgspec.Struct], *only: str, without: tuple[str, ...] = ()) -> Decorator:
    """Make the flags of a struct's options: all of them, or those that `only` names."""
    fields = options_of(struct)
    return stacked(*(_flag_of(fields[name]) for name in only or fields if name not in without))


def _flag_of(field: OptionField, *, required: bool = False) -> Decorator:
    flag, name, help_text = field.flag, field.name, field.option.help
    add_flag: Callable[..., Decorator] = click.option
    if field.option.is_setting:
        add_flag = announced if field.option.is_announced else option
    if field.value_type is bool and field.default is not False:
        return add_flag(
            f"{flag}/{field.opposite_flag}", name, default=field.default, help=help_text
        )
    if field.value_type is bool:
        spellings = filter(None, (flag, field.option.other_spelling))
        return add_flag(*spellings, name, is_flag=True, help=help_text)
    if field.is_list and field.choices:
        return several(flag, name, field.choices, help_text.removesuffix("."))
    value = {"type": _value_type(field), "metavar": field.metavar, "required": required}
    if field.is_list:
        return add_flag(flag, name, multiple=True, help=f"{help_text} Repeatable.", **value)
    if field.option.refuses_repeats:
        return once(flag, help=help_text, **value)
    return add_flag(flag, name, help=help_text, **value)


def _value_type(field: OptionField) -> Any:
    minimum = field.option.minimum
    if field.option.is_path:
        return click.Path(
            file_okay=field.metavar != "DIR", dir_okay=field.metavar != "FILE", readable=False
        )
    if field.choices:
        return click.Choice(field.choices)
    if field.value_type is datetime.date:
        return _Day(field)
    if field.value_type is int:
        return Count(min=minimum or 0)
    if field.value_type is float and minimum is not None:
        return click.FloatRange(min=minimum)
    return field.value_type


class _Day(click.ParamType):  # type: ignore[type-arg]
    name = "date"

    def __init__(self, field: OptionField) -> None:
        self._field = field

    def convert(self, value: Any, param: Any, ctx: Any) -> datetime.date:
        try:
            return parse_day(str(value), self._field)
        except UsageError as error:
            raise click.BadParameter(str(error)) from None


def running_command() -> str:
    """The name of the command that is running, such as `sql`, which signs the files it writes."""
    context = click.get_current_context(silent=True)
    return (context.find_root().invoked_subcommand if context else None) or ""


def output_file(
    description: str = "Write to this file instead of standard output.", *, required: bool = False
) -> Decorator:
    """Make the flag `--output`. A path that cannot be written fails before any work."""

    def check(_context: click.Context, _flag: click.Parameter, file: Path | None) -> Path | None:
        if file:
            check_output(file, running_command())
        return file

    return click.option(
        "--output",
        type=click.Path(dir_okay=False, readable=False, path_type=Path),
        required=required,
        is_eager=True,  # --format follows it
        callback=check,
        help=description,
    )


def output(*formats: str) -> Decorator:
    """Make `--format`, whose default follows the output file's extension, and `--output`."""

    def choose(context: click.Context, _: click.Parameter, chosen: str | None) -> str:
        file = context.params.get("output")
        extension = file.suffix[1:].lower() if isinstance(file, Path) else ""
        chosen = chosen or _FORMATS_BY_EXTENSION.get(extension, extension) or formats[0]
        if chosen not in formats:
            raise click.UsageError(
                f"'.{extension}' is not a format that this command writes. "
                f"Change the extension, or add --format {'|'.join(formats)}."
            )
        return chosen

    return stacked(
        click.option(
            "--format",
            "output_format",
            type=click.Choice(formats),
            callback=choose,
            help=f"Default: the output file's extension, else {formats[0]}.",
        ),
        output_file(),
    )


_lake = functools.partial(
    option, "--lake", metavar="LAKE", help="The lake: a folder or s3://bucket/prefix."
)
lake = _lake(required=True)
optional_lake = _lake()
engine = declared(GradeOptions, "engine")
broker = declared(GradeOptions, "broker")
required_broker = _flag_of(options_of(GradeOptions)["broker"], required=True)
encoding = declared(GradeOptions, "encoding")
as_json = click.option(
    "--json", "as_json", is_flag=True, help="Print one JSON object instead of text."
)
