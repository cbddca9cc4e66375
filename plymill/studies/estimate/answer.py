"""The entry of `plymill estimate`."""

from plymill.pipeline.query.metrics import layers_of
from plymill.pipeline.query.pooling import words_of
from plymill.schemas.layers import kinds_behind
from plymill.schemas.studies import ESTIMATE_TABLE
from plymill.statistics.figures import Figure
from plymill.studies.estimate import text
from plymill.studies.estimate.means import Means, means_of
from plymill.studies.estimate.options import EstimateOptions
from plymill.studies.estimate.rows import define_rows
from plymill.studies.plan.answer import planned
from plymill.studies.plan.planned_figures import named_figure, with_first
from plymill.studies.render.results import Results, results_of
from plymill.studies.selection.caveats import caveats
from plymill.studies.selection.layer_coverage import layer_gaps
from plymill.studies.selection.study import Study


def answer(study: Study, expression: str, options: EstimateOptions) -> Results:
    """Estimate the mean of the expression, or plan a study of it."""
    games, ply_games, months = "selected", 0, None
    if options.of == "moves":
        ply_games = study.sample_plies(study.games.games)
        if options.study.ply_games:
            games = "ply_games"
    if study.games.is_filtered:
        months = study.estimator.whole.ask("months")["month"].to_pylist()
    provenance = study.provenance_with(ply_games=ply_games)
    texts = [expression, options.only or "", *options.by, *options.adjust_for]
    words = [word for text in texts for word in words_of(text)]
    metrics = [metric for metric in study.scope.metrics if metric.name.lower() in words]
    kinds = kinds_behind(words) if options.of == "moves" else []
    gaps = layer_gaps(study, kinds + layers_of(metrics, study.scope.snapshot))
    layers = [gap.layer for gap in gaps]
    rows = define_rows(
        study.estimator, expression, options, study.method.name, games, months, layers
    )
    if options.plan.plan:
        plan_for = options.plan.plan_for
        return planned(
            study, provenance, options.plan, lambda each: _to_plan(means_of(each, rows), plan_for)
        )
    means = means_of(study.estimator, rows)
    return results_of(
        provenance,
        text.estimate_findings(means),
        [*(gap.caveat for gap in gaps), *text.estimate_caveats(means), *caveats(study, provenance)],
        {ESTIMATE_TABLE: means.table.rows()},
        [text.estimate_section(means)],
        chart=text.estimate_chart(means),
    )


def _to_plan(pilot: Means, plan_for: str | None) -> list[Figure]:
    """List the figures to project: first the named one, the first difference, or the mean."""
    table = pilot.table
    if plan_for:
        first = named_figure(plan_for, {table.name: table}, set())
    else:
        first = table.known(statistic="mean_difference", note=None) or pilot.overall
    return with_first(first, list(table.figures))
