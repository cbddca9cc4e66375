"""Naming a game's opening from a table: by the last named position that the game reaches."""

import os
from dataclasses import dataclass
from pathlib import Path

import chess.polyglot
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from plymill.base.errors import UsageError
from plymill.pipeline.grading.book.book import played_lines, read_content, tables_in
from plymill.pipeline.grading.positions import position_hashes
from plymill.schemas.analysis import digest
from plymill.schemas.scores import OPENING_NAMES
from plymill.schemas.tables import conform, with_columns


@dataclass(frozen=True)
class Openings:
    positions: pa.Table  # `position_hash`, `eco` and `opening`
    digest: str

    def names_of(self, games: pa.Table, plies: pa.Table) -> pa.Table:
        """A row for each game from the standard start that has no name and reaches one."""
        games = games.filter(pc.field("opening").is_null() & (pc.field("variant") == "standard"))
        reached = plies.filter(pc.is_in(plies["game_id"], games["game_id"]))
        places = pc.index_in(position_hashes(games, reached), self.positions["position_hash"])
        named = with_columns(reached, {"place": places}).filter(places.is_valid())
        ids = named["game_id"].to_numpy()
        last = named.take(np.flatnonzero(ids != np.append(ids[1:], "")))
        found = self.positions.take(last["place"])
        return conform(
            with_columns(last, {name: found[name] for name in ("eco", "opening")}), OPENING_NAMES
        )


def read_openings(location: str | os.PathLike[str]) -> Openings:
    """A TSV file with `name`, `pgn` and perhaps `eco`, or a folder of them."""
    path, named = Path(location), dict[int, tuple[str | None, str]]()
    try:
        for file in tables_in(path) if path.is_dir() else [path]:
            for row, board, _ in played_lines(read_content(file), file):
                if name := row.get("name", "").strip():
                    eco = row.get("eco", "").strip() or None
                    named.setdefault(chess.polyglot.zobrist_hash(board), (eco, name))
    except OSError as error:
        raise UsageError(f"Cannot read the openings {error.filename}: {error.strerror}.") from error
    if not named:
        raise UsageError(f"{path} names no opening. --openings needs the columns `name` and `pgn`.")
    columns = [
        pa.array(named, pa.uint64()),
        *(pa.array(x, pa.string()) for x in zip(*named.values(), strict=True)),
    ]
    return Openings(
        pa.table(columns, ["position_hash", "eco", "opening"]),
        digest(["openings", sorted(named.items())], 16),
    )
