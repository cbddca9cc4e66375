"""The flags that choose games, shared by every command that does."""

import datetime
from typing import Any, get_args

import click

from plymill.base.errors import UsageError
from plymill.cli.options import Count, Decorator, stacked
from plymill.pipeline.ingest.selection.arguments import edge_day
from plymill.schemas.selection import Speed, Variant


class _Day(click.ParamType):  # type: ignore[type-arg]
    name = "date"

    def __init__(self, *, last: bool) -> None:
        self._last = last

    def convert(self, value: Any, param: Any, ctx: Any) -> datetime.date:
        try:
            return edge_day(str(value), last=self._last)
        except UsageError as error:
            raise click.BadParameter(str(error)) from None


def several(flag: str, name: str, words: tuple[str, ...], description: str) -> Decorator:
    """A flag that takes some of a few words, repeated or with commas."""

    def split(_context: click.Context, _flag: click.Parameter, given: tuple[str, ...]) -> list[str]:
        chosen = [word.strip().lower() for each in given for word in each.split(",")]
        for word in set(chosen) - set(words):
            raise click.BadParameter(f"'{word}' is not one of {', '.join(words)}.")
        return chosen

    help_text = f"{description}: {', '.join(words)}."
    return click.option(flag, name, multiple=True, metavar="A,B", callback=split, help=help_text)


_COUNT = Count(min=0)

speeds_and_dates = stacked(
    several("--speed", "speeds", get_args(Speed), "Only these speeds"),
    click.option("--since", type=_Day(last=False), help="From this day, month or year on."),
    click.option("--until", type=_Day(last=True), help="Up to and including this one."),
)

# Unlike settings, these have no PLYMILL_* variables: a forgotten one would skew a study unseen.
filters = stacked(
    click.option("--min-rating", type=_COUNT, metavar="N", help="Both players rated N or more."),
    click.option("--max-rating", type=_COUNT, metavar="N", help="Both players rated N or less."),
    speeds_and_dates,
    click.option(
        "--player",
        "players",
        multiple=True,
        metavar="NAME",
        help="This player's games. Repeatable.",
    ),
    click.option("--rated/--casual", default=None, help="Only rated, or only casual games."),
    several("--variant", "variants", get_args(Variant), "Only these variants"),
    click.option(
        "--termination",
        "terminations",
        multiple=True,
        metavar="TEXT",
        help="This Termination tag, such as 'time forfeit'. Repeatable.",
    ),
    click.option("--bots/--no-bots", default=None, help="Only games with a bot, or without."),
    click.option("--min-plies", type=_COUNT, metavar="N", help="At least N half-moves."),
    click.option("--max-plies", type=_COUNT, metavar="N", help="At most N half-moves."),
    click.option(
        "--has-evals/--no-evals", default=None, help="Only games with [%eval], or without."
    ),
    click.option(
        "--berserk/--no-berserk",
        default=None,
        help="Only games in which a player went berserk, or none did.",
    ),
)
