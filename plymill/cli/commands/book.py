"""`plymill book`."""

from pathlib import Path
from typing import Any

import click

from plymill.cli import options


def _count(flag: str, default: int, text: str, minimum: int = 1) -> options.Decorator:
    kind = click.IntRange(min=minimum)
    return click.option(flag, type=kind, default=default, show_default=True, metavar="N", help=text)


@click.command("book", short_help="Build an opening book from dumps.")
@click.argument("dumps", metavar="DUMP...", nargs=-1, required=True)
@options.output_file("The Polyglot file to write.", required=True)
@_count("--min-rating", 1800, "Both players are rated N or more. 0 takes every game.", minimum=0)
@_count("--min-games", 10, "Keep a move only if at least N games played it.")
@_count("--book-plies", 24, "Keep only the first N plies of each game.")
@click.option(
    "--max-loss",
    type=click.FloatRange(0, 100, min_open=True),
    default=10,
    show_default=True,
    metavar="POINTS",
    help="Leave out moves that lose this much win percent; 10 is Lichess's mistake.",
)
@_count("--nodes", 50_000, "The engine searches each position for N nodes.")
@_count("--limit", 500_000, "Read at most N selected games.")
@options.engine
def command(dumps: tuple[str, ...], output: Path, **settings: Any) -> None:
    """Build an opening book from dumps: the sound moves that strong players choose often.

    Use it in queries with --book FILE; no game is searched again.
    """
    from plymill.api.books import make_book
    from plymill.base.plaintext import printable
    from plymill.cli.output import destination

    with destination(output) as stream:
        book = make_book(dumps, **settings)
        stream.write(book.polyglot)
    click.echo(
        f"Wrote {book.moves:,} moves from {book.games:,} games to {printable(str(output))}; "
        f"{book.errors:,} frequent moves were errors and left out."
    )
