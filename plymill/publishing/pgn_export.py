"""Writing a study's games as PGN, with evals, clocks and judgements."""

import bz2
import contextlib
import dataclasses
import functools
import gzip
import lzma
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, BinaryIO

import msgspec
import pyarrow as pa
import pyarrow.compute as pc

from plymill.base.errors import UsageError
from plymill.base.threads import in_threads
from plymill.pipeline.ingest.decompress import zstd
from plymill.pipeline.lake.nesting import nested_plies
from plymill.pipeline.lake.new_lake import is_pseudonymised
from plymill.pipeline.lake.rewriting import PartRows, read_parts
from plymill.pipeline.upgrade.parts import upgraded
from plymill.publishing.chosen_games import ChosenGames, PartsToMerge
from plymill.publishing.part_rows import redacted
from plymill.publishing.redaction import Redaction
from plymill.review import pgn
from plymill.review.review import LOOKS, GameDetails
from plymill.schemas.tables import mapped

# By the suffix after `.pgn`. Each takes an open file.
_COMPRESSORS: dict[str, Callable[[Any], Any]] = {
    "": contextlib.nullcontext,
    ".zst": functools.partial(zstd.open, mode="wb"),
    ".gz": functools.partial(gzip.open, mode="wb", compresslevel=6),
    ".bz2": functools.partial(bz2.open, mode="wb"),
    ".xz": functools.partial(lzma.open, mode="wb"),
}
# These columns are read from the event and the address, so with pseudonyms a tag must state them.
_STATED = {"rated": "Rated", "white_berserk": "WhiteBerserk", "black_berserk": "BlackBerserk"}


def is_pgn(output: str) -> bool:
    """Whether the name asks for a PGN file rather than a lake."""
    name = Path(output).name.lower()
    if not (name.endswith(".pgn") or Path(name).stem.endswith(".pgn")):
        return False
    if "://" in output:
        raise UsageError("PGN goes to a file on this host. Give --output a path.")
    if _compression(Path(output)) not in _COMPRESSORS:
        endings = ", ".join(f".pgn{suffix}" for suffix in _COMPRESSORS)
        raise UsageError(f"plymill cannot write that compression. End the name in {endings}.")
    return True


def write_pgn(chosen: ChosenGames, redaction: Redaction, output: Path, file: BinaryIO) -> None:
    """Write the games to an open file, with the compression that the name `output` asks for."""
    snapshot = chosen.snapshot
    has_pseudonyms = redaction.is_pseudonymous or is_pseudonymised(snapshot.lake.state)

    def pgn_of(group: PartsToMerge) -> list[bytes]:
        parts = [dataclasses.replace(part, layers=()) for part in group.parts]
        rows = upgraded(read_parts(snapshot.lake, parts, group.games["game_id"]))
        return [text.encode() for text in _game_texts(redacted(rows, redaction), has_pseudonyms)]

    with _COMPRESSORS[_compression(output)](file) as stream, snapshot.noticing_removal():
        for texts in in_threads(pgn_of, chosen.by_part()):
            stream.write(b"".join(texts))


def _compression(output: Path) -> str:
    return output.name.lower().rpartition(".pgn")[2]


def _game_texts(rows: PartRows, has_pseudonyms: bool) -> Iterator[str]:
    """The PGN of each game, in the order in which they were played."""
    plies = nested_plies(rows.games, pa.table({"text": _ply_texts(rows.plies)}))
    movetexts = pc.binary_join(pa.ListArray.from_arrays(plies.offsets, plies.values.field(0)), " ")
    columns = dict.fromkeys([*GameDetails.__struct_fields__, *_STATED])
    games = rows.games.select(list(columns)).append_column("movetext", movetexts)
    order = [("date", "ascending"), ("utc_time", "ascending")]
    for batch in games.sort_by(order).to_batches(1000):
        for row in batch.to_pylist(maps_as_pydicts="lossy"):
            game = msgspec.convert(row, GameDetails)
            tags = pgn.game_tags(game)
            if has_pseudonyms:
                tags["Round"] = game.game_id  # without it, two games could differ in no tag or move
                tags |= {
                    tag: str(row[column]).lower()
                    for column, tag in _STATED.items()
                    if row[column] is not None
                }
            tags.setdefault("Annotator", f"plymill ({game.analysis})")
            yield pgn.game_text(tags, filter(None, [*pgn.start_comment(game), row["movetext"]]))


def _ply_texts(plies: pa.Table) -> pa.ChunkedArray:
    """Each move with its number and its comment."""

    def words(column: str, write: Callable[[Any], str]) -> pa.ChunkedArray:
        texts = mapped(plies[column], lambda value: f" {write(value)}".rstrip())
        return texts.fill_null("")

    commands = _joined(
        words("eval_cp", lambda cp: pgn.eval_command(cp, None)),
        words("eval_mate", lambda mate: pgn.eval_command(None, mate)),
        words("clock_seconds", functools.partial(pgn.duration_command, "clk")),
        words("elapsed_seconds", functools.partial(pgn.duration_command, "emt")),
        words("best_uci", lambda move: f"[%best {move}]"),
    )
    return _joined(
        plies["move_number"].cast(pa.string()),
        pc.if_else(pc.equal(plies["color"], "white"), ".", "..."),
        words("san", str),
        words("judgement", lambda label: f"${LOOKS[label].nag}"),
        pc.if_else(pc.equal(commands, ""), "", _joined(" {", commands, " }")),
    )


def _joined(*texts: pa.ChunkedArray | str) -> pa.ChunkedArray:
    return pc.binary_join_element_wise(*texts, "")
