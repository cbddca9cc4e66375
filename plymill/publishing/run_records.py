"""The records of runs as they are published."""

from collections.abc import Iterable

from msgspec.structs import replace

from plymill.pipeline.lake.earlier_runs import EarlierRuns
from plymill.pipeline.lake.new_lake import PSEUDONYMISED
from plymill.pipeline.lake.state import LakeState
from plymill.pipeline.query.weights import with_sources
from plymill.publishing.redaction import Redaction
from plymill.schemas.records import DumpProgress, Run


def redacted_state(state: LakeState, runs: Iterable[Run], redaction: Redaction) -> LakeState:
    """A state that has only these runs and their sources, with the sizes of their lists."""
    originals = {run.id: run for run in with_sources(runs, state.known_runs)}
    shown = LakeState(number=state.number, analyses=dict(state.analyses))
    for file in state.files_of("run_games"):
        if file.scope in originals:
            shown.files[file.path] = replace(file, scope=redaction.run_id(file.scope))
    for run in originals.values():  # sources come first
        sources = tuple(map(redaction.run_id, run.selection.from_runs))
        dumps: tuple[DumpProgress, ...]
        if sources:
            dumps = (_earlier_runs(run, state, EarlierRuns.of(shown, sources)),)
        else:
            dumps = tuple(_dump(dump, redaction) for dump in run.dumps)
        hidden = run.shown_with(redaction.filters(run.selection.filters))
        population = hidden.original_population
        shown.runs[redaction.run_id(run.id)] = replace(
            run,
            id=redaction.run_id(run.id),
            selection=replace(hidden.selection, from_runs=sources),
            original_population=population and redaction.run_id(population),
            dumps=dumps,
            problems=tuple(text for text in run.problems if not redaction.hides(text)),
        )
    return shown


def _dump(dump: DumpProgress, redaction: Redaction) -> DumpProgress:
    stamp = PSEUDONYMISED if redaction.is_pseudonymous else dump.stamp
    return replace(dump, name=redaction.dump_name(dump.name), stamp=stamp)


def _earlier_runs(run: Run, state: LakeState, renamed: EarlierRuns) -> DumpProgress:
    """A study trusts a subsample only if this id shows that its sources have not grown since."""
    [record] = run.dumps
    is_current = record.id == EarlierRuns.of(state, run.selection.from_runs).id
    return replace(record, name=renamed.name, id=renamed.id if is_current else record.id)
