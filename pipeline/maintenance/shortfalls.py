"""Finding runs that the first release recorded as complete although games are missing.

Their dumps have no `began_at`. A new scan gives them one, and the run is then trusted.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping

from plymill.base.plaintext import printable
from plymill.pipeline.lake.lake import Lake
from plymill.pipeline.lake.state import LakeState
from plymill.schemas.records import Run

_CURE = "Run `plymill grade` on its dumps, with its filters and --rescan."


def shortfalls(lake: Lake, listed: Mapping[str, int]) -> Iterator[str]:
    """Describe the complete runs that list too few games.

    `listed` has the number of each run's rows in `run_games`.
    """
    runs = [run for run in lake.state.runs.values() if run.state == "complete"]
    # A shorter list alone is not a problem, since a dump may hold a game twice.
    short = [run for run in runs if _is_old(run) and listed.get(run.id, 0) < _counted(run)]
    outlived = _runs_that_outlived_a_drop(lake) if short else set()
    for run in short:
        if run.id in outlived:
            yield (
                f"Run {run.id} counted {_counted(run):,} games and lists "
                f"{listed.get(run.id, 0):,}. It may have trusted its bookmarks after files "
                f"were dropped. {_CURE}"
            )
    yield from _disagreements(runs)


def _is_old(run: Run) -> bool:
    return any(dump.began_at is None for dump in run.dumps)


def _counted(run: Run) -> int:
    return run.tally.graded + run.tally.already_in_lake - run.deleted - run.not_exported


def _runs_that_outlived_a_drop(lake: Lake) -> set[str]:
    state, runs = LakeState(), set[str]()
    for commit in lake.history():
        if commit.removed or commit.dropped_analyses:
            shrunk = state.shrunk_by(commit)
            runs.update(run.id for run in state.runs.values() if run.analysis in shrunk)
        state.apply(commit)
    return runs


def _disagreements(runs: list[Run]) -> Iterator[str]:
    """Whole scans of one dump must find the same length, unless one of them read another file."""
    whole = [
        (run, dump, (dump.id, dump.stamp, dump.reader_version))
        for run in runs
        for dump in run.dumps
        if not (run.selection.limit or run.draw) and dump.stamp != "piped"
    ]
    lengths = defaultdict[tuple[str, str, int], set[int]](set)
    for _, dump, version in whole:
        lengths[version].add(dump.bookmark.text_offset)
    for run, dump, version in whole:
        if dump.began_at is None and len(lengths[version]) > 1:
            yield (
                f"Run {run.id} and another disagree on the length of {printable(dump.name)}, so "
                f"it was replaced during one of them. {_CURE}"
            )
