"""The paths that DuckDB reads for each table, found when a query is planned."""

import glob
import os.path

from plymill.pipeline.query.derived import derivation_of
from plymill.pipeline.query.scope import Scope
from plymill.schemas.tables import FILE


class Paths:
    def __init__(self, scope: Scope) -> None:
        self._scope = scope
        self._latest: dict[tuple[str, str], list[list[str]]] = {}
        self._parts: dict[str, str] = {}  # by the name of a file that has been listed

    def of_group(self, source: str, method: str, group: int) -> list[str]:
        """The SQL function `_files`. DuckDB calls it for a table's groups in turn.

        So the first call is the moment to notice a compaction and to derive what is missing.
        """
        if group == 0 or (source, method) not in self._latest:
            self._latest[source, method] = self.of_groups(source, method)
        return self._latest[source, method][group]

    def part_of(self, file_name: str) -> str:
        return self._parts[file_name]

    def of_groups(self, name: str, method: str = "") -> list[list[str]]:
        source, snapshot = self._scope.sources[name], self._scope.snapshot
        files = [file for group in source.groups for file in group]
        if not files:
            return []
        if source.is_derived:
            derivation = derivation_of(source.table, self._scope, method)
            paths = snapshot.derived_paths(derivation, [file.part for file in files])
        else:
            paths = snapshot.paths(files)
        if FILE.name in source.schema.names:
            names = map(os.path.basename, paths)
            self._parts.update(zip(names, (file.part for file in files), strict=True))
        # DuckDB takes every path as a pattern; the S3 file system takes none as one.
        patterns = iter([path if "://" in path else glob.escape(path) for path in paths])
        groups = [[next(patterns) for _ in group] for group in source.groups]
        if len(groups) == 1:
            return groups
        return [[groups[0][0], *group] for group in groups]  # as `scan_sql` asks
