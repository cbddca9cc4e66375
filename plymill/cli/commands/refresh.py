"""`plymill refresh`."""

import click

from plymill.cli import options


@click.command("refresh", short_help="Read a lake's games again from their dumps; keep evals.")
@click.argument("dumps", nargs=-1, required=True, metavar="DUMP...")
@options.lake
@options.encoding
@options.as_json
def command(dumps: tuple[str, ...], lake: str, encoding: str | None, as_json: bool) -> None:
    """Correct the ids, tags and clocks of games that an earlier release read, in every analysis.

    Evals and layers are kept, and no game is added. It is safe to stop at any point.
    """
    from plymill.api.maintenance import refresh
    from plymill.base.errors import PlymillError
    from plymill.cli import output

    done = refresh(dumps, lake, encoding)
    if as_json:
        output.write_json(done)
    else:
        output.write_lines(
            f"Games in the dumps: {done.seen:,}. Of the lake's, {done.changed:,} changed, "
            f"{done.unchanged:,} were up to date, and {done.different:,} have other moves."
        )
    if done.problems:
        raise PlymillError("\n".join(done.problems))
