"""What the statistical commands share: choosing a table and a format, and printing."""

import logging
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

import click

from plymill.base.errors import IncompleteError
from plymill.cli import options
from plymill.schemas.studies import CHART_FORMATS, LIST_TABLES

if TYPE_CHECKING:
    from plymill.studies.render.results import Results

_log = logging.getLogger(__name__)

NOT_ANONYMOUS = (
    "Names and ids are pseudonyms, but this is not anonymous: a public game can still be found by "
    "its moves or its figures."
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

    from plymill.cli.output import write_image, write_json, write_rows, write_text
    from plymill.studies.render.results import image_of, page_of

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
    """Log the caveats, because rows and charts have no place for them."""
    for caveat in results.caveats:
        _log.warning("%s", caveat)
