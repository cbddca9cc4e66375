"""The files that one connection reads: a lake as of one commit, and layers derived from it."""

import errno
import functools
import logging
import tempfile
import threading
from collections.abc import Collection, Iterable, Iterator, Sequence
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from plymill.base.errors import PlymillError
from plymill.pipeline.lake import parquet
from plymill.pipeline.lake.change import Change
from plymill.pipeline.lake.lake import Lake, UnsafeStoreError
from plymill.pipeline.lake.parts import share_of_part
from plymill.pipeline.lake.state import LakeState, Part
from plymill.pipeline.query.derived import Derivation
from plymill.schemas.records import LakeFile, Layer, Run
from plymill.schemas.tasks import Size

STALE_SNAPSHOT = (
    "The lake was compacted or pruned after this connection opened. "
    "Reconnect, or run the command again."
)
_UNWRITABLE = (errno.EACCES, errno.EPERM, errno.EROFS, errno.ENOSPC)

_EXPANSION = 8  # of a `games` file when it is read

_log = logging.getLogger(__name__)


class Snapshot:
    """Later commits stay unseen, so all tables agree for as long as the connection lives."""

    def __init__(
        self, lake: Lake, analyses: Collection[str] = (), runs: Sequence[Run] = ()
    ) -> None:
        """With no `analyses` or no `runs`, it sees all of them."""
        self.lake, state = lake, lake.state
        self.is_narrowed_to_runs = bool(runs)
        names = analyses or state.analyses
        self.analyses = [each for each in state.analyses.values() if each.name in names]
        self.runs = list(runs) or [
            r for r in state.runs.values() if not analyses or r.analysis in names
        ]
        self.parts = [part for part in state.parts() if part.games.analysis in names]
        self._files = [file for file in state.files.values() if file.analysis in names]
        if runs:
            self._narrow_to(runs)
        self._lock = threading.Lock()  # cursors may bind on several threads
        self._scratch: tempfile.TemporaryDirectory[str] | None = None
        self._unstored: dict[tuple[str, str], str] = {}  # paths by layer and part

    def has(self, table: str) -> bool:
        return any(file.table == table for file in self._files)

    def paths(self, table: str) -> list[str]:
        """Where a stored table's files are now."""
        files = [file for file in self._files if file.table == table]
        with self._lock:
            self.lake.refresh()
            _require(self.lake.state, files)
            return [self.lake.locate(file) for file in files]

    def derived_paths(self, derivation: Derivation) -> list[str]:
        """A derived layer's files. Those that are missing are computed now, part by part."""
        layer = derivation.layer
        with self._lock:
            self.lake.refresh()
            _require(self.lake.state, (part.games for part in self.parts))
            found = self._found(layer)
            missing = [part for part in self.parts if part.id not in found]
            batches = list(_batches(missing))
            for done, batch in enumerate(batches):
                if len(batches) > 1 and done % 10 == 0:
                    _log.info("Computing %s, once: %d%%.", layer.kind, 100 * done // len(batches))
                self._keep(layer, self._derive(derivation, batch))
            _require(self.lake.state, (part.games for part in self.parts))
            found = self._found(layer)
            return [found[part.id] for part in self.parts]

    @property
    def has_unstored_layers(self) -> bool:
        """The lake could not be written, so some derived files end with this process."""
        return bool(self._unstored)

    def read(self, part: Part) -> tuple[pa.Table, pa.Table]:
        """A part's `games` and `plies`."""
        return self.read_file(part.games), self.read_file(part.plies)

    def read_in_batches(self) -> Iterator[tuple[pa.Table, pa.Table]]:
        """The `games` and `plies` of all parts, about a full part's worth at a time."""
        for batch in _batches(self.parts):
            games, plies = zip(*map(self.read, batch), strict=True)
            yield pa.concat_tables(games), pa.concat_tables(plies)

    def read_file(self, file: LakeFile, columns: Sequence[str] | None = None) -> pa.Table:
        def read(state: LakeState) -> pa.Table:
            _require(state, [file])
            return self.lake.read(file, columns)

        return self.lake.consistently(read)

    def _narrow_to(self, runs: Sequence[Run]) -> None:
        ids = {run.id for run in runs}
        dumps = {dump for run in runs for dump in (*(d.id for d in run.dumps), *run.earlier_dumps)}
        scopes = {"run_games": ids, "run_weights": ids, "rejects": dumps}
        self._files = [f for f in self._files if f.scope in scopes.get(f.table, {f.scope})]
        months = {file.month for file in self._files if file.table == "run_games"}
        self.parts = [part for part in self.parts if part.games.month in months]
        self._files = [file for file in self._files if not file.part or file.month in months]

    def _found(self, layer: Layer) -> dict[str, str]:
        stored = self.lake.state.files_of(layer.kind, scope=layer.key)
        unstored = {part: path for (key, part), path in self._unstored.items() if key == layer.key}
        return unstored | {file.part: self.lake.locate(file) for file in stored}

    def _derive(self, derivation: Derivation, batch: Sequence[Part]) -> dict[Part, pa.Table]:
        games, plies = zip(*map(self.read, batch), strict=True)
        rows = derivation.derive(pa.concat_tables(games), pa.concat_tables(plies))
        return {
            part: rows.filter(pc.is_in(rows["game_id"], own["game_id"].combine_chunks()))
            for part, own in zip(batch, games, strict=True)
        }

    def _keep(self, layer: Layer, derived: dict[Part, pa.Table]) -> None:
        if self._scratch is None:
            try:
                self.lake.commit(functools.partial(_addition, layer, derived))
                return
            except (OSError, UnsafeStoreError) as error:
                if isinstance(error, OSError) and error.errno not in _UNWRITABLE:
                    raise
                _log.info("Cannot write to the lake, so derived rows last for this connection.")
                self._scratch = tempfile.TemporaryDirectory(prefix="plymill-")
        for part, rows in derived.items():
            path = Path(self._scratch.name, f"{layer.key}-{part.id}.parquet")
            path.write_bytes(parquet.encode(rows))
            self._unstored[layer.key, part.id] = str(path)


def _batches(parts: Iterable[Part]) -> Iterator[list[Part]]:
    """Small parts of one analysis go together, as a player's archive has one for every month."""
    batch: list[Part] = []
    size = Size()
    for part in sorted(parts, key=lambda part: part.games.analysis):
        size += (own := Size(part.games.rows, part.plies.rows, _EXPANSION * part.games.size))
        if batch and (share_of_part(size) > 1 or part.games.analysis != batch[0].games.analysis):
            yield batch
            batch, size = [], own
        batch.append(part)
    if batch:
        yield batch


def _require(state: LakeState, files: Iterable[LakeFile]) -> None:
    if any(file.path not in state.files for file in files):
        raise PlymillError(STALE_SNAPSHOT)


def _addition(layer: Layer, derived: dict[Part, pa.Table], state: LakeState) -> Change:
    _require(state, (part.games for part in derived))
    # Another connection may have been quicker.
    stored = {file.part for file in state.files_of(layer.kind, scope=layer.key)}
    change = Change(layers=[] if layer.key in state.layers else [layer])
    for part, rows in derived.items():
        if part.id not in stored:
            analysis, month = part.games.analysis, part.games.month
            change.add(
                layer.kind, rows, analysis=analysis, month=month, part=part.id, scope=layer.key
            )
    return change
