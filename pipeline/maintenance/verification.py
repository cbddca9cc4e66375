"""Checking a lake's files against its log, and its tables against each other."""

from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any

import duckdb
import msgspec
import pyarrow.compute as pc

from plymill.base.errors import PlymillError
from plymill.base.plaintext import counted
from plymill.base.sqltext import read_sql, render_sql
from plymill.pipeline.grading.catalog import load_methods
from plymill.pipeline.lake.change import SAMPLE_WEIGHTS, WEIGHTS_FOLDER, Change
from plymill.pipeline.lake.lake import (
    TABLE_FOLDERS,
    DamagedFileError,
    DamagedLogError,
    Lake,
    record_path,
)
from plymill.pipeline.lake.state import LakeState, Part
from plymill.pipeline.lake.store import Location
from plymill.pipeline.maintenance.duplicates import copies_spelled_otherwise, drop_later_copies
from plymill.pipeline.maintenance.removal import drop_files
from plymill.pipeline.maintenance.shortfalls import shortfalls
from plymill.pipeline.query.connection import on_newest_snapshot
from plymill.pipeline.query.scope import Scope
from plymill.pipeline.query.snapshot import Snapshot
from plymill.pipeline.upgrade.stale_layers import drop_stale_rows, stale_games
from plymill.schemas.layers import layer_flags
from plymill.schemas.records import LakeFile

STRAYS = "staging/strays"
MEMORY_LIMIT = "1GB"


class Verdict(msgspec.Struct, frozen=True):
    """What `verify` found."""

    commits: int
    """Commits in the lake's log."""
    files: int
    """Files that the log lists."""
    bytes: int
    """The size of those files."""
    problems: tuple[str, ...]
    """A message for each problem that remains."""
    repairs: tuple[str, ...] = ()
    """A message for each repair that `--drop-damaged` made."""
    repairable: bool = False
    """Whether `--drop-damaged` would fix any of the problems."""


def verify(lake: Lake, *, drop_damaged: bool = False) -> Verdict:
    """Read every file. Safe beside a run or a compaction, unless it has to drop something."""
    problems, repairs = list(_log_problems(lake)), list[str]()
    if problems:  # with a broken log, every other finding would mislead
        return _verdict(lake, problems, repairs, False)
    damaged, strays = dict(_damaged_files(lake)), stray_files(lake)
    findings = [f"{file.path} {fault}." for file, fault in damaged.items()]
    findings += [f"{path} is in no commit, but a glob would read it." for path in strays]
    if not drop_damaged:
        problems += findings
    else:
        repairs += findings + _repair(lake, list(damaged), strays)
    repairable = bool(problems)
    if drop_damaged or not damaged:
        faults = _accounting_problems(lake)
        duplicates = _ask(lake, read_sql("duplicates")) if faults else []
        if duplicates and drop_damaged:
            copies = sum(
                drop_later_copies(lake, analysis, {game_id: game_id for game_id in ids})
                for analysis, ids in duplicates
            )
            repairs.append(f"Dropped {copies:,} later copies of games that were there already.")
            faults, duplicates = _accounting_problems(lake), _ask(lake, read_sql("duplicates"))
        respelled = {name: copies_spelled_otherwise(lake, name) for name in [*lake.state.analyses]}
        for analysis, originals in respelled.items():
            if originals and drop_damaged:
                drop_later_copies(lake, analysis, originals)
                repairs.append(f"Dropped the copies. {_twice(analysis, originals)}")
            elif originals:
                problems.append(_twice(analysis, originals))
                repairable = True
        problems += faults + _stale_copy_problems(lake)
        stale = _stale_layers(lake)
        if drop_damaged:
            drop_stale_rows(lake, stale)
            repairs += [
                f"Dropped stale rows. {each}" for each in _stale_layer_problems(lake, stale)
            ]
        else:
            problems += _stale_layer_problems(lake, stale)
        repairable |= bool(duplicates or (stale and not drop_damaged))
    return _verdict(lake, problems, repairs, repairable)


def _twice(analysis: str, originals: Mapping[str, str]) -> str:
    copy, original = min(originals.items())
    return (
        f"{analysis} has a second copy of {counted(len(originals), 'game')}, whose tags are "
        f"written differently. For example, {copy} is a copy of {original}."
    )


def verify_location(location: Location, *, drop_damaged: bool) -> Verdict:
    """Verify the lake at a location.

    A gap in its log, with which nothing can open it, is reported as a problem.
    """
    try:
        return verify(Lake.open(location), drop_damaged=drop_damaged)
    except DamagedLogError as error:
        return Verdict(0, 0, 0, (str(error),))


def _verdict(lake: Lake, problems: list[str], repairs: list[str], repairable: bool) -> Verdict:
    files = lake.state.files.values()
    size = sum(file.size for file in files)
    return Verdict(lake.state.number, len(files), size, tuple(problems), tuple(repairs), repairable)


def _log_problems(lake: Lake) -> Iterator[str]:
    try:
        replayed = Lake(lake.store, from_first_commit=True)
    except PlymillError as error:
        yield str(error)
        return
    if replayed.state.number < lake.state.number:
        yield f"{record_path(replayed.state.number + 1)} is missing. Restore it from a backup."
        return
    while lake.refresh() | replayed.refresh():
        pass
    if replayed.state != lake.state:
        yield "log/checkpoint.json disagrees with the commits. Delete it; it is made again."


def _damaged_files(lake: Lake) -> Iterator[tuple[LakeFile, str]]:
    faults: dict[LakeFile, str] = {}
    for file in list(lake.state.files.values()):
        try:
            lake.content(file)
        except FileNotFoundError:
            faults[file] = "is missing"
        except DamagedFileError:
            faults[file] = "differs from what was committed"
    for part in lake.state.parts():
        if part.games not in faults and not _plies_add_up(lake, part):
            faults[part.plies] = "does not have the plies that its games count"
    lake.refresh()  # a file that a compaction has just removed is not missing
    return ((file, fault) for file, fault in faults.items() if file.path in lake.state.files)


def _plies_add_up(lake: Lake, part: Part) -> bool:
    try:
        counts = lake.read(part.games, ["ply_count"])["ply_count"]
    except FileNotFoundError:
        return True
    return bool(pc.sum(counts).as_py() == part.plies.rows)


def stray_files(lake: Lake) -> list[str]:
    paths = [path for folder in TABLE_FOLDERS for path in lake.store.walk(folder)]
    lake.refresh()
    unknown = (path for path in paths if path.endswith(".parquet") and path not in lake.state.files)
    return [path for path in unknown if lake.store.exists(path)]


def _repair(lake: Lake, damaged: list[LakeFile], strays: list[str]) -> list[str]:
    lake.store.move({path: f"{STRAYS}/{path}.stray" for path in strays})
    repairs = []
    if strays:
        repairs.append(f"Moved {len(strays)} stray files to {STRAYS}.")
    if analyses := {file.analysis for file in damaged if file.table == SAMPLE_WEIGHTS}:
        _drop_sample_weights(lake, analyses)
        repairs.append(
            f"Dropped {WEIGHTS_FOLDER}/ for {', '.join(sorted(analyses))}. plymill does not need "
            "it, but other programs do. `plymill export` of this lake writes it again."
        )
    if damaged := [file for file in damaged if file.table != SAMPLE_WEIGHTS]:
        dropped = drop_files(lake, damaged)
        games = sum(file.rows for file in dropped if file.table == "games")
        repairs.append(
            f"Dropped {len(dropped)} files and {games:,} games. "
            "The same `grade` or `nightly` command makes them again."
        )
    return repairs


def _drop_sample_weights(lake: Lake, analyses: set[str]) -> None:
    """Drop all weights of these analyses, since a join with some of them would lose games."""
    lake.commit(
        lambda state: Change(
            removed=[file for name in analyses for file in state.files_of(SAMPLE_WEIGHTS, name)],
            cause="`plymill verify` dropped damaged files",
        )
    )


def _accounting_problems(lake: Lake) -> list[str]:
    problems = [
        f"Run {run.id} is marked complete with {run.tally.pending:,} games unaccounted for."
        for run in lake.state.runs.values()
        if run.state == "complete" and run.tally.pending
    ]
    problems += shortfalls(lake, dict(_ask(lake, read_sql("listed"))))
    return problems + [row[0] for row in _ask(lake, read_sql("verify"))]


def _ask(lake: Lake, query: str) -> list[tuple[Any, ...]]:
    def scope() -> Scope:
        return Scope(Snapshot(lake), load_methods(()))

    def ask(database: duckdb.DuckDBPyConnection) -> list[tuple[Any, ...]]:
        with database:
            return database.execute(query).fetchall()

    return on_newest_snapshot(lake, scope, MEMORY_LIMIT, ask)


def _stale_layers(lake: Lake) -> dict[str, dict[str, set[str]]]:
    """Find the games whose rows in a layer were made from another copy, by part and layer."""
    found: dict[str, dict[str, set[str]]] = {}

    def check_remaining(state: LakeState) -> None:
        for part in state.parts():
            if part.id not in found:
                found[part.id] = stale_games(lake, part)

    lake.consistently(check_remaining)
    return {part.id: found[part.id] for part in lake.state.parts() if any(found[part.id].values())}


def _stale_layer_problems(lake: Lake, stale: dict[str, dict[str, set[str]]]) -> list[str]:
    counts = Counter[str]()
    for layers in stale.values():
        counts.update({key: len(games) for key, games in layers.items()})
    return [
        f"The {layer.kind} layer of {layer.settings['analysis']} describes an earlier copy of "
        f"{count:,} games. `plymill grade {layer_flags(layer.kind, layer)}` makes their rows again."
        for key, count in counts.items()
        if count and (layer := lake.state.layers[key])
    ]


def _stale_copy_problems(lake: Lake) -> list[str]:
    runs = lake.state.runs
    sources = {
        run.id: runs[source].analysis
        for run in runs.values()
        for source in run.selection.from_runs
        if source in runs
    }
    query = render_sql("schemas/sql/stale_copies.sql", sources=sources)
    return [row[0] for row in _ask(lake, query)] if sources else []
