"""A part's rows as they are published: with their scores, and redacted."""

import pyarrow as pa

from plymill.pipeline.grading.scores import score_games, scores_layer
from plymill.pipeline.lake.parts import in_game_order
from plymill.pipeline.lake.rewriting import PartRows
from plymill.publishing.redaction import Redaction
from plymill.schemas.tables import PLIES


def scored(rows: PartRows) -> PartRows:
    """Return the rows with the built-in scores, which a reader without plymill cannot compute.

    Scores under another book or an earlier version of the formulas are left out.
    """
    key = ("player_games", scores_layer().key)
    layers = {other: table for other, table in rows.layers.items() if other[0] != key[0]}
    if (scores := rows.layers.get(key)) is None:
        scores = score_games(rows.games, rows.plies.select(PLIES.names))
    return PartRows(rows.games, rows.plies, layers | {key: scores})


def redacted(rows: PartRows, redaction: Redaction) -> PartRows:
    names = redaction.names(rows.games)
    games = redaction.rows(rows.games, names)
    if not redaction.is_pseudonymous:
        return PartRows(games, rows.plies, rows.layers)
    # The old order would show which game had which id.
    games, plies = in_game_order(games, redaction.rows(rows.plies, names), games["game_id"])
    layers = {key: redacted_table(table, redaction, names) for key, table in rows.layers.items()}
    return PartRows(games, plies, layers)


def redacted_table(rows: pa.Table, redaction: Redaction, names: pa.Table | None = None) -> pa.Table:
    return redaction.rows(rows, names).sort_by("game_id")
