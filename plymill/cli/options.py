"""Flags that several commands share, so that they are spelled alike everywhere."""

import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

Command = Callable[..., Any]
Decorator = Callable[[Command], Command]


def option(*names: str, **attributes: Any) -> Decorator:
    """A flag that can also be set as `PLYMILL_<FLAG>`, or as `<flag>` in the settings file."""
    variable = "PLYMILL_" + names[0].split("/")[0].lstrip("-").replace("-", "_").upper()
    return click.option(*names, envvar=variable, **attributes)


def stacked(*decorators: Decorator) -> Decorator:
    """Several flags as one decorator, shown by `--help` in the order given."""
    return lambda command: functools.reduce(lambda f, add: add(f), reversed(decorators), command)


def output(*formats: str) -> Decorator:
    """`--format`, whose default follows the output file's extension, and `--output`."""

    def choose(context: click.Context, _: click.Parameter, chosen: str | None) -> str:
        file = context.params.get("output")
        extension = file.suffix.lstrip(".").lower() if isinstance(file, Path) else ""
        return chosen or (extension if extension in formats else formats[0])

    return stacked(
        click.option(
            "--format",
            "output_format",
            type=click.Choice(formats),
            callback=choose,
            help=f"Default: the output file's extension, else {formats[0]}.",
        ),
        click.option(
            "--output",
            type=click.Path(dir_okay=False, path_type=Path),
            is_eager=True,
            help="Write to this file instead of standard output.",
        ),
    )


_lake = functools.partial(
    option, "--lake", metavar="LAKE", help="The lake: a folder or s3://bucket/prefix."
)
lake = _lake(required=True)
optional_lake = _lake()
analysis = option(
    "--analysis", metavar="NAME", help="One analysis, by any unique part of its name."
)
run = option("--run", metavar="ID", help="Only the games that this run selected.")
method_files = option(
    "--method-file",
    "method_files",
    multiple=True,
    type=click.Path(dir_okay=False, path_type=Path),
    help="A TOML file that describes a grading method of your own. Repeatable.",
)
engine = option("--engine", metavar="PATH", help="Stockfish's executable. Default: look for it.")
jobs = option(
    "--jobs", type=click.IntRange(min=1), metavar="N", help="Processes. Default: one per core."
)
broker = option("--broker", metavar="URL", help="Redis, as redis://host:6379/0 or rediss://...")
as_json = click.option(
    "--json", "as_json", is_flag=True, help="Print one JSON object instead of text."
)
patience = option(
    "--patience",
    type=click.FloatRange(min=0),
    metavar="SECONDS",
    help="How long to wait for a fit worker or for the broker's return. Default: 600.",
)
