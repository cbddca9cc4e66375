"""Earlier runs as the input of another run."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from plymill.pipeline.lake.state import LakeState
from plymill.schemas.analysis import digest


@dataclass(frozen=True)
class EarlierRuns:
    """The input of `--from-run`. A run's record names it as it would a dump."""

    name: str
    id: str  # changes whenever those runs list more games
    stamp: str  # changes whenever their analysis gets another copy of some game

    @classmethod
    def of(cls, state: LakeState, runs: Sequence[str]) -> Self:
        sizes = [state.chosen_games(run) for run in runs]
        analyses = [state.runs[run].analysis for run in runs if run in state.runs]
        commit = max((state.last_replacement.get(name, 0) for name in analyses), default=0)
        return cls(
            f"run {', '.join(runs)}", digest([runs, sizes], 32), f"copies of commit {commit}"
        )
