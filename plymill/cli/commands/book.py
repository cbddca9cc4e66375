"""`plymill book`."""

from pathlib import Path
from typing import Any

import click

from plymill.cli import options
from plymill.schemas.training_options import BookOptions


@click.command("book", short_help="Build an opening book from dumps.")
@click.argument("dumps", metavar="DUMP...", nargs=-1, required=True)
@options.output_file("The Polyglot file to write.", required=True)
@options.declared(BookOptions)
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
