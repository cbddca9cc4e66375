"""`plymill methods`."""

from pathlib import Path

import click

from plymill.cli import options
from plymill.schemas.query_options import MethodOptions


@click.group("methods")
def command() -> None:
    """List the grading methods, or print one as a file to edit."""


@command.command("list")
@options.declared(MethodOptions, "method_files")
@options.output("table", "csv", "json")
def list_methods(method_files: tuple[str, ...], output_format: str, output: Path | None) -> None:
    """List the built-in methods and your own."""
    from plymill.api import methods
    from plymill.cli.output import write_rows

    write_rows(methods.list_methods(method_files), output_format, output)


@command.command("show")
@click.argument("name")
@options.declared(MethodOptions, "method_files")
def show(name: str, method_files: tuple[str, ...]) -> None:
    """Print every parameter of a method as TOML.

    To make your own, save this, change `name` and the values that you want, and pass the file to
    any command as --method-file. Keys that you delete keep Lichess's values.
    `plymill methods show skill` prints the model of the metric skill.
    """
    from plymill.api.methods import method_text
    from plymill.cli.output import write_text

    write_text(method_text(name, method_files))
