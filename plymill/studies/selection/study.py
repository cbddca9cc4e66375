"""One study's games and workspaces, from which its tables are computed."""

import functools
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Final

import pyarrow as pa
import pyarrow.compute as pc

from plymill.pipeline.grading.catalog import SKILL, choose_method
from plymill.pipeline.query.filters import filter_condition
from plymill.pipeline.query.fitted import misuses
from plymill.pipeline.query.rating_pools import RatingPools
from plymill.pipeline.query.scope import Scope
from plymill.pipeline.query.snapshot import Snapshot
from plymill.pipeline.query.weights import with_sources
from plymill.schemas.query_options import StudyOptions
from plymill.statistics.correction import PerSample
from plymill.statistics.estimator import Estimator
from plymill.statistics.workspace import Workspace
from plymill.studies.selection import sample
from plymill.studies.selection.provenance import (
    CorrectionSource,
    Provenance,
    provenance_of,
    run_sources,
)
from plymill.studies.selection.subsample import subsample_members, subsample_runs


class Study:
    """The games that a question is asked about. It knows nothing of the questions."""

    def __init__(
        self,
        scope: Scope,
        options: StudyOptions,
        correct_with: str | None,
        open_workspace: Callable[[Scope], Workspace],
    ) -> None:
        """Choose the games. `correct_with` is the full name of the deeper analysis, if any."""
        self.scope, self.options, self.correct_with = scope, options, correct_with
        is_metric = any(metric.name == options.method for metric in scope.metrics)
        self.method = choose_method(None if is_metric else options.method, scope.methods)
        self.filters = options.filters
        are_dated = all(part.games.dates for part in scope.snapshot.parts)
        self.condition = filter_condition(
            self.filters, scope.snapshot.analyses[0], options.where, are_dated=are_dated
        )
        whole = open_workspace(scope)
        has_members = bool(correct_with) or sample.is_designed(scope.snapshot)
        self.weights = sample.weights_of(whole) if has_members else None
        whole.is_weighted = bool(
            options.weighted and self.weights and self.weights.are_known and self.weights.vary
        )
        self.games = self._select(whole, self.condition, has_members=has_members)
        self.deep_snapshot: Snapshot | None = None
        workspaces, correction = PerSample(whole), None
        if correct_with:
            runs = subsample_runs(whole, scope.snapshot, correct_with)
            self.deep_snapshot = Snapshot(scope.snapshot.lake, [correct_with], runs)
            deep = open_workspace(replace(scope, snapshot=self.deep_snapshot))
            workspaces = PerSample(whole, deep, open_workspace(scope))
            members = subsample_members(whole, deep, scope.snapshot.runs, runs[0])
            self._select_subsample(workspaces, members)
            sources = run_sources(runs, scope.snapshot.lake.state)
            correction = CorrectionSource(correct_with, sources, len(members))
        self.estimator = Estimator(workspaces)
        self.provenance: Final = provenance_of(
            scope,
            options,
            method=SKILL if options.method == SKILL else self.method.name,
            filters=self.filters,
            games=self.games,
            weighted=whole.is_weighted,
            correction=correction,
        )

    def provenance_with(self, *, ply_games: int) -> Provenance:
        """Return the provenance of an answer that read the single moves of this many games."""
        return replace(self.provenance, ply_games=ply_games)

    def sample_plies(self, usual_games: int) -> int:
        """Set the size of the table `ply_games`, unless --ply-games does, and return that size."""
        limit = self.options.ply_games or usual_games
        self.estimator.use(sample.SQL, ply_limit=limit if self.games.games > limit else None)
        return min(self.games.games, limit)

    @functools.cached_property
    def rating_pools(self) -> RatingPools:
        return RatingPools.of(self.estimator.whole.connection, "selected")

    def misuses(self) -> Iterator[str]:
        """Warn of each fitted method that these games do not suit."""
        chosen = "game_id IN (SELECT game_id FROM selected)"
        connection = self.estimator.whole.connection
        yield from misuses(connection, self.scope.methods, chosen, self.correct_with)

    def mean_acpl(self) -> float | None:
        """Return the games' mean ACPL, which tells their level of play."""
        acpl: float | None = self.estimator.whole.ask("mean_acpl")["acpl"][0].as_py()
        return acpl

    def population(self) -> int | None:
        """Say how many games the selected ones stand for. None if that is not known."""
        whole, snapshot = self.estimator.whole, self.scope.snapshot
        weights = self.weights or sample.weights_of(whole)
        [estimated] = whole.ask("population")["games"].to_pylist()
        if estimated is None or not weights.are_known:
            return None
        # A sum of weights has a sampling error, but no population is larger than its dumps.
        runs = {run.id: run for run in with_sources(snapshot.runs, snapshot.lake.state.known_runs)}
        seen = sum(run.tally.seen for run in runs.values() if not run.selection.from_runs)
        return min(round(estimated), seen) if seen else round(estimated)

    def _select(self, workspace: Workspace, condition: str, *, has_members: bool) -> sample.Games:
        seed, players = self.options.seed, self.filters.players
        return sample.select_games(workspace, condition, seed, players, has_members=has_members)

    def _select_subsample(self, workspaces: PerSample[Workspace], members: pa.Table) -> None:
        whole, *subsamples = workspaces.values()
        lightest, heaviest = pc.min_max(members["weight"]).as_py().values()
        for workspace in subsamples:
            workspace.register("members", members)
            workspace.is_weighted = whole.is_weighted or lightest != heaviest
            self._select(workspace, "true", has_members=True)
