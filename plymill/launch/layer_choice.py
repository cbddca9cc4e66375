"""The layers over graded games that flags such as `--positions` ask for."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

import msgspec

from plymill.base.errors import PlymillError
from plymill.launch.execution import Execution
from plymill.pipeline.coordinator.jobs import add_layer
from plymill.pipeline.coordinator.sources.uncovered import GameChoice, count_uncovered
from plymill.pipeline.lake.lake import Lake
from plymill.pipeline.lake.layers import current_layers, is_outdated
from plymill.pipeline.lake.state import LakeState
from plymill.schemas.analysis import Analysis, EngineIdentity
from plymill.schemas.grade_options import TOP_MOVES_NODES, LayerOptions
from plymill.schemas.layers import (
    CAUSES_LAYER,
    LINES_LAYER,
    MAIA_LAYER,
    TOP_MOVES_LAYER,
    WORKER_KINDS,
    CausesSettings,
    WorkerKind,
    engine_of,
    layer_flags,
)
from plymill.schemas.records import Layer
from plymill.schemas.summaries import LayersSummary, RunSummary
from plymill.schemas.tasks import LayerTask, Needs, Progress
from plymill.workers.maia.weights import find_weights
from plymill.workers.passes.findability import maia_settings
from plymill.workers.passes.lines import lines_settings
from plymill.workers.passes.top_moves import top_moves_settings

Summary = TypeVar("Summary", RunSummary, LayersSummary)


class LayerChoice(LayerOptions, frozen=True):
    def __bool__(self) -> bool:
        return any(msgspec.structs.astuple(self))

    def plan(self, analysis: Analysis, execution: Execution, state: LakeState) -> "LayerPlan":
        """Fails now, before any work, if the engine or the weights are missing or damaged."""
        asked_for = [kind for kind in WORKER_KINDS.values() if getattr(self, kind.name)]
        bases = [kind.basis for kind in asked_for]
        kinds = [kind for kind in WORKER_KINDS.values() if kind in asked_for or kind in bases]
        steps = (_step(kind, self, analysis, execution, state) for kind in kinds)
        return LayerPlan(analysis.name, execution, tuple(steps))


def _step(
    kind: WorkerKind,
    options: LayerOptions,
    analysis: Analysis,
    execution: Execution,
    state: LakeState,
) -> tuple[Layer, Needs]:
    """The layer as this host would make it, and what a worker needs for that."""
    if kind is CAUSES_LAYER:
        engine = _engine_for(kind, analysis, execution, state)
        return CausesSettings(analysis.name, kind.version, engine).layer, Needs(engine)
    if kind is LINES_LAYER:
        lines = lines_settings(analysis, _engine_for(LINES_LAYER, analysis, execution, state))
        return lines.layer, Needs(lines.engine)
    if kind is MAIA_LAYER:
        weights = find_weights(execution.maia_weights)
        lines = lines_settings(analysis, _engine_for(LINES_LAYER, analysis, execution, state))
        return maia_settings(lines, weights).layer, Needs(None, weights.digest)
    if kind is TOP_MOVES_LAYER and options.top_moves:
        engine = _engine_for(kind, analysis, execution, state)
        nodes = options.top_moves_nodes or TOP_MOVES_NODES
        top_moves = top_moves_settings(analysis.name, engine, options.top_moves, nodes)
        return top_moves.layer, Needs(engine)
    return kind.plain_layer(analysis.name), Needs()


def _engine_for(
    kind: WorkerKind, analysis: Analysis, execution: Execution, state: LakeState
) -> EngineIdentity:
    """Choose the engine that began the layer if it is here, else the analysis's, else any.

    So a layer can be added after the analysis's engine has been removed. With a broker, the
    analysis's own engine is always used.
    """
    shown = current_layers(state, analysis.name).get(kind.name)
    begun = engine_of(shown) if shown else None
    if execution.broker and (kept := analysis.engine or (None if execution.engine else begun)):
        return kept
    return execution.engine_among(begun, analysis.engine)


@dataclass(frozen=True)
class LayerPlan:
    analysis: str
    execution: Execution
    steps: tuple[tuple[Layer, Needs], ...]

    def pinned(self, state: LakeState) -> "LayerPlan":
        """Return the plan, unless a layer would start again from nothing.

        Unattended work must not do that.
        """
        current = current_layers(state, self.analysis)
        for layer, _ in self.steps:
            shown = current.get(layer.kind, layer)
            command = f"`plymill grade {layer_flags(layer.kind, layer)} --analysis {self.analysis}`"
            if is_outdated(shown):
                raise PlymillError(
                    f"The {layer.kind} layer of {self.analysis} was made by an earlier version of "
                    f"plymill. Upgrade it with {command}."
                )
            if (flags := layer_flags(shown.kind, shown)) != layer_flags(layer.kind, layer):
                raise PlymillError(
                    f"The {layer.kind} layer of {self.analysis} was made with {flags}. Ask for "
                    f"the same here, or start again with {command}."
                )
            if shown != layer:
                raise PlymillError(
                    f"The {layer.kind} layer of {self.analysis} was made with another engine or "
                    "other weights than this host has now. Restore those, or start again with "
                    f"{command}."
                )
        return self

    def is_done(self, lake: Lake, run: str) -> bool:
        tasks = (LayerTask(self.analysis, layer) for layer, _ in self.steps)
        return not any(count_uncovered(lake, task, run) for task in tasks)

    def add(
        self,
        lake: Lake,
        summary: Summary,
        should_stop: Callable[[], bool],
        on_progress: Callable[[Progress], None],
        chosen: GameChoice | None = None,
    ) -> Summary:
        """Add the layers in turn, and say so in the summary.

        They cover the games of the summary's run, else the chosen games, else all.
        """
        for layer, needs in self.steps:
            if summary.state in ("failed", "stopped"):
                break
            added = add_layer(
                lake,
                LayerTask(self.analysis, layer),
                summary.run if isinstance(summary, RunSummary) else chosen,
                self.execution.executor(needs),
                shard_games=self.execution.shard_games,
                should_stop=should_stop,
                on_progress=on_progress,
            )
            summary = msgspec.structs.replace(
                summary,
                state=summary.state if added.state == "complete" else added.state,
                problems=summary.problems + added.problems,
                layers=(*summary.layers, added),
            )
        return summary
