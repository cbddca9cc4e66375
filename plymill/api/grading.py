"""`plymill.grade`: ingest, analyse and commit."""

import dataclasses
import os
from collections.abc import Callable, Sequence
from typing import Any

from plymill.api.choices import AnalysisChoice, checked, make_selection
from plymill.api.execution import DEFAULT_PATIENCE_SECONDS, Execution
from plymill.api.stopping import stop_on_signals
from plymill.pipeline.coordinator.estimate import Estimate, estimate_run
from plymill.pipeline.coordinator.grading import grade_run
from plymill.pipeline.coordinator.request import Request, RunSummary
from plymill.pipeline.ingest.dumps import find_dumps
from plymill.pipeline.lake.lake import Lake
from plymill.pipeline.lake.state import LakeState
from plymill.pipeline.lake.store import Location
from plymill.schemas.errors import IncompleteError
from plymill.schemas.tasks import Needs, Progress


def grade(
    dumps: Location | Sequence[Location],
    lake: Location,
    *,
    preset: str | None = None,
    nodes: int | None = None,
    depth: int | None = None,
    evals: str = "engine",
    analysis: str | None = None,
    sample: float | None = None,
    sample_by: str = "game",
    seed: int = 0,
    limit: int | None = None,
    checksum: str | None = None,
    engine: Location | None = None,
    jobs: int | None = None,
    broker: str | None = None,
    shard_games: int | None = None,
    patience: float = DEFAULT_PATIENCE_SECONDS,
    dry_run: bool = False,
    _on_progress: Callable[[Progress], None] = lambda _: None,
    **filters: Any,
) -> RunSummary | Estimate:
    """Grade the selected games of `dumps` into `lake`, as `plymill grade` does.

    The arguments are the command's flags. The filters are `min_rating`, `max_rating`, `speeds`,
    `since`, `until`, `players`, `rated`, `variants`, `terminations`, `bots`, `min_plies`,
    `max_plies` and `has_evals`.

    Returns a record whose attributes are the keys that `--json` prints. If games are left
    pending or a dump is damaged, raises IncompleteError with that record as its `summary`;
    what was finished is in the lake, and the same call resumes.

    >>> plymill.grade("games.pgn", "lake", preset="quick", speeds=["blitz"]).graded
    """
    ways = {"preset": preset, "nodes": nodes, "depth": depth, "evals": evals, "analysis": analysis}
    choice = checked(ways, AnalysisChoice)
    sampling = {"sample": sample, "sample_by": sample_by, "seed": seed, "limit": limit}
    selection = make_selection(sampling | filters, embedded=choice.is_embedded)
    execution = Execution(
        os.fspath(engine) if engine else None, jobs, broker, shard_games, patience
    )
    if dry_run:
        execution = dataclasses.replace(execution, broker=None)
    found = find_dumps([dumps] if isinstance(dumps, str | os.PathLike) else dumps, checksum)
    execution.check_broker()
    # A mistake in the arguments must not leave an empty lake behind.
    existing = Lake.find(lake)
    chosen = choice.resolve(execution, existing.state if existing else LakeState())
    request = Request(tuple(found), selection, chosen)
    executor = execution.executor(Needs(chosen.engine))

    outcome: RunSummary | Estimate
    if dry_run:
        outcome = estimate_run(existing, request, executor, _on_progress)
    else:
        with stop_on_signals() as should_stop:
            outcome = grade_run(
                existing or Lake.open(lake, create=True),
                request,
                executor,
                shard_games=shard_games,
                should_stop=should_stop,
                on_progress=_on_progress,
            )
        if outcome.state == "stopped":
            raise StoppedError("Stopped. The same command resumes.", outcome)
    if outcome.problems:
        raise IncompleteError("\n".join(outcome.problems), outcome)
    return outcome


class StoppedError(KeyboardInterrupt):
    """Ctrl-C, passed on once the finished games are committed, so that a script ends too."""

    def __init__(self, message: str, summary: RunSummary) -> None:
        super().__init__(message)
        self.summary = summary
