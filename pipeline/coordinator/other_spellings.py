"""Finding the games that the lake has under another id, because two archives spell them apart."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from plymill.pipeline.lake.index import HASHED_ID_LENGTH, GameIndex
from plymill.pipeline.lake.lake import Lake
from plymill.pipeline.pgn.game_rows import hash64
from plymill.pipeline.pgn.lines import Mask
from plymill.pipeline.pgn.replay import play_games
from plymill.pipeline.pgn.same_game import GameRecord, is_between_people
from plymill.pipeline.pgn.tags import read_tags
from plymill.schemas.tables import GAMES, with_columns

_COLUMNS = [
    *("game_id", "moves_hash", "date", "dump_id", "text_hash", "ply_count", "result"),
    *("white", "black", "event", "url", "utc_time", "tags"),
]
RECORDS = pa.schema(map(GAMES.field, _COLUMNS))
# An archive lists the games of one event together, so a rematch follows long before this many.
_REMEMBERED_COPIES = 20_000


class Originals:
    """Games by their moves. Each can be the original of only one game of any other dump."""

    def __init__(self) -> None:
        self._by_moves = defaultdict[int, dict[str, GameRecord]](dict)
        self._moves_of: dict[str, int] = {}
        self._copies: dict[tuple[str, str], GameRecord] = {}  # by original's id and copy's dump

    def __bool__(self) -> bool:
        return bool(self._moves_of)

    def add(self, moves_hash: int, record: GameRecord) -> None:
        if record.game_id not in self._moves_of:
            self._by_moves[moves_hash][record.game_id] = record
            self._moves_of[record.game_id] = moves_hash

    def discard(self, game_ids: Iterable[str]) -> None:
        for game_id in game_ids:
            if (moves_hash := self._moves_of.pop(game_id, None)) is not None:
                self._by_moves[moves_hash].pop(game_id)
                if not self._by_moves[moves_hash]:
                    del self._by_moves[moves_hash]

    def original_of(self, moves_hash: int, record: GameRecord) -> str | None:
        """Return the id of the game that the record is a copy of, if there is one."""
        if record.game_id in self._moves_of:
            return None
        if len(self._copies) > _REMEMBERED_COPIES:
            self._copies.clear()
        for original in self._by_moves.get(moves_hash, {}).values():
            if record.is_copy_of(original):
                first = self._copies.setdefault((original.game_id, record.dump_id), record)
                if first.game_id == record.game_id or record.is_copy_of(first):
                    return original.game_id
        return None


class OtherSpellings:
    """Gives a copy the id of its original. From then on it is like any copy with the same id."""

    def __init__(self, lake: Lake, analysis: str) -> None:
        self._lake, self._analysis = lake, analysis
        self._index = GameIndex(lake, "moves_hash")
        # Between batches, it holds only the games that are on their way to the lake.
        self._originals = Originals()

    def renamed(self, candidates: pa.Table, is_known: Mask) -> pa.Table | None:
        """Rename the copies that the lake does not know by their ids. None if there are none."""
        if not (records := list(_read(candidates, ~is_known))):
            return None
        places, hashes, _ = zip(*records, strict=True)
        keys = candidates.select(["game_id", "date"]).take(pa.array(places))
        files = self._lake.state.files_of("games", self._analysis)
        stored = self._index.stored(
            [file for file in files if not file.account_site],
            keys.append_column("moves_hash", pa.array(hashes, pa.int64())),
            RECORDS,
        )
        for moves_hash, record in stored_records(stored):
            self._originals.add(moves_hash, record)
        columns = {name: candidates[name].to_pylist() for name in ("game_id", "former_id")}
        for place, moves_hash, record in records:
            if original := self._originals.original_of(moves_hash, record):
                columns["game_id"][place], columns["former_id"][place] = original, None
            else:
                self._originals.add(moves_hash, record)
        self._originals.discard(stored["game_id"].to_pylist())
        if columns["game_id"] == candidates["game_id"].to_pylist():
            return None
        return with_columns(candidates, {n: pa.array(v, pa.string()) for n, v in columns.items()})

    def note_stored(self, game_ids: pa.ChunkedArray) -> None:
        """Forget these games, since the lake now has them."""
        if self._originals:
            self._originals.discard(game_ids.to_pylist())


def stored_records(games: pa.Table) -> Iterator[tuple[int, GameRecord]]:
    """Yield the `moves_hash` and the record of each row of RECORDS that can have copies."""
    for game in games.to_pylist():
        held = {
            "white": game["white"],
            "black": game["black"],
            "event": game["event"],
            "gameurl": game["url"],
            "utctime": game["utc_time"] and game["utc_time"].isoformat(),
            "date": game["date"] and game["date"].isoformat(),
        }
        tags = {name: value for name, value in held.items() if value}
        tags |= {name.lower(): value for name, value in game["tags"] or ()}
        if game["ply_count"] and is_between_people(tags):
            yield game["moves_hash"], GameRecord.of(game, game["ply_count"], game["result"], tags)


def _read(candidates: pa.Table, is_wanted: Mask) -> Iterator[tuple[int, int, GameRecord]]:
    """Yield the place, the `moves_hash` and the record of the candidates that can be copies."""
    if "plies" in candidates.column_names:  # they come from a run, which has each game once
        return
    # A game with a site's id is between accounts, unless it is a broadcast's.
    others = candidates.select(["game_id", "dump_id", "text_hash", "text"])
    has_no_site_id = pc.equal(pc.binary_length(others["game_id"]), HASHED_ID_LENGTH)
    may_be_copy = pc.or_(has_no_site_id, pc.match_substring_regex(others["text"], "/broadcast/"))
    places = np.flatnonzero(is_wanted & may_be_copy.to_numpy()).tolist()
    games = [
        (place, game, tags)
        for place, game in zip(
            places, others.take(pa.array(places, pa.int64())).to_pylist(), strict=True
        )
        if is_between_people(tags := read_tags(game["text"]).values)
    ]
    replayed = play_games([game["text"] for _, game, _ in games])
    for (place, game, tags), played in zip(games, replayed, strict=True):
        if played and played.ply_count:
            record = GameRecord.of(game, played.ply_count, played.result, tags)
            yield place, hash64(played.signature), record
