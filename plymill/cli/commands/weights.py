"""`plymill weights`."""

from typing import Any

import click

from plymill.cli import options
from plymill.schemas.host_options import (
    WeightsOptions,
)


@click.command("weights", short_help="Download the Maia weights that --maia needs.")
@options.declared(WeightsOptions)
@options.as_json
def command(as_json: bool, **choices: Any) -> None:
    """Download the nine official Maia-1 networks (12 MB, GPL-3.0) and check their hashes.

    Files that are there and intact are left alone, so this also checks and repairs a folder.
    """
    from plymill.api.weights import fetch_weights
    from plymill.cli import output

    fetched = fetch_weights(**choices)
    if as_json:
        output.write_json(fetched)
    else:
        output.write_lines(
            f"The official Maia weights are in {fetched.folder}: {len(fetched.downloaded)} "
            f"downloaded, {len(fetched.already_there)} there already."
        )
