"""Upgrading older parts and merging small files. Each step is one commit, so any stop is safe."""

import datetime
import functools
import logging
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator

import msgspec

from plymill.pipeline.lake import parquet
from plymill.pipeline.lake.change import Change
from plymill.pipeline.lake.lake import Lake
from plymill.pipeline.lake.parts import FULL_SHARE, PART_BYTES, share_of_part
from plymill.pipeline.lake.rewriting import joined, rewrite_parts
from plymill.pipeline.lake.state import LakeState
from plymill.pipeline.upgrade.parts import COMPACTED, upgrade_parts
from plymill.schemas.records import LakeFile
from plymill.schemas.tasks import Size

# For the tables beside `games` and `plies`, whose rows differ widely in size.
SIDE_FILE_BYTES = 8 * 2**20

log = logging.getLogger(__name__)


class Compacted(msgspec.Struct, frozen=True):
    """What `compact` did."""

    files_before: int
    """The number of files before."""
    files_after: int
    """The number of files afterwards."""
    bytes_before: int
    """Their size before."""
    bytes_after: int
    """Their size afterwards."""
    upgraded_parts: int = 0
    """Parts that were upgraded from an older format."""


def compact(lake: Lake, analysis: str | None = None) -> Compacted:
    def files() -> list[LakeFile]:
        return [file for file in lake.state.files.values() if analysis in (None, file.analysis)]

    before = files()
    upgraded = upgrade_parts(lake, analysis)
    parts = [part for part in lake.state.parts(analysis) if not part.is_outdated]
    plies = {part.id: part.plies.rows for part in parts}
    games = [part.games for part in parts]

    def share(file: LakeFile) -> float:
        """How much of a merged file this one would fill. Only a small file is read for that."""
        if file.table == "games":
            recorded = share_of_part(Size(file.rows, plies[file.part]))
        else:
            recorded = file.size / SIDE_FILE_BYTES
        if recorded >= FULL_SHARE:
            return recorded
        try:
            return max(recorded, parquet.decoded_bytes(lake.content(file), PART_BYTES) / PART_BYTES)
        except FileNotFoundError:  # another compaction has merged it, or it is lost
            return 1.0

    for group in _merges(games, lambda file: (), share):
        lake.commit(functools.partial(_merge_parts, lake, {file.part for file in group}))
    sides = [file for file in files() if file.table not in ("games", "plies")]
    for group in _merges(sides, lambda file: (file.table, file.scope, file.part), share):
        lake.commit(functools.partial(_merge_side_files, lake, group))
    if left := lake.remove_old_versions():
        log.warning("The lake is compacted, but %s", left)
    after = files()
    bytes_before, bytes_after = (sum(file.size for file in some) for some in (before, after))
    return Compacted(len(before), len(after), bytes_before, bytes_after, upgraded)


def _merges(
    files: Iterable[LakeFile],
    kind: Callable[[LakeFile], tuple[str, ...]],
    share: Callable[[LakeFile], float],
) -> Iterator[list[LakeFile]]:
    """Groups of similar files that fit into one. Each group covers a short range of dates."""
    alike = defaultdict[tuple[object, ...], list[LakeFile]](list)
    for file in files:
        alike[file.analysis, file.month, *kind(file)].append(file)
    for peers in (peers for peers in alike.values() if len(peers) > 1):
        groups: list[list[LakeFile]] = [[]]
        filled = 0.0
        for file in sorted(peers, key=lambda file: file.dates or (datetime.date.max,) * 2):
            if (own := share(file)) >= FULL_SHARE:
                continue
            if filled + own > 1:
                groups.append([])
                filled = 0.0
            groups[-1].append(file)
            filled += own
        yield from (group for group in groups if len(group) > 1)


def _merge_parts(lake: Lake, ids: set[str], state: LakeState) -> Change | None:
    parts = [part for part in state.parts() if part.id in ids]
    if len(parts) < 2:  # another compaction was quicker
        return None
    change = Change(cause=COMPACTED)
    rewrite_parts(lake, change, parts)
    return change


def _merge_side_files(lake: Lake, files: list[LakeFile], state: LakeState) -> Change | None:
    if any(file.path not in state.files for file in files):
        return None
    change, first = Change(removed=files, cause=COMPACTED), files[0]
    rows = joined(lake, files).sort_by("byte_offset" if first.table == "rejects" else "game_id")
    change.add(
        first.table,
        rows,
        analysis=first.analysis,
        month=first.month,
        part=first.part,
        scope=first.scope,
    )
    return change
