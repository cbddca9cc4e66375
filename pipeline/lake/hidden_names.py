"""Taking deleted players' names out of what a commit stores: runs' records and dumps' names."""

import functools

import pyarrow as pa
from msgspec.structs import replace

from plymill.pipeline.lake import parquet
from plymill.pipeline.lake.change import Change, checksum
from plymill.pipeline.lake.deleted_names import (
    HIDDEN_NAME,
    is_deleted_player,
    mentions_deleted_player,
    text_without_names,
)
from plymill.pipeline.pgn.terminations import KINDS
from plymill.schemas.records import Deletions, Run
from plymill.schemas.tables import mapped, with_columns

_TABLES_WITH_DUMPS = ("games", "rejects")


def hide_names(deletions: Deletions, change: Change) -> None:
    """Replace the deleted names in a change's runs, and in the column `dump` of its files."""
    if not deletions.has_players:
        return
    change.runs = [run_without_names(deletions, run) for run in change.runs]
    for place, (file, content) in enumerate(change.added):
        if file.table in _TABLES_WITH_DUMPS and has_dump_named_after_player(
            deletions, parquet.decode(content, ["dump"])
        ):
            rows = parquet.decode(content)
            dumps = mapped(rows["dump"], functools.partial(text_without_names, deletions))
            hidden = parquet.encode(with_columns(rows, {"dump": dumps}))
            change.added[place] = replace(file, size=len(hidden), checksum=checksum(hidden)), hidden


def has_dump_named_after_player(deletions: Deletions, rows: pa.Table) -> bool:
    names = rows["dump"].unique().drop_null().to_pylist()
    return any(mentions_deleted_player(deletions, name) for name in names)


def run_without_names(deletions: Deletions, run: Run) -> Run:
    """Return the record without the names. Its id stays, so the same request still resumes it."""
    cleaned, filters = functools.partial(text_without_names, deletions), run.selection.filters
    players = (HIDDEN_NAME if is_deleted_player(deletions, p) else p for p in filters.players)
    terminations = (t if t.lower() in KINDS else cleaned(t) for t in filters.terminations)
    run = run.shown_with(replace(filters, players=tuple(players), terminations=tuple(terminations)))
    if not run.selection.from_runs:
        run = replace(run, dumps=tuple(replace(d, name=cleaned(d.name)) for d in run.dumps))
    return replace(run, problems=tuple(map(cleaned, run.problems)))
