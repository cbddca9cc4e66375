"""Where the figures came from: what a paper's methods section needs. The fields are JSON keys."""

import datetime
import importlib.metadata
import json
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from plymill.pipeline.lake.state import LakeState
from plymill.pipeline.query.scope import Scope
from plymill.pipeline.query.weights import is_fair_sample
from plymill.pipeline.research.statistics.sample import Games
from plymill.schemas.method import Method
from plymill.schemas.records import Run
from plymill.schemas.selection import Filters, Selection


@dataclass(frozen=True)
class DumpSource:
    name: str
    id: str  # a fingerprint of its contents
    sha256: str | None  # if a run has verified it


@dataclass(frozen=True)
class RunSource:
    run: str
    state: str
    version: str  # of the plymill that graded
    date: datetime.date  # of its latest commit
    dumps: tuple[DumpSource, ...]
    filters: Filters
    sample: float | None
    sample_by: str
    seed: int
    limit: int | None
    seen: int
    filtered_by_reason: dict[str, int]
    rejected_by_reason: dict[str, int]
    games: int  # graded, by this run or before it, and each counted once
    copies: int  # of those games, met again in the dumps
    selection: Selection
    is_fair_sample: bool
    days: tuple[datetime.date, datetime.date] | None  # of its first and last dated game


@dataclass(frozen=True)
class CorrectionSource:
    analysis: str
    runs: tuple[RunSource, ...]
    games: int  # of the study's games


@dataclass(frozen=True)
class Provenance:
    version: str  # of plymill
    source_commit: str | None
    lake_commit: int
    analysis: str
    engine: str | None
    network: str | None
    settings: dict[str, Any]
    runs: tuple[RunSource, ...]
    methods: tuple[Method, ...]
    method: str  # the one that the findings are about
    book: str | None  # the digest of a book other than the bundled one
    filters: Filters
    seed: int
    graded_games: int  # before the filters
    games: int
    ply_games: int  # whose single moves were read
    where: str | None = None
    weighted: bool = False
    correction: CorrectionSource | None = None


def provenance_of(
    scope: Scope, method: Method, filters: Filters, seed: int, games: Games, lake_commit: int
) -> Provenance:
    """`ply_games` is 0 until a study draws its sample."""
    analysis = scope.snapshot.analyses[0]
    return Provenance(
        version=importlib.metadata.version("plymill"),
        source_commit=_source_commit(),
        lake_commit=lake_commit,
        analysis=analysis.name,
        engine=analysis.engine.name if analysis.engine else None,
        network=analysis.engine.network if analysis.engine else None,
        settings=analysis.shown_settings,
        runs=tuple(run_source(run, scope.snapshot.lake.state) for run in scope.snapshot.runs),
        methods=tuple(scope.methods),
        method=method.name,
        book=scope.book.digest if scope.book else None,
        filters=filters,
        seed=seed,
        graded_games=games.graded_games,
        games=games.games,
        ply_games=0,
    )


def run_source(run: Run, state: LakeState) -> RunSource:
    selection, tally = run.selection, run.tally
    lists = state.files_of("run_games", scope=run.id)
    games = sum(file.rows for file in lists)
    days = [day for file in lists for day in file.dates or ()]
    sums = {d.id: d.sha256 for each in state.runs.values() for d in each.dumps if d.sha256}
    # A run in random order stores some games that it does not list yet.
    stored = run.draw.done if run.draw and selection.random_order else tally
    return RunSource(
        run=run.id,
        state=run.state,
        version=run.version,
        date=run.updated.date(),
        dumps=tuple(DumpSource(dump.name, dump.id, sums.get(dump.id)) for dump in run.dumps),
        filters=selection.filters,
        sample=selection.sample,
        sample_by=selection.sample_by,
        seed=selection.seed,
        limit=selection.limit,
        seen=tally.seen,
        filtered_by_reason=tally.filtered,
        rejected_by_reason=tally.rejected,
        games=games,
        copies=max(stored.graded + stored.already_in_lake - games, 0),
        selection=selection,
        is_fair_sample=is_fair_sample(run),
        days=(min(days), max(days)) if days else None,
    )


def _source_commit() -> str | None:
    """Known for a checkout, and for an install from a git address."""
    checkout = Path(__file__).resolve().parents[3]
    if (checkout / ".git").exists():
        describe = ["git", "-C", str(checkout), "describe", "--always", "--dirty", "--abbrev=12"]
        try:
            return subprocess.run(describe, capture_output=True, text=True).stdout.strip() or None
        except OSError:
            return None
    origin = importlib.metadata.distribution("plymill").read_text("direct_url.json") or "{}"
    commit: str | None = json.loads(origin).get("vcs_info", {}).get("commit_id")
    return commit
