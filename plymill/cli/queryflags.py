"""The flags that say what a query sees, named as `plymill.connect` names its arguments."""

from pathlib import Path

import click

from plymill.cli import options

book = options.announced(
    "--book",
    type=click.Path(path_type=Path),
    help="Another opening book: a Polyglot file, a TSV of opening lines, or a folder of those.",
)
openings = options.announced(
    "--openings",
    type=click.Path(path_type=Path),
    help="Names for games without an Opening tag: a TSV with `name` and `pgn`, or a folder.",
)
scope = options.stacked(
    options.lake, options.analysis, options.run, options.method_files, book, openings
)
resources = options.stacked(
    options.option("--memory-limit", metavar="SIZE", help="Such as 2GB. Default: 80% of memory."),
    options.option(
        "--temp-directory",
        type=click.Path(file_okay=False, path_type=Path),
        help="The folder for data that does not fit in memory. Default: TMPDIR, else /var/tmp.",
    ),
)
where = options.once(
    "--where", metavar="SQL", help="Only games that meet this condition on the view `games`."
)
weighted = click.option(
    "--weighted/--unweighted",
    default=True,
    help="Weight each game by 1 / its chance of being sampled. Default: weighted.",
)
method = click.option(
    "--method",
    metavar="NAME",
    help="A grading method, or skill. Default: the last --method-file's, else lichess.",
)
