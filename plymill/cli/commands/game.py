"""`plymill game`."""

import sys
from pathlib import Path
from typing import Any

import click

from plymill.cli import options
from plymill.review.options import GameOptions


@click.command(
    "game",
    short_help="Review one game: in the terminal, as PGN or as a web page.",
    epilog="""\b
Examples:
  plymill game j1dkb5dw --lake lake
  plymill game https://lichess.org/j1dkb5dw --lake lake --method pawnbook --output review.html""",
)
@click.argument("game_id", metavar="ID")
@options.lake
@options.declared(GameOptions)
@options.output("table", "pgn", "html", "json")
def command(output_format: str, output: Path | None, **arguments: Any) -> None:
    """Show one game's scores under every method, and its moves as one method judges them.

    ID is a game_id, or the game's URL.
    """
    from plymill.api.review import REVIEW_FORMATS, game
    from plymill.cli.output import write_json, write_text
    from plymill.review.pgn import for_terminal
    from plymill.review.terminal import review_text

    review, on_terminal = game(**arguments), not output and sys.stdout.isatty()
    if output_format == "json":
        write_json(review, output)
    elif output_format == "table":
        write_text(review_text(review, on_terminal=on_terminal), output)
    else:
        text = REVIEW_FORMATS[output_format](review)
        write_text(for_terminal(text) if on_terminal else text, output)
