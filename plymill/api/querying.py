"""Opening a lake for queries."""

import functools
import logging
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import ParamSpec, TypeVar, Unpack

import duckdb
import pyarrow as pa

from plymill.api.declared_keywords import ConnectionKeywords, ScopeKeywords
from plymill.api.keywords import Names, listed, read_options, takes
from plymill.base.errors import PlymillError, UsageError
from plymill.base.plaintext import printable
from plymill.pipeline.grading.book.book import read_book
from plymill.pipeline.grading.book.openings import read_openings
from plymill.pipeline.grading.catalog import BUILT_IN_NAMES, load_methods
from plymill.pipeline.lake.aliases import read_aliases
from plymill.pipeline.lake.lake import Lake
from plymill.pipeline.lake.state import LakeState
from plymill.pipeline.lake.store import Location
from plymill.pipeline.query.connection import open_connection, shell_script
from plymill.pipeline.query.fitted import misuses
from plymill.pipeline.query.metric_files import load_metrics
from plymill.pipeline.query.pooling import ALL_ANALYSES
from plymill.pipeline.query.scope import Scope
from plymill.pipeline.query.snapshot import Snapshot, StaleSnapshotError
from plymill.schemas.query_options import (
    ConnectionOptions,
    Resources,
    ScopeOptions,
)
from plymill.schemas.records import Run

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

_log = logging.getLogger(__name__)

_DEFAULT_RESOURCES = Resources()
_SHOWN_LOOKALIKES = 3
_LAKE_FILE = re.compile(r"[0-9a-f]{16}\.parquet")
_RAISED_IN_PYTHON = re.compile(r"while executing the UDF: (\w+): ?(.*)")
# DuckDB passes on an error of the S3 file system as the text of its traceback.
_RAISED_IN_A_READ = re.compile(r"^(?:plymill[\w.]+|PermissionError): (?:\[Errno \d+\] )?(.*)", re.M)
_UNQUOTED_METHOD = re.compile(rf'Referenced column "({"|".join(BUILT_IN_NAMES)})"')


def retried_if_stale(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """A decorator that calls a function again if a commit removes files while it reads them.

    The function must open the lake itself, and show nothing until it has read everything.
    """

    @functools.wraps(function)
    def retrying(*arguments: Arguments.args, **keywords: Arguments.kwargs) -> Result:
        while True:
            try:
                return function(*arguments, **keywords)
            except StaleSnapshotError as error:
                _log.info("The lake has changed: %s. Starting again.", error.cause)

    return retrying


@retried_if_stale
@takes(ConnectionOptions)
def connect(
    lake: Location, analysis: Names = None, **keywords: Unpack[ConnectionKeywords]
) -> duckdb.DuckDBPyConnection:
    """A DuckDB connection with every table, view and macro, over the lake as it is now.

    `analysis` and `run`, each by any unique part of its name, narrow all tables; a list means the
    union. `method_files` add grading methods, `metrics` add columns to `player_games`, and `book`
    replaces the bundled book. `openings` is a table that names the games without an `Opening` tag.
    Queries that need more than `memory_limit`, such as "2GB", spill to `temp_directory`.

    If it sees several analyses, it refuses an aggregate query that never mentions `analysis`.
    `analysis="all"` allows that.

    Later commits stay unseen. Once one removes files, as a compaction or a replaced game does,
    queries fail with that cause and say to connect again.
    """
    options = read_options(ConnectionOptions, keywords, analysis=analysis)
    return connect_to(
        for_user(open_scope(lake, options.scope), options.scope.analysis), options.resources
    )


def for_user(scope: Scope, analysis: Names) -> Scope:
    """Make a scope keep analyses apart in the user's own queries, unless they asked for all."""
    return replace(scope, keeps_analyses_apart=ALL_ANALYSES not in listed(analysis))


def connect_to(scope: Scope, resources: Resources) -> duckdb.DuckDBPyConnection:
    """A connection for the user's own queries, with the warnings that those need."""
    _warn_of_pooling(scope)
    connection = _open(scope, resources)
    with explained_query_errors(scope.snapshot):
        for warning in misuses(connection, scope.methods):
            _log.warning("%s", warning)
    return connection


@contextmanager
def connected(
    scope: Scope, resources: Resources = _DEFAULT_RESOURCES
) -> Iterator[duckdb.DuckDBPyConnection]:
    """A connection for the length of a block, in which DuckDB's errors become plymill's."""
    with (
        _open(scope, resources) as connection,
        explained_query_errors(scope.snapshot),
    ):
        yield connection


def _open(scope: Scope, resources: Resources) -> duckdb.DuckDBPyConnection:
    spill_folder = Path(resources.temp_directory) if resources.temp_directory else None
    with explained_query_errors(scope.snapshot):  # defining some macros opens the first files
        return open_connection(scope, resources.memory_limit, spill_folder)


def open_scope(lake: Location, options: ScopeOptions) -> Scope:
    """Return what a connection would see. The caller keeps several analyses apart."""
    methods = load_methods(options.method_files)
    opened = Lake.open(lake)
    runs = find_runs(opened.state, options.run)
    snapshot = Snapshot(opened, _chosen_analyses(opened.state, options.analysis, runs), runs)
    scope = Scope(
        snapshot,
        methods,
        read_book(options.book) if options.book else None,
        read_openings(options.openings) if options.openings else None,
        aliases=read_aliases(options.aliases),
        metrics=load_metrics(options.metrics),
    )
    if scope.aliases:
        _warn_of_unknown_aliases(scope)
    return scope


def _warn_of_unknown_aliases(scope: Scope) -> None:
    """A mistyped alias would otherwise go unnoticed. Reading the roster also checks the file."""
    knows = scope.players.roster.knows
    if unknown := [row for row in scope.aliases if not knows(row.alias)]:
        _log.warning(
            "%s has an alias that is not in this lake%s. Write an account as lichess.org:NAME.",
            printable(unknown[0].place),
            f", and so do {len(unknown) - 1:,} more" if len(unknown) > 1 else "",
        )


def warn_of_lookalikes(scope: Scope, names: Iterable[str]) -> None:
    """Say so if a named player may have more games under another spelling."""
    for name in names:
        roster = scope.players.roster
        if others := sorted(map(roster.described, roster.lookalikes(name))):
            _log.warning(
                "'%s' does not include %s%s. If that is the same person, join them with "
                "--aliases. `plymill aliases` writes a draft.",
                printable(name),
                printable(" or ".join(others[:_SHOWN_LOOKALIKES])),
                " or others" if len(others) > _SHOWN_LOOKALIKES else "",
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
    """Return the full name of the one analysis that these names choose."""
    options = read_options(ScopeOptions, {"analysis": analysis, "run": run})
    return sole_analysis(open_scope(lake, options))


def find_runs(state: LakeState, names: Names) -> list[Run]:
    return [state.runs[run] for run in sorted({state.find_run(n).id for n in listed(names)})]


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
@takes(ScopeOptions)
def export_script(lake: Location, analysis: Names = None, **keywords: Unpack[ScopeKeywords]) -> str:
    """Return what `connect` defines, as a script for the stock DuckDB shell."""
    scope = open_scope(lake, read_options(ScopeOptions, keywords, analysis=analysis))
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
