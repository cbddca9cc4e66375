"""Whether the games have the layers whose columns a question names."""

from collections.abc import Iterator
from dataclasses import dataclass

from plymill.base.errors import UsageError
from plymill.pipeline.query.snapshot import Snapshot
from plymill.schemas.layers import layer_flags
from plymill.statistics.workspace import Workspace
from plymill.studies.selection.study import Study


@dataclass(frozen=True)
class Gap:
    """A layer that some of the games lack. Their NULL means unknown, so they must be left out."""

    layer: str  # its key
    covered: int
    problem: str
    cure: str

    @property
    def caveat(self) -> str:
        return f"{self.problem}, so the figures describe only those. {self.cure}"


def layer_gaps(study: Study, kinds: list[str]) -> list[Gap]:
    """List the layers that cover only some games, and refuse a question that cannot use them."""
    workspaces = study.estimator.workspaces
    gaps = list(_gaps(workspaces.whole, study.scope.snapshot, kinds))
    if workspaces.deep and study.deep_snapshot:
        gaps += _gaps(workspaces.deep, study.deep_snapshot, kinds)
        if gaps:
            raise UsageError(f"{gaps[0].problem}, and --correct-with needs all. {gaps[0].cure}")
    for gap in gaps:
        if not gap.covered:
            raise UsageError(f"{gap.problem}. {gap.cure}")
    return gaps


def _gaps(workspace: Workspace, snapshot: Snapshot, kinds: list[str]) -> Iterator[Gap]:
    [(analysis, layers)] = snapshot.current_layers.items()
    choice = f" --analysis {analysis}" if len(snapshot.lake.state.analyses) > 1 else ""
    for kind in kinds:
        layer = layers.get(kind)
        key = layer.key if layer else ""
        [row] = workspace.ask("covered_games", layer=key).to_pylist()
        games, covered = row["games"], row["covered"]
        if covered < games:
            extent = f"only {covered:,}" if covered else "none"
            yield Gap(
                key,
                covered,
                f"The {kind} layer covers {extent} of these {games:,} games of {analysis}",
                f"Add it with `plymill grade {layer_flags(kind, layer)}{choice}`.",
            )
