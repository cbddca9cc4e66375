"""Deleted names in the lake's records, such as a run's filter or a failed download's address."""

from collections.abc import Callable, Mapping
from typing import Any

import msgspec

from plymill.pipeline.lake.deleted_names import FREE_TEXT_KEYS, json_without_names
from plymill.pipeline.lake.hidden_names import run_without_names
from plymill.pipeline.lake.store import Store
from plymill.schemas.records import Deletions, Run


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
