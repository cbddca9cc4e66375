"""The ids of the players that a connection sees, which are found when a query first reads one."""

import functools
import threading
from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np
import numpy.typing as npt
import pyarrow as pa
import pyarrow.compute as pc

from plymill.base.database import open_database
from plymill.pipeline.lake.aliases import Alias
from plymill.pipeline.lake.roster import Roster
from plymill.pipeline.lake.sides import COLORS, SIDE_COLUMNS, is_between_lichess_accounts
from plymill.pipeline.query.snapshot import Snapshot
from plymill.schemas.players import LICHESS, account_id
from plymill.schemas.records import LakeFile

_LISTED = pa.schema(
    [
        ("analysis", pa.string()),
        ("game_id", pa.string()),
        ("is_white", pa.bool_()),
        ("player_id", pa.string()),
    ]
)
_SORTED = "SELECT hash(analysis, game_id, is_white) AS key, player_id FROM listed ORDER BY key"


class PlayerLookup:
    """Lists the sides whose id is not simply their name on the lake's main site.

    `schemas/sql/player_ids.sql` gives all other sides their ids, so those take no memory.
    """

    def __init__(self, snapshot: Snapshot, aliases: Sequence[Alias]) -> None:
        self._snapshot, self._aliases = snapshot, aliases
        games = Counter[str]()
        for file in snapshot.files_of("games"):
            games[file.account_site] += file.rows
        self.site = max(sorted(filter(None, games)), key=games.__getitem__, default=LICHESS)
        named = (each for alias in aliases for each in (alias.alias, alias.player))
        self.aliased_accounts = {
            each.partition(":")[2] for each in named if each.startswith(f"{self.site}:")
        }
        self._lock = threading.Lock()
        self._listed: tuple[npt.NDArray[np.uint64], pa.Array] | None = None

    @functools.cached_property
    def roster(self) -> Roster:
        """Who is who in the whole lake, so that an id does not depend on --analysis or --run."""
        return Roster.of(self._snapshot.lake, self._aliases)

    @property
    def files(self) -> list[LakeFile]:
        """The `games` files that may have a listed side."""
        files = self._snapshot.files_of("games")
        return [file for file in files if self.aliased_accounts or file.account_site != self.site]

    def players_called(self, texts: Sequence[str]) -> list[str]:
        """The SQL function `_players_called`: the ids that the names of --player can mean."""
        return sorted({player for text in texts for player in self.roster.players_called(text)})

    def has_listed(self, is_needed: bool) -> bool:
        """The SQL function `_has_listed`. Unless `is_needed`, it says yes while it is unsure."""
        return not (is_needed or self._listed) or bool(len(self._loaded()[0]))

    def listed_ids(self, keys: pa.ChunkedArray) -> pa.Array:
        """The SQL function `_listed_id`. It gives NULL for a side that is not listed."""
        known, ids = self._loaded()
        if not len(known):
            return pa.nulls(len(keys), pa.string())
        places = np.minimum(np.searchsorted(known, wanted := keys.to_numpy()), len(known) - 1)
        return ids.take(pa.array(places, mask=known[places] != wanted)).dictionary_decode()

    def _loaded(self) -> tuple[npt.NDArray[np.uint64], pa.Array]:
        with self._lock:
            self._listed = self._listed or self._list()
            return self._listed

    def _list(self) -> tuple[npt.NDArray[np.uint64], pa.Array]:
        listed = pa.concat_tables([_LISTED.empty_table(), *self._sides()])
        if not listed:
            return np.zeros(0, np.uint64), pa.nulls(0)
        with open_database() as database:
            rows = database.register("listed", listed).sql(_SORTED).to_arrow_table()
        return rows["key"].to_numpy(), rows["player_id"].combine_chunks().dictionary_encode()

    def _sides(self) -> Iterator[pa.Table]:
        for file in self.files:
            if not (is_wanted := self._may_be_listed(file)).true_count:
                continue
            games = self._snapshot.read_file(file, ["game_id", *SIDE_COLUMNS]).filter(is_wanted)
            ids = games["game_id"].to_pylist()
            for color in COLORS:
                names, players = games[color].to_pylist(), self.roster.players(games, color)
                sides = [
                    (file.analysis, game_id, color == "white", player or "")
                    for game_id, name, player in zip(ids, names, players, strict=True)
                    if player != (name and account_id(self.site, name))
                ]
                if sides:
                    yield pa.table(list(map(list, zip(*sides, strict=True))), schema=_LISTED)

    def _may_be_listed(self, file: LakeFile) -> pa.BooleanArray:
        if self.site != LICHESS:
            return pa.repeat(True, file.rows)
        games = self._snapshot.read_file(file, [*COLORS, "url"])
        found = pc.invert(is_between_lichess_accounts(games))
        for color in COLORS if self.aliased_accounts else ():
            names = pc.utf8_lower(games[color])
            found = pc.or_(found, pc.is_in(names, pa.array(self.aliased_accounts)))
        return found.combine_chunks()
