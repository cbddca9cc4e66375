from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from plymill.cli import options
from plymill.schemas.host_options import (
    NightlyOptions,
)

if TYPE_CHECKING:
    from plymill.schemas.summaries import Night, NightPlan


@click.command(
    "nightly",
    short_help="Grade whatever is new in some sources, until a deadline.",
    epilog="""\b
A small FILE:
  lake = "lake"
  deadline = "06:30"
  [[source]]
  folder = "drop"
  [[grade]]
  preset = "bulk"

Exit codes: 0 all done, or another process is doing this work; 3 stopped at the deadline with
work left; 4 stopped by Ctrl-C or SIGTERM; 1 something failed; 2 wrong usage.""",
)
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
@options.optional_lake
@options.declared(NightlyOptions)
@click.option("--dry-run", is_flag=True, help="List the work that a night would do now.")
@options.as_json
def command(file: Path, dry_run: bool, as_json: bool, **flags: Any) -> None:
    """Grade the new games of FILE's sources. Flags and variables override FILE."""
    from plymill.cli import logs, output, progress
    from plymill.nightly.config import read_config
    from plymill.nightly.night import plan_night, run_night
    from plymill.pipeline.ingest.dump_folders import describe_passed_over

    source_of = click.get_current_context().get_parameter_source
    from_settings = click.core.ParameterSource.DEFAULT_MAP
    config = read_config(file, {k: v for k, v in flags.items() if source_of(k) != from_settings})
    outcome: Night | NightPlan
    if dry_run:
        outcome = plan_night(config)
        lines, exit_code = _plan_lines(outcome), 1 if outcome.problems else 0
    else:
        with progress.shown() as show:
            outcome = run_night(config, show)
        lines, exit_code = _summary_lines(outcome), outcome.exit_code
    if outcome.passed_over:
        lines.insert(0, describe_passed_over(outcome.passed_over))
    if as_json:
        output.write_json(outcome)
    else:
        output.write_lines(*lines)
    for problem in outcome.problems:
        logs.report_failure(problem)
    raise click.exceptions.Exit(exit_code)


def _plan_lines(plan: "NightPlan") -> list[str]:
    from plymill.cli.summary import size

    lines = [
        f"Would grade {run.dump} ({'size unknown' if run.bytes is None else size(run.bytes)}) "
        f"under {run.analysis}."
        for run in plan.runs
    ]
    lines += [f"Left alone, as it changed just now: {name}" for name in plan.still_arriving]
    if plan.to_delete:
        lines.append(f"Games that it would delete for being older than `keep`: {plan.to_delete:,}.")
    counts = f"Runs to do: {len(plan.runs):,}. Runs that are up to date: {plan.up_to_date:,}."
    return [*lines, f"Dry run; nothing was written. {counts}"]


def _summary_lines(night: "Night") -> list[str]:
    from plymill.cli.summary import layer_text

    if night.state == "skipped":
        return ["Another start is working through this file. Leaving it to that one."]
    lines = [
        f"{run.dump} under {run.summary.analysis}: {run.summary.state}; {run.summary.seen:,} seen "
        f"= {run.summary.graded:,} graded + {run.summary.already_in_lake:,} already in the lake "
        f"+ {run.summary.filtered:,} filtered out + {run.summary.rejected:,} rejected "
        f"+ {run.summary.pending:,} pending."
        + "".join(f" {layer_text(layer)}" for layer in run.summary.layers)
        for run in night.runs
    ]
    lines += [f"Left alone, as it changed just now: {name}" for name in night.still_arriving]
    if night.deleted:
        lines.append(f"Games deleted for being older than `keep`: {night.deleted:,}.")
    if night.left:
        lines.append(f"Dumps left for the next night: {len(night.left):,}.")
    ending = "stopped at the deadline" if night.state == "deadline" else night.state
    tally = f"Games graded: {night.graded:,}. Runs that were up to date: {night.up_to_date:,}."
    return [*lines, f"Night {ending}. {tally}"]
