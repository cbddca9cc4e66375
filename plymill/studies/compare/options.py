"""The options of `plymill compare`, and the list of its tables."""

from collections.abc import Sequence
from typing import Annotated

import msgspec

from plymill.base.errors import UsageError
from plymill.schemas.option import Shared
from plymill.schemas.query_options import StudyOptions, ply_games_help
from plymill.schemas.studies import (
    COMPARE_PLY_GAMES,
    DISPUTED_GAMES,
)
from plymill.studies.plan.options import PlanOptions

METHOD_HELP = (
    "What the findings set against ACPL: a grading method, skill, or a metric's name. Default: the "
    "last --metric, else the last --method-file's, else lichess."
)


class CompareOptions(msgspec.Struct, frozen=True):
    study: Annotated[
        StudyOptions,
        Shared(help={"method": METHOD_HELP, "ply_games": ply_games_help(f"{COMPARE_PLY_GAMES:,}")}),
    ] = StudyOptions()
    plan: PlanOptions = PlanOptions()


# In the order of CSV and JSON. Each is a module in tables/.
FIGURE_TABLES = (
    "distributions",
    "correlations",
    "spread",
    "tracking",
    "whose_play",
    "reliability",
    "winners",
    "disagreement",
    "site_accuracy",
    "phases",
    "equal_losses",
    "errors_by_clock",
    "errors_by_phase",
)
RANKING = "ranking"  # it is made from some of those
TABLE_NAMES = (*FIGURE_TABLES, RANKING, DISPUTED_GAMES)


def checked_tables(names: Sequence[str], options: CompareOptions) -> Sequence[str]:
    """Return the names of the tables to compute: those that were asked for, or else all."""
    if names and options.plan.plan:
        raise UsageError("The table `plan` comes with --plan, and the others without it.")
    for name in names:
        if name not in TABLE_NAMES:
            raise UsageError(f"There is no table {name!r}. Choose from {', '.join(TABLE_NAMES)}.")
    return names or TABLE_NAMES
