"""`plymill fit`."""

import shlex
from pathlib import Path
from typing import Any

import click

from plymill.cli import options
from plymill.studies.fit.options import FitOptions


@click.command("fit", short_help="Learn to estimate a game's level from its moves.")
@options.lake
@options.output_file("The method file to write. The method takes its name.", required=True)
@options.declared(FitOptions)
@options.as_json
def command(output: Path, as_json: bool, **arguments: Any) -> None:
    """Learn to estimate the level of a game, in rating points, from both sides' play.

    The result is a method file that adds strength_NAME to player_games and players. The two sides
    of a game get nearly the same score, so it says little about which is the stronger. It is not a
    rating, and it does not detect cheating. Each speed has its own ratings, so fit one at a time.

    With --skill it adds skill_NAME instead: the metric skill, with these players as its zero.

    \b
    plymill fit --lake lake --speed blitz --output blitz.toml
    plymill compare --lake lake --speed blitz --method-file blitz.toml
    """
    import msgspec
    import pyarrow as pa

    from plymill.api.fitting import fit
    from plymill.base.formats import format_table
    from plymill.cli.output import write_json, write_lines, write_text

    summary = fit(output=output, **arguments)
    if as_json:
        write_json(summary)
        return
    write_lines(
        summary.description,
        f"On {summary.held_out:,} player-games of players that it never saw:",
        "",
    )
    write_text(format_table(pa.Table.from_pylist(msgspec.to_builtins(summary.errors))))
    write_lines("", f"Use it with --method-file {shlex.quote(str(output))}.")
