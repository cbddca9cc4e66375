"""Rewriting parts, and correcting the runs' lists, within one commit."""

import functools
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc
from msgspec.structs import replace

from plymill.pipeline.lake.change import Change, new_name
from plymill.pipeline.lake.index import GameIndex, first_of_each
from plymill.pipeline.lake.lake import Lake
from plymill.pipeline.lake.parts import in_game_order, sorted_by_month
from plymill.pipeline.lake.state import Part
from plymill.schemas.records import GAMES_REPLACED, LakeFile, Tally
from plymill.schemas.tables import with_columns

# A row for each game whose id, month, date or text changes.
MOVED = pa.schema(
    [
        ("old_id", pa.string()),
        ("old_date", pa.date32()),
        ("game_id", pa.string()),
        ("month", pa.string()),
        ("date", pa.date32()),
        ("text_hash", pa.int64()),
    ]
)

LayerRows = dict[tuple[str, str], list[pa.Table]]  # by table and layer


@dataclass(frozen=True)
class PartRows:
    """The rows of a part, sorted by game."""

    games: pa.Table
    plies: pa.Table
    layers: dict[tuple[str, str], pa.Table]  # by table and layer


def rewrite_parts(
    lake: Lake,
    change: Change,
    parts: Sequence[Part],
    keep: pa.ChunkedArray | None = None,
    edit: Callable[[PartRows], PartRows] = lambda rows: rows,
) -> None:
    """Replace some parts of one analysis and month by one, with their layers.

    It has the games whose ids are in `keep`, or else all.
    """
    change.removed += (file for part in parts for file in part.files)
    if keep is not None and not len(keep):
        return
    rows, first = edit(read_parts(lake, parts, keep)), parts[0].games
    add = functools.partial(change.add, analysis=first.analysis, month=first.month, part=new_name())
    share = len(rows.games) / sum(part.games.rows for part in parts)
    add("games", rows.games, cpu_seconds=share * sum(part.games.cpu_seconds for part in parts))
    add("plies", rows.plies)
    for (table, scope), layer_rows in rows.layers.items():
        add(table, layer_rows, scope=scope)


def read_parts(lake: Lake, parts: Sequence[Part], keep: pa.ChunkedArray | None) -> PartRows:
    """Read the games of some parts, with their plies and layers.

    Of a game that is there twice and is kept once, the first copy stays, without its layers.
    """
    copies = joined(lake, [part.games for part in parts], keep)
    ids = copies["game_id"]
    kept = ids if keep is None else keep
    games, plies = in_game_order(copies, joined(lake, [part.plies for part in parts], keep), kept)
    doubled = pc.unique(ids.filter(~first_of_each(ids)))
    once = kept.filter(pc.invert(pc.is_in(kept, doubled)))
    layer_files = defaultdict[tuple[str, str], list[LakeFile]](list)
    for file in (file for part in parts for file in part.layers):
        layer_files[file.table, file.scope].append(file)
    layers = {}
    for (table, scope), files in layer_files.items():
        rows = joined(lake, files, once).sort_by("game_id")
        if ("layer_games", scope) in layer_files:  # it lists the games that it covers
            survives = bool(rows)
        else:  # it stands for a whole part, comes from SQL alone, and is made again when needed
            survives = len({file.part for file in files}) == len(parts) and len(once) == len(kept)
        if survives:
            layers[table, scope] = rows
    return PartRows(games, plies, layers)


def joined(lake: Lake, files: Sequence[LakeFile], ids: pa.ChunkedArray | None = None) -> pa.Table:
    """The rows of these games, or else all. A column that an older file lacks is NULL there."""

    def read(file: LakeFile) -> pa.Table:
        rows = lake.read(file)
        return rows if ids is None else rows.filter(pc.is_in(rows["game_id"], ids))

    return pa.concat_tables(map(read, files), promote_options="default")


def take_out(lake: Lake, change: Change, analysis: str, games: pa.Table) -> LayerRows:
    """Rewrite the parts that have some of `games` (`game_id`, `date`) without them.

    Returns the games' rows in the layers that workers made.
    """
    parts = {part.id: part for part in lake.state.parts(analysis)}
    taken: LayerRows = {}
    for found, own in GameIndex(lake).matches(lake.state.files_of("games", analysis), games):
        part, is_taken = parts[found.part], pc.field("game_id").isin(own["game_id"])
        searched = {file.scope for file in part.layers if file.table == "layer_games"}
        for file in (file for file in part.layers if file.scope in searched):
            taken.setdefault((file.table, file.scope), []).append(lake.read(file).filter(is_taken))
        others = lake.read(found, ["game_id"]).filter(~is_taken)
        rewrite_parts(lake, change, [part], others["game_id"])
        change.cause = GAMES_REPLACED
    return taken


def add_layers(
    change: Change, analysis: str, layers: LayerRows, moved: pa.Table, parts: Mapping[str, str]
) -> None:
    """Store the rows of the games in `moved` with their new parts, which are given by month."""
    for (table, scope), pieces in layers.items():
        rows = pa.concat_tables(pieces, promote_options="default")
        rows = _renamed(rows.filter(pc.is_in(rows["game_id"], moved["old_id"])), moved)
        for month, some in sorted_by_month(rows):
            change.add(table, some, analysis=analysis, month=month, part=parts[month], scope=scope)


def relist(lake: Lake, change: Change, analysis: str, moved: pa.Table) -> None:
    """Every run lists each of these games once, under its new id, month and date."""
    old = moved.select(["old_id", "old_date"]).rename_columns(["game_id", "date"])
    both = pa.concat_tables([old, moved.select(["game_id", "date"])])
    for table in ("run_games", "run_weights"):
        taken: dict[str, list[pa.Table]] = {}
        for file, _ in GameIndex(lake).matches(lake.state.files_of(table, analysis), both):
            rows = lake.read(file)
            is_moved = pc.is_in(rows["game_id"], both["game_id"])
            change.removed.append(file)
            taken.setdefault(file.scope, []).append(rows.filter(is_moved))
            if rest := rows.filter(pc.invert(is_moved)):
                change.add(table, rest, analysis=analysis, month=file.month, scope=file.scope)
        for run, pieces in taken.items():
            rows = _renamed(pa.concat_tables(pieces), moved)
            once = rows.filter(first_of_each(rows["game_id"]))
            add = functools.partial(change.add, table, analysis=analysis, scope=run)
            for month, some in sorted_by_month(once):
                add(some, month=month)
            record = lake.state.runs[run]
            if table == "run_games" and (copies := min(len(rows) - len(once), record.tally.graded)):
                tally = record.tally + Tally(graded=-copies, already_in_lake=copies)
                change.runs.append(replace(record, tally=tally))


def _renamed(rows: pa.Table, moved: pa.Table) -> pa.Table:
    places = pc.coalesce(
        *(pc.index_in(rows["game_id"], moved[name]) for name in ("old_id", "game_id"))
    )
    names = [name for name in ("game_id", "month", "date") if name in rows.column_names]
    columns = {name: moved[name].take(places) for name in names}
    if "text_hash" in rows.column_names:  # a layer's; one that is unknown is still to be checked
        is_known = rows["text_hash"].is_valid()
        columns["text_hash"] = pc.if_else(is_known, moved["text_hash"].take(places), None)
    return with_columns(rows, columns)
