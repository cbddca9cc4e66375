"""The keywords of the public functions. Each is a flag of the command of the same name."""

import datetime
from collections.abc import Callable, Iterable, Sequence
from typing import TypedDict

from plymill.pipeline.lake.store import Location
from plymill.schemas.tasks import Progress

Names = str | Sequence[str] | None  # of runs or analyses, each by any unique part


class FilterKeywords(TypedDict, total=False):
    min_rating: int | None
    max_rating: int | None
    speeds: Sequence[str] | None
    since: datetime.date | str | int | None
    until: datetime.date | str | int | None
    players: Sequence[str] | None
    rated: bool | None
    variants: Sequence[str] | None
    terminations: Sequence[str] | None
    bots: bool | None
    min_plies: int | None
    max_plies: int | None
    has_evals: bool | None
    berserk: bool | None


class GradeKeywords(FilterKeywords, total=False):
    """All but `dry_run`, which decides the type of the result."""

    preset: str | None
    nodes: int | None
    depth: int | None
    analyse_nodes: int | None
    model: Location | None
    evals: str | None
    analysis: str | None
    lines: bool
    maia: bool
    positions: bool
    maia_weights: Location | None
    sample: float | None
    sample_by: str
    sample_games: int | None
    per_band: int | None
    sample_players: int | None
    games_per_player: int | None
    budget: str | None
    from_run: Names
    seed: int
    limit: int | None
    encoding: str | None
    checksum: str | None
    rescan: bool
    engine: Location | None
    jobs: int | None
    broker: str | None
    shard_games: int | None
    patience: float
    _on_progress: Callable[[Progress], None]


class StudyKeywords(FilterKeywords, total=False):
    run: Names
    where: str | None
    weighted: bool
    correct_with: str | None
    method: str | None
    method_files: Iterable[Location]
    book: Location | None
    openings: Location | None
    seed: int
    ply_games: int | None
    memory_limit: str | None
    temp_directory: Location | None
