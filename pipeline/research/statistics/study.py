"""One study's games and workspaces, from which its tables are computed."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import pyarrow.compute as pc

from plymill.base.errors import UsageError
from plymill.pipeline.query.filters import filter_condition
from plymill.pipeline.query.fitted import misuses
from plymill.pipeline.query.scope import Scope
from plymill.pipeline.query.snapshot import Snapshot
from plymill.pipeline.research.statistics import calibration, comparison, sample
from plymill.pipeline.research.statistics.correction import (
    CorrectedWorkspace,
    part_members,
    random_part,
)
from plymill.pipeline.research.statistics.provenance import (
    CorrectionSource,
    Provenance,
    provenance_of,
    run_source,
)
from plymill.pipeline.research.statistics.workspace import Workspace
from plymill.schemas.method import Method
from plymill.schemas.selection import Filters
from plymill.schemas.studies import CALIBRATE_PLY_GAMES, COMPARE_PLY_GAMES


@dataclass(frozen=True)
class Question:
    method: Method  # that the findings are about
    filters: Filters
    where: str | None
    seed: int
    ply_games: int | None
    weighted: bool
    correct_with: str | None  # the full name of an analysis


class Study:
    def __init__(
        self, scope: Scope, question: Question, open_workspace: Callable[[Scope], Workspace]
    ) -> None:
        self.scope, self.question, snapshot = scope, question, scope.snapshot
        lake_commit = snapshot.lake.state.number
        condition = filter_condition(question.filters, snapshot.analyses[0], question.where)
        whole = self.workspace = open_workspace(scope)
        self.weights = sample.list_members(whole, snapshot, always=bool(question.correct_with))
        whole.is_weighted = bool(
            question.weighted and self.weights and self.weights.are_known and self.weights.vary
        )
        self.games = sample.select_games(
            whole, condition, question.seed, has_members=bool(self.weights)
        )
        self.provenance: Provenance = replace(
            provenance_of(
                scope, question.method, question.filters, question.seed, self.games, lake_commit
            ),
            where=question.where,
            weighted=whole.is_weighted,
        )
        chosen = "game_id IN (SELECT game_id FROM selected)"
        self.misuses = list(misuses(whole.connection, scope.methods, chosen))
        if question.correct_with:
            self._add_correction(question.correct_with, open_workspace)

    def prepare_comparison(self) -> sample.Sides:
        if not self.question.method.score_column:
            raise UsageError(
                f"{self.question.method.name} has no game score to set against ACPL. Name another "
                "with --method; the tables on single moves cover every method."
            )
        self.provenance = replace(self.provenance, ply_games=self._sample_plies(COMPARE_PLY_GAMES))
        return sample.select_sides(self.workspace, self.games)

    def compare(self) -> comparison.Comparison:
        sides, method = self.prepare_comparison(), self.question.method
        compared = comparison.compare(self.workspace, sides, method)
        if not isinstance(self.workspace, CorrectedWorkspace):
            return compared
        before = comparison.compare(self.workspace.whole, sides, method).tables
        tables = {name: table.beside(before[name]) for name, table in compared.tables.items()}
        return replace(compared, tables=tables)

    def calibrate(self) -> tuple[calibration.Calibration, int]:
        """Also says how many games it read."""
        games, method = self._sample_plies(CALIBRATE_PLY_GAMES), self.question.method
        fit = calibration.calibrate(self.workspace, method)
        if isinstance(self.workspace, CorrectedWorkspace):
            before = calibration.calibrate(self.workspace.whole, method)
            fit = replace(
                fit, slopes=fit.slopes.beside(before.slopes), curve=fit.curve.beside(before.curve)
            )
        return fit, games

    def _sample_plies(self, usual: int) -> int:
        return sample.sample_plies(self.workspace, self.games, self.question.ply_games or usual)

    def _add_correction(self, analysis: str, open_workspace: Callable[[Scope], Workspace]) -> None:
        whole, snapshot = self.workspace, self.scope.snapshot
        runs = random_part(whole, snapshot, analysis)
        deep = open_workspace(
            replace(self.scope, snapshot=Snapshot(snapshot.lake, [analysis], runs))
        )
        cheap = open_workspace(self.scope)
        members = part_members(whole, deep, snapshot.runs, runs[0])
        lightest, heaviest = pc.min_max(members["weight"]).as_py().values()
        for part in (deep, cheap):
            part.connection.register("members", members)
            part.is_weighted = whole.is_weighted or lightest != heaviest
            sample.select_games(part, "true", self.question.seed, has_members=True)
        self.workspace = CorrectedWorkspace(whole, deep, cheap)
        sources = tuple(run_source(run, snapshot.lake.state) for run in runs)
        correction = CorrectionSource(analysis, sources, len(members))
        self.provenance = replace(self.provenance, correction=correction)
