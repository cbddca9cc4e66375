"""The summaries that commands give of their work.

The fields are the keys that `--json` prints, and their docstrings make docs/reference/json.md.
"""

import datetime
from typing import Literal

import msgspec

from plymill.schemas.records import RunState
from plymill.schemas.selection import Selection

NightState = Literal["done", "deadline", "stopped", "failed", "skipped"]


class _ShownAsTable(msgspec.Struct, frozen=True):
    """A summary that a Python function returns, which a notebook shows as a table."""

    def _repr_html_(self) -> str:
        from plymill.base.notebook import record_html  # only now, since it imports pyarrow

        return record_html(self)


class LayerSummary(_ShownAsTable, frozen=True):
    """What one call added to a layer."""

    kind: str
    """The kind of layer, as in the view `layers`."""
    layer: str
    """The layer's key in that view."""
    state: RunState
    """How the work on this layer ended."""
    games: int
    """Games that this call covered, whether or not they have errors."""
    errors: int
    """Errors in those games."""
    pending: int
    """Games that the layer still lacks."""
    problems: tuple[str, ...]
    """A message for each thing that went wrong."""
    seconds: float
    """Elapsed time."""
    cpu_seconds: float
    """CPU time of the tasks."""


class LayersSummary(_ShownAsTable, frozen=True):
    """What a call of `grade` without dumps added to an analysis."""

    analysis: str
    """The name of the analysis."""
    lake: str
    """The lake's path or URL."""
    state: RunState = "complete"
    """How the call ended."""
    problems: tuple[str, ...] = ()
    """A message for each thing that went wrong."""
    layers: tuple[LayerSummary, ...] = ()
    """One entry for each layer that it worked on."""


class RunSummary(_ShownAsTable, frozen=True):
    """What one call of `grade` did."""

    run: str
    """The run's id, for `--run`."""
    analysis: str
    """The name of the analysis."""
    lake: str
    """The lake's path or URL."""
    state: RunState
    """How the call ended. [Lake](lake.md#maintenance) explains the states."""
    seen: int
    """Games read from the dumps: the sum of the next five counts."""
    graded: int
    """Games that this call graded."""
    already_in_lake: int
    """Games that were graded before this call, or that it met a second time."""
    filtered: int
    """Games left out by a filter, the sample or a deletion."""
    rejected: int
    """Games that could not be graded."""
    pending: int
    """Games left for the next call."""
    filtered_by_reason: dict[str, int]
    """`filtered`, by the filter or sample that left the games out."""
    rejected_by_reason: dict[str, int]
    """`rejected`, by the reason in the view `rejects`."""
    problems: tuple[str, ...]
    """A message for each thing that went wrong."""
    plies: int
    """Plies of the games that this call graded."""
    seconds: float
    """Elapsed time."""
    cpu_seconds: float
    """CPU time of the grading tasks, including the engine's."""
    engine_cpu_seconds: float
    """CPU time of the engine alone."""
    selection: Selection = Selection()
    """The run's filters, sample and limit."""
    layers: tuple[LayerSummary, ...] = ()
    """What the call added to each layer that was asked for."""
    fair_sample: int | None = None
    """With `--budget`: how many of the games so far form a random sample."""
    replaced: int = 0
    """Of `graded`, the games that replaced a less complete copy."""
    unread_evals: int = 0
    """Of `graded`, the games that have evals of which none could be read."""
    passed_over: tuple[str, ...] = ()
    """Files in the given folders that were skipped because they are not dumps."""


class CellCount(msgspec.Struct, frozen=True):
    """The games of one stratum: a speed and a band of 200 rating points."""

    cell: str
    """The speed and the band's lowest rating, such as `blitz/1400`."""
    games: int
    """Its games that pass the filters."""
    taken: int
    """Of those, the games that the run would take."""


class LayerEstimate(msgspec.Struct, frozen=True):
    """What adding a layer would cost."""

    kind: str
    """The kind of layer, as in the view `layers`."""
    games: int
    """The most games that would get it."""
    core_hours: float | None
    """Estimated CPU time. Null for a layer that is made from another, which is not tried."""


class RunEstimate(_ShownAsTable, frozen=True):
    """What a run would do, and what it would cost."""

    analysis: str
    """The name of the analysis."""
    seen: int
    """Games read from the dumps: the sum of the next four counts."""
    to_grade: int
    """Games that it would grade. Some may still be rejected when their moves are replayed."""
    already_in_lake: int
    """Games that are graded already, or that occur a second time."""
    filtered: int
    """Games left out by a filter, the sample or a deletion."""
    rejected: int
    """Games that the scan rejected."""
    filtered_by_reason: dict[str, int]
    """`filtered`, by the filter or sample that left the games out."""
    rejected_by_reason: dict[str, int]
    """`rejected`, by the reason in the view `rejects`."""
    problems: tuple[str, ...]
    """A message for each thing that went wrong."""
    trial_games: int
    """Games that were graded as a trial, to estimate the cost."""
    core_hours: float
    """Estimated CPU time of grading."""
    disk_bytes: int
    """Estimated growth of the lake."""
    selection: Selection
    """The run's filters, sample and limit."""
    cells: tuple[CellCount, ...] = ()
    """The games by speed and rating band."""
    players: int = 0
    """Players named in the games that pass the filters."""
    players_taken: int = 0
    """Players in the games that it would take. In a sample by player, the sampled players."""
    passed_over: tuple[str, ...] = ()
    """Files in the given folders that were skipped because they are not dumps."""
    layers: tuple[LayerEstimate, ...] = ()
    """One entry for each layer that was asked for. The other fields leave the layers out."""


class RefreshSummary(msgspec.Struct, frozen=True):
    """What `refresh` did. A game counts once for each analysis that has it."""

    seen: int
    """Games read from the dumps."""
    changed: int
    """Stored games that were corrected."""
    unchanged: int
    """Stored games that needed no correction."""
    different: int
    """Games that are unreadable, or have other moves than the lake's. They are left as they are."""
    problems: tuple[str, ...] = ()
    """A message for each thing that went wrong."""


class KeptOut(msgspec.Struct, frozen=True):
    """What a lake keeps out since `delete`."""

    players: int
    """How many players."""
    games: int
    """How many games, by their ids."""
    until: datetime.date | None
    """The day up to which it keeps out all games."""


class DeletedPlayer(msgspec.Struct, frozen=True):
    """One spelling of a deleted player's name, on one site."""

    name: str
    """The name as the games have it."""
    site: str | None
    """Such as `lichess.org`, or `other`; null for games that do not say where they were played."""
    games: int
    """Games and rejects. Each counts once, however many analyses have it."""


class DeletionSummary(_ShownAsTable, frozen=True):
    """What `delete` removed, or with `--dry-run` would remove."""

    games: int
    """Games. Each counts once for every analysis that had it."""
    games_by_analysis: dict[str, int]
    """The same, by analysis."""
    games_by_run: dict[str, int]
    """By run, the games that it listed."""
    rejects: int
    """Rows of `rejects`."""
    rewritten_parts: int
    """Parts that are written again without those games."""
    dropped_parts: int
    """Parts that held no other games."""
    stray_files: tuple[str, ...]
    """Files that are in no commit and hold some of the games. They are removed whole."""
    kept_out: KeptOut | None
    """All that the lake keeps out afterwards."""
    warnings: tuple[str, ...]
    """A message for each thing that it cannot remove, and for each that it did not find."""
    players: tuple[DeletedPlayer, ...] = ()
    """With `--player`, whose games these are."""


class UndeletionSummary(_ShownAsTable, frozen=True):
    """What `undelete` did."""

    runs: tuple[str, ...]
    """The runs that will read their dumps again when their command is next run."""
    kept_out: KeptOut | None
    """All that the lake still keeps out."""


class ExportSummary(_ShownAsTable, frozen=True):
    """What `export` wrote."""

    output: str
    """The path or URL of the new lake, or of the PGN file."""
    games: int
    """Games. Each counts once for every analysis that has it."""
    games_by_analysis: dict[str, int]
    """The same, by analysis."""
    pseudonymised: bool
    """Whether names and ids were replaced."""
    seconds: float
    """Elapsed time."""


class HeldOutError(msgspec.Struct, frozen=True):
    """How well one metric predicts the ratings of the players who were held out of the fit."""

    metric: str
    """The fitted metric's column, `acpl`, or `mean rating` for a constant guess."""
    r2: float | None
    """The share of squared error that it saves over the constant guess."""
    mean_error: float | None
    """Its mean absolute error, in rating points."""


class FitSummary(_ShownAsTable, frozen=True):
    """The method that `fit` wrote, and how well it predicts."""

    method: str
    """The method's name."""
    held_out: int
    """Player-games of the players who were held out of the fit."""
    errors: tuple[HeldOutError, ...]
    """The errors on those player-games."""
    description: str = ""
    """What it was fitted to, as its file says."""


class DumpRun(msgspec.Struct, frozen=True):
    """One run of a night."""

    dump: str
    """The dump that it graded."""
    summary: RunSummary
    """What it did."""


class PlannedRun(msgspec.Struct, frozen=True):
    """One run that a night would start or resume."""

    dump: str
    """The dump that it would grade."""
    bytes: int | None
    """The size of the dump's file, if known."""
    analysis: str
    """The name of the analysis."""
    run: str
    """The run's id."""


class NightPlan(msgspec.Struct, frozen=True):
    """What a night would do."""

    runs: tuple[PlannedRun, ...]
    """The runs that have work to do, in order."""
    up_to_date: int
    """Runs that are complete already."""
    still_arriving: tuple[str, ...]
    """Files that are left alone because they may still be growing."""
    problems: tuple[str, ...]
    """A message for each thing that went wrong."""
    passed_over: tuple[str, ...] = ()
    """Files in the sources that were skipped because they are not dumps."""
    to_delete: int = 0
    """Games that it would delete for being older than `keep`."""


class Night(msgspec.Struct, frozen=True):
    """What one call of `nightly` did."""

    state: NightState
    """[How the night ended](../guides/nightly.md#how-a-night-ends)."""
    exit_code: int
    """The command's exit code."""
    started: datetime.datetime
    """When it began."""
    finished: datetime.datetime
    """When it ended."""
    graded: int = 0
    """Games graded, over all runs."""
    rejected: int = 0
    """Games rejected, over all runs."""
    runs: tuple[DumpRun, ...] = ()
    """The runs that had work to do."""
    up_to_date: int = 0
    """Runs that were complete before the night began."""
    still_arriving: tuple[str, ...] = ()
    """Files that are left alone because they may still be growing."""
    left: tuple[str, ...] = ()
    """Dumps that the next night will continue."""
    problems: tuple[str, ...] = ()
    """A message for each thing that went wrong."""
    passed_over: tuple[str, ...] = ()
    """Files in the sources that were skipped because they are not dumps."""
    deleted: int = 0
    """Games deleted for being older than `keep`."""
