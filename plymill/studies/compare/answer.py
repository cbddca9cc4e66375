"""The entry of `plymill compare`."""

from collections.abc import Collection

from plymill.base.errors import UsageError
from plymill.schemas.studies import COMPARE_PLY_GAMES, DISPUTED_GAMES
from plymill.statistics.bands import ALL
from plymill.statistics.estimator import Estimator
from plymill.statistics.figures import Figure
from plymill.studies.compare.caveats import comparison_caveats
from plymill.studies.compare.comparison import Comparison, Sides
from plymill.studies.compare.contents import comparison_sections, disputed_lines, table_module
from plymill.studies.compare.disputed import disputed_games
from plymill.studies.compare.findings import comparison_findings
from plymill.studies.compare.folding import folded
from plymill.studies.compare.metrics import SKILL, Contenders
from plymill.studies.compare.options import FIGURE_TABLES, TABLE_NAMES, CompareOptions
from plymill.studies.plan.answer import planned
from plymill.studies.plan.planned_figures import named_figure, with_first
from plymill.studies.render.results import Results, results_of
from plymill.studies.selection.study import Study

_USUALLY_PLANNED = ("distributions", "correlations", "tracking", "errors_by_phase")


def answer(study: Study, options: CompareOptions, names: Collection[str] = TABLE_NAMES) -> Results:
    """Compare the metrics, or plan such a study. Findings need all tables among `names`."""
    provenance = study.provenance_with(ply_games=study.sample_plies(COMPARE_PLY_GAMES))
    if options.plan.plan:
        plan_for = options.plan.plan_for
        needed = FIGURE_TABLES if plan_for else _USUALLY_PLANNED

        def figures_of(estimator: Estimator) -> list[Figure]:
            return _to_plan(comparison_of(study, estimator, needed), plan_for)

        return planned(study, provenance, options.plan, figures_of)
    comparison = comparison_of(study, study.estimator, names)
    is_whole = set(names) == set(TABLE_NAMES)
    return results_of(
        provenance,
        comparison_findings(comparison) if is_whole else [],
        list(comparison_caveats(study, provenance, comparison.sides)),
        {name: rows for name, rows in comparison.rows().items() if name in names},
        comparison_sections(folded(comparison) if is_whole else comparison, has_charts=False),
        disputed_lines(comparison),
    )


def comparison_of(study: Study, estimator: Estimator, names: Collection[str]) -> Comparison:
    """Compute the tables of these names, on some or all of the study's samples."""
    column = SKILL.column if study.options.method == SKILL.column else study.method.score_column
    if not column:
        raise UsageError(
            f"{study.method.name} has no game score to set against ACPL. Name another "
            "with --method; the tables on single moves cover every method."
        )
    contenders, whole = Contenders.of(study.scope.methods), estimator.whole
    use_sql(
        estimator,
        contenders,
        is_filtered=study.games.is_filtered,
        has_members=study.games.has_members,
        in_pool=study.rating_pools.condition,
    )
    whole.build("described_sides")
    [counts] = whole.run("side_counts").to_pylist()
    sample_sql = whole.take_sql(is_shared=True)
    tables = {
        name: estimator.table(name, table_module(name).figures(estimator, contenders))
        for name in FIGURE_TABLES
        if name in names
    }
    return Comparison(
        sides=Sides(**counts, held_out_percent=contenders.held_out_percent),
        metrics=contenders.metrics,
        method=study.method,
        chosen_metric=next(metric for metric in contenders.metrics if metric.column == column),
        tables=tables,
        disputed=disputed_games(estimator) if DISPUTED_GAMES in names else (),
        disputed_sql=whole.take_sql(),
        sample_sql=sample_sql,
    )


def use_sql(
    estimator: Estimator,
    contenders: Contenders,
    *,
    is_filtered: bool,
    has_members: bool,
    in_pool: str | None = None,
) -> None:
    """Make this folder's SQL files known, with the values that they share."""
    estimator.use(
        "studies/compare/sql",
        metrics=contenders.metrics,
        methods=contenders.methods,
        held_out_percent=contenders.held_out_percent,
        held_out_by=contenders.held_out_by,
        is_filtered=is_filtered,
        has_members=has_members,
        in_pool=in_pool,
    )


def _to_plan(pilot: Comparison, plan_for: str | None) -> list[Figure]:
    """List the figures to project. The plan is for the first."""
    tables, chosen = pilot.tables, pilot.chosen_metric.column
    overall = {"subset": ALL, "split": ALL}
    pair = {"metric": chosen, "versus": "acpl", **overall}
    usual = [
        *tables["distributions"].where(statistic="mean", metric=chosen, **overall),
        *tables["distributions"].where(statistic="mean", metric="acpl", **overall),
        *tables["correlations"].where(statistic="spearman", **pair),
        *tables["tracking"].where(statistic="held_out_r2_difference", **pair),
        *tables["errors_by_phase"].where(
            statistic="blunder_rate", metric=pilot.labeller, subset=ALL, level="middlegame"
        ),
    ]
    if not plan_for:
        return usual
    return with_first(named_figure(plan_for, tables, {chosen, pilot.labeller}), usual)
