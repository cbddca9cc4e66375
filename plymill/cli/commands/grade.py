from typing import Any

import click
from click.core import ParameterSource

from plymill.cli import options
from plymill.schemas.grade_options import GradeOptions

_WAYS_TO_GET_EVALS = ("preset", "nodes", "depth", "evals", "analysis")
_RANKS = (ParameterSource.COMMANDLINE, ParameterSource.ENVIRONMENT, ParameterSource.DEFAULT_MAP)


@click.command(
    "grade",
    short_help="Grade the games of dumps into a lake.",
    epilog="""\b
Examples:
  plymill grade games.pgn --lake lake
  plymill grade 2024-03.pgn.zst --lake lake --evals embedded
  plymill grade 2024-03.pgn.zst --lake lake --preset bulk --speed blitz --sample 0.001
  plymill grade 2024-*.pgn.zst --lake lake --preset bulk --per-band 1000 --budget 8h
  plymill grade --from-run 3fa2c1 --lake lake --preset standard --sample 0.05
  plymill grade --lake lake --maia""",
)
@click.argument("dumps", nargs=-1, metavar="DUMP...")
@options.option(
    "--lake",
    metavar="LAKE",
    required=True,
    help="Where results go: a folder, made if it is absent, or s3://bucket/prefix.",
)
@options.declared(GradeOptions)
@click.option("--dry-run", is_flag=True, help="Count the games and estimate the cost.")
@options.as_json
def command(dumps: tuple[str, ...], as_json: bool, **arguments: Any) -> None:
    """Ingest, analyse and commit. Run it again to resume: no game is searched twice.

    A DUMP is a file, a folder, a glob, a URL, or - for standard input. It holds PGN, a Parquet
    or CSV table of games, Lichess's NDJSON, or a Chess.com archive, compressed or not.

    With no DUMP or --from-run, layers such as --positions are added to the lake's games. Then
    --run, --where, filters, --sample and --sample-games choose among those games.
    """
    from plymill.api.grading import grade
    from plymill.base.errors import IncompleteError, PlymillError, StoppedError
    from plymill.cli import output, progress, summary

    outranked = _outranked_ways(click.get_current_context())
    given = {k: v for k, v in arguments.items() if v is not None and k not in outranked}
    failure = None
    try:
        with progress.shown() as show:
            outcome = grade(dumps or None, **given, _on_progress=show)
    except (IncompleteError, StoppedError) as error:
        outcome, failure = error.summary, str(error)
    if as_json:
        output.write_json(outcome)
    else:
        click.echo(summary.summary_text(outcome))
    if failure:
        raise PlymillError(failure)


def _outranked_ways(context: click.Context) -> set[str]:
    """Name the ways to get evals that a later source of settings overrides.

    So `--nodes` replaces a `preset` in the settings file instead of clashing with it.
    """
    given = {way: value for way in _WAYS_TO_GET_EVALS if (value := context.params[way])}
    ranks = {way: _RANKS.index(context.get_parameter_source(way)) for way in given}
    # `--evals engine` leaves open which search, so it outranks none.
    deciding = [rank for way, rank in ranks.items() if (way, given[way]) != ("evals", "engine")]
    return {way for way, rank in ranks.items() if rank > min(deciding, default=rank)}
