"""How rows become Parquet bytes, and back."""

from collections.abc import Sequence

import pyarrow as pa
import pyarrow.parquet as pq

from plymill.schemas.records import FORMAT_VERSION
from plymill.schemas.tables import TEXT

# DuckDB's own row-group size: the unit of its parallelism, and of what one game's lookup reads.
ROW_GROUP_ROWS = 122_880
_SMALL_NUMBERS = [
    *("mover_cp_before", "cp_loss", "opponent_cp_loss", "mover_rating", "move_number"),
    *("ply", "legal_moves", "clock_seconds", "clock_before_seconds"),
]
_SCORES = [
    *("mean_win_loss", "loss_index", "total_weight", "accuracy", "skill"),
    *("accuracy_lichess", "accuracy_gchess", "accuracy_pawnbook"),
    *("opening_accuracy_lichess", "middlegame_accuracy_lichess", "endgame_accuracy_lichess"),
]
_ENCODINGS = {
    # Evals move little from ply to ply, so their differences pack better than a dictionary.
    "eval_cp": "DELTA_BINARY_PACKED",
    "raw_cp": "DELTA_BINARY_PACKED",
    # These seldom repeat, so a dictionary would only add to them.
    **dict.fromkeys(
        ["position_hash", "text_hash", "moves_hash", "byte_offset", "url", "acpl"], "PLAIN"
    ),
    # Split into their bytes, these compress better than their places in a dictionary do.
    **dict.fromkeys(_SMALL_NUMBERS + _SCORES, "BYTE_STREAM_SPLIT"),
}
# One row group in a hundred is read needlessly when a game is looked up.
_BLOOM_FALSE_POSITIVES = 0.01
# In a file this small, dictionaries, statistics and filters would double its size and cost.
_TINY_FILE_ROWS = 300


def encode(rows: pa.Table, *, lasting: bool = True) -> bytes:
    """Return rows as a Parquet file.

    Unless `lasting`, it is written for speed rather than for size and look-ups.
    """
    sink = pa.BufferOutputStream()
    options = _for_lake(rows) if lasting else _for_staging(rows)
    # Parquet's own types are enough. Arrow's schema would also record which columns were packed.
    with pq.ParquetWriter(sink, rows.schema, store_schema=False, **options) as writer:
        writer.write_table(rows, ROW_GROUP_ROWS)
        writer.add_key_value_metadata({"plymill_format": str(FORMAT_VERSION)})
    content: bytes = sink.getvalue().to_pybytes()
    return content


def _for_staging(rows: pa.Table) -> dict[str, object]:
    words = [field.name for field in rows.schema if field.type == TEXT and field.name != "text"]
    return {"compression": "lz4", "use_dictionary": words, "write_statistics": False}


def _for_lake(rows: pa.Table) -> dict[str, object]:
    if rows.num_rows < _TINY_FILE_ROWS:
        return {"compression": "zstd", "use_dictionary": False, "write_statistics": False}
    names = rows.flatten().column_names  # a struct's fields are columns, such as `board.turn`
    encodings = {name: _ENCODINGS[name] for name in names if name in _ENCODINGS}
    options: dict[str, object] = {
        "compression": "zstd",
        "compression_level": 7,  # 3% smaller than the usual level 3, for a third more time
        "max_rows_per_page": ROW_GROUP_ROWS,
    }
    if encodings:
        options["use_dictionary"] = [name for name in names if name not in encodings]
        options["column_encoding"] = encodings
    if "game_id" in rows.column_names:
        games = len(rows["game_id"].slice(0, ROW_GROUP_ROWS).unique())
        options["bloom_filter_options"] = {"game_id": {"ndv": games, "fpp": _BLOOM_FALSE_POSITIVES}}
    return options


def decode(
    content: bytes, columns: Sequence[str] | None = None, *, packed: bool = False
) -> pa.Table:
    """Read a Parquet file's rows.

    With `packed`, text columns other than `game_id` stay dictionaries, at half the memory.
    """
    source = pa.BufferReader(content)
    fields = pq.read_schema(source) if packed else ()
    words = [field.name for field in fields if field.type == TEXT and field.name != "game_id"]
    rows = pq.ParquetFile(source, read_dictionary=words).read(columns, use_threads=False)
    return rows.replace_schema_metadata(None)


def decoded_bytes(content: bytes, limit: int) -> int:
    """The rows' size in memory, which the file's own size can understate a thousandfold.

    Counting stops past `limit`.
    """
    total = 0
    for batch in pq.ParquetFile(pa.BufferReader(content)).iter_batches(256, use_threads=False):
        if (total := total + batch.nbytes) > limit:
            break
    return total


def count_rows(content: bytes) -> int:
    return int(pq.read_metadata(pa.BufferReader(content)).num_rows)
