"""The mean of any SQL expression, with the weights, intervals and correction of a study."""

import os
from collections.abc import Mapping
from typing import Unpack

import pyarrow as pa

from plymill.api.declared_keywords import EstimateKeywords
from plymill.api.keywords import Names, read_options, takes
from plymill.api.querying import retried_if_stale
from plymill.api.studies import open_study
from plymill.base.errors import UsageError
from plymill.pipeline.lake.store import Location
from plymill.studies.estimate.answer import answer
from plymill.studies.estimate.options import EstimateOptions
from plymill.studies.render.results import Results

_FRAME = "data_frame"  # the name in SQL of one that is given as `of`


@takes(EstimateOptions)
def estimate(
    lake: Location,
    expression: str,
    analysis: Names = None,
    *,
    of: object = None,
    tables: Mapping[str, object] | None = None,
    **keywords: Unpack[EstimateKeywords],
) -> Results:
    """The mean of a SQL expression over some rows, as `plymill estimate` gives it.

    `of` names the rows, and may also be a data frame with `game_id` and `color`. `tables` has data
    frames that a query in `of` reads, by name. `only` is a condition on the rows. `by` splits them
    into groups, each of which is compared with the first. `slope` gives the change per unit of an
    expression. `adjust_for` takes both within strata. `by` and `adjust_for` take an expression or
    a list of them. The other arguments are `compare`'s. The result has the one table `estimate`,
    or `plan`.
    """
    if not isinstance(tables, Mapping | None):
        raise UsageError('`tables` must be data frames by name, as in {"sleep": frame}.')
    frames = {name: _as_arrow(rows, f"tables[{name!r}]") for name, rows in (tables or {}).items()}
    if isinstance(of, os.PathLike):
        of = os.fspath(of)
    elif not isinstance(of, str | None):
        frames[_FRAME], of = _as_arrow(of, "of"), _FRAME
    options = read_options(EstimateOptions, keywords, analysis=analysis, of=of)
    return _estimate(lake, expression, options, frames)


@retried_if_stale
def _estimate(
    lake: Location, expression: str, options: EstimateOptions, tables: Mapping[str, pa.Table]
) -> Results:
    with open_study(lake, options.study) as study:
        return answer(study, expression, options, tables)


def _as_arrow(frame: object, keyword: str) -> pa.Table:
    """Read a data frame once, since a stream gives its rows only once."""
    try:
        return pa.table(frame)
    except (TypeError, ValueError) as error:
        raise UsageError(
            f"`{keyword}` cannot be read as a data frame. It is a {type(frame).__name__}: {error}"
        ) from None
