"""From the user's SQL to `value_rows`: the rows whose mean is asked for."""

from collections.abc import Sequence
from dataclasses import dataclass

from plymill.base.errors import UsageError
from plymill.base.plaintext import counted, printable
from plymill.base.sqltext import quoted
from plymill.pipeline.query.expressions import Expression, checked
from plymill.pipeline.query.null_columns import dropped_evals, evals_tested, with_good_moves
from plymill.statistics import bands
from plymill.statistics.estimator import Estimator
from plymill.statistics.figures import Unit
from plymill.statistics.workspace import Workspace
from plymill.studies.estimate.options import EstimateOptions
from plymill.studies.estimate.source import SQL, Source

_PLAYER_GAMES = Source()
_READING_NUMBERS = (
    " If a CSV file has NA or decimal commas, give the option for each: "
    "--of \"FROM read_csv('own.csv', nullstr = ['NA', ''], decimal_separator = ',')\"."
)


@dataclass(frozen=True)
class Rows:
    """What is known about the rows before they are summed."""

    expression: str  # as the user typed it
    options: EstimateOptions
    unit: Unit
    is_share: bool  # the expression is a condition
    level_columns: list[str]  # of `value_rows`, one for each --by
    has_numeric_levels: bool
    caveats: list[str]


def define_rows(
    estimator: Estimator,
    expression: str,
    options: EstimateOptions,
    source: Source = _PLAYER_GAMES,
    games: str = "selected",
    months: Sequence[str] | None = None,
    layers: Sequence[str] = (),
) -> Rows:
    """Check the user's SQL, and give it to this folder's SQL files on every sample.

    `games` is the table of the games to read. `months` are theirs, if filters left out others.
    Only the games that each of `layers` covers are read.
    """
    connection = estimator.whole.connection

    def read(text: str, role: str) -> Expression:
        found = checked(connection, source.sql, text, role)
        return with_good_moves(connection, found) if source.has_move_columns else found

    value = read(expression, "The expression")
    if not (value.is_number or value.is_condition):
        raise UsageError(
            f"`{printable(expression)}` is {value.type}, which has no mean. Give a "
            "number, or a condition for the share of rows that meet it."
            f"{_READING_NUMBERS if source.is_query else ''}"
        )
    only = read(options.only or "true", "--only")
    if not only.is_condition:
        raise UsageError(f"--only takes a condition, such as 'rating > 2000', not {only.type}.")
    x = read(options.slope, "--slope") if options.slope else None
    if x and not (x.is_number or x.is_condition):
        raise UsageError(
            f"--slope takes a number or a condition, not {x.type}. For a date or a time, write "
            "one such as `year` or `hour(game_utc_time)`. To compare groups, use --by."
        )
    levels = [read(text, "--by") for text in options.by]
    strata = [read(text, "--adjust-for") for text in options.adjust_for]
    cluster = options.cluster_expression
    level_sql = [level.sql for level in levels] or [quoted(bands.ALL)]
    level_columns = [f"level_{number}" for number in range(1, len(level_sql) + 1)]
    estimator.use(
        SQL,
        source=source.sql,
        is_query=source.is_query,
        has_named_players=bool(options.study.filters.players),
        value=value.sql,
        x=x and x.sql,
        condition=only.sql,
        levels=level_columns,
        level_sql=level_sql,
        strata_sql=[stratum.sql for stratum in strata],
        cluster_sql=cluster and read(cluster, "--cluster").sql,
        games=games,
        in_pool=None,
        months=months,
        layers=layers,
        unknown=bands.UNKNOWN,
    )
    if source.has_move_columns:
        for column, other in evals_tested(connection, value).items():
            if len(estimator.whole.ask("other_evals", column=column, other=other)):
                text = printable(expression)
                raise dropped_evals(f"`{text}`", text, f'--only "{column} IS NOT NULL"')
    unit: Unit = "ply" if source.has_move_columns else "player-game"
    caveats: list[str] = []
    if source.is_query:
        unit, caveats = _checked_query(estimator, source)
    is_numeric = len(levels) == 1 and levels[0].is_number
    return Rows(expression, options, unit, value.is_condition, level_columns, is_numeric, caveats)


def _checked_query(estimator: Estimator, source: Source) -> tuple[Unit, list[str]]:
    """Run the query of --of. Return what one of its rows is, and what a reader must know."""
    counts = estimator.workspaces.map(_given_counts).whole
    rows, sides, caveats = counts["rows"], counts["sides"], []
    if counts["without_color"]:
        raise UsageError(
            f"--of has {counted(counts['without_color'], 'row')} whose color is neither `white` "
            "nor `black`. Give each row the color of the player whom it describes."
        )
    if unknown := counts["without_game"]:
        problem = f"--of has {counted(unknown, 'row')} whose game_id is not among the graded games"
        if not rows:
            raise UsageError(f"{problem}, and no other rows. Take the ids from the view `games`.")
        caveats.append(f"{problem}. Such rows are left out.")
    if estimator.is_corrected:
        caveats.append(
            "The correction covers what --of reads from a row's own game in the lake. It does not "
            "cover values from other games, or from a file or a data frame."
        )
    if "ply" in source.columns:
        return "ply", caveats
    if rows == sides:
        return "player-game", caveats
    caveats.append(
        f"--of has {counted(rows, 'row')} for {counted(sides, 'player-game')}, and each row "
        "counts. If you expected one for each, a join has repeated them."
    )
    return "row", caveats


def _given_counts(workspace: Workspace) -> dict[str, int]:
    counts: dict[str, int] = workspace.ask("given_counts").to_pylist()[0]
    if not counts["rows"]:
        [found] = workspace.ask("other_analysis").to_pylist()
        if found["is_all"]:
            raise UsageError(
                f"--of has a column `analysis`, and no row in which it is {found['analysis']}. "
                "The evals of analyses are not comparable, so only such rows are used. If the "
                "rows hold no evals, leave that column out."
            )
    return counts
