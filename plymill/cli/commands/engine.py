"""`plymill engine install` and `plymill engine list`."""

from typing import Any

import click

from plymill.cli import options
from plymill.schemas.host_options import (
    InstallOptions,
)


@click.group("engine")
def command() -> None:
    """Install Stockfish for this CPU, and list the engines here."""


@command.command("install", short_help="Install Stockfish 17.1, built for this CPU.")
@options.declared(InstallOptions)
@options.as_json
def install(as_json: bool, **choices: Any) -> None:
    """Install Stockfish 17.1, built for this CPU, in your own folder. It needs no root.

    On Debian it is compiled from the source package, which takes two minutes. Elsewhere the
    official release file is downloaded. It becomes the default engine, but a lake's existing
    analyses keep the engine that they started with.
    """
    from plymill.api.engines import install_engine, is_found_by_default
    from plymill.cli import output

    installed = install_engine(**choices)
    if as_json:
        output.write_json(installed)
        return
    folder = choices["folder"]
    state = "was already" if installed.already_there else "is"
    output.write_lines(
        f"{installed.name} {state} installed at {installed.path}.",
        "New analyses use it; those that a lake already has keep their engine."
        if is_found_by_default(installed)
        else f"To use it, set PLYMILL_ENGINE_DIR={folder}, or give its path to --engine.",
    )


@command.command("list", short_help="List the engines here, in the order of preference.")
@options.engine
@options.as_json
def list_(engine: str | None, as_json: bool) -> None:
    """List the engines here, in the order in which commands prefer them."""
    import pyarrow as pa

    from plymill.api.engines import EngineList, list_engines
    from plymill.base.formats import format_table
    from plymill.cli import output

    engines = list_engines(engine)
    if as_json:
        output.write_json(EngineList(engines))
    elif not engines:
        output.write_lines("There is no engine here. Run `plymill engine install`.")
    else:
        rows = [
            {
                "engine": each.name or "does not work",
                "probe": each.probe or "",
                "default": "yes" if each.default else "",
                "path": each.path,
            }
            for each in engines
        ]
        output.write_text(format_table(pa.Table.from_pylist(rows)))
        output.write_lines(*(each.problem for each in engines if each.problem))
