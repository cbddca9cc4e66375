"""The options of `plymill delete` and `plymill undelete`."""

import datetime
from typing import Annotated

import msgspec

from plymill.schemas.option import Option, Shared
from plymill.schemas.query_options import Aliases


class NamedGames(msgspec.Struct, frozen=True):
    """Games that are chosen by their players or their ids."""

    players: Annotated[
        tuple[str, ...], Option("This player's games.", "NAME", flag="--player")
    ] = ()
    games: Annotated[tuple[str, ...], Option("A game's id or address.", "ID", flag="--game")] = ()
    sites: Annotated[
        tuple[str, ...],
        Option(
            "For a name on several sites: a host such as lichess.org, `other` or `all`.",
            flag="--site",
        ),
    ] = ()


class DeleteOptions(msgspec.Struct, frozen=True):
    named: NamedGames = NamedGames()
    until: Annotated[
        datetime.date | None,
        Option(
            "All games up to and including this day, month or year.",
            lower_bound="since",  # so a month means its last day
            refuses_repeats=True,
        ),
    ] = None
    even_if_absent: Annotated[
        bool, Option("Keep a player out even if the lake has no such name.")
    ] = False
    aliases: Aliases = None
    dry_run: Annotated[bool, Option("Only show what would go.")] = False


class UndeleteOptions(msgspec.Struct, frozen=True):
    named: Annotated[NamedGames, Shared(help={"sites": "As for `plymill delete`."})] = NamedGames()
    since: Annotated[
        datetime.date | None,
        Option("The games from this day, month or year on.", refuses_repeats=True),
    ] = None
