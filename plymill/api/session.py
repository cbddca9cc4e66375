"""The connection of `plymill sql`, which follows the lake when a commit removes its files."""

import itertools
import logging
import re
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from typing import Any, Self, Unpack

import pyarrow as pa

from plymill.api.declared_keywords import ConnectionKeywords
from plymill.api.keywords import Names, read_options, takes
from plymill.api.querying import (
    connect_to,
    explained_query_errors,
    for_user,
    open_scope,
    retried_if_stale,
)
from plymill.base.errors import UsageError
from plymill.pipeline.lake.store import Location
from plymill.pipeline.query.cautions import missing_rows, unequal_weights
from plymill.pipeline.query.connection import move_connection, watch_layers
from plymill.pipeline.query.layers import kinds_named
from plymill.pipeline.query.metrics import layers_of
from plymill.pipeline.query.pooling import words_of
from plymill.pipeline.query.snapshot import Snapshot, StaleSnapshotError
from plymill.schemas.layers import WORKER_KINDS
from plymill.schemas.query_options import (
    ConnectionOptions,
    ScopeOptions,
)

_STREAM_ROWS = 50_000

_log = logging.getLogger(__name__)


class Session:
    """A connection that moves to newer commits, and keeps the user's tables and settings."""

    @retried_if_stale
    @takes(ConnectionOptions)
    def __init__(
        self, lake: Location, analysis: Names = None, **keywords: Unpack[ConnectionKeywords]
    ) -> None:
        """Open a connection as `connect` does."""
        options = read_options(ConnectionOptions, keywords, analysis=analysis)
        self._scope = for_user(open_scope(lake, options.scope), analysis)
        self._lake, self._choice = lake, ScopeOptions(options.scope.analysis, options.scope.run)
        self.connection = connect_to(self._scope, options.resources)
        self._layers_read = watch_layers(self.connection)
        # An unread stream would keep the database and its threads after the connection closes.
        self._streams = ExitStack()
        self._has_warned_of_weights = False
        self._checked: Snapshot | None = None
        with explained_query_errors(self._scope.snapshot):
            self._check_weights()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.connection.close()

    @contextmanager
    def rows(self, query: str) -> Iterator[pa.RecordBatchReader | None]:
        """The last statement's rows as a stream, if it gives any."""
        with explained_query_errors():
            statements = [each.query for each in self.connection.extract_statements(query)]
        if not statements:
            raise UsageError('The query is empty. Try "SELECT * FROM player_games LIMIT 5".')
        # A streaming query is deaf to Ctrl-C, so another thread waits for it and this one listens.
        with self._streams, ThreadPoolExecutor(1) as waiter:
            try:
                for statement in statements[:-1]:
                    for _ in self._start(statement, waiter) or ():
                        pass  # the connection is busy until they are read
                rows = self._start(statements[-1], waiter)
                with explained_query_errors(self._scope.snapshot):
                    yield rows
            except KeyboardInterrupt:
                self.connection.interrupt()
                raise

    def _start(self, statement: str, waiter: ThreadPoolExecutor) -> pa.RecordBatchReader | None:
        """Run it as far as its first rows. Until those are shown, it can start again."""
        rows = self._on_newest_commit(statement, waiter)
        with explained_query_errors(self._scope.snapshot):
            self._warn_of_layers(statement)
        return rows

    def _on_newest_commit(
        self, statement: str, waiter: ThreadPoolExecutor
    ) -> pa.RecordBatchReader | None:
        while True:
            try:
                with explained_query_errors(self._scope.snapshot):
                    self._check_weights()
                    self._layers_read.clear()
                    return self._stream(statement, waiter)
            except StaleSnapshotError as error:
                _log.info("The lake has changed: %s. Going on with it as it is now.", error.cause)
                snapshot = open_scope(self._lake, self._choice).snapshot
                self._scope = replace(self._scope, snapshot=snapshot)
                move_connection(self.connection, self._scope)

    def _check_weights(self) -> None:
        """Check each commit that the session shows, until one needs the warning."""
        snapshot = self._scope.snapshot
        if self._has_warned_of_weights or self._checked is snapshot:
            return
        if warning := unequal_weights(self.connection, snapshot):
            _log.warning("%s", warning)
            self._has_warned_of_weights = True
        self._checked = snapshot

    def _warn_of_layers(self, statement: str) -> None:
        words = words_of(statement)
        # A statement that only defines a view is not planned.
        if {"moves", "method_moves", "engine_match_rate"} & {*self._layers_read, *words}:
            self._layers_read.update(kinds_named(words, self._scope.snapshot))
        if {"player_games", "players"} & set(words):
            self._layers_read.update(layers_of(self._scope.metrics, self._scope.snapshot))
        for kind in WORKER_KINDS:
            if kind in self._layers_read:
                with self.connection.cursor() as cursor:  # the connection is busy with the rows
                    for warning in missing_rows(cursor, self._scope.snapshot, kind):
                        _log.warning("%s", warning)

    def _stream(self, statement: str, waiter: ThreadPoolExecutor) -> pa.RecordBatchReader | None:
        result = self.connection.sql(statement)
        if result is None:
            return None
        rows = waiter.submit(result.to_arrow_reader, _STREAM_ROWS).result()
        self._streams.callback(rows.close)
        batches = (waiter.submit(next, rows, None).result() for _ in itertools.count())
        until_end = itertools.takewhile(lambda batch: batch is not None, batches)
        first = list(itertools.islice(until_end, 1))
        return pa.RecordBatchReader.from_batches(rows.schema, itertools.chain(first, until_end))


@contextmanager
def query_rows(query: str, **arguments: Any) -> Iterator[pa.RecordBatchReader | None]:
    """Run a query on a connection of its own, and give its rows as `Session.rows` does."""
    if re.fullmatch(r"[\w./~-]+\.sql", query):
        raise UsageError(f"To run a file, give it on standard input: plymill sql - < {query}")
    with Session(**arguments) as session, session.rows(query) as rows:
        yield rows
