"""The entry of `plymill estimate`.

`source.py` opens the rows of --of, and `rows.py` checks the expressions on them. `clusters.py`
chooses what the intervals treat as a sample, and `means.py` computes the figures.
"""

from collections.abc import Iterator, Mapping
from dataclasses import replace

import pyarrow as pa

from plymill.pipeline.query.metrics import layers_of
from plymill.pipeline.query.pooling import words_of
from plymill.schemas.layers import kinds_behind
from plymill.schemas.studies import ESTIMATE_TABLE
from plymill.statistics.figures import Figure
from plymill.studies.estimate import text
from plymill.studies.estimate.clusters import clustered_means
from plymill.studies.estimate.means import Means
from plymill.studies.estimate.options import BY_PLAYER, EstimateOptions
from plymill.studies.estimate.pitfalls import keep_to_one_pool, lag_caveats, name_caveats
from plymill.studies.estimate.rows import define_rows
from plymill.studies.estimate.source import open_source
from plymill.studies.plan.answer import planned
from plymill.studies.plan.planned_figures import named_figure, with_first
from plymill.studies.render.results import Results, results_of
from plymill.studies.selection import caveats
from plymill.studies.selection.layer_coverage import layer_gaps
from plymill.studies.selection.provenance import Provenance
from plymill.studies.selection.study import Study


def answer(
    study: Study, expression: str, options: EstimateOptions, tables: Mapping[str, pa.Table]
) -> Results:
    """Estimate the mean of the expression, or plan a study of it. SQL may name the `tables`."""
    expressions = [expression, *options.expressions()]
    source = open_source(study, options.of, tables, expressions)
    games, ply_games, months = "selected", 0, None
    if source.reads_moves:
        ply_games = study.sample_plies(study.games.games)
        if options.study.ply_games:
            games = "ply_games"
    if study.games.is_filtered:
        months = study.estimator.whole.ask("months")["month"].to_pylist()
    provenance = study.provenance_with(ply_games=ply_games)
    words = [*source.query_words, *(word for each in expressions for word in words_of(each))]
    metrics = [metric for metric in study.scope.metrics if metric.name.lower() in words]
    kinds = kinds_behind(words) if source.reads_moves else []
    gaps = layer_gaps(study, kinds + layers_of(metrics, study.scope.snapshot))
    layers = [gap.layer for gap in gaps]
    rows = define_rows(study.estimator, expression, options, source, games, months, layers)
    on_rows = [
        *(gap.caveat for gap in gaps),
        *rows.caveats,
        *keep_to_one_pool(study, expression, options, source),
        *name_caveats(study, options),
        *lag_caveats(options, source),
    ]
    means = clustered_means(study.estimator, rows)
    if options.plan.plan:
        return planned(
            study,
            provenance,
            options.plan,
            lambda each: _to_plan(clustered_means(each, rows), options.plan.plan_for),
            [*on_rows, *text.plan_caveats(means)],
        )
    return results_of(
        provenance,
        text.estimate_findings(means),
        [*on_rows, *text.estimate_caveats(means), *_on_the_study(study, provenance, means)],
        {ESTIMATE_TABLE: means.arrow_rows()},
        [text.estimate_section(means)],
        chart=text.estimate_chart(means),
        interval_key=f"Brackets give {text.interval_kind(means)}.",
    )


def _on_the_study(study: Study, provenance: Provenance, means: Means) -> Iterator[str]:
    yield from caveats.on_the_sample(study, provenance)
    if study.games.games:
        # Only intervals that are clustered by player take a subject's opponents as their sample.
        has_subject = study.games.has_subject and BY_PLAYER in means.clusters.values()
        yield from caveats.on_whose_games(replace(study.games, has_subject=has_subject), provenance)
        yield from caveats.on_the_games(study.games, provenance)


def _to_plan(pilot: Means, plan_for: str | None) -> list[Figure]:
    """List the figures to project. First is the named one, a slope or difference, or the mean."""
    table = pilot.table
    if plan_for:
        first = named_figure(plan_for, {table.name: table}, set())
    else:
        changes = (each for each in table.figures if each.statistic != "mean")
        first = next((each for each in changes if each.low is not None), pilot.overall)
    return with_first(first, list(table.figures))
