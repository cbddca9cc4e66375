"""`plymill fit`."""

import shlex
from pathlib import Path
from typing import Any

import click

from plymill.cli import options, queryflags


@click.command("fit", short_help="Learn to estimate a game's level from its moves.")
@options.lake
@options.output_file("The method file to write. The method takes its name.", required=True)
@options.analysis
@options.run
@options.filters
@queryflags.where
@queryflags.weighted
@queryflags.resources
@options.as_json
def command(output: Path, as_json: bool, **arguments: Any) -> None:
    """Learn to estimate the level of a game, in rating points, from both sides' play.

    The result is a method file that adds strength_NAME to player_games and players. The two sides
    of a game get nearly the same score, so it says little about which is the stronger. It is not a
    rating, and it does not detect cheating. Each speed has its own ratings, so fit one at a time.

    \b
    plymill fit --lake lake --speed blitz --output blitz.toml
    plymill compare --lake lake --speed blitz --method-file blitz.toml
    """
    from plymill.api.fitting import fit
    from plymill.base.formats import format_table
    from plymill.cli.output import write_json, write_lines, write_text
    from plymill.schemas.summaries import FitSummary, HeldOutError

    method, held_out, errors = fit(output=output, **arguments)
    if as_json:
        rows = tuple(HeldOutError(**row) for row in errors.to_pylist())
        write_json(FitSummary(method.name, held_out, rows))
        return
    write_lines(
        method.description, f"On {held_out:,} player-games of players that it never saw:", ""
    )
    write_text(format_table(errors))
    write_lines("", f"Use it with --method-file {shlex.quote(str(output))}.")
