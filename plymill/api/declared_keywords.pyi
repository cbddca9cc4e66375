# Written by `python -m ops.keyword_stub`. Edit the options' structs, not this file.

import datetime
import os
from collections.abc import Iterable, Sequence
from typing import TypedDict

class GradeOptionKeywords(TypedDict, total=False):
    preset: str | None
    nodes: int | None
    depth: int | None
    model: str | os.PathLike[str] | None
    evals: str | None
    analysis: str | None
    causes: bool
    lines: bool
    maia: bool
    positions: bool
    top_moves: int | None
    top_moves_nodes: int | None
    run: Sequence[str] | None
    where: str | None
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
    aliases: str | os.PathLike[str] | None
    rescan: bool
    engine: str | os.PathLike[str] | None
    jobs: int | None
    broker: str | None
    shard_games: int | None
    patience: float
    maia_weights: str | os.PathLike[str] | None

class CalibrateKeywords(TypedDict, total=False):
    run: Sequence[str] | None
    method_files: Iterable[str | os.PathLike[str]] | str | os.PathLike[str] | None
    book: str | os.PathLike[str] | None
    openings: str | os.PathLike[str] | None
    aliases: str | os.PathLike[str] | None
    method: str | None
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
    where: str | None
    weighted: bool
    correct_with: str | None
    seed: int
    ply_games: int | None
    memory_limit: str | None
    temp_directory: str | os.PathLike[str] | None
    write_method: str | os.PathLike[str] | None

class CompareKeywords(TypedDict, total=False):
    run: Sequence[str] | None
    method_files: Iterable[str | os.PathLike[str]] | str | os.PathLike[str] | None
    book: str | os.PathLike[str] | None
    openings: str | os.PathLike[str] | None
    aliases: str | os.PathLike[str] | None
    metrics: Iterable[str | os.PathLike[str]] | str | os.PathLike[str] | None
    method: str | None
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
    where: str | None
    weighted: bool
    correct_with: str | None
    seed: int
    ply_games: int | None
    memory_limit: str | None
    temp_directory: str | os.PathLike[str] | None
    plan: bool
    games: int | None
    core_hours: float | None
    population: int | None
    plan_for: str | None

class ConnectionKeywords(TypedDict, total=False):
    run: Sequence[str] | None
    method_files: Iterable[str | os.PathLike[str]] | str | os.PathLike[str] | None
    book: str | os.PathLike[str] | None
    openings: str | os.PathLike[str] | None
    aliases: str | os.PathLike[str] | None
    metrics: Iterable[str | os.PathLike[str]] | str | os.PathLike[str] | None
    memory_limit: str | None
    temp_directory: str | os.PathLike[str] | None

class DeleteKeywords(TypedDict, total=False):
    players: Sequence[str] | None
    games: Sequence[str] | None
    sites: Sequence[str] | None
    until: datetime.date | str | int | None
    even_if_absent: bool
    aliases: str | os.PathLike[str] | None
    dry_run: bool

class DrillKeywords(TypedDict, total=False):
    run: Sequence[str] | None
    aliases: str | os.PathLike[str] | None
    speeds: Sequence[str] | None
    since: datetime.date | str | int | None
    until: datetime.date | str | int | None
    players: Sequence[str] | None
    limit: int | None
    memory_limit: str | None
    temp_directory: str | os.PathLike[str] | None

class EstimateKeywords(TypedDict, total=False):
    only: str | None
    by: Sequence[str] | None
    slope: str | None
    adjust_for: Sequence[str] | None
    cluster: str | None
    run: Sequence[str] | None
    method_files: Iterable[str | os.PathLike[str]] | str | os.PathLike[str] | None
    book: str | os.PathLike[str] | None
    openings: str | os.PathLike[str] | None
    aliases: str | os.PathLike[str] | None
    metrics: Iterable[str | os.PathLike[str]] | str | os.PathLike[str] | None
    method: str | None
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
    where: str | None
    weighted: bool
    correct_with: str | None
    seed: int
    ply_games: int | None
    memory_limit: str | None
    temp_directory: str | os.PathLike[str] | None
    plan: bool
    games: int | None
    core_hours: float | None
    population: int | None
    plan_for: str | None

class ExportKeywords(TypedDict, total=False):
    pseudonymise: bool
    key_file: str | os.PathLike[str] | None
    run: Sequence[str] | None
    method_files: Iterable[str | os.PathLike[str]] | str | os.PathLike[str] | None
    book: str | os.PathLike[str] | None
    openings: str | os.PathLike[str] | None
    aliases: str | os.PathLike[str] | None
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
    where: str | None
    correct_with: str | None
    memory_limit: str | None
    temp_directory: str | os.PathLike[str] | None

class FidelityKeywords(TypedDict, total=False):
    reference: str | None
    baseline: str | None
    by: Sequence[str] | None
    run: Sequence[str] | None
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
    where: str | None
    method: str | None
    method_files: Iterable[str | os.PathLike[str]] | str | os.PathLike[str] | None
    seed: int
    memory_limit: str | None
    temp_directory: str | os.PathLike[str] | None

class FitKeywords(TypedDict, total=False):
    skill: bool
    also: Sequence[str] | None
    run: Sequence[str] | None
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
    where: str | None
    weighted: bool
    memory_limit: str | None
    temp_directory: str | os.PathLike[str] | None

class GameKeywords(TypedDict, total=False):
    method_files: Iterable[str | os.PathLike[str]] | str | os.PathLike[str] | None
    book: str | os.PathLike[str] | None
    aliases: str | os.PathLike[str] | None
    method: str | None

class PlayerKeywords(TypedDict, total=False):
    run: Sequence[str] | None
    openings: str | os.PathLike[str] | None
    aliases: str | os.PathLike[str] | None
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
    where: str | None
    weighted: bool
    seed: int
    memory_limit: str | None
    temp_directory: str | os.PathLike[str] | None

class ReportKeywords(TypedDict, total=False):
    bundle: str | os.PathLike[str] | None
    pseudonymise: bool
    key_file: str | os.PathLike[str] | None
    run: Sequence[str] | None
    method_files: Iterable[str | os.PathLike[str]] | str | os.PathLike[str] | None
    book: str | os.PathLike[str] | None
    openings: str | os.PathLike[str] | None
    aliases: str | os.PathLike[str] | None
    metrics: Iterable[str | os.PathLike[str]] | str | os.PathLike[str] | None
    method: str | None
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
    where: str | None
    weighted: bool
    correct_with: str | None
    seed: int
    ply_games: int | None
    memory_limit: str | None
    temp_directory: str | os.PathLike[str] | None

class ScopeKeywords(TypedDict, total=False):
    run: Sequence[str] | None
    method_files: Iterable[str | os.PathLike[str]] | str | os.PathLike[str] | None
    book: str | os.PathLike[str] | None
    openings: str | os.PathLike[str] | None
    aliases: str | os.PathLike[str] | None
    metrics: Iterable[str | os.PathLike[str]] | str | os.PathLike[str] | None

class UndeleteKeywords(TypedDict, total=False):
    players: Sequence[str] | None
    games: Sequence[str] | None
    sites: Sequence[str] | None
    since: datetime.date | str | int | None
