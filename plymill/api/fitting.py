"""`plymill fit`."""

import logging
from dataclasses import replace
from pathlib import Path
from typing import Unpack

import pyarrow as pa

from plymill.api.keywords import FilterKeywords, Names
from plymill.api.querying import connected, open_scope, retried_if_stale, sole_analysis
from plymill.base.writing import output_file
from plymill.pipeline.grading.catalog import method_toml, name_for_file
from plymill.pipeline.ingest.selection.arguments import make_filters
from plymill.pipeline.lake.store import Location
from plymill.pipeline.query.filters import filter_condition
from plymill.pipeline.research.fitting.fitting import fit_method, held_out_errors
from plymill.pipeline.research.fitting.sides import cautions, choose_sides
from plymill.schemas.method import Method
from plymill.schemas.studies import MEMORY_LIMIT

_log = logging.getLogger(__name__)


@retried_if_stale
def fit(
    lake: Location,
    analysis: Names,
    *,
    output: Path,
    run: Names = None,
    where: str | None = None,
    weighted: bool = True,
    memory_limit: str | None = None,
    temp_directory: Location | None = None,
    **filters: Unpack[FilterKeywords],
) -> tuple[Method, int, pa.Table]:
    """Write the method. Returns it, the number of held-out player-games, and the errors on them."""
    scope = open_scope(lake, analysis, run=run)
    sole_analysis(scope)
    condition = filter_condition(make_filters(filters), scope.snapshot.analyses[0], where)
    resources = memory_limit or MEMORY_LIMIT, temp_directory
    with connected(scope, *resources) as connection:
        sides = choose_sides(connection, condition, weighted=weighted)
        for caution in cautions(connection, scope.snapshot, sides):
            _log.warning("%s", caution)
        method = fit_method(connection, scope.snapshot, sides, name_for_file(output))
    with output_file(output) as stream:
        stream.write(method_toml(method).encode())
    with connected(replace(scope, methods=[*scope.methods, method]), *resources) as connection:
        choose_sides(connection, condition, weighted=weighted)
        return method, sides.held_out, held_out_errors(connection, method)
