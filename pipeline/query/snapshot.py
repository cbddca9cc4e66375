"""The files that one connection reads: a lake as of one commit, and layers derived from it."""

import contextlib
import copy
import datetime
import errno
import functools
import logging
import tempfile
import threading
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import pyarrow as pa
import pyarrow.compute as pc

from plymill.base.errors import PlymillError
from plymill.pipeline.lake import parquet
from plymill.pipeline.lake.change import Change
from plymill.pipeline.lake.lake import Lake, UnsafeStoreError
from plymill.pipeline.lake.layers import current_layers
from plymill.pipeline.lake.parts import in_batches
from plymill.pipeline.lake.state import LakeState, Part
from plymill.schemas.records import LakeFile, Layer, Run
from plymill.schemas.tables import PLIES

_UNWRITABLE = (errno.EACCES, errno.EPERM, errno.EROFS, errno.ENOSPC)

_log = logging.getLogger(__name__)


class StaleSnapshotError(PlymillError):
    """A later commit has removed a file that the snapshot needs. A newer snapshot would work."""

    def __init__(self, cause: str) -> None:
        super().__init__(
            f"The lake changed after this connection opened: {cause}. "
            "Reconnect to see it as it is now."
        )
        self.cause = cause


@dataclass(frozen=True)
class Derivation:
    """A layer of a `DerivedKind`, and how a part's rows of it are made."""

    layer: Layer
    derive: Callable[[pa.Table, pa.Table], pa.Table]  # from `games` and `plies`
    # If it needs only these stored columns of `plies`, and takes their texts as dictionaries.
    # Parts of an older format still give it the columns of PLIES.
    ply_columns: Sequence[str] | None = None


class Snapshot:
    """Later commits stay unseen, so all tables agree for as long as the connection lives."""

    def __init__(
        self, lake: Lake, analyses: Collection[str] = (), runs: Sequence[Run] = ()
    ) -> None:
        """Take the lake as it is now. With no `analyses` or no `runs`, it sees all of them."""
        self.lake, state = lake, lake.state
        self.is_narrowed_to_runs = bool(runs)
        names = analyses or state.analyses
        self.analyses = [each for each in state.analyses.values() if each.name in names]
        self.runs = list(runs) or [
            r for r in state.runs.values() if not analyses or r.analysis in names
        ]
        self.parts = [part for part in state.parts() if part.games.analysis in names]
        self._files = [file for file in state.files.values() if file.analysis in names]
        self.current_layers = {
            each.name: current_layers(state, each.name) for each in self.analyses
        }
        if runs:
            self._narrow_to(runs)
        self._lock = threading.Lock()  # cursors may bind on several threads
        self._scratch: tempfile.TemporaryDirectory[str] | None = None
        self._unstored: dict[tuple[str, str], str] = {}  # paths by layer and part

    @property
    def has_games_of_other_runs(self) -> bool:
        """Whether the parts may hold games that the chosen runs do not list."""
        if not self.is_narrowed_to_runs:
            return False
        if len(self.runs) > 1 or self.runs[0].state != "complete":
            return True
        # A complete run lists each of its games once, and the lake has them all.
        listed = sum(file.rows for file in self.files_of("run_games"))
        return listed != sum(part.games.rows for part in self.parts)

    def why_stale(self) -> str | None:
        """Say why a commit has removed some of its files, or return None if none has."""
        with self._lock:
            self.lake.refresh()
            gone = (file for file in self._files if file.path not in self.lake.state.files)
            return next(map(self.lake.why_removed, gone), None)

    @contextlib.contextmanager
    def noticing_removal(self) -> Iterator[None]:
        """Turn a missing file into StaleSnapshotError, in code that reads the lake directly."""
        try:
            yield
        except FileNotFoundError:
            if cause := self.why_stale():
                raise StaleSnapshotError(cause) from None
            raise

    def only_on(self, days: Collection[tuple[str, datetime.date | None]]) -> Self:
        """The parts that can hold a game of one of these months and dates."""

        def can_hold(file: LakeFile, month: str, date: datetime.date | None) -> bool:
            in_span = not (date and file.dates) or file.dates[0] <= date <= file.dates[1]
            return file.month == month and in_span

        narrowed = copy.copy(self)
        narrowed.parts = [
            part for part in self.parts if any(can_hold(part.games, *day) for day in days)
        ]
        ids = {part.id for part in narrowed.parts}
        narrowed._files = [file for file in self._files if not file.part or file.part in ids]
        return narrowed

    def files_of(self, table: str) -> list[LakeFile]:
        return [file for file in self._files if file.table == table]

    def paths(self, files: Sequence[LakeFile]) -> list[str]:
        """Where the files are now."""
        with self._lock:
            self.lake.refresh()
            self._require(files)
            return [self.lake.locate(file) for file in files]

    def derived_paths(self, derivation: Derivation, part_ids: Sequence[str]) -> list[str]:
        """A derived layer's file for each of these parts. Those that are missing are computed."""
        layer, by_id = derivation.layer, {part.id: part for part in self.parts}
        parts = [by_id[part_id] for part_id in part_ids]
        with self._lock:
            self.lake.refresh()
            self._require(part.games for part in parts)
            found = self._found(layer)
            batches = list(in_batches(part for part in parts if part.id not in found))
            for done, batch in enumerate(batches):
                if len(batches) > 1 and done % 10 == 0:
                    _log.info("Computing %s, once: %d%%.", layer.kind, 100 * done // len(batches))
                self._keep(layer, self._derive(derivation, batch))
            if batches:
                self._require(part.games for part in parts)
                found = self._found(layer)
            return [found[part.id] for part in parts]

    @property
    def has_unstored_layers(self) -> bool:
        """The lake could not be written, so some derived files end with this process."""
        return bool(self._unstored)

    def read(self, part: Part) -> tuple[pa.Table, pa.Table]:
        """A part's `games` and `plies`."""
        return self.read_file(part.games), self.read_file(part.plies, PLIES.names)

    def read_in_batches(self) -> Iterator[tuple[pa.Table, pa.Table]]:
        """The `games` and `plies` of all parts, about a full part's worth at a time."""
        for batch in in_batches(self.parts):
            games, plies = zip(*map(self.read, batch), strict=True)
            yield pa.concat_tables(games), pa.concat_tables(plies)

    def read_file(
        self, file: LakeFile, columns: Sequence[str] | None = None, *, packed: bool = False
    ) -> pa.Table:
        def read(_: LakeState) -> pa.Table:
            self._require([file])
            return self.lake.read(file, columns, packed=packed)

        return self.lake.consistently(read)

    def _require(self, files: Iterable[LakeFile]) -> None:
        for file in files:
            if file.path not in self.lake.state.files:
                raise StaleSnapshotError(self.lake.why_removed(file))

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
        columns = None if any(part.is_outdated for part in batch) else derivation.ply_columns
        games = [self.read_file(part.games) for part in batch]
        plies = [
            self.read_file(part.plies, columns or PLIES.names, packed=bool(columns))
            for part in batch
        ]
        rows = derivation.derive(pa.concat_tables(games), pa.concat_tables(plies))
        return {
            part: rows.filter(pc.is_in(rows["game_id"], own["game_id"].combine_chunks()))
            for part, own in zip(batch, games, strict=True)
        }

    def _keep(self, layer: Layer, derived: dict[Part, pa.Table]) -> None:
        if self._scratch is None:
            try:
                self.lake.commit(functools.partial(self._addition, layer, derived))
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

    def _addition(self, layer: Layer, derived: dict[Part, pa.Table], state: LakeState) -> Change:
        self._require(part.games for part in derived)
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
