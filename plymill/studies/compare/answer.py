"""The entry of `plymill compare`."""

from collections.abc import Collection
from dataclasses import replace

from plymill.base.errors import UsageError
from plymill.pipeline.query.metrics import layers_of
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
from plymill.studies.compare.options import FIGURE_TABLES, RANKING, TABLE_NAMES, CompareOptions
from plymill.studies.compare.own_metrics import as_named, measured
from plymill.studies.compare.ranking import SOURCES, ranking, ranking_section
from plymill.studies.plan.answer import planned
from plymill.studies.plan.planned_figures import named_figure, with_first
from plymill.studies.render.results import Results, results_of
from plymill.studies.selection.layer_coverage import layer_gaps
from plymill.studies.selection.provenance import Provenance
from plymill.studies.selection.study import Study

_SQL = "studies/compare/sql"
_USUALLY_PLANNED = ("distributions", "correlations", "tracking", "errors_by_phase")


def answer(study: Study, options: CompareOptions, names: Collection[str] = TABLE_NAMES) -> Results:
    """Compare the metrics, or plan such a study. Findings need all tables among `names`."""
    provenance = comparison_provenance(study)
    if options.plan.plan:
        plan_for = options.plan.plan_for
        needed = FIGURE_TABLES if plan_for else _USUALLY_PLANNED

        def figures_of(estimator: Estimator) -> list[Figure]:
            return _to_plan(comparison_of(study, estimator, needed), plan_for)

        return planned(study, provenance, options.plan, figures_of)
    comparison = comparison_of(study, study.estimator, names)
    is_whole = set(names) == set(TABLE_NAMES)
    sections = comparison_sections(folded(comparison) if is_whole else comparison, has_charts=False)
    if RANKING in names:
        sections.insert(0, ranking_section(comparison))
    return results_of(
        provenance,
        comparison_findings(comparison) if is_whole else [],
        list(comparison_caveats(study, provenance, comparison)),
        {name: rows for name, rows in comparison.rows().items() if name in names},
        [section for section in sections if section.table in names],
        disputed_lines(comparison),
    )


def comparison_provenance(study: Study) -> Provenance:
    """Choose the games whose moves are read, and say what the findings are about."""
    provenance = study.provenance_with(ply_games=study.sample_plies(COMPARE_PLY_GAMES))
    return replace(provenance, method=_chosen_own_metric(study) or provenance.method)


def comparison_of(
    study: Study, estimator: Estimator, names: Collection[str], *, has_density: bool = False
) -> Comparison:
    """Compute the tables of these names, on some or all of the study's samples."""
    usual = SKILL.column if study.options.method == SKILL.column else study.method.score_column
    if not (chosen := _chosen_own_metric(study) or usual):
        raise UsageError(
            f"{study.method.name} has no game score to set against ACPL. Name another "
            "with --method; the tables on single moves cover every method."
        )
    scope, whole = study.scope, estimator.whole
    gaps = layer_gaps(study, layers_of(scope.metrics, scope.snapshot))
    contenders = Contenders.of(scope.methods, scope.metrics)
    use_sql(
        estimator,
        contenders,
        is_filtered=study.games.is_filtered,
        has_members=study.games.has_members,
        in_pool=study.rating_pools.condition,
    )
    contenders = replace(contenders, metrics=measured(estimator, contenders.metrics))
    estimator.use(_SQL, metrics=contenders.metrics)
    whole.build("described_sides")
    [counts] = whole.run("side_counts").to_pylist()
    sample_sql = whole.take_sql(is_shared=True)
    tables = {
        name: estimator.table(
            name, as_named(table_module(name).figures(estimator, contenders), contenders.metrics)
        )
        for name in FIGURE_TABLES
        if name in names or (RANKING in names and name in SOURCES)
    }
    metrics = {each.name: replace(each, column=each.name) for each in contenders.metrics}
    # A subsample has too few games in each bin to correct the density.
    [column] = (each.column for each in contenders.metrics if each.name == chosen)
    comparison = Comparison(
        sides=Sides(**counts, held_out_percent=contenders.held_out_percent),
        metrics=tuple(metrics.values()),
        method=study.method,
        chosen_metric=metrics[chosen],
        tables=tables,
        disputed=disputed_games(estimator) if DISPUTED_GAMES in names else (),
        disputed_sql=whole.take_sql(),
        sample_sql=sample_sql,
        layer_caveats=tuple(f"{gap.problem}. {gap.cure}" for gap in gaps),
        density=whole.ask("density", column=column) if has_density else None,
    )
    if RANKING in names:
        return replace(comparison, tables=tables | {RANKING: ranking(comparison)})
    return comparison


def _chosen_own_metric(study: Study) -> str | None:
    """Name the metric of --metric that the findings are about, if they are about one."""
    names, method = [metric.name for metric in study.scope.metrics], study.options.method
    if method:
        return method if method in names else None
    return names[-1] if names else None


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
        _SQL,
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
