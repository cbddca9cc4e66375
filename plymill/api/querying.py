"""Opening a lake for queries."""

import functools
import logging
import os
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import ParamSpec, TypeVar

import duckdb
import pyarrow as pa

from plymill.api.keywords import Names
from plymill.base.errors import PlymillError, UsageError
from plymill.pipeline.grading.book.book import read_book
from plymill.pipeline.grading.book.openings import read_openings
from plymill.pipeline.grading.catalog import BUILT_IN_NAMES, load_methods
from plymill.pipeline.lake.lake import Lake
from plymill.pipeline.lake.state import LakeState
from plymill.pipeline.lake.store import Location
from plymill.pipeline.query.connection import open_connection, shell_script
from plymill.pipeline.query.fitted import misuses
from plymill.pipeline.query.pooling import ALL_ANALYSES
from plymill.pipeline.query.scope import Scope
from plymill.pipeline.query.snapshot import Snapshot, StaleSnapshotError
from plymill.schemas.records import Run

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

_log = logging.getLogger(__name__)

_LAKE_FILE = re.compile(r"[0-9a-f]{16}\.parquet")
_RAISED_IN_PYTHON = re.compile(r"while executing the UDF: (\w+): ?(.*)")
# DuckDB passes on an error of the S3 file system as the text of its traceback.
_RAISED_IN_A_READ = re.compile(r"^(?:plymill[\w.]+|PermissionError): (?:\[Errno \d+\] )?(.*)", re.M)
_UNQUOTED_METHOD = re.compile(rf'Referenced column "({"|".join(BUILT_IN_NAMES)})"')


def retried_if_stale(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """For a function that opens the lake itself, and shows nothing until it has read all."""

    @functools.wraps(function)
    def retrying(*arguments: Arguments.args, **keywords: Arguments.kwargs) -> Result:
        while True:
            try:
                return function(*arguments, **keywords)
            except StaleSnapshotError as error:
                _log.info("The lake has changed: %s. Starting again.", error.cause)

    return retrying


@retried_if_stale
def connect(
    lake: Location,
    analysis: Names = None,
    *,
    run: Names = None,
    method_files: Iterable[Location] = (),
    book: Location | None = None,
    openings: Location | None = None,
    memory_limit: str | None = None,
    temp_directory: Location | None = None,
) -> duckdb.DuckDBPyConnection:
    """A DuckDB connection with every table, view and macro, over the lake as it is now.

    `analysis` and `run`, each by any unique part of its name, narrow all tables; a list means the
    union. `method_files` add grading methods, and `book` replaces the bundled book. `openings`
    is a table that names the games without an `Opening` tag. Queries that
    need more than `memory_limit`, such as "2GB", spill to `temp_directory`.

    If it sees several analyses, it refuses an aggregate query that never mentions `analysis`.
    `analysis="all"` allows that.

    Later commits stay unseen. Once one removes files, as a compaction or a replaced game does,
    queries fail with that cause and say to connect again.
    """
    scope = open_scope(
        lake, analysis, run=run, method_files=method_files, book=book, openings=openings
    )
    return connect_to(for_user(scope, analysis), memory_limit, temp_directory)


def for_user(scope: Scope, analysis: Names) -> Scope:
    """Make a scope keep analyses apart in the user's own queries, unless they asked for all."""
    return replace(scope, keeps_analyses_apart=ALL_ANALYSES not in listed(analysis))


def connect_to(
    scope: Scope, memory_limit: str | None, temp_directory: Location | None
) -> duckdb.DuckDBPyConnection:
    """A connection for the user's own queries, with the warnings that those need."""
    _warn_of_pooling(scope)
    connection = _open(scope, memory_limit, temp_directory)
    with explained_query_errors(scope.snapshot):
        for warning in misuses(connection, scope.methods):
            _log.warning("%s", warning)
    return connection


@contextmanager
def connected(
    scope: Scope, memory_limit: str | None = None, temp_directory: Location | None = None
) -> Iterator[duckdb.DuckDBPyConnection]:
    """A connection for the length of a block, in which DuckDB's errors become plymill's."""
    with (
        _open(scope, memory_limit, temp_directory) as connection,
        explained_query_errors(scope.snapshot),
    ):
        yield connection


def _open(
    scope: Scope, memory_limit: str | None, temp_directory: Location | None
) -> duckdb.DuckDBPyConnection:
    spill_folder = Path(temp_directory) if temp_directory else None
    with explained_query_errors(scope.snapshot):  # defining some macros opens the first files
        return open_connection(scope, memory_limit, spill_folder)


def open_scope(
    lake: Location,
    analysis: Names = None,
    *,
    run: Names = None,
    method_files: Iterable[Location] = (),
    book: Location | None = None,
    openings: Location | None = None,
) -> Scope:
    """What a connection would see. It may hold several analyses, which the caller keeps apart."""
    one_file = isinstance(method_files, str | os.PathLike)
    methods = load_methods([method_files] if one_file else method_files)  # type: ignore[list-item]
    opened = Lake.open(lake)
    runs = find_runs(opened.state, run)
    snapshot = Snapshot(opened, _chosen_analyses(opened.state, analysis, runs), runs)
    return Scope(
        snapshot,
        methods,
        read_book(book) if book else None,
        read_openings(openings) if openings else None,
    )


def _warn_of_pooling(scope: Scope) -> None:
    if scope.refuses_pooling:
        _log.warning(
            "This lake has several analyses, whose evals are not comparable: %s. "
            "Group by the `analysis` column, or choose one with --analysis.",
            ", ".join(analysis.name for analysis in scope.snapshot.analyses),
        )


def sole_analysis(scope: Scope) -> str:
    """The full name of the one analysis that a statistic may use. It never picks among several."""
    names = [analysis.name for analysis in scope.snapshot.analyses]
    if len(names) > 1:
        raise UsageError(
            "There are several analyses here, whose evals are not comparable. "
            f"Choose one with --analysis or --run: {', '.join(names)}."
        )
    if not names:
        raise PlymillError("This lake has no games yet. Add some with `plymill grade`.")
    return names[0]


def resolve_analysis(lake: Location, analysis: Names = None, run: Names = None) -> str:
    """`sole_analysis`, for a caller that needs only the name."""
    return sole_analysis(open_scope(lake, analysis, run=run))


def find_runs(state: LakeState, names: Names) -> list[Run]:
    return [state.runs[run] for run in sorted({state.find_run(n).id for n in listed(names)})]


def listed(names: Names) -> list[str]:
    return [name for name in ([names] if isinstance(names, str) else names or ()) if name]


def _chosen_analyses(state: LakeState, names: Names, runs: list[Run]) -> set[str]:
    chosen = [] if ALL_ANALYSES in listed(names) else listed(names)
    named = {state.find_analysis(name).name for name in chosen}
    for run in runs:
        if named and run.analysis not in named:
            raise UsageError(
                f"Run {run.id} belongs to {run.analysis}, not {' or '.join(sorted(named))}. "
                "Leave out --analysis."
            )
    return {run.analysis for run in runs} or named


@retried_if_stale
def export_script(
    lake: Location,
    analysis: Names = None,
    *,
    run: Names = None,
    method_files: Iterable[Location] = (),
    book: Location | None = None,
    openings: Location | None = None,
) -> str:
    """What `connect` defines, as a script for the stock DuckDB shell."""
    scope = open_scope(
        lake, analysis, run=run, method_files=method_files, book=book, openings=openings
    )
    _warn_of_pooling(for_user(scope, analysis))
    return shell_script(scope)


@contextmanager
def explained_query_errors(snapshot: Snapshot | None = None) -> Iterator[None]:
    """Turn DuckDB's errors, raised directly or through an Arrow stream, into plymill's.

    One about a file that a commit has removed from `snapshot` becomes a StaleSnapshotError.
    """
    try:
        yield
    except (duckdb.Error, pa.ArrowException, OSError) as error:
        if isinstance(error, OSError) and error.errno:
            raise
        is_about_a_file = _LAKE_FILE.search(str(error)) or StaleSnapshotError.__name__ in str(error)
        if snapshot and is_about_a_file and (cause := snapshot.why_stale()):
            raise StaleSnapshotError(cause) from error
        raise _explained(error) from error
    except RuntimeError as error:  # how DuckDB reports Ctrl-C
        if str(error) == "Query interrupted":
            raise KeyboardInterrupt from error
        raise


def _explained(error: Exception) -> BaseException:
    message = str(error).strip()
    if raised := _RAISED_IN_PYTHON.search(message):
        kinds = {"UsageError": UsageError, "KeyboardInterrupt": KeyboardInterrupt}
        if not _LAKE_FILE.search(raised[2]):
            return kinds.get(raised[1], PlymillError)(raised[2])
        message = raised[2]
    if "Traceback" in message and (causes := _RAISED_IN_A_READ.findall(message)):
        return PlymillError(causes[-1])
    if unquoted := _UNQUOTED_METHOD.search(message):
        return PlymillError(f"{message}\nA method's name goes in single quotes: '{unquoted[1]}'.")
    if isinstance(error, duckdb.InterruptException):
        return KeyboardInterrupt()
    if "Out of Memory" in message:
        return PlymillError(f"{message.splitlines()[0]}. Raise --memory-limit, or read fewer rows.")
    if _LAKE_FILE.search(message):
        return PlymillError(f"{message.splitlines()[0]}\nCheck the lake with `plymill verify`.")
    return PlymillError(message)
