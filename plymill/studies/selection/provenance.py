"""Where the figures came from: what a paper's methods section needs. The fields are JSON keys."""

import datetime
import importlib.metadata
import json
import subprocess
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from plymill.pipeline.lake.state import LakeState
from plymill.pipeline.query.scope import Scope
from plymill.pipeline.query.weights import is_fair_sample
from plymill.schemas.method import Method
from plymill.schemas.metric import MetricDefinition
from plymill.schemas.query_options import StudyOptions
from plymill.schemas.records import LakeFile, Run
from plymill.schemas.selection import Filters, Selection
from plymill.studies.selection.sample import Games


@dataclass(frozen=True)
class DumpSource:
    """A dump that a run read."""

    name: str
    """Its name."""
    id: str
    """A fingerprint of its contents."""
    sha256: str | None
    """Its checksum, if a run has verified it."""


@dataclass(frozen=True)
class RunSource:
    """A run that supplied games to a study."""

    run: str
    state: str
    version: str
    """The version of plymill that graded it."""
    date: datetime.date
    """The date of its latest commit."""
    dumps: tuple[DumpSource, ...]
    """Its dumps."""
    filters: Filters
    """As in `selection`."""
    sample: float | None
    """As in `selection`."""
    sample_by: str
    """As in `selection`."""
    seed: int
    """As in `selection`."""
    limit: int | None
    """As in `selection`."""
    seen: int
    """Games read from the dumps."""
    filtered_by_reason: dict[str, int]
    """Games left out by a filter or the sample, by reason."""
    rejected_by_reason: dict[str, int]
    """Games that could not be graded, by reason."""
    games: int
    """Its games, each counted once, whether this run or an earlier one graded them."""
    copies: int
    """Further copies of those games in the dumps."""
    selection: Selection
    """Its filters, sample and limit."""
    is_fair_sample: bool
    """Whether its games are a random sample, or all, of the games that pass its filters."""
    days: tuple[datetime.date, datetime.date] | None
    """The dates of its first and last dated game."""
    deleted: int = 0
    not_exported: int = 0


@dataclass(frozen=True)
class CorrectionSource:
    """The deeper analysis that corrects a study."""

    analysis: str
    """The name of the analysis."""
    runs: tuple[RunSource, ...]
    """Its runs that were used."""
    games: int
    """How many of the study's games it has."""


@dataclass(frozen=True)
class Provenance:
    """Where the figures of a study came from."""

    version: str
    """The version of plymill."""
    source_commit: str | None
    """plymill's git commit, if it runs from a checkout or was installed from git."""
    lake_commit: int
    """The number of the lake's commit that was read."""
    analysis: str
    """The name of the analysis."""
    engine: str | None
    """The engine's name; null for embedded evals."""
    network: str | None
    """The name of the engine's neural network."""
    settings: dict[str, Any]
    """The analysis's settings, with a digest in place of a model."""
    runs: tuple[RunSource, ...]
    """The runs that supplied the games."""
    methods: tuple[Method, ...]
    """Every method, with its parameters."""
    method: str
    """The method or metric that the findings are about."""
    book: str | None
    """The digest of the opening book; null for the bundled one."""
    aliases: int
    """How many rows of `--aliases` join two spellings."""
    filters: Filters
    """The study's own filters."""
    seed: int
    """The seed of its random choices."""
    graded_games: int
    """Games before the study's filters."""
    games: int
    """Games after them."""
    ply_games: int
    """Games whose single moves were read."""
    where: str | None = None
    """The condition of `--where`."""
    weighted: bool = False
    """Whether the figures use sampling weights."""
    correction: CorrectionSource | None = None
    """The analysis of `--correct-with`."""
    metrics: tuple[MetricDefinition, ...] = ()
    """The metrics of `--metric`."""


def provenance_of(
    scope: Scope,
    options: StudyOptions,
    *,
    method: str,
    filters: Filters,
    games: Games,
    weighted: bool,
    correction: CorrectionSource | None,
) -> Provenance:
    """Describe a study's games. `ply_games` is 0, since it depends on the question."""
    analysis = scope.snapshot.analyses[0]
    return Provenance(
        version=importlib.metadata.version("plymill"),
        source_commit=_source_commit(),
        lake_commit=scope.snapshot.lake.state.number,
        analysis=analysis.name,
        engine=analysis.engine.name if analysis.engine else None,
        network=analysis.engine.network if analysis.engine else None,
        settings=analysis.shown_settings,
        runs=run_sources(scope.snapshot.runs, scope.snapshot.lake.state),
        methods=tuple(scope.methods),
        method=method,
        book=scope.book.digest if scope.book else None,
        aliases=len(scope.aliases),
        filters=filters,
        seed=options.seed,
        graded_games=games.graded_games,
        games=games.games,
        ply_games=0,
        where=options.where,
        weighted=weighted,
        correction=correction,
        metrics=tuple(scope.metrics),
    )


def run_sources(runs: Iterable[Run], state: LakeState) -> tuple[RunSource, ...]:
    """Describe the runs, with one pass over the lake's files and one over its runs."""
    lists = defaultdict[str, list[LakeFile]](list)
    for file in state.files_of("run_games"):
        lists[file.scope].append(file)
    sums = {d.id: d.sha256 for each in state.known_runs.values() for d in each.dumps if d.sha256}
    return tuple(_run_source(run, lists[run.id], sums) for run in runs)


def _run_source(run: Run, lists: Sequence[LakeFile], sums: Mapping[str, str]) -> RunSource:
    selection, tally = run.selection, run.tally
    games = sum(file.rows for file in lists)
    days = [day for file in lists for day in file.dates or ()]
    # A run in random order stores some games that it does not list yet.
    stored = run.draw.done if run.draw and selection.random_order else tally
    unlisted = max(stored.graded + stored.already_in_lake - games - run.not_exported, 0)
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
        copies=max(unlisted - run.deleted, 0),
        selection=selection,
        is_fair_sample=is_fair_sample(run),
        days=(min(days), max(days)) if days else None,
        deleted=run.deleted,
        not_exported=run.not_exported,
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
