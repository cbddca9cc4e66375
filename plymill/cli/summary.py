"""The summary that `grade` prints when it ends."""

import shlex
from decimal import Decimal

from plymill.base.plaintext import counted
from plymill.cli.progress import duration
from plymill.pipeline.ingest.dump_folders import describe_passed_over
from plymill.pipeline.sampling.wording import describe_design
from plymill.schemas.analysis import EMBEDDED
from plymill.schemas.layers import worker_kind
from plymill.schemas.summaries import LayersSummary, LayerSummary, RunEstimate, RunSummary

_SCORES = "SELECT player, acpl, accuracy_lichess FROM player_games LIMIT 10"
_REJECTS = "SELECT dump, byte_offset, reason, detail FROM rejects LIMIT 10"


def _roughly(value: float) -> str:
    """Three significant digits, never as a power of ten."""
    return f"{Decimal(f'{value:.3g}'):,f}"


def size(count: float) -> str:
    for unit in ("B", "kB", "MB", "GB"):
        if count < 999.5:
            return f"{count:.3g} {unit}"
        count /= 1000
    return f"{count:,.1f} TB"


def _games(count: int) -> str:
    return counted(count, "game")


def _core_time(hours: float) -> str:
    for unit, per_hour in (("hours", 1), ("minutes", 60)):
        if hours * per_hour >= 1:
            return f"{_roughly(hours * per_hour)} core-{unit}"
    return f"{_roughly(hours * 3600)} core-seconds"


def accounting(outcome: RunSummary | RunEstimate) -> str:
    """The sum that accounts for every game."""

    def reasons(counts: dict[str, int]) -> str:
        ranked = sorted(counts.items(), key=lambda item: -item[1])
        return f" ({', '.join(f'{n:,} {reason}' for reason, n in ranked)})" if counts else ""

    terms = [
        (outcome.graded, "graded")
        if isinstance(outcome, RunSummary)
        else (outcome.to_grade, "to grade"),
        (outcome.already_in_lake, "already in the lake"),
        (outcome.filtered, "filtered out" + reasons(outcome.filtered_by_reason)),
        (outcome.rejected, "rejected" + reasons(outcome.rejected_by_reason)),
    ]
    if isinstance(outcome, RunSummary):
        terms.append((outcome.pending, "pending"))
    width = len(f"{outcome.seen:,}")
    lines = [f"  {_games(outcome.seen)} seen"]
    for index, (count, label) in enumerate(terms):
        operator = "=" if index == 0 else "+"
        lines.append(f"{operator} {count:>{width},} {label}")
    if design := describe_design(outcome.selection):
        lines.append(f"Sample: {design}.")
    if outcome.passed_over:
        lines.append(describe_passed_over(outcome.passed_over))
    if isinstance(outcome, RunSummary) and outcome.replaced:
        lines.append(f"{_games(outcome.replaced)} took the place of a less complete copy.")
    if isinstance(outcome, RunSummary) and outcome.unread_evals:
        lines.append(
            f"No eval of {_games(outcome.unread_evals)} is in a form that plymill reads, so there "
            "are no scores for those. Grade them with an engine instead."
        )
    lacking_evals = outcome.filtered_by_reason.get("no_evals")
    if outcome.analysis == EMBEDDED.name and lacking_evals == outcome.seen:
        lines.append("No game has [%eval] comments. Without --evals embedded, Stockfish is used.")
    return "\n".join(lines)


def _strata_table(estimate: RunEstimate) -> str:
    rows = [("speed/rating", "games", "taken")]
    rows += [(each.cell, f"{each.games:,}", f"{each.taken:,}") for each in estimate.cells]
    all_games = sum(each.games for each in estimate.cells)
    all_taken = sum(each.taken for each in estimate.cells)
    rows.append(("all", f"{all_games:,}", f"{all_taken:,}"))
    rows.append(("players", f"{estimate.players:,}", f"{estimate.players_taken:,}"))
    left, right = (max(len(row[n]) for row in rows) for n in (0, 1))
    return "\n".join(
        f"{name:{left}}  {games:>{right}}  {taken:>{right}}" for name, games, taken in rows
    )


def _budget_lines(summary: RunSummary) -> list[str]:
    if summary.fair_sample is None or summary.state == "complete":
        return []
    if not summary.fair_sample:
        return ["The run ended before it had a sample. Give it a longer --budget."]
    return [
        f"So far the run is a fair sample of {_games(summary.fair_sample)} from all of its dumps. "
        "The same command carries on."
    ]


def layer_text(layer: LayerSummary) -> str:
    added = f"added to {_games(layer.games)}"
    if verb := worker_kind(layer.kind).error_verb:
        added = f"{layer.errors:,} errors {verb} in {_games(layer.games)}"
    if not layer.games:
        added = "no game added" if layer.pending else "nothing to add"
    pending = f", {_games(layer.pending)} pending" if layer.pending else ""
    return f"{_title(layer.kind)}: {added}{pending}; {duration(layer.seconds)}."


def _title(kind: str) -> str:
    return kind.replace("_", " ").capitalize()


def summary_text(outcome: RunSummary | LayersSummary | RunEstimate) -> str:
    if isinstance(outcome, RunEstimate):
        return _estimate_text(outcome)
    if isinstance(outcome, RunSummary):
        lines = [
            f"Run {outcome.run} under {outcome.analysis}: {outcome.state} "
            f"after {duration(outcome.seconds)}.",
            accounting(outcome),
            *_budget_lines(outcome),
        ]
    else:
        lines = [f"Layers of {outcome.analysis}: {outcome.state}."]
    lines += map(layer_text, outcome.layers)
    if commands := _suggested_commands(outcome):
        lines += ["", "Try:", *(f"  {command}" for command in commands)]
    return "\n".join(lines)


def _estimate_text(estimate: RunEstimate) -> str:
    lines = [f"Dry run under {estimate.analysis}. Nothing was written."]
    if estimate.cells:
        lines += ["", _strata_table(estimate), ""]
    lines.append(accounting(estimate))
    if estimate.to_grade:
        lines.append(
            f"About {_core_time(estimate.core_hours)} and {size(estimate.disk_bytes)}, "
            f"from a trial of {_games(estimate.trial_games)} on this host."
        )
    for layer in estimate.layers:
        cost = "not timed" if layer.core_hours is None else f"about {_core_time(layer.core_hours)}"
        lines.append(f"{_title(layer.kind)}: up to {_games(layer.games)}, {cost}.")
    return "\n".join(lines)


def _suggested_commands(outcome: RunSummary | LayersSummary) -> list[str]:
    commands = []
    scope = f"--analysis {outcome.analysis}"
    if isinstance(outcome, RunSummary):
        scope = f"--run {outcome.run}"  # so that they show this run's games, not the lake's oldest
        if outcome.graded or outcome.already_in_lake:
            commands.append(f'sql "{_SCORES}"')
        if outcome.rejected:
            commands.append(f'sql "{_REJECTS}"')
    if outcome.layers:
        commands.append(worker_kind(outcome.layers[-1].kind).example)
    return [f"plymill {command} --lake {shlex.quote(outcome.lake)} {scope}" for command in commands]
