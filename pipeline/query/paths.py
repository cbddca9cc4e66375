"""The paths that DuckDB reads for each table, found when a query is planned."""

import glob

from plymill.pipeline.grading.catalog import find_method
from plymill.pipeline.query import derived
from plymill.pipeline.query.scope import Scope
from plymill.schemas.scores import FITTED_SCORES


class Paths:
    def __init__(self, scope: Scope) -> None:
        self._scope = scope
        self._latest: dict[tuple[str, str], list[list[str]]] = {}

    def of_group(self, source: str, method: str, group: int) -> list[str]:
        """The SQL function `_files`. DuckDB calls it for a table's groups in turn.

        So the first call is the moment to notice a compaction and to derive what is missing.
        """
        if group == 0 or (source, method) not in self._latest:
            self._latest[source, method] = self.of_groups(source, method)
        return self._latest[source, method][group]

    def of_groups(self, name: str, method: str = "") -> list[list[str]]:
        source, snapshot = self._scope.sources[name], self._scope.snapshot
        files = [file for group in source.groups for file in group]
        if not files:
            return []
        if source.is_derived:
            derivation = self._derivation(source.table, method)
            paths = snapshot.derived_paths(derivation, [file.part for file in files])
        else:
            paths = snapshot.paths(files)
        # DuckDB takes every path as a pattern; the S3 file system takes none as one.
        patterns = iter([path if "://" in path else glob.escape(path) for path in paths])
        groups = [[next(patterns) for _ in group] for group in source.groups]
        if len(groups) == 1:
            return groups
        return [[groups[0][0], *group] for group in groups]  # as `scan_sql` asks

    def _derivation(self, table: str, method: str) -> derived.Derivation:
        scope = self._scope
        if table == "player_games":
            return derived.built_in_scores(scope.book)
        if table == "book_plies" and scope.book:
            return derived.book_lengths(scope.book)
        if table == "opening_names" and scope.openings:
            return derived.opening_names(scope.openings)
        chosen = find_method(method, scope.methods)
        if table in FITTED_SCORES:
            return derived.fitted_scores(chosen, scope.book)
        return derived.method_scores(chosen, scope.book, by_phase=table == "method_phases")
