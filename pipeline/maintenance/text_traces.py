"""Deleted names in the lake's records, such as the address of a download that failed."""

from collections.abc import Collection

import msgspec

from plymill.pipeline.lake.deleted_names import (
    FREE_TEXT_KEYS,
    is_deleted_player,
    json_without_names,
    mentions_deleted_player,
)
from plymill.pipeline.lake.lake import Lake
from plymill.pipeline.lake.store import Store
from plymill.schemas.records import Deletions

# By folder, the keys whose texts may be changed. A run's filters and dumps say what it is, so the
# log keeps those, and only its messages change.
_EDITABLE = {"nights": FREE_TEXT_KEYS, "log": ("problems",)}


def cleaned_records(store: Store, deletions: Deletions) -> dict[str, bytes]:
    """Return the new content of each record whose texts have one of the names."""

    def cleaned(place: tuple[str, Collection[str]]) -> bytes | None:
        path, keys = place
        try:
            record = msgspec.json.decode(store.read(path))
        except (FileNotFoundError, msgspec.DecodeError):
            return None
        without = json_without_names(deletions, record, keys)
        return None if without == record else msgspec.json.encode(without)

    folders = _EDITABLE.items() if deletions.has_players else ()
    places = [(path, keys) for folder, keys in folders for path in store.walk(folder)]
    contents = zip(places, store.map(cleaned, places), strict=True)
    return {path: content for (path, _), content in contents if content}


def runs_that_name_a_player(lake: Lake, deletions: Deletions) -> list[str]:
    """Return the runs that have one of the names in a filter, or in the name of a dump."""
    runs = [run for commit in lake.history() for run in (*commit.runs, *commit.source_runs)]
    players = {(run.id, name) for run in runs for name in run.selection.filters.players}
    texts = {(run.id, dump.name) for run in runs for dump in run.dumps}
    texts |= {(run.id, text) for run in runs for text in run.selection.filters.terminations}
    found = {run for run, name in players if is_deleted_player(deletions, name)}
    return sorted(found | {run for run, text in texts if mentions_deleted_player(deletions, text)})
