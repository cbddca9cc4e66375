"""The filters of `grade`, as a SQL condition on graded games."""

import jinja2

from plymill.base.assets import read_asset
from plymill.base.errors import UsageError
from plymill.pipeline.grading.macros import quoted_list
from plymill.schemas.analysis import Analysis
from plymill.schemas.selection import Filters


def filter_condition(filters: Filters, analysis: Analysis) -> str:
    """Over the columns of `games`. `analysis` is the one that must know of embedded evals."""
    if filters.has_evals is not None and analysis.engine:
        raise UsageError(
            "An engine's analysis does not record whether a game came with evals. Give "
            "--has-evals or --no-evals to `plymill grade`, and name that run here with --run."
        )
    templates = jinja2.Environment(undefined=jinja2.StrictUndefined, line_statement_prefix="--%")
    templates.filters.update(quoted_list=quoted_list)
    template = templates.from_string(read_asset("pipeline/query/filters.sql"))
    return template.render(filters=filters).strip()
