"""`plymill views`."""

from pathlib import Path
from typing import Any

import click

from plymill.cli import options
from plymill.schemas.query_options import (
    ScopeOptions,
)


@click.command("views", short_help="Write the views as a script for the DuckDB shell.")
@options.lake
@options.declared(ScopeOptions)
@options.output_file()
def command(output: Path | None, **scope: Any) -> None:
    """Write the views and macros as a script for the stock DuckDB shell.

    \b
      plymill views --lake lake --output views.sql
      duckdb -init views.sql
    """
    from plymill.api.querying import export_script
    from plymill.cli.output import write_text

    write_text(export_script(**scope), output)
