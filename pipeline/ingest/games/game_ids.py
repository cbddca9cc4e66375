"""The ids of a batch's games. Those of a Lichess dump are taken from one column of tags."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from plymill.pipeline.ingest.games.batches import GameBatch
from plymill.pipeline.pgn.game_ids import ids_of
from plymill.pipeline.pgn.lines import Integers
from plymill.pipeline.pgn.sites import LICHESS_PAGES

_LICHESS_PREFIX = "https://lichess.org/"
_LICHESS_ID_LENGTH = 8


def game_ids(batch: GameBatch, rows: Integers) -> list[bytes]:
    """The ids of some games of a batch, as ASCII."""
    if not len(rows):
        return []
    sites = batch.tag("site").take(rows).cast(pa.binary())
    tails = pc.binary_slice(sites, len(_LICHESS_PREFIX), len(_LICHESS_PREFIX) + 9)
    in_dump_form = pc.and_(
        pc.and_(
            pc.starts_with(sites, _LICHESS_PREFIX),
            pc.equal(pc.binary_length(tails), _LICHESS_ID_LENGTH),
        ),
        pc.and_not(
            pc.ascii_is_alnum(tails.view(pa.string())),
            pc.is_in(tails, pa.array(LICHESS_PAGES, pa.binary())),
        ),
    )
    ids: list[bytes] = tails.to_numpy(zero_copy_only=False).tolist()
    others = np.flatnonzero(~in_dump_form.fill_null(False).to_numpy(zero_copy_only=False))
    for at, game_id in zip(others.tolist(), ids_of(batch.texts(rows[others])), strict=True):
        ids[at] = game_id.encode()
    return ids
