"""Reading the rows of a lake, and the figures of an estimate."""

import numpy as np

import plymill

SHORT_OF_TIME = "clock_before_seconds < 10"


def rows_of(lake, query, **scope):
    with plymill.connect(lake, **scope) as connection:
        return connection.sql(query).fetchall()


def regression_within_strata(rows):
    """The slope on x, with a dummy for each stratum. Each row is (x, stratum, y, weight)."""
    x, strata, y, weight = map(np.array, zip(*rows, strict=True))
    design = np.column_stack([x, *(strata == each for each in set(strata))]).astype(float)
    root = np.sqrt(weight.astype(float))
    return np.linalg.lstsq(design * root[:, None], y * root, rcond=None)[0][0]


def figures(results, statistic="mean"):
    rows = results.tables["estimate"].to_pylist()
    return {row["level"]: row for row in rows if row["statistic"] == statistic}
