"""What the layers would cost, for `--dry-run`."""

import tempfile
from collections.abc import Callable

from msgspec.structs import replace

from plymill.launch.layer_choice import LayerPlan
from plymill.pipeline.coordinator.jobs import try_layer
from plymill.pipeline.coordinator.sources.uncovered import Wanted, count_uncovered
from plymill.pipeline.lake.change import Change
from plymill.pipeline.lake.lake import Lake
from plymill.pipeline.lake.layers import basis_of
from plymill.schemas.summaries import LayerEstimate, RunEstimate
from plymill.schemas.tasks import LayerTask, Progress


def with_layers(
    estimate: RunEstimate,
    plan: LayerPlan,
    lake: Lake | None,
    wanted: Wanted,
    trial_parts: Change,
    on_progress: Callable[[Progress], None],
) -> RunEstimate:
    """Add the layers' cost to an estimate. Those of its games that `lake` has are among `wanted`.

    A layer is tried on the games that the dry run has graded, or else on the lake's.
    """
    layers = []
    with tempfile.TemporaryDirectory(prefix="plymill-") as folder:
        tried: tuple[Lake | None, Wanted] = (lake, wanted)
        if plan.steps and trial_parts.added:
            scratch = Lake.open(folder, create=True)
            scratch.commit(lambda _: trial_parts)
            tried = (scratch, None)
        for layer, needs in plan.steps:
            task = LayerTask(plan.analysis, layer)
            if basis_of(layer):  # it needs the rows of its basis, which a dry run does not store
                layers.append(
                    LayerEstimate(layer.kind, estimate.to_grade + estimate.already_in_lake, None)
                )
                continue
            lacking = count_uncovered(lake, task, wanted) if lake else 0
            games, hours = estimate.to_grade + min(lacking, estimate.already_in_lake), 0.0
            if games and tried[0]:
                executor = plan.execution.executor(needs)
                hours = games * try_layer(tried[0], task, tried[1], executor, on_progress) / 3600
            layers.append(LayerEstimate(layer.kind, games, hours))
    return replace(estimate, layers=tuple(layers))
