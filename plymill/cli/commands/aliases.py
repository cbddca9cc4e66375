"""`plymill aliases`."""

from pathlib import Path
from typing import Any

import click

from plymill.base.plaintext import counted
from plymill.cli import options
from plymill.schemas.query_options import AliasOptions


@click.command("aliases", short_help="Draft a file that joins the spellings of players' names.")
@options.lake
@options.declared(AliasOptions)
@options.output_file()
def command(output: Path | None, **arguments: Any) -> None:
    """Write a draft of the CSV file for --aliases, from names that are probably one player's.

    Each row says that `alias` is `player`. Where it could be another person, `player` is empty and
    the row has no effect. Read the draft before you use it.

    \b
      plymill aliases --lake lake --output aliases.csv
      plymill player "Anand, Viswanathan" --lake lake --aliases aliases.csv
    """
    from plymill.api.aliases import alias_draft
    from plymill.cli.output import write_rows

    draft = alias_draft(**arguments)
    write_rows(draft, "csv", output)
    undecided = draft["player"].null_count
    click.echo(
        f"The draft joins {counted(len(draft) - undecided, 'spelling')} to another, and leaves "
        f"{undecided:,} for you to decide. Read it, and then give it to --aliases.",
        err=True,
    )
