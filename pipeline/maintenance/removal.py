"""Taking things out of a lake: an analysis, or files that are damaged."""

from collections.abc import Collection

import msgspec

from plymill.base.errors import PlymillError
from plymill.pipeline.coordinator.recovery import recover
from plymill.pipeline.lake.change import Change
from plymill.pipeline.lake.lake import Lake
from plymill.pipeline.lake.staging import leases
from plymill.pipeline.lake.state import LakeState
from plymill.schemas.records import DrawProgress, DumpProgress, LakeFile, Run


def drop_analysis(lake: Lake, name: str) -> None:
    require_idle(lake, {name})
    recover(lake)  # or its staged results would bring the analysis back
    lake.commit(
        lambda state: Change(
            removed=[file for file in state.files.values() if file.analysis == name],
            dropped_analyses=[name],
            cause=f"the analysis {name} was dropped",
        )
    )


def drop_files(lake: Lake, damaged: Collection[LakeFile]) -> list[LakeFile]:
    """Remove files with those that depend on them, and rewind the runs that made them."""
    analyses = {file.analysis for file in damaged}
    require_idle(lake, analyses)
    parts = {file.part for file in damaged if file.table in ("games", "plies")}
    layers = {(file.part, file.scope) for file in damaged if file.part}
    paths = {file.path for file in damaged}

    def prepare(state: LakeState) -> Change:
        return Change(
            removed=[
                file
                for file in state.files.values()
                if file.path in paths or file.part in parts or (file.part, file.scope) in layers
            ],
            runs=[_rewound(run) for run in state.runs.values() if run.analysis in analyses],
            cause="`plymill verify` dropped damaged files",
        )

    return lake.commit(prepare).removed


def _rewound(run: Run) -> Run:
    return msgspec.structs.replace(
        run,
        dumps=tuple(DumpProgress(d.name, d.id, d.stamp, d.reader_version) for d in run.dumps),
        draw=DrawProgress(run.draw.scan) if run.draw else None,
        state="incomplete",
        problems=("Damaged files were dropped. The run's own command grades their games again.",),
    )


def require_idle(lake: Lake, analyses: Collection[str]) -> None:
    """A live run would scan its dumps again, and grade what was removed once more."""
    for lease in leases(lake.store).values():
        if lease.progress.analysis in analyses:
            raise PlymillError(
                f"Run {lease.progress.run} is grading {lease.progress.analysis} right now "
                f"(process {lease.pid} on {lease.host_name}). Stop it or wait for it first."
            )
