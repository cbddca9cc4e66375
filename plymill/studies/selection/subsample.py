"""Finding the deeply searched games that are a random subsample of a study's games."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import pyarrow as pa
from msgspec.structs import replace

from plymill.base.errors import UsageError
from plymill.pipeline.lake.earlier_runs import EarlierRuns
from plymill.pipeline.lake.state import LakeState
from plymill.pipeline.query.filters import filter_condition
from plymill.pipeline.query.snapshot import Snapshot
from plymill.pipeline.query.unions import lies_within
from plymill.pipeline.query.weights import cuts_twice, hash_family, is_fair_sample
from plymill.schemas.records import Run
from plymill.statistics.workspace import Workspace
from plymill.studies.selection.sample import SQL


@dataclass(frozen=True)
class _Frame:
    """The games that a run of the deep search chose from."""

    runs: list[str]  # of the cheap search
    dumps: list[str]
    condition: str


def subsample_runs(whole: Workspace, snapshot: Snapshot, analysis: str) -> list[Run]:
    """The runs of `analysis` that together are a random sample of the selected games."""
    state, faults = snapshot.lake.state, []
    families = defaultdict[object, list[tuple[Run, _Frame]]](list)
    for run in (run for run in state.runs.values() if run.analysis == analysis):
        if fault := _fault(run, snapshot.runs, state):
            faults.append(f"Run {run.id} {fault}.")
        else:
            families[hash_family(run), bool(run.selection.from_runs)].append(
                (run, _frame(run, snapshot))
            )
    for family in sorted(
        families.values(), key=lambda pairs: -sum(state.chosen_games(r.id) for r, _ in pairs)
    ):
        runs, frames = zip(*family, strict=True)
        [missed] = whole.ask("uncovered", frames=frames)["games"].to_pylist()
        if not missed:
            return list(runs)
        faults.append(
            f"Run {', '.join(run.id for run in runs)} could not choose {missed:,} of them, "
            "because of its filters or its source."
        )
    sources = " ".join(f"--from-run {run.id}" for run in snapshot.runs[:5])
    raise UsageError(
        f"{analysis} has no random sample of these games. {' '.join(faults[-3:])} Grade one with "
        f"`plymill grade {sources} --sample 0.1` and a --preset, or narrow the study with --run "
        "or filters."
    )


def subsample_members(
    whole: Workspace, deep: Workspace, cheap_runs: Sequence[Run], deep_run: Run
) -> pa.Table:
    """The rows of `members` for the subsample."""
    deep.use(SQL)
    listed = deep.ask("deep_members")
    if listed["own_weight"].null_count:
        raise UsageError(
            f"The samples of {deep_run.analysis} overlap but do not nest, so the chances of their "
            "games are not known. Grade one larger sample with --from-run and another --seed."
        )
    whole.register("deep_listed", listed)
    family = hash_family(deep_run)
    is_nested = not deep_run.selection.from_runs and family in map(hash_family, cheap_runs)
    return whole.ask("subsample", is_nested=is_nested)


def _fault(run: Run, cheap_runs: Sequence[Run], state: LakeState) -> str | None:
    """Why the run is not a random sample of the cheap runs' games, or None if it may be one."""
    selection = run.selection
    if selection.limit and not is_fair_sample(run):
        return "took the first games of its dump with --limit"
    if not is_fair_sample(run):
        return "has not finished, and has no --budget that would make its order random"
    if selection.from_runs:
        is_current = run.dumps[0].id == EarlierRuns.of(state, selection.from_runs).id
        return None if is_current else "was drawn before its source had all of its present games"
    if any(cheap.selection.from_runs for cheap in cheap_runs):
        return "read dumps, while these games came from another run"
    for cheap in cheap_runs:
        can_cross = hash_family(cheap) == hash_family(run) and any(map(cuts_twice, (run, cheap)))
        if can_cross and not (lies_within(run, cheap) or lies_within(cheap, run)):
            return f"has the seed of run {cheap.id}, but neither sample lies within the other"
    wanted = selection.filters.has_evals
    is_alike = all(cheap.selection.filters.has_evals == wanted for cheap in cheap_runs)
    if {"no_evals", "has_evals"} & run.tally.filtered.keys() and not is_alike:
        return "chose its games by whether they came with evals, which is not random"
    return None


def _frame(run: Run, snapshot: Snapshot) -> _Frame:
    dumps = [dump.id for dump in run.dumps]
    within = [each.id for each in snapshot.runs if all(dump.id in dumps for dump in each.dumps)]
    filters = replace(run.selection.filters, has_evals=None)
    condition = filter_condition(filters, snapshot.analyses[0])
    return _Frame([*run.selection.from_runs, *within], dumps, condition)
