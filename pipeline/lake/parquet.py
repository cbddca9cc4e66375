"""How rows become Parquet bytes, and back."""

from collections.abc import Sequence

import pyarrow as pa
import pyarrow.parquet as pq

from plymill.schemas.records import FORMAT_VERSION

# DuckDB's own row-group size: the unit of its parallelism, and of what one game's lookup reads.
ROW_GROUP_ROWS = 122_880


# Evals move little from ply to ply, so their differences pack better than a dictionary of them.
_DELTA_COLUMNS = ("eval_cp", "raw_cp")
# One row group in a hundred is read in vain when a game is looked up.
_BLOOM_FALSE_POSITIVES = 0.01


def encode(rows: pa.Table, *, lasting: bool = True) -> bytes:
    """zstd Parquet. Unless `lasting`, written for speed rather than for size and look-ups."""
    fields = [field.remove_metadata() for field in rows.schema]
    schema = pa.schema(fields, {"plymill_format": str(FORMAT_VERSION)})
    sink = pa.BufferOutputStream()
    pq.write_table(
        pa.Table.from_arrays(rows.columns, schema=schema),
        sink,
        compression="zstd",
        row_group_size=ROW_GROUP_ROWS,
        **(_for_keeping(rows) if lasting else {"compression_level": 1, "write_statistics": False}),
    )
    content: bytes = sink.getvalue().to_pybytes()
    return content


def _for_keeping(rows: pa.Table) -> dict[str, object]:
    deltas = [name for name in rows.column_names if name in _DELTA_COLUMNS]
    options: dict[str, object] = {"compression_level": 3, "max_rows_per_page": ROW_GROUP_ROWS}
    if deltas:
        options["use_dictionary"] = [name for name in rows.column_names if name not in deltas]
        options["column_encoding"] = dict.fromkeys(deltas, "DELTA_BINARY_PACKED")
    if "game_id" in rows.column_names and rows.num_rows:
        games = len(rows["game_id"].slice(0, ROW_GROUP_ROWS).unique())
        options["bloom_filter_options"] = {"game_id": {"ndv": games, "fpp": _BLOOM_FALSE_POSITIVES}}
    return options


def decode(content: bytes, columns: Sequence[str] | None = None) -> pa.Table:
    rows = pq.ParquetFile(pa.BufferReader(content)).read(columns, use_threads=False)
    return rows.replace_schema_metadata(None)


def count_rows(content: bytes) -> int:
    return int(pq.read_metadata(pa.BufferReader(content)).num_rows)
