"""A run's closing words."""

import shlex

from plymill.cli.progress import duration
from plymill.schemas.summaries import LayersSummary, LayerSummary, RunEstimate, RunSummary

_SCORES = "SELECT player, acpl, accuracy_lichess FROM player_games LIMIT 10"
_REJECTS = "SELECT dump, byte_offset, reason, detail FROM rejects LIMIT 10"
_ERRORS = "SELECT game_id, ply, san, best_san, alternatives FROM errors LIMIT 10"


def size(count: float) -> str:
    for unit in ("B", "kB", "MB", "GB"):
        if count < 1000:
            return f"{count:.3g} {unit}"
        count /= 1000
    return f"{count:,.1f} TB"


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
    lines = [f"  {outcome.seen:,} games seen"]
    lines += [
        f"{'+' if n else '='} {count:>{width},} {what}" for n, (count, what) in enumerate(terms)
    ]
    if (chosen := outcome.selection).sample is not None:
        lines.append(f"Sample: {chosen.sample} of the {chosen.sample_by}s, seed {chosen.seed}.")
    return "\n".join(lines)


def layer_words(layer: LayerSummary) -> str:
    verb = "searched" if layer.kind == "lines" else "judged"
    added = f"{layer.errors:,} errors {verb} in {layer.games:,} games"
    if not layer.games:
        added = "no game added" if layer.pending else "nothing to add"
    pending = f", {layer.pending:,} games pending" * bool(layer.pending)
    return f"{layer.kind.capitalize()}: {added}{pending}; {duration(layer.seconds)}."


def closing_words(outcome: RunSummary | LayersSummary | RunEstimate) -> str:
    if isinstance(outcome, RunEstimate):
        return (
            f"Dry run under {outcome.analysis}. Nothing was written.\n{accounting(outcome)}\n"
            f"About {outcome.core_hours:,.3g} core-hours and {size(outcome.disk_bytes)}, "
            f"from a trial of {outcome.trial_games:,} games on this host."
        )
    lines, queries = [f"Layers of {outcome.analysis}: {outcome.state}."], []
    if isinstance(outcome, RunSummary):
        lines = [
            f"Run {outcome.run} under {outcome.analysis}: {outcome.state} "
            f"after {duration(outcome.seconds)}.",
            accounting(outcome),
        ]
        queries += [_SCORES] * bool(outcome.graded + outcome.already_in_lake)
        queries += [_REJECTS] * bool(outcome.rejected)
    lines += map(layer_words, outcome.layers)
    commands = [f'sql "{query}"' for query in queries]
    if outcome.layers:
        commands.append("drills" if outcome.layers[-1].kind == "maia" else f'sql "{_ERRORS}"')
    where = f"--lake {shlex.quote(outcome.lake)} --analysis {outcome.analysis}"
    if commands:
        lines += ["", "Try:", *(f"  plymill {command} {where}" for command in commands)]
    return "\n".join(lines)
