"""Deleted names in the lake's records, such as a run's filter or a failed download's address."""

import re
from collections.abc import Callable, Mapping
from typing import Any

import msgspec

from plymill.pipeline.lake.deleted_names import (
    FREE_TEXT_KEYS,
    json_without_names,
    text_without_names,
)
from plymill.pipeline.lake.hidden_names import run_without_names
from plymill.pipeline.lake.lake import DATA_CARD, Lake
from plymill.pipeline.lake.store import Store
from plymill.schemas.records import Deletions, Run

# The code spans in which `publishing/data_card.md` shows users' text.
_USERS_TEXT = re.compile(r"\b((?:Source|Design|Filters|Condition): )((`+).*?\3)")


def cleaned_runs(deletions: Deletions, runs: Mapping[str, Run]) -> list[Run]:
    """Return the new record of each run that has one of the names."""
    cleaned = (run_without_names(deletions, run) for run in runs.values() if deletions.has_players)
    return [run for run in cleaned if run != runs[run.id]]


def clean_records(store: Store, deletions: Deletions) -> None:
    """Rewrite the past nights and commits that have one of the names."""

    def clean(place: tuple[str, Callable[[Deletions, Any], Any]]) -> None:
        path, without_names = place
        try:
            record = msgspec.json.decode(store.read(path))
            cleaned = without_names(deletions, record)
        except (FileNotFoundError, msgspec.DecodeError):
            return
        if cleaned != record:
            store.write(path, msgspec.json.encode(cleaned))

    folders = {"nights": _night_without_names, "log": _commit_without_names}
    if deletions.has_players:
        store.map(clean, [(path, how) for top, how in folders.items() for path in store.walk(top)])


def clean_data_card(lake: Lake, deletions: Deletions) -> None:
    """Take the names out of an export's data card. Its other words may equal a name, and stay."""
    if deletions.has_players and lake.has_data_card():
        card = lake.store.read(DATA_CARD).decode(errors="surrogateescape")
        cleaned = _USERS_TEXT.sub(lambda m: m[1] + text_without_names(deletions, m[2]), card)
        if cleaned != card:
            lake.store.write(DATA_CARD, cleaned.encode(errors="surrogateescape"))


def _night_without_names(deletions: Deletions, night: Any) -> Any:
    return json_without_names(deletions, night, FREE_TEXT_KEYS)


def _commit_without_names(deletions: Deletions, record: dict[str, Any]) -> dict[str, Any]:
    """Clean the runs of a commit or a checkpoint, and leave the rest as its release wrote it."""

    def cleaned(stored: Any) -> Any:
        run = msgspec.convert(stored, Run)
        hidden = run_without_names(deletions, run)
        return stored if hidden == run else msgspec.to_builtins(hidden)

    def all_cleaned(runs: Any) -> Any:
        if isinstance(runs, dict):
            return {run_id: cleaned(run) for run_id, run in runs.items()}
        return list(map(cleaned, runs))

    return record | {k: all_cleaned(record[k]) for k in ("runs", "source_runs") if k in record}
