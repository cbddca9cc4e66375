"""`plymill methods` and `plymill sensitivity`, which need no lake."""

from collections.abc import Iterable

import pyarrow as pa

from plymill.api.keywords import read_options, takes
from plymill.pipeline.grading import catalog
from plymill.pipeline.grading.sensitivity import sensitivity_study
from plymill.pipeline.lake.store import Location
from plymill.pipeline.query.provenance import method_rows
from plymill.schemas.query_options import MethodOptions


def list_methods(method_files: Iterable[Location]) -> pa.Table:
    """Return a row for each built-in method and for each of the files."""
    rows = method_rows(catalog.load_methods(method_files))
    return rows.select(["method", "score_column", "description"])


def method_text(name: str, method_files: Iterable[Location]) -> str:
    """Return every parameter of a method, or of the metric skill, as TOML."""
    methods = (*catalog.load_methods(method_files), catalog.built_in_skill())
    return catalog.method_toml(catalog.find_method(name, methods))


@takes(MethodOptions)
def sensitivity(**keywords: object) -> pa.Table:
    """Return how a method scores equal centipawn losses from different evals."""
    options = read_options(MethodOptions, keywords)
    methods = catalog.load_methods(options.method_files)
    return sensitivity_study(catalog.choose_method(options.method, methods))
