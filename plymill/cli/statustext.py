"""The text that `plymill status` prints."""

import datetime
from collections.abc import Sequence
from typing import Any

import pyarrow as pa

from plymill.base.formats import format_table
from plymill.base.plaintext import counted, printable
from plymill.cli.progress import duration, rate
from plymill.cli.summary import size
from plymill.pipeline.maintenance.status import AnalysisStatus, LakeStatus, RunStatus
from plymill.schemas.summaries import KeptOut

COMPLETE_RUNS_SHOWN = 10


def status_text(lake: LakeStatus) -> str:
    sections = [
        f"Lake {printable(lake.lake)}: format {lake.format}, {counted(lake.commits, 'commit')}.\n",
        analyses_table(lake.analyses),
        _upgrade_advice(lake.analyses),
        _runs(lake.runs),
        _lines([_running(run) for run in lake.runs if run.state == "running"]),
        _lines([f"Run {run.run}: {problem}" for run in lake.runs for problem in run.problems]),
        _deletions(lake),
        _nights(lake),
        _workers(lake),
    ]
    return "\n".join(section for section in sections if section)


def analyses_table(analyses: Sequence[AnalysisStatus]) -> str:
    rows = [
        {
            "analysis": each.name,
            "games": each.games,
            "plies": each.plies,
            "files": each.files,
            "size": size(each.bytes),
            "core-hours": round(each.core_hours, 3),
        }
        for each in analyses
    ]
    return _table(rows) or "No games yet.\n"


def _upgrade_advice(analyses: Sequence[AnalysisStatus]) -> str:
    if not (parts := sum(analysis.outdated_parts for analysis in analyses)):
        return ""
    return (
        f"Parts in an earlier format: {parts:,}. Queries of `moves` must sort those. "
        "Run `plymill compact` to upgrade them.\n"
    )


def _runs(runs: Sequence[RunStatus]) -> str:
    complete = [run.run for run in runs if run.state == "complete"]
    hidden = set(complete[:-COMPLETE_RUNS_SHOWN])
    rows = [
        {
            "run": run.run,
            "state": run.state,
            "analysis": run.analysis,
            "dump": _dump_names(run.dumps),
            "seen": run.seen,
            "in lake": run.graded + run.already_in_lake,
            "filtered": run.filtered,
            "rejected": run.rejected,
            "pending": run.pending,
            "updated": _local_time(run.updated),
        }
        for run in runs
        if run.run not in hidden
    ]
    note = f"{len(hidden):,} older complete runs; --json lists all.\n" if hidden else ""
    return _table(rows) + note


def _dump_names(dumps: Sequence[str]) -> str:
    if len(dumps) > 1:
        return f"{len(dumps)} dumps"
    return dumps[0] if dumps and dumps[0] else "?"


def _running(run: RunStatus) -> str:
    words = [f"Run {run.run} is {run.coordinator}, with {run.slots} slots"]
    if run.games_per_second:
        words.append(rate(run.games_per_second))
    if run.seconds_left is not None:
        words.append(f"{duration(run.seconds_left)} left")
    return ", ".join(words) + "."


def _deletions(lake: LakeStatus) -> str:
    lines = [
        f"Run {run.run} has lost {counted(run.deleted, 'game')} to `delete`."
        for run in lake.runs
        if run.deleted
    ]
    if len(lines) > COMPLETE_RUNS_SHOWN:
        lines = [f"Games were deleted from {len(lines):,} runs; --json has the counts."]
    return _lines([*lines, kept_out_text(lake.kept_out)] if lake.kept_out else lines)


def kept_out_text(kept_out: KeptOut | None) -> str:
    if not kept_out:
        return "The lake keeps no games out."
    clauses = []
    if kept_out.players:
        clauses.append(f"the games of {counted(kept_out.players, 'player')}")
    if kept_out.games:
        clauses.append(f"{counted(kept_out.games, 'game')} by id")
    if kept_out.until:
        clauses.append(f"all games up to {kept_out.until}")
    return f"The lake keeps out {' and '.join(clauses)}."


def _nights(lake: LakeStatus) -> str:
    if not (night := lake.last_night):
        return ""
    good = _local_time(lake.last_good_night) if lake.last_good_night else "none"
    left = f" Dumps left: {night.dumps_left:,}." if night.dumps_left else ""
    return _lines(
        [
            f"Last night: {night.state} at {_local_time(night.finished)}, "
            f"{night.graded:,} games graded.{left} Last good night: {good}.",
            *(f"  {problem}" for problem in night.problems),
        ]
    )


def _workers(status: LakeStatus) -> str:
    if status.workers is None:
        return ""
    rows = [
        {
            "worker": worker.name,
            "slots": worker.slots,
            "engine": ", ".join([worker.engine or "none", *worker.other_engines]),
            "version": worker.version,
            "lake": worker.lake,
        }
        for worker in status.workers
    ]
    return _table(rows) or _lines([status.broker_problem or "No live workers."])


def _local_time(time: datetime.datetime) -> str:
    return f"{time.astimezone():%Y-%m-%d %H:%M}"


def _table(rows: list[dict[str, Any]]) -> str:
    return format_table(pa.Table.from_pylist(rows)) if rows else ""


def _lines(lines: Sequence[str]) -> str:
    return "".join(f"{printable(line)}\n" for line in lines)
