"""`plymill delete` and `plymill undelete`."""

import datetime
from collections.abc import Callable, Sequence
from typing import Unpack

from plymill.api.declared_keywords import DeleteKeywords, UndeleteKeywords
from plymill.api.keywords import read_options, takes
from plymill.base.errors import UsageError
from plymill.pipeline.lake.aliases import read_aliases
from plymill.pipeline.lake.lake import Lake
from plymill.pipeline.lake.store import Location
from plymill.pipeline.maintenance import undeletion
from plymill.pipeline.maintenance.deletion import Deletion, GamesToDelete
from plymill.pipeline.pgn.sites import id_in_address
from plymill.schemas.deletion_options import DeleteOptions, NamedGames, UndeleteOptions
from plymill.schemas.players import ALL_SITES, KNOWN_SITES, OTHER_SITE, site_of
from plymill.schemas.summaries import DeletionSummary, UndeletionSummary


@takes(DeleteOptions)
def delete(
    lake: Location,
    *,
    _confirm: Callable[[DeletionSummary], object] | None = None,
    **keywords: Unpack[DeleteKeywords],
) -> DeletionSummary:
    """Remove games from every analysis, layer and table, and keep them out from now on.

    Give one of `players`, `games` (ids or addresses) and `until` (a day, month or year). It does
    not ask first, as the command does; `dry_run` only says what would go.

    A player is a name or a `player_id`, and goes with all their spellings. A name that is on
    several sites needs `sites`, such as "lichess.org" or "all". A name that the lake does not have
    is an error, unless `even_if_absent`.
    """
    options = read_options(DeleteOptions, keywords)
    # A later day would also keep out games that have not been played yet.
    today = datetime.datetime.now(datetime.UTC).date()
    wanted = _wanted(options.named, options.until and min(options.until, today), "--until")
    aliases = read_aliases(options.aliases)
    work = Deletion(Lake.open(lake), wanted, aliases, even_if_absent=options.even_if_absent)
    if options.dry_run:
        return work.preview()
    if _confirm:
        _confirm(work.preview())
    return work.carry_out()


@takes(UndeleteOptions)
def undelete(lake: Location, **keywords: Unpack[UndeleteKeywords]) -> UndeletionSummary:
    """Stop keeping out some deleted games. The next `grade` or `nightly` grades them again.

    Give one of `players`, `games` and `since`, which admits the games from that day on. A player
    who is kept out on several sites needs `sites`.
    """
    options = read_options(UndeleteOptions, keywords)
    day = options.since
    last_deleted = day and datetime.date.fromordinal(max(day.toordinal() - 1, 1))
    wanted = _wanted(options.named, last_deleted, "--since")
    return undeletion.undelete(Lake.open(lake), wanted)


def _wanted(named: NamedGames, until: datetime.date | None, date_flag: str) -> GamesToDelete:
    ids = tuple(id_in_address(game) or game for game in _texts(named.games, "--game"))
    if addresses := [game for game in ids if "://" in game]:
        raise UsageError(f"{addresses[0]} is not a game's address that has its id. Give the id.")
    wanted = GamesToDelete(_texts(named.players, "--player"), _sites(named.sites), ids, until)
    if wanted.sites and not wanted.players:
        raise UsageError("--site says where a player plays. Give it only with --player.")
    kinds = sum(map(bool, (wanted.players, wanted.game_ids, wanted.until)))
    if not kinds:
        raise UsageError(f"Say which games, with --player, --game or {date_flag}.")
    if kinds > 1:
        raise UsageError(
            f"Give only one of --player, --game and {date_flag}, since together they could mean "
            "either both or each. Run the command once for each."
        )
    return wanted


def _sites(given: Sequence[str]) -> tuple[str, ...]:
    """Accept `lichess`, `Chess.com` and whole addresses for the sites that `site_of` gives."""
    short = {site.removesuffix(".org"): site for site in (*KNOWN_SITES, OTHER_SITE, ALL_SITES)}
    sites = []
    for text in map(str.lower, _texts(given, "--site")):
        address = text if "://" in text else f"https://{text}"
        if not (site := short.get(text) or ("." in text and site_of(address, None))):
            raise UsageError(
                f"'{text}' is not a site. Give a host such as lichess.org, `{OTHER_SITE}` for "
                f"games over the board, or `{ALL_SITES}`."
            )
        sites.append(site)
    return (ALL_SITES,) if ALL_SITES in sites else tuple(dict.fromkeys(sites))


def _texts(given: Sequence[str], flag: str) -> tuple[str, ...]:
    cleaned = tuple(text.strip().encode(errors="replace").decode() for text in given)
    if any(text in ("", "?") for text in cleaned):
        raise UsageError(f"{flag} is empty or `?`, which names nothing. Check its value.")
    return cleaned
