"""The `plymill` command: its subcommands, and how failures become exit codes."""

import importlib
import itertools
import os
import sys
from pathlib import Path
from typing import NoReturn

import click

from plymill import __version__
from plymill.base.errors import PlymillError, UsageError
from plymill.cli import commands, logs, settings
from plymill.workers.host import limit_library_resources

_SECTIONS = {
    "Grade": ("grade", "nightly", "worker", "doctor", "engine", "tune", "weights"),
    "Query": ("sql", "game", "player", "drills", "views"),
    "Study": (
        "estimate",
        "compare",
        "calibrate",
        "report",
        "fit",
        "fidelity",
        "sensitivity",
        "methods",
        "book",
    ),
    "Look after a lake": (
        "status",
        "verify",
        "compact",
        "refresh",
        "analyses",
        "export",
        "delete",
        "undelete",
    ),
}


class _Sectioned(click.Group):
    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, names in _SECTIONS.items():
            with formatter.section(title):
                formatter.write_dl(
                    [(f"{name:<11}", self.commands[name].get_short_help_str(70)) for name in names]
                )


@click.group(
    cls=_Sectioned,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    epilog="""\b
Start with:
  plymill grade games.pgn --lake lake
  plymill sql "SELECT player, acpl, accuracy_lichess FROM player_games" --lake lake

Settings come from flags, then PLYMILL_* variables, then the settings file.
Exit codes: 0 done, 1 failed or incomplete, 2 wrong usage.""",
)
@click.version_option(__version__, prog_name="plymill", message="%(prog)s %(version)s")
def plymill() -> None:
    """Grade chess archives with Stockfish into Parquet, and query them with DuckDB."""


def _add_commands() -> None:
    for name in itertools.chain(*_SECTIONS.values()):
        command = importlib.import_module(f"{commands.__name__}.{name}").command
        plymill.add_command(command)
        leaves = command.commands.values() if isinstance(command, click.Group) else [command]
        for leaf in leaves:
            leaf.params += [settings.OPTION, logs.OPTION]


def _fail(message: str, code: int) -> NoReturn:
    logs.report_failure(message)
    sys.exit(code)


def main() -> None:
    limit_library_resources()
    try:
        sys.exit(plymill.main(prog_name="plymill", standalone_mode=False))
    except click.ClickException as error:
        error.show()
        sys.exit(error.exit_code)
    except (click.Abort, KeyboardInterrupt):
        _fail("Interrupted.", 1)
    except PlymillError as error:
        _fail(str(error), 2 if isinstance(error, UsageError) else 1)
    except OSError as error:
        where = f": {Path(os.fsdecode(error.filename))}" if error.filename else ""
        _fail(f"{error.strerror or error}{where}. Fix that and run the same command again.", 1)


_add_commands()
