"""`plymill.grade`: ingest, analyse and commit."""

import os
from collections.abc import Callable, Iterable
from contextlib import ExitStack, closing
from typing import Any, Literal, Unpack, overload

from msgspec.structs import replace

from plymill.api.keywords import GradeKeywords, Names, read_options, take_options, takes
from plymill.base.checking import checked
from plymill.base.deadline import budget_seconds
from plymill.base.errors import IncompleteError, PlymillError, StoppedError, UsageError
from plymill.base.retry import Patience
from plymill.base.stopping import stop_on_signals
from plymill.launch.analysis_choice import AnalysisChoice
from plymill.launch.execution import Execution
from plymill.launch.layer_choice import LayerChoice
from plymill.launch.layer_estimate import with_layers
from plymill.pipeline.coordinator.jobs import estimate_run, grade_run
from plymill.pipeline.coordinator.request import Request
from plymill.pipeline.ingest.dumps import find_dumps
from plymill.pipeline.ingest.selection.arguments import make_selection
from plymill.pipeline.lake.aliases import read_aliases
from plymill.pipeline.lake.change import Change
from plymill.pipeline.lake.earlier_runs import EarlierRuns
from plymill.pipeline.lake.lake import Lake
from plymill.pipeline.lake.roster import with_aliases
from plymill.pipeline.lake.state import LakeState
from plymill.pipeline.lake.store import Location
from plymill.schemas.analysis import Analysis
from plymill.schemas.grade_options import GradeOptions, LayerGamesOptions, RunOptions
from plymill.schemas.selection import Selection
from plymill.schemas.summaries import LayersSummary, RunEstimate, RunSummary
from plymill.schemas.tasks import Needs, Progress

Dumps = Location | Iterable[Location]
Summary = RunSummary | LayersSummary | RunEstimate


@overload
def grade(
    dumps: Dumps,
    lake: Location,
    *,
    dry_run: Literal[False] = False,
    **keywords: Unpack[GradeKeywords],
) -> RunSummary: ...
@overload
def grade(
    dumps: Dumps, lake: Location, *, dry_run: Literal[True], **keywords: Unpack[GradeKeywords]
) -> RunEstimate: ...
@overload
def grade(dumps: None, lake: Location, **keywords: Unpack[GradeKeywords]) -> Any: ...
@overload
def grade(
    dumps: Dumps | None, lake: Location, *, dry_run: bool, **keywords: Unpack[GradeKeywords]
) -> Summary: ...
@takes(GradeOptions)
def grade(
    dumps: Dumps | None,
    lake: Location,
    *,
    dry_run: bool = False,
    **keywords: Unpack[GradeKeywords],
) -> Summary:
    """Grade the selected games of `dumps` into `lake`, as `plymill grade` does.

    The keywords are the command's flags. If `dumps` is None, `from_run` names runs whose games are
    graded instead. Without that, keywords such as `positions` add layers to an analysis's games.

    Returns a record whose attributes are the keys that `--json` prints: a RunSummary, a
    RunEstimate for a dry run, or a LayersSummary for layers alone. If games are left pending or a
    dump is damaged it raises IncompleteError, and on Ctrl-C StoppedError, each with that record
    as its `summary`. What was finished is in the lake, and the same call resumes.

    >>> plymill.grade("games.pgn", "lake", preset="bulk", speeds=["blitz"]).graded
    """
    given: dict[str, Any] = dict(keywords)
    on_progress = given.pop("_on_progress", lambda _: None)
    choice = checked(take_options(given, AnalysisChoice), AnalysisChoice)
    layers = checked(take_options(given, LayerChoice), LayerChoice)
    layer_games = read_options(LayerGamesOptions, take_options(given, LayerGamesOptions))
    execution = Execution(**take_options(given, Execution))
    run_options = RunOptions(**take_options(given, RunOptions))
    checksum, rescan = run_options.checksum, run_options.rescan
    seconds = None if run_options.budget is None else budget_seconds(run_options.budget)
    has_dumps = dumps is not None or bool(checksum)
    source_runs = _source_runs(lake, run_options.from_run, has_dumps=has_dumps)
    selection = make_selection(given | {"random_order": bool(seconds), "from_runs": source_runs})
    if run_options.aliases:
        selection = _with_aliases(selection, run_options.aliases)
    if dry_run:
        execution = replace(execution, broker=None)
    if dumps is None and not source_runs:
        if checksum or rescan:
            raise UsageError("--checksum and --rescan need a DUMP or --from-run.")
        added = _add_layers(
            lake, layers, layer_games, selection, choice, execution, on_progress, dry_run=dry_run
        )
        return _raising_if_unfinished(added)
    if layer_games != LayerGamesOptions():
        raise UsageError(
            "--run and --where choose graded games for a layer, so they take no DUMP and no "
            "--from-run. Grade first, and add the layer with a second command."
        )
    retries = Patience(execution.patience)
    passed_over: list[str] = []
    found = [] if dumps is None else find_dumps(listed_dumps(dumps), checksum, retries, passed_over)
    execution.check_broker()
    # A mistake in the arguments must not leave an empty lake behind.
    existing = Lake.find(lake, retries)
    state = existing.state if existing else LakeState()
    earlier_runs = EarlierRuns.of(state, source_runs) if source_runs else None

    def request_under(analysis: Analysis) -> Request:
        return Request(tuple(found), selection, analysis, rescan, seconds, earlier_runs)

    chosen = choice.resolve(execution, state, lambda each: request_under(each).run_id in state.runs)
    if source_runs:
        _require_another_search(
            state.analyses[state.runs[source_runs[0]].analysis], chosen, selection
        )
    request = request_under(chosen)
    request.check_finished_dumps(state, reread=True)
    executor = execution.executor(Needs(chosen.engine))
    plan = layers.plan(chosen, execution, state)

    if dry_run:
        estimate, trial_parts = estimate_run(existing, request, executor, on_progress)
        run = request.run_id if request.run_id in state.runs else None
        estimate = with_layers(estimate, plan, existing, run, trial_parts, on_progress)
        return _raising_if_unfinished(replace(estimate, passed_over=tuple(passed_over)))
    with stop_on_signals(retries) as should_stop:
        opened = existing or Lake.open(lake, create=True, patience=retries)
        summary = grade_run(
            opened,
            request,
            executor,
            shard_games=execution.shard_games,
            should_stop=should_stop,
            on_progress=on_progress,
        )
        out_of_time = summary.state == "stopped" and not should_stop()
        summary = replace(summary, passed_over=tuple(passed_over))
        summary = plan.add(opened, summary, should_stop, on_progress)
        return _raising_if_unfinished(summary, out_of_time=out_of_time)


def listed_dumps(dumps: Dumps) -> list[Location]:
    if sources := [dumps] if isinstance(dumps, str | os.PathLike) else list(dumps):
        return sources
    raise UsageError(
        "The list of dumps is empty. Name a dump, or pass None to add layers to a whole lake."
    )


def _with_aliases(selection: Selection, aliases: str) -> Selection:
    if not selection.filters.players:
        raise UsageError(
            "In `grade`, --aliases only adds spellings to --player. Leave it out here, and give it "
            "to the queries and studies."
        )
    players = with_aliases(selection.filters.players, read_aliases(aliases))
    return replace(selection, filters=replace(selection.filters, players=players))


def _source_runs(lake: Location, names: Names, *, has_dumps: bool) -> list[str]:
    if not names:
        return []
    if has_dumps:
        raise UsageError("--from-run takes the place of dumps and their checksum. Leave those out.")
    from plymill.api.querying import find_runs  # grading alone has no use for the views

    runs = find_runs(Lake.open(lake).state, names)
    if len(analyses := sorted({run.analysis for run in runs})) > 1:
        raise UsageError(f"--from-run takes runs of one analysis, not of {' and '.join(analyses)}.")
    return [run.id for run in runs]


def _require_another_search(source: Analysis, chosen: Analysis, selection: Selection) -> None:
    if not chosen.engine:
        raise UsageError("--from-run needs an engine. To use a dump's own evals, name the dump.")
    if chosen == source:
        raise UsageError(
            f"That run's games are already graded under {source.name}. Choose another --preset."
        )
    if selection.filters.has_evals is not None and source.engine:
        raise UsageError(f"{source.name} does not record whether a game came with evals.")


def _add_layers(
    lake: Location,
    layers: LayerChoice,
    games: LayerGamesOptions,
    selection: Selection,
    choice: AnalysisChoice,
    execution: Execution,
    on_progress: Callable[[Progress], None],
    *,
    dry_run: bool,
) -> LayersSummary | RunEstimate:
    if not layers:
        raise UsageError(
            "Name a DUMP to grade, or a layer to add to the lake's games, such as --positions."
        )
    _require_simple_sample(selection)
    from plymill.api.querying import find_runs, resolve_analysis  # these load the views
    from plymill.pipeline.sampling.layer_games import SelectedGames

    execution.check_broker()
    retries = Patience(execution.patience)
    opened = Lake.open(lake, patience=retries)
    # `--preset bulk` and the like only say which of the lake's analyses is meant.
    name = resolve_analysis(lake, choice.analysis or choice.label, games.run)
    analysis = choice.agreeing(opened.state.analyses[name])
    plan = layers.plan(analysis, execution, opened.state)
    with ExitStack() as stack:
        chosen = None
        if games != LayerGamesOptions() or selection != Selection():
            runs = find_runs(opened.state, games.run)
            chosen = SelectedGames(opened, analysis, runs, selection, games.where)
            stack.enter_context(closing(chosen))
            if not chosen.count:
                raise PlymillError(f"No game of {name} is chosen. Use fewer filters or more games.")
        if dry_run:
            count = chosen.count if chosen else sum(p.games.rows for p in opened.state.parts(name))
            nothing_new = RunEstimate(name, count, 0, count, 0, 0, {}, {}, (), 0, 0.0, 0, selection)
            return with_layers(nothing_new, plan, opened, chosen, Change(), on_progress)
        should_stop = stack.enter_context(stop_on_signals(retries))
        summary = LayersSummary(name, opened.store.location)
        return plan.add(opened, summary, should_stop, on_progress, chosen)


def _require_simple_sample(selection: Selection) -> None:
    """A layer's games get no weights of their own, so each must have the same chance."""
    simple = ("filters", "sample", "sample_games", "seed")
    if selection != Selection(**{name: getattr(selection, name) for name in simple}):
        raise UsageError(
            "With no DUMP, a layer's games are chosen by --run, --where, filters, and --sample or "
            "--sample-games. Other samples, --limit and --budget need a DUMP or --from-run."
        )


def _raising_if_unfinished(summary: Summary, *, out_of_time: bool = False) -> Summary:
    if not isinstance(summary, RunEstimate) and summary.state == "stopped" and not out_of_time:
        raise StoppedError("Stopped. The same command resumes.", summary)
    if summary.problems:
        raise IncompleteError("\n".join(summary.problems), summary)
    return summary
