"""The rating pools of a batch's games, for a sample that keeps them apart."""

import numpy as np
import pyarrow as pa

from plymill.pipeline.grading.events import SOURCE_COLUMNS, with_events
from plymill.pipeline.ingest.games import tag_columns
from plymill.pipeline.ingest.games.batches import GameBatch
from plymill.pipeline.ingest.selection.filters import variant_of
from plymill.pipeline.ingest.selection.hash_sampler import POOLS
from plymill.pipeline.pgn.lines import Integers
from plymill.pipeline.pgn.sites import game_url
from plymill.pipeline.pgn.tags import known, read_tags
from plymill.schemas.tables import GAMES

_SOURCE = pa.schema(map(GAMES.field, SOURCE_COLUMNS))


def pools_of_games(games: pa.Table) -> Integers:
    """Return indexes into POOLS for rows of `games`."""
    pools = with_events(games.select(SOURCE_COLUMNS), "rating_pool")["rating_pool"].to_pylist()
    return np.array([POOLS.index(pool if pool in POOLS else POOLS[-1]) for pool in pools], np.int64)


def pools_in_batch(batch: GameBatch, rows: Integers) -> Integers:
    """Return the same for a dump's games. Most are Lichess's own, and need no closer look."""
    found = np.zeros(len(rows), np.int64)
    is_usual = tag_columns.matches(batch, rows, "site", tag_columns.LICHESS_GAME_SITE)
    is_usual &= ~tag_columns.matches(batch, rows, "fen", ".")
    if len(others := np.flatnonzero(~is_usual)):
        every_tags = (read_tags(text).values for text in batch.texts(rows[others]))
        games = [
            {name: known(tags.get(name)) for name in ("event", "white", "black")}
            | {
                "url": game_url(tags),
                "tags": list(tags.items()),
                "variant": variant_of(tags.get("variant"), tags.get("fen")),
                "white_title": "BOT" if has_bot else None,
            }
            for tags, has_bot in zip(
                every_tags, tag_columns.has_bot(batch, rows[others]), strict=True
            )
        ]
        found[others] = pools_of_games(pa.Table.from_pylist(games, _SOURCE))
    return found
