"""`plymill weights`."""

import click

from plymill.cli import options


@click.command("weights", short_help="Download the Maia weights that --maia needs.")
@options.option(
    "--maia-weights",
    metavar="DIR",
    help="Where to put them. Default: ~/.local/share/plymill/maia, where --maia looks.",
)
@click.option("--source", metavar="URL", help="A mirror of the official folder of files.")
@options.as_json
def command(maia_weights: str | None, source: str | None, as_json: bool) -> None:
    """Download the nine official Maia-1 networks (12 MB, GPL-3.0) and check their hashes.

    Files that are there and intact are left alone, so this also checks and repairs a folder.
    """
    from plymill.api.weights import fetch_weights
    from plymill.cli import output

    fetched = fetch_weights(maia_weights, source)
    if as_json:
        output.write_json(fetched)
    else:
        output.write_lines(
            f"The official Maia weights are in {fetched.folder}: {len(fetched.downloaded)} "
            f"downloaded, {len(fetched.already_there)} there already."
        )
