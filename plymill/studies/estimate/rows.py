"""From the user's SQL to the view `value_rows`: the rows whose mean is asked for."""

from collections.abc import Sequence
from dataclasses import dataclass

from plymill.base.errors import UsageError
from plymill.base.plaintext import printable
from plymill.base.sqltext import quoted
from plymill.pipeline.query.expressions import Expression, checked
from plymill.pipeline.query.null_columns import evals_tested, with_good_moves
from plymill.statistics import bands
from plymill.statistics.estimator import Estimator
from plymill.statistics.figures import Unit
from plymill.studies.estimate.options import EstimateOptions

SQL = "studies/estimate/sql"
_UNITS: dict[str, Unit] = {"player_games": "player-game", "moves": "ply"}


@dataclass(frozen=True)
class Rows:
    """What is known about the rows before any is read."""

    expression: str  # as the user typed it
    options: EstimateOptions
    unit: Unit
    is_share: bool  # the expression is a condition
    level_columns: list[str]  # of `value_rows`, one for each --by
    has_numeric_levels: bool


def define_rows(
    estimator: Estimator,
    expression: str,
    options: EstimateOptions,
    method: str = "lichess",
    games: str = "selected",
    months: Sequence[str] | None = None,
    layers: Sequence[str] = (),
) -> Rows:
    """Check the user's SQL, and give it to this folder's SQL files on every sample.

    `games` is the table of the games to read. `months` are theirs, if filters left out others.
    Only the games that each of `layers` covers are read.
    """
    source: str = options.of
    if source == "moves" and method != "lichess":
        source = f"method_moves({quoted(method)}) AS moves"
    connection = estimator.whole.connection

    def read(text: str, role: str) -> Expression:
        found = checked(connection, source, text, role)
        return with_good_moves(connection, found) if options.of == "moves" else found

    value = read(expression, "The expression")
    if not (value.is_number or value.is_condition):
        raise UsageError(
            f"`{printable(expression)}` is {value.type}, which has no mean. Give a "
            "number, or a condition for the share of rows that meet it."
        )
    only = read(options.only or "true", "--only")
    if not only.is_condition:
        raise UsageError(f"--only takes a condition, such as 'rating > 2000', not {only.type}.")
    levels = [read(text, "--by") for text in options.by]
    strata = [read(text, "--adjust-for") for text in options.adjust_for]
    level_sql = [level.sql for level in levels] or [quoted(bands.ALL)]
    level_columns = [f"level_{number}" for number in range(1, len(level_sql) + 1)]
    estimator.use(
        SQL,
        source=source,
        value=value.sql,
        condition=only.sql,
        levels=level_columns,
        level_sql=level_sql,
        strata_sql=[stratum.sql for stratum in strata],
        games=games,
        months=months,
        layers=layers,
        unknown=bands.UNKNOWN,
    )
    if options.of == "moves":
        for column, other in evals_tested(connection, value).items():
            if len(estimator.whole.ask("other_evals", column=column, other=other)):
                raise _drops_evals(expression, column)
    is_numeric = len(levels) == 1 and levels[0].is_number
    unit = _UNITS[options.of]
    return Rows(expression, options, unit, value.is_condition, level_columns, is_numeric)


def _drops_evals(expression: str, column: str) -> UsageError:
    text = printable(expression)
    return UsageError(
        f"An eval is either centipawns or a mate, so `{text}` is NULL for moves with the other "
        f"kind, and its share would leave them out. Write `({text}) IS TRUE` to count them as "
        f'false, or leave them out with --only "{column} IS NOT NULL". win_percent_before and '
        "win_percent_after cover both kinds."
    )
