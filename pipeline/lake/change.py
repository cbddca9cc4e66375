"""A commit that is being prepared: the files to add, with their bytes, and its records."""

import datetime
import secrets
from dataclasses import dataclass, field

import pyarrow as pa
import pyarrow.compute as pc
import xxhash

from plymill.pipeline.lake import parquet
from plymill.pipeline.lake.sides import account_site
from plymill.schemas.analysis import Analysis
from plymill.schemas.records import Deletions, LakeFile, Layer, Run
from plymill.schemas.tables import STORED_PLIES, date_column

CORE_TABLES = ("games", "plies", "run_games", "rejects")
# Only an export has this table, for other programs. plymill takes weights from the runs' records.
SAMPLE_WEIGHTS, WEIGHTS_FOLDER = "sample_weights", "weights"


def new_name() -> str:
    """A name for a part or a file. Names are never used twice, so a file never changes."""
    return secrets.token_hex(8)


def checksum(content: bytes) -> str:
    return xxhash.xxh3_128_hexdigest(content)


@dataclass
class Change:
    added: list[tuple[LakeFile, bytes]] = field(default_factory=list)
    removed: list[LakeFile] = field(default_factory=list)
    analyses: list[Analysis] = field(default_factory=list)
    layers: list[Layer] = field(default_factory=list)
    runs: list[Run] = field(default_factory=list)
    source_runs: list[Run] = field(default_factory=list)
    dropped_analyses: list[str] = field(default_factory=list)
    cause: str = ""  # see `Commit`; a change that has nothing else still takes a number in the log
    deletions: Deletions | None = None
    # In place of `added`, for more files than memory holds. See staged_files.py.
    staged: list[LakeFile] = field(default_factory=list)
    staged_in: str = ""

    def __bool__(self) -> bool:
        return any(vars(self).values())

    def add(
        self,
        table: str,
        rows: pa.Table,
        *,
        analysis: str,
        month: str,
        part: str = "",
        scope: str = "",
        cpu_seconds: float = 0.0,
    ) -> None:
        """Add `rows` as one file. A layer's table names its `part`, and its key as `scope`."""
        content = parquet.encode(rows)
        file = LakeFile(
            path=f"{_folder(table, scope, analysis, month)}/{new_name()}.parquet",
            table=table,
            analysis=analysis,
            month=month,
            rows=rows.num_rows,
            size=len(content),
            checksum=checksum(content),
            part=part,
            scope=scope,
            dates=_date_span(rows),
            cpu_seconds=round(cpu_seconds, 3),
            has_derived_columns=table == "plies" and rows.schema.names == STORED_PLIES.names,
            names_copies=table == "layer_games" and _has_every_hash(rows),
            account_site=account_site(rows) if table == "games" else "",
        )
        self.added.append((file, content))


def _folder(table: str, scope: str, analysis: str, month: str) -> str:
    if table == SAMPLE_WEIGHTS:
        return f"{WEIGHTS_FOLDER}/{analysis}"
    top = table if table in CORE_TABLES else f"layers/{scope}/{table}"
    return f"{top}/{analysis}/{month}"


def _has_every_hash(rows: pa.Table) -> bool:
    return "text_hash" in rows.schema.names and not rows["text_hash"].null_count


def _date_span(rows: pa.Table) -> tuple[datetime.date, datetime.date] | None:
    name = date_column(rows.schema)
    if name is None or rows[name].null_count or not len(rows):
        return None
    span = pc.min_max(rows[name])
    return span[0].as_py(), span[1].as_py()
