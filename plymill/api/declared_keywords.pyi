# Written by `python -m ops.keyword_stub`. Edit the options in schemas/, not here.

import datetime
import os
from collections.abc import Sequence
from typing import TypedDict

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

class GradeOptionKeywords(TypedDict, total=False):
    preset: str | None
    nodes: int | None
    depth: int | None
    model: str | os.PathLike[str] | None
    evals: str | None
    analysis: str | None
    lines: bool
    maia: bool
    positions: bool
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
    sample: float | None
    sample_by: str
    seed: int
    limit: int | None
    sample_games: int | None
    per_band: int | None
    sample_players: int | None
    games_per_player: int | None
    encoding: str | None
    budget: str | None
    from_run: Sequence[str] | None
    checksum: str | None
    rescan: bool
    engine: str | os.PathLike[str] | None
    jobs: int | None
    broker: str | None
    shard_games: int | None
    patience: float
    maia_weights: str | os.PathLike[str] | None
