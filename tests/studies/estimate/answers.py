"""Reading the rows of a lake, and the figures of an estimate."""

import plymill

SHORT_OF_TIME = "clock_before_seconds < 10"


def rows_of(lake, query, **scope):
    with plymill.connect(lake, **scope) as connection:
        return connection.sql(query).fetchall()


def figures(results, statistic="mean"):
    rows = results.tables["estimate"].to_pylist()
    return {row["level"]: row for row in rows if row["statistic"] == statistic}
