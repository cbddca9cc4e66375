"""What the statistical commands share: their flags, and printing results."""

import logging
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

import click

from plymill.base.errors import IncompleteError
from plymill.cli import options, queryflags
from plymill.schemas.studies import CHART_FORMATS, LIST_TABLES, MEMORY_LIMIT

if TYPE_CHECKING:
    from plymill.api.studies import Results

_log = logging.getLogger(__name__)

resources = options.stacked(
    options.option(
        "--memory-limit",
        metavar="SIZE",
        help=f"DuckDB's memory. Beyond it, DuckDB uses the disk. Default: {MEMORY_LIMIT}.",
    ),
    options.option(
        "--temp-directory",
        type=click.Path(file_okay=False, path_type=Path),
        help="The folder for that data. Default: TMPDIR, else /var/tmp.",
    ),
)

pseudonyms = options.stacked(
    click.option(
        "--pseudonymise",
        "--pseudonymize",
        is_flag=True,
        help="Replace names and game ids by a keyed hash, and drop addresses, times of day, free "
        "tags and the dumps' names. Public games can still be found by their moves.",
    ),
    click.option(
        "--key-file",
        type=click.Path(dir_okay=False, path_type=Path),
        help="A file with a secret, to get the same pseudonyms each time. Default: a random key "
        "that is not stored.",
    ),
)
NOT_ANONYMOUS = (
    "Names and ids are pseudonyms, but this is not anonymous: a public game can still be found by "
    "its moves or its figures."
)


def question(ply_games: str) -> options.Decorator:
    return options.stacked(
        queryflags.scope,
        queryflags.method,
        options.filters,
        queryflags.where,
        queryflags.weighted,
        options.once(
            "--correct-with",
            metavar="ANALYSIS",
            help="Give the figures of this deeper analysis, which has graded a random subsample.",
        ),
        options.seed("Seed of every random split and draw."),
        click.option(
            "--ply-games",
            type=click.IntRange(min=1),
            metavar="N",
            help=f"Read the single moves of at most N random games. Default: {ply_games}.",
        ),
        resources,
    )


plan = options.stacked(
    click.option(
        "--plan", is_flag=True, help="Plan a larger study, with these games as its pilot."
    ),
    click.option(
        "--games",
        type=options.Count(min=1),
        metavar="N",
        help="With --plan: the games of that study. Default: ten times the pilot.",
    ),
    click.option(
        "--core-hours",
        type=float,
        metavar="H",
        help="With --plan: its CPU time, in place of --games.",
    ),
    click.option(
        "--population",
        type=options.Count(min=1),
        metavar="N",
        help="With --plan: the most games that it can have. Default: those of the pilot's dumps.",
    ),
    options.once(
        "--plan-for",
        metavar="FIGURE",
        help="With --plan: the figure to plan for. Give its statistic, and after colons any of its "
        "metric, subset and level, such as held_out_r2:acpl.",
    ),
)


def output(tables: tuple[str, ...], *more_formats: str) -> options.Decorator:
    return options.stacked(
        click.option(
            "--table",
            type=click.Choice(tables),
            metavar="NAME",
            help=f"Every row of one table: {', '.join(tables)}.",
        ),
        options.output("table", "csv", "json", *more_formats),
    )


def write_study(
    study: Callable[[], "Results"], table: str | None, output_format: str, output: Path | None
) -> None:
    if table and output_format == "html":
        raise click.UsageError("The page has every table. Leave out --table.")
    try:
        results = study()
    except IncompleteError as error:
        _write_results(error.summary, table, output_format, output)
        raise
    _write_results(results, table, output_format, output)


def _write_results(
    results: "Results", table: str | None, output_format: str, output: Path | None
) -> None:
    import pyarrow as pa

    from plymill.api.studies import image_of, page_of
    from plymill.cli.output import write_image, write_json, write_rows, write_text

    if table and table not in results.tables:
        raise click.UsageError("The table `plan` comes with --plan, and the others without it.")
    if not table and output_format == "table":
        write_text(str(results), output)
    elif not table and output_format == "json":
        document = {
            "findings": results.findings,
            "caveats": results.caveats,
            "provenance": results.provenance,
            "tables": {name: rows.to_pylist() for name, rows in results.tables.items()},
        }
        write_json(document, output)
    elif output_format == "html":
        write_text(page_of(results), output)
    elif output_format in CHART_FORMATS:
        _log_caveats(results)
        write_image(image_of(results, output_format), output)
    else:
        _log_caveats(results)
        named = (
            rows.add_column(0, "table", pa.repeat(name, len(rows)))
            for name, rows in results.tables.items()
            if name not in LIST_TABLES
        )
        write_rows(
            results.tables[table] if table else pa.concat_tables(named), output_format, output
        )


def _log_caveats(results: "Results") -> None:
    """For rows and charts, which have no place for them."""
    for caveat in results.caveats:
        _log.warning("%s", caveat)
