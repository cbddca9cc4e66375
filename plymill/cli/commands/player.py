"""`plymill player`."""

from pathlib import Path
from typing import Any

import click

from plymill.cli import options, studies
from plymill.studies.player.options import TABLE_NAMES, PlayerOptions


@click.command("player", short_help="One player's strengths and weaknesses, beside their peers.")
@click.argument("name")
@options.lake
@options.declared(PlayerOptions, without=("players",))
@studies.output(TABLE_NAMES, "html")
def command(table: str | None, output_format: str, output: Path | None, **question: Any) -> None:
    """Show how one player plays, beside other players of the same speed and rating.

    It opens with what to work on. It covers kinds of error, the trend, speeds, colours, phases,
    openings, chances and the clock, and lists the best and worst games and the costliest moves.
    Filters choose the peers' games too.

    \b
    plymill player NAME --lake lake
    plymill player NAME --lake lake --speed blitz --since 2024 --output player.html
    """
    from plymill.api.players import player

    studies.write_study(lambda: player(**question), table, output_format, output)
