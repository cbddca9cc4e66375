from typing import Any

import click
from click.core import ParameterSource

from plymill.cli import options
from plymill.cli.filters import filters

_COUNT = options.Count(min=1)
_WAYS_TO_GET_EVALS = ("preset", "nodes", "depth", "analyse_nodes", "evals", "analysis")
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
@options.option(
    "--preset",
    type=click.Choice(["bulk", "fine", "quick", "standard", "deep"]),
    help="bulk for means over many games, fine for single games. Default: standard.",
)
@click.option("--model", metavar="FILE", help="For bulk or fine: a model from `plymill tune`.")
@options.option("--nodes", type=_COUNT, metavar="N", help="Instead, N nodes on every position.")
@options.option("--depth", type=_COUNT, metavar="D", help="Instead, depth D on every position.")
@options.option(
    "--analyse-nodes",
    type=_COUNT,
    metavar="N",
    help="Instead, N nodes on every position, scored as by python-chess's `analyse`.",
)
@options.option(
    "--evals",
    type=click.Choice(["engine", "embedded"]),
    help="embedded: use the dump's own [%eval] comments, with no engine.",
)
@options.once("--analysis", metavar="NAME", help="Continue this analysis, or fail if it cannot be.")
@click.option("--positions", is_flag=True, help="Also store each position's hash and material.")
@click.option("--lines", is_flag=True, help="Also search each error more deeply, in three lines.")
@click.option("--maia", is_flag=True, help="--lines, and ask Maia how findable the best is.")
@options.option("--maia-weights", metavar="DIR", help="Default: where `plymill weights` puts them.")
@filters
@click.option("--sample", type=float, metavar="FRACTION", help="An unbiased sample: 0.01 is 1%.")
@click.option(
    "--sample-by", type=click.Choice(["game", "player"]), help="player: all games of some players."
)
@click.option("--sample-games", type=_COUNT, metavar="N", help="Instead, exactly N random games.")
@click.option(
    "--per-band", type=_COUNT, metavar="N", help="Instead, N games of each speed and rating band."
)
@click.option(
    "--sample-players", type=_COUNT, metavar="N", help="Instead, the games of N random players."
)
@click.option(
    "--games-per-player", type=_COUNT, metavar="K", help="At most K games for each sampled player."
)
@click.option(
    "--budget", metavar="TIME", help="Grade in random order for a time such as 8h, or until 06:30."
)
@click.option(
    "--from-run",
    metavar="RUN",
    multiple=True,
    help="In place of dumps, the games of this run. Repeatable.",
)
@options.seed("Which sample.")
@click.option("--limit", type=_COUNT, metavar="N", help="Only the first N selected games.")
@options.encoding
@click.option("--checksum", metavar="SHA256|FILE", help="A digest or a sha256sums.txt to check.")
@click.option("--rescan", is_flag=True, help="Read the dumps from the start, as after a repair.")
@options.engine
@options.jobs
@options.broker
@options.patience
@options.option(
    "--shard-games", type=_COUNT, metavar="N", help="Games in a task. Default: about 30 s of work."
)
@click.option("--dry-run", is_flag=True, help="Count the games and estimate the cost.")
@options.as_json
def command(dumps: tuple[str, ...], as_json: bool, **arguments: Any) -> None:
    """Ingest, analyse and commit. Run it again to resume: no game is searched twice.

    A DUMP is a file, a folder, a glob, a URL, or - for standard input. It holds PGN, a Parquet
    or CSV table of games, Lichess's NDJSON, or a Chess.com archive, compressed or not.

    With no DUMP or --from-run, --positions, --lines and --maia are added to the lake's games.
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
        click.echo(summary.closing_words(outcome))
    if failure:
        raise PlymillError(failure)


def _outranked_ways(context: click.Context) -> set[str]:
    """So that `--nodes` overrides a `preset` in the settings file instead of clashing with it."""
    given = {way: value for way in _WAYS_TO_GET_EVALS if (value := context.params[way])}
    ranks = {way: _RANKS.index(context.get_parameter_source(way)) for way in given}
    # `--evals engine` leaves open which search, so it outranks none.
    deciding = [rank for way, rank in ranks.items() if (way, given[way]) != ("evals", "engine")]
    return {way for way, rank in ranks.items() if rank > min(deciding, default=rank)}
