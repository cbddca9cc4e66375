"""The SQL that reads a table's files, arranged so that a filter on months or dates opens few.

DuckDB opens every file of a `read_parquet` to learn what it holds. The log knows that already. So
a large table is a UNION ALL of groups of files, each with a condition that all its rows meet, and
DuckDB drops the groups whose condition contradicts the query's.
"""

import itertools
from collections.abc import Iterable, Sequence

import pyarrow as pa

from plymill.base.sqltext import quoted
from plymill.schemas.records import LakeFile
from plymill.schemas.tables import FILE, date_column

# A group costs about as much to plan as a few files cost to open, so small months share one.
MIN_GROUP_FILES = 32

_FILE_NAME = f"parse_filename(filename) AS {FILE.name}"

FileGroup = list[LakeFile]


def group_files(files: Iterable[LakeFile], schema: pa.Schema) -> list[FileGroup]:
    """Groups of whole months. Files with an undated game are kept apart from the others."""
    every_file = list(files)
    if "month" not in schema.names or len(every_file) < 2 * MIN_GROUP_FILES:
        return [every_file] if every_file else []
    if date_column(schema) is None:
        return _by_months(every_file)
    dated = [file for file in every_file if file.dates]
    undated = [file for file in every_file if not file.dates]
    return _by_months(dated) + _by_months(undated)


def _by_months(files: Sequence[LakeFile]) -> list[FileGroup]:
    groups: list[FileGroup] = []
    in_order = sorted(files, key=lambda file: file.month)
    for _, of_month in itertools.groupby(in_order, key=lambda file: file.month):
        month = list(of_month)
        if groups and max(len(groups[-1]), len(month)) < MIN_GROUP_FILES:
            groups[-1] += month
        else:
            groups.append(month)
    return groups


def scan_sql(table: str, method: str, groups: Sequence[FileGroup], schema: pa.Schema) -> str:
    """Return the SQL that reads the paths that `_files(table, method, group)` lists.

    `method` is SQL.

    With several groups, every list must start with the same file, which is then skipped. DuckDB
    opens the first file of each list to plan any query, and so it opens one instead of many.
    """
    branches = []
    for number, group in enumerate(groups):
        paths = f"_files('{table}', {method}, {number})"
        # With hive detection on, a parent folder named `month=1` would override that column.
        branch = f"FROM read_parquet({paths}, hive_partitioning = false)"
        columns = [_FILE_NAME if name == FILE.name else name for name in schema.names]
        if len(groups) > 1:
            branch += f" WHERE {' AND '.join(['file_index > 0', *_bounds(group, schema)])}"
            if group[0].month == group[-1].month:
                columns[columns.index("month")] = f"{quoted(group[0].month)} AS month"
        branches.append(f"SELECT {', '.join(columns)}\n{branch}")
    return "\nUNION ALL\n".join(branches)


def padded_scan_sql(table: str, schema: pa.Schema, no_rows: str) -> str:
    """Read one group of files, with NULL in the columns that a file lacks.

    `no_rows` is an empty query with the schema's columns, for those that every file lacks.
    """
    paths = f"_files('{table}', '', 0)"
    files = f"FROM read_parquet({paths}, hive_partitioning = false, union_by_name = true)"
    return f"SELECT {', '.join(schema.names)}\nFROM ({files}\nUNION ALL BY NAME\n{no_rows})"


def _bounds(group: FileGroup, schema: pa.Schema) -> Iterable[str]:
    if group[0].month != group[-1].month:
        yield f"month BETWEEN {quoted(group[0].month)} AND {quoted(group[-1].month)}"
    date = date_column(schema)
    if date and group[0].dates:
        days = [day for file in group for day in file.dates or ()]
        yield f"{date} BETWEEN '{min(days)}' AND '{max(days)}'"
