"""Flags that several commands share, so that they are spelled alike everywhere."""

import functools
import logging
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from plymill.base.writing import check_output

Command = Callable[..., Any]
Decorator = Callable[[Command], Command]

_FORMAT_ALIASES = {"text": "table", "txt": "table", "htm": "html"}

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

    def only(
        _context: click.Context, _flag: click.Parameter, values: tuple[str, ...]
    ) -> str | None:
        if len(set(values)) > 1:
            raise click.UsageError(f"{name} takes one value here, not {' and '.join(values)}.")
        return next(iter(values), None)

    return click.option(name, multiple=True, callback=only, **attributes)


def seed(meaning: str) -> Decorator:
    kind = Count(min=0)
    return click.option("--seed", type=kind, default=0, metavar="N", help=f"{meaning} Default: 0.")


def output_file(
    description: str = "Write to this file instead of standard output.", *, required: bool = False
) -> Decorator:
    """`--output`. A path that cannot be written fails before any work."""

    def check(_context: click.Context, _flag: click.Parameter, file: Path | None) -> Path | None:
        if file:
            check_output(file)
        return file

    return click.option(
        "--output",
        type=click.Path(dir_okay=False, readable=False, path_type=Path),
        required=required,
        is_eager=True,  # --format follows it
        callback=check,
        help=description,
    )


class _Format(click.Choice[str]):
    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> str:
        return super().convert(_FORMAT_ALIASES.get(value, value), param, ctx)


def output(*formats: str) -> Decorator:
    """`--format`, whose default follows the output file's extension, and `--output`."""

    def choose(context: click.Context, _: click.Parameter, chosen: str | None) -> str:
        file = context.params.get("output")
        extension = file.suffix[1:].lower() if isinstance(file, Path) else ""
        chosen = chosen or _FORMAT_ALIASES.get(extension, extension) or formats[0]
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
            type=_Format(formats),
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
analysis = option(
    "--analysis", metavar="NAME", multiple=True, help="An analysis, by any unique part of its name."
)
# Like the filters, it cannot be a setting: a forgotten one would silently skew a result.
run = click.option(
    "--run", metavar="ID", multiple=True, help="Only the games that this run selected. Repeatable."
)
method_files = announced(
    "--method-file",
    "method_files",
    multiple=True,
    type=click.Path(dir_okay=False, path_type=Path),
    help="A TOML file that describes a grading method of your own. Repeatable.",
)
engine = option(
    "--engine", metavar="PATH", help="Stockfish's executable. Default: see `plymill engine list`."
)
jobs = option("--jobs", type=Count(min=1), metavar="N", help="Processes. Default: one per core.")
broker = option("--broker", metavar="URL", help="Redis, as redis://host:6379/0 or rediss://...")
encoding = click.option(
    "--encoding",
    metavar="NAME",
    help="The code page of PGN files, such as cp1251. None is guessed.",
)
as_json = click.option(
    "--json", "as_json", is_flag=True, help="Print one JSON object instead of text."
)
patience = option(
    "--patience",
    type=click.FloatRange(min=0),
    metavar="SECONDS",
    help="How long to wait for a worker, Redis, S3 or a web server. Default: 600.",
)
