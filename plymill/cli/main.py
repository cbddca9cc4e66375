"""The `plymill` command: its subcommands, and how failures become exit codes."""

import functools
import gc
import importlib
import itertools
import os
import sys
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NoReturn

import click

from plymill import __version__
from plymill.base.errors import PlymillError, UsageError
from plymill.cli import commands, logs, settings
from plymill.workers.host import limit_library_resources

# With the usual 700, a tenth of the time of all imports goes into searching for garbage.
_OBJECTS_BETWEEN_COLLECTIONS = 50_000

_SECTIONS = {
    "Grade": ("grade", "nightly", "worker", "doctor", "engine", "tune", "weights"),
    "Query": ("sql", "game", "player", "drills", "views", "aliases"),
    "Study": (
        "estimate",
        "compare",
        "calibrate",
        "report",
        "fit",
        "fidelity",
        "sensitivity",
        "methods",
        "metrics",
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
_NAMES = tuple(itertools.chain(*_SECTIONS.values()))


class _Commands(Mapping[str, click.Command]):
    """The commands by name. Each is imported when it is first asked for, to start quickly."""

    def __getitem__(self, name: str) -> click.Command:
        if name not in _NAMES:
            raise KeyError(name)
        return _command(name)

    def __iter__(self) -> Iterator[str]:
        return iter(_NAMES)

    def __len__(self) -> int:
        return len(_NAMES)


@functools.cache
def _command(name: str) -> click.Command:
    command: click.Command = importlib.import_module(f"{commands.__name__}.{name}").command
    for leaf in command.commands.values() if isinstance(command, click.Group) else [command]:
        leaf.params += [settings.OPTION, logs.OPTION]
    return command


class _Sectioned(click.Group):
    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, names in _SECTIONS.items():
            with formatter.section(title):
                formatter.write_dl(
                    [(f"{name:<11}", self.commands[name].get_short_help_str(70)) for name in names]
                )


@click.group(
    cls=_Sectioned,
    commands=_Commands(),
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


def _fail(message: str, code: int) -> NoReturn:
    logs.report_failure(message)
    sys.exit(code)


def main() -> None:
    limit_library_resources()
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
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
