"""A study's provenance and results, without the names that a redaction hides."""

from dataclasses import replace

from plymill.pipeline.lake.state import LakeState
from plymill.pipeline.query.filters import described_macro, filter_condition
from plymill.publishing.redaction import HIDDEN, Pseudonyms, Redaction
from plymill.publishing.run_records import redacted_state
from plymill.studies.compare.comparison import Comparison
from plymill.studies.report.contents import Report
from plymill.studies.report.layers import ReadLayer
from plymill.studies.selection.provenance import Provenance, RunSource, run_sources
from plymill.studies.selection.study import Study


def redacted_report(report: Report, redaction: Redaction) -> Report:
    """Return the report as it is published. No figure changes."""
    if not redaction.changes_rows:
        return report
    study = report.study
    runs = [*study.scope.snapshot.runs, *(study.deep_snapshot.runs if study.deep_snapshot else ())]
    state = redacted_state(report.state, runs, redaction)
    shown = [row for row in study.scope.aliases if not any(map(redaction.hides, row.cells))]
    return replace(
        report,
        aliases=None if redaction.is_pseudonymous else shown,
        provenance=provenance_in(state, report.provenance, redaction),
        state=state,
        comparison=_redacted_comparison(report.comparison, study, redaction),
        layers=tuple(_redacted_layer(read, redaction) for read in report.layers),
    )


def _redacted_layer(read: ReadLayer, redaction: Redaction) -> ReadLayer:
    if not (read.game_ids and isinstance(redaction, Pseudonyms)):
        return read
    return replace(read, game_ids=tuple(sorted(map(redaction.game_id, read.game_ids))))


def provenance_in(state: LakeState, source: Provenance, redaction: Redaction) -> Provenance:
    """A provenance with those of its runs that a redacted state has, as they are there."""

    def shown(runs: tuple[RunSource, ...]) -> tuple[RunSource, ...]:
        records = (state.runs.get(redaction.run_id(run.run)) for run in runs)
        return run_sources(filter(None, records), state)

    correction = source.correction
    return replace(
        source,
        runs=shown(source.runs),
        filters=redaction.filters(source.filters),
        where=redaction.where(source.where),
        metrics=tuple(map(redaction.metric, source.metrics)),
        correction=correction and replace(correction, runs=shown(correction.runs)),
    )


def _redacted_comparison(compared: Comparison, study: Study, redaction: Redaction) -> Comparison:
    """Take the names out of a comparison's SQL and its list of games."""
    analysis = study.scope.snapshot.analyses[0]
    where, filters = redaction.where(study.options.where), redaction.filters(study.filters)
    condition = filter_condition(filters, analysis, None if where == HIDDEN else where)
    if where == HIDDEN:
        condition += f" /* and --where {HIDDEN} */"
    sql = compared.sample_sql.replace(f"WHERE {study.condition}", f"WHERE {condition}")
    sql = sql.replace(described_macro(study.filters.players), described_macro(filters.players))
    metrics = tuple(
        replace(each, definition=redaction.metric(each.own).definition) if each.own else each
        for each in compared.metrics
    )
    [chosen] = (each for each in metrics if each.name == compared.chosen_metric.name)
    compared = replace(compared, sample_sql=sql, metrics=metrics, chosen_metric=chosen)
    if not isinstance(redaction, Pseudonyms):
        return compared
    disputed = (
        replace(
            game,
            game_id=redaction.game_id(game.game_id),
            url=None,
            player=game.player and redaction.player(game.player),
        )
        for game in compared.disputed
    )
    return replace(compared, disputed=tuple(disputed))
