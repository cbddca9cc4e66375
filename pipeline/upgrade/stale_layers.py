"""Finding and dropping a layer's rows that were made from another copy of their game.

`layer_games` names the copy by its `text_hash`. Releases before format 3 did not record that, so
their rows are compared with the game's plies instead, and then get the hash.
"""

import functools
from collections.abc import Iterable

import pyarrow as pa
import pyarrow.compute as pc

from plymill.base.database import open_database
from plymill.pipeline.grading.errors import error_rows
from plymill.pipeline.grading.positions import reply_is_blunder
from plymill.pipeline.lake.change import Change
from plymill.pipeline.lake.lake import Lake
from plymill.pipeline.lake.layers import basis_of, parts_with_unnamed_copies
from plymill.pipeline.lake.state import LakeState, Part
from plymill.schemas.layers import LAYER_TABLES, LINES_LAYER, MAIA_LAYER, POSITIONS_LAYER
from plymill.schemas.records import LakeFile
from plymill.schemas.tables import LAYER_GAMES, PLIES, conform, with_columns

# For each kind that those releases had, its table and the columns that the plies alone decide.
_CHECKED = {
    POSITIONS_LAYER.name: ("positions", ["game_id", "ply", "reply_is_blunder"]),
    LINES_LAYER.name: ("searched_errors", ["game_id", "ply", "win_loss"]),
    MAIA_LAYER.name: ("maia", ["game_id", "ply"]),
}
_DIFFERING_GAMES = """
    SELECT game_id FROM (FROM expected EXCEPT FROM stored)
    UNION SELECT game_id FROM (FROM stored EXCEPT FROM expected)
"""


def stale_games(lake: Lake, part: Part) -> dict[str, set[str]]:
    """Find the part's games whose rows in a layer were made from another copy, by layer."""
    keys = {file.scope for file in part.layers if file.table == "layer_games"}
    stale = {key: _stale_in_layer(lake, part, key) for key in keys}
    # Maia's rows are as stale as the lines that they judge.
    return {
        key: games | stale.get(basis_of(lake.state.layers[key]) or "", set())
        for key, games in stale.items()
    }


def drop_stale_rows(lake: Lake, part_ids: Iterable[str]) -> None:
    """Their games then lack the layer, so the next run adds it again."""
    for part_id in part_ids:
        lake.commit(functools.partial(_repaired, lake, part_id))


def check_older_layers(lake: Lake, analysis: str) -> None:
    """Needed once for each part that an earlier release added layers to."""
    while parts := parts_with_unnamed_copies(lake.state, analysis):
        drop_stale_rows(lake, [part.id for part in parts])


def _stale_in_layer(lake: Lake, part: Part, key: str) -> set[str]:
    covered = _joined(lake, part.layer("layer_games", key), LAYER_GAMES)
    copies = _present_copies(lake, part, covered)
    stale = covered["game_id"].filter(pc.not_equal(covered["text_hash"], copies))
    unnamed = covered["game_id"].filter(covered["text_hash"].is_null())
    differing = _differing_games(lake, part, key, unnamed) if len(unnamed) else []
    return {*stale.to_pylist(), *differing}


def _present_copies(lake: Lake, part: Part, covered: pa.Table) -> pa.ChunkedArray:
    games = lake.read(part.games, ["game_id", "text_hash"])
    return games["text_hash"].take(pc.index_in(covered["game_id"], games["game_id"]))


def _differing_games(lake: Lake, part: Part, key: str, ids: pa.ChunkedArray) -> list[str]:
    kind, is_wanted = lake.state.layers[key].kind, pc.field("game_id").isin(ids)
    table, columns = _CHECKED[kind]
    games = lake.read(part.games).filter(is_wanted)
    plies = lake.read(part.plies, PLIES.names).filter(is_wanted)
    if kind == POSITIONS_LAYER.name:
        expected = plies.append_column("reply_is_blunder", reply_is_blunder(plies))
    else:
        expected = error_rows(games, plies)
    stored = _joined(lake, part.layer(table, key), LAYER_TABLES[table]).filter(is_wanted)
    with open_database(threads=1) as database:
        database.register("expected", expected.select(columns))
        database.register("stored", stored.select(columns))
        return [game_id for (game_id,) in database.execute(_DIFFERING_GAMES).fetchall()]


def _repaired(lake: Lake, part_id: str, state: LakeState) -> Change | None:
    part = next((part for part in state.parts() if part.id == part_id), None)
    if part is None:  # it has been rewritten under another id
        return None
    change = Change()
    for key, stale in stale_games(lake, part).items():
        is_sound = ~pc.field("game_id").isin(pa.array(stale, pa.string()))
        for file in part.layers:
            is_unnamed = file.table == "layer_games" and not file.names_copies
            if file.scope != key or not (stale or is_unnamed):
                continue
            rows = lake.read(file).filter(is_sound)
            if file.table == "layer_games":
                rows = with_columns(rows, {"text_hash": _present_copies(lake, part, rows)})
            change.removed.append(file)
            change.cause = "a layer's rows were checked against their games"
            if rows:
                analysis, month = file.analysis, file.month
                change.add(
                    file.table, rows, analysis=analysis, month=month, part=part.id, scope=key
                )
    return change


def _joined(lake: Lake, files: Iterable[LakeFile], schema: pa.Schema) -> pa.Table:
    tables = (conform(lake.read(file), schema) for file in files)
    return pa.concat_tables([schema.empty_table(), *tables])
