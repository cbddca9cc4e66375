"""How rows become Parquet bytes, and back."""

from collections.abc import Sequence

import pyarrow as pa
import pyarrow.parquet as pq

from plymill.schemas.records import FORMAT_VERSION

# DuckDB's own row-group size: the unit of its parallelism, and of what one game's lookup reads.
ROW_GROUP_ROWS = 122_880


def encode(rows: pa.Table, *, lasting: bool = True) -> bytes:
    """zstd Parquet. Unless `lasting`, written for speed rather than size."""
    sink = pa.BufferOutputStream()
    rows = rows.replace_schema_metadata({"plymill_format": str(FORMAT_VERSION)})
    pq.write_table(
        rows,
        sink,
        compression="zstd",
        compression_level=6 if lasting else 1,
        row_group_size=ROW_GROUP_ROWS,
        write_statistics=lasting,
    )
    content: bytes = sink.getvalue().to_pybytes()
    return content


def decode(content: bytes, columns: Sequence[str] | None = None) -> pa.Table:
    rows = pq.ParquetFile(pa.BufferReader(content)).read(columns, use_threads=False)
    return rows.replace_schema_metadata(None)


def count_rows(content: bytes) -> int:
    return int(pq.read_metadata(pa.BufferReader(content)).num_rows)
