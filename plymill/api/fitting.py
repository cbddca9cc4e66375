"""`plymill fit`."""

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
from plymill.pipeline.research.fitting.fitting import choose_sides, fit_method, held_out_errors
from plymill.schemas.method import Method
from plymill.schemas.studies import MEMORY_LIMIT


@retried_if_stale
def fit(
    lake: Location,
    analysis: Names,
    *,
    output: Path,
    run: Names = None,
    where: str | None = None,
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
        method = fit_method(connection, scope.snapshot, condition, name_for_file(output))
    with output_file(output) as stream:
        stream.write(method_toml(method).encode())
    with connected(replace(scope, methods=[*scope.methods, method]), *resources) as connection:
        [held_out] = choose_sides(connection, condition)["held_out"].to_pylist()
        return method, held_out, held_out_errors(connection, method)
