"""One study's games and workspaces, from which its tables are computed."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import pyarrow.compute as pc

from plymill.base.errors import UsageError
from plymill.pipeline.query.filters import filter_condition
from plymill.pipeline.query.fitted import misuses
from plymill.pipeline.query.scope import Scope
from plymill.pipeline.query.snapshot import Snapshot
from plymill.pipeline.query.weights import with_sources
from plymill.schemas.method import Method
from plymill.schemas.selection import Filters
from plymill.schemas.studies import CALIBRATE_PLY_GAMES, COMPARE_PLY_GAMES
from plymill.statistics.correction import PerSample
from plymill.statistics.estimator import Estimator
from plymill.statistics.metrics import SKILL
from plymill.statistics.workspace import Workspace
from plymill.studies.calibrate import calibration
from plymill.studies.compare import comparison
from plymill.studies.estimate.expressions import MeanQuestion
from plymill.studies.estimate.means import MeanQuery
from plymill.studies.selection import sample
from plymill.studies.selection.provenance import (
    CorrectionSource,
    Provenance,
    provenance_of,
    run_sources,
)
from plymill.studies.selection.subsample import subsample_members, subsample_runs


@dataclass(frozen=True)
class Question:
    method: Method  # that the findings are about
    filters: Filters
    where: str | None
    seed: int
    ply_games: int | None
    weighted: bool
    correct_with: str | None  # the full name of an analysis
    is_about_skill: bool = False  # in place of the method's own game score

    @property
    def score_column(self) -> str | None:
        return SKILL.column if self.is_about_skill else self.method.score_column


class Study:
    def __init__(
        self, scope: Scope, question: Question, open_workspace: Callable[[Scope], Workspace]
    ) -> None:
        self.scope, self.question, snapshot = scope, question, scope.snapshot
        lake_commit = snapshot.lake.state.number
        self.deep_snapshot: Snapshot | None = None  # with a correction
        self.condition = filter_condition(question.filters, snapshot.analyses[0], question.where)
        whole = open_workspace(scope)
        whole.named_players = question.filters.players
        self.estimator = Estimator(PerSample(whole))
        self.weights = sample.list_members(whole, snapshot, always=bool(question.correct_with))
        whole.is_weighted = bool(
            question.weighted and self.weights and self.weights.are_known and self.weights.vary
        )
        self.games = sample.select_games(
            whole, self.condition, question.seed, has_members=bool(self.weights)
        )
        self.provenance: Provenance = replace(
            provenance_of(
                scope, question.method, question.filters, question.seed, self.games, lake_commit
            ),
            method=SKILL.column if question.is_about_skill else question.method.name,
            where=question.where,
            weighted=whole.is_weighted,
        )
        chosen = "game_id IN (SELECT game_id FROM selected)"
        self.misuses = list(misuses(whole.connection, scope.methods, chosen, question.correct_with))
        self.mean_acpl: float | None = None  # from `_measure_level`
        if question.correct_with:
            self._add_correction(question.correct_with, open_workspace)

    def prepare_comparison(self) -> sample.Sides:
        if not self.question.score_column:
            raise UsageError(
                f"{self.question.method.name} has no game score to set against ACPL. Name another "
                "with --method; the tables on single moves cover every method."
            )
        self.provenance = replace(self.provenance, ply_games=self._sample_plies(COMPARE_PLY_GAMES))
        return sample.select_sides(self.estimator, self.games)

    def compare(self) -> comparison.Comparison:
        sides, question = self.prepare_comparison(), self.question
        self._measure_level()
        return comparison.compare(self.estimator, sides, question.method, question.score_column)

    def calibrate(self) -> tuple[calibration.Calibration, int]:
        """Also says how many games it read."""
        games = self._sample_plies(CALIBRATE_PLY_GAMES)
        self._measure_level()
        return calibration.calibrate(self.estimator, self.question.method), games

    def prepare_means(self, question: MeanQuestion) -> MeanQuery:
        self._measure_level()
        games, months = "selected", None
        if question.of == "moves":
            ply_games = self.games.games
            if self.question.ply_games:
                games, ply_games = "ply_games", self._sample_plies(ply_games)
            self.provenance = replace(self.provenance, ply_games=ply_games)
        if self.games.games < self.games.graded_games:
            months = self.estimator.whole.ask("months")["month"].to_pylist()
        return MeanQuery(self.estimator, question, self.question.method.name, games, months)

    def population(self) -> int | None:
        """How many games the selected ones stand for. None if that is not known."""
        whole, snapshot = self.estimator.whole, self.scope.snapshot
        weights = self.weights or sample.list_members(whole, snapshot, always=True)
        [estimated] = whole.ask("population")["games"].to_pylist()
        if estimated is None or not (weights and weights.are_known):
            return None
        # A sum of weights has a sampling error, but no population is larger than its dumps.
        runs = {run.id: run for run in with_sources(snapshot.runs, snapshot.lake.state.known_runs)}
        seen = sum(run.tally.seen for run in runs.values() if not run.selection.from_runs)
        return min(round(estimated), seen) if seen else round(estimated)

    def _measure_level(self) -> None:
        """Find the games' mean ACPL, by which the caveats choose the search's error to quote."""
        if self.mean_acpl is None and self.provenance.engine and not self.question.correct_with:
            self.mean_acpl = self.estimator.whole.ask("mean_acpl")["acpl"][0].as_py()

    def _sample_plies(self, usual: int) -> int:
        return sample.sample_plies(self.estimator, self.games, self.question.ply_games or usual)

    def _add_correction(self, analysis: str, open_workspace: Callable[[Scope], Workspace]) -> None:
        whole, snapshot = self.estimator.whole, self.scope.snapshot
        runs = subsample_runs(whole, snapshot, analysis)
        self.deep_snapshot = Snapshot(snapshot.lake, [analysis], runs)
        deep = open_workspace(replace(self.scope, snapshot=self.deep_snapshot))
        cheap = open_workspace(self.scope)
        members = subsample_members(whole, deep, snapshot.runs, runs[0])
        lightest, heaviest = pc.min_max(members["weight"]).as_py().values()
        for workspace in (deep, cheap):
            workspace.connection.register("members", members)
            workspace.named_players = whole.named_players
            workspace.is_weighted = whole.is_weighted or lightest != heaviest
            sample.select_games(workspace, "true", self.question.seed, has_members=True)
        self.estimator = Estimator(PerSample(whole, deep, cheap))
        sources = run_sources(runs, snapshot.lake.state)
        correction = CorrectionSource(analysis, sources, len(members))
        self.provenance = replace(self.provenance, correction=correction)
