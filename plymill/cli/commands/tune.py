"""`plymill tune`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from plymill.cli import options
from plymill.schemas.training_options import TuneOptions

if TYPE_CHECKING:
    from plymill.api.tuning import TuningSummary


@click.command(
    "tune",
    short_help="Fit the presets' model to your own deep evals.",
    epilog="""\b
Examples:
  plymill tune amateurs.pgn masters.pgn --output model.json
  plymill tune --lake lake --reference deep --output model.json
  plymill grade games.pgn --lake lake --preset bulk --model model.json""",
)
@click.argument("dumps", nargs=-1, metavar="DUMP...")
@options.output_file("The model file to write.", required=True)
@options.optional_lake
@options.declared(TuneOptions)
@options.as_json
def command(dumps: tuple[str, ...], output: Path, as_json: bool, **arguments: Any) -> None:
    """Fit the model of `bulk`, `fine` and `standard` to games with deep evals.

    The model chooses which positions to search again, and estimates their final evals. The
    command holds out an eighth of the games, and compares the new model with the shipped one on
    those. Give games of different levels as separate DUMPs. Allow about 10 core-minutes for 1,000
    games.
    """
    from plymill.api.tuning import tune
    from plymill.cli.output import destination, write_json

    model, summary = tune(dumps, **arguments)
    with destination(output) as stream:
        stream.write(model.encode())
    if as_json:
        write_json(summary)
    else:
        _describe(summary, output)


def _describe(summary: "TuningSummary", output: Path) -> None:
    import pyarrow as pa

    from plymill.base.formats import format_table
    from plymill.cli.output import write_lines, write_text

    def number(value: float | None, sign: str = "") -> str:
        return "-" if value is None else f"{value:{sign},.{0 if abs(value) >= 100 else 3}f}"

    rows = [
        {
            "preset": gain.preset,
            "measure": gain.measure,
            "shipped": number(gain.shipped).rjust(7),
            "model": number(gain.model).rjust(7),
            "difference": number(gain.difference, "+").rjust(10),
            "95% interval": ""
            if gain.difference_low is None
            else f"{number(gain.difference_low)} to {number(gain.difference_high)}",
        }
        for gain in summary.gains
    ]
    write_lines(
        f"Fitted for {summary.engine} on {summary.fitted_games:,} games of {summary.reference}.",
        f"On {summary.held_out_games:,} others:",
        "",
    )
    write_text(format_table(pa.Table.from_pylist(rows)))
    write_lines("", f"Wrote {output}. Use it with `plymill grade --preset bulk --model {output}`.")
