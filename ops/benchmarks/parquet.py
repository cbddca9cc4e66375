"""Choosing games from Parquet, beside the same games as `.pgn.zst`.

python -m ops.benchmarks.parquet GAMES.pgn... [--games 1000000]
"""

import argparse
import datetime
import tempfile
import time
from pathlib import Path

import duckdb  # noqa: F401 (so that its import is not timed)
import pyarrow as pa
import pyarrow.parquet as pq

from ops.benchmarks.dumps import real_games, write_dump
from ops.benchmarks.measure import hardware
from plymill.pipeline.ingest.dumps import find_dumps
from plymill.pipeline.ingest.scan import scan_dump
from plymill.pipeline.pgn.tags import parse_rating, read_tags
from plymill.schemas.selection import Bookmark, Filters, Selection

FILTERS = Filters(min_rating=1500, speeds=("blitz",))
TEXT_TAGS = (
    "Event",
    "Site",
    "White",
    "Black",
    "Result",
    "ECO",
    "Opening",
    "Termination",
    "TimeControl",
)
ROW_GROUP = 10_000


def row_of(text: str) -> dict[str, object]:
    tags = read_tags(text)
    return {name: tags.values.get(name.lower()) for name in TEXT_TAGS} | {
        "WhiteElo": parse_rating(tags.values.get("whiteelo")),
        "BlackElo": parse_rating(tags.values.get("blackelo")),
        "UTCDate": datetime.date.fromisoformat(tags.values["utcdate"].replace(".", "-")),
        "UTCTime": datetime.time.fromisoformat(tags.values["utctime"]),
        "movetext": text[tags.end :].strip(),
    }


def write_parquet(dump: Path, path: Path, compression: str) -> None:
    writer, rows = None, []
    for segment in scan_dump(find_dumps([dump])[0], Selection(), Bookmark(), None):
        rows += map(row_of, segment.candidates["text"].to_pylist())
        if len(rows) >= ROW_GROUP or segment.fraction == 1:
            table, rows = pa.Table.from_pylist(rows, writer and writer.schema), []
            # Without dictionaries, since the dump repeats its moves as no real one does.
            words = [name for name in table.column_names if name != "movetext"]
            writer = writer or pq.ParquetWriter(
                path, table.schema, compression=compression, use_dictionary=words
            )
            writer.write_table(table)
    writer.close()


def choose(path: Path, sample: float) -> tuple[float, list[str]]:
    [dump], started = find_dumps([path]), time.process_time()
    segments = scan_dump(dump, Selection(FILTERS, sample), Bookmark(), None)
    ids = [name for segment in segments for name in segment.candidates["game_id"].to_pylist()]
    return time.process_time() - started, ids


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path, help="plain Lichess PGN")
    parser.add_argument("--games", type=int, default=1_000_000)
    parser.add_argument("--compression", default="snappy")
    given = parser.parse_args()
    sources = real_games(given.files)
    with tempfile.TemporaryDirectory() as folder:
        dump, parquet = Path(folder, "month.pgn.zst"), Path(folder, "month.parquet")
        games = write_dump(dump, sources, given.games * sum(map(len, sources)) // len(sources))
        write_parquet(dump, parquet, given.compression)
        print(hardware())
        for sample in (0.001, 0.01, 0.1):
            (slow, ids), (fast, same) = choose(dump, sample), choose(parquet, sample)
            assert ids == same, "the two forms give different games"
            print(
                f"{len(ids):,} of {games:,} games: {slow:.2f} CPU-s from PGN and {fast:.2f} from "
                f"Parquet, which is {slow / fast:.1f} times as fast (target: at least 3)."
            )


if __name__ == "__main__":
    main()
