"""`plymill delete` and `plymill undelete`."""

import datetime
from collections.abc import Callable, Sequence

from plymill.base.errors import UsageError
from plymill.pipeline.ingest.selection.arguments import make_filters
from plymill.pipeline.lake.deletions import GamesToDelete
from plymill.pipeline.lake.lake import Lake
from plymill.pipeline.lake.store import Location
from plymill.pipeline.maintenance import deletion
from plymill.pipeline.pgn.sites import id_in_address
from plymill.schemas.summaries import DeletionSummary, UndeletionSummary

Texts = str | Sequence[str]


def delete(
    lake: Location,
    *,
    players: Texts = (),
    games: Texts = (),
    until: datetime.date | str | None = None,
    dry_run: bool = False,
    _confirm: Callable[[DeletionSummary], object] | None = None,
) -> DeletionSummary:
    """Remove games from every analysis, layer and table, and keep them out from now on.

    Give one of `players`, `games` (ids or addresses) and `until` (a day, month or year). It does
    not ask first, as the command does; `dry_run` only says what would go.
    """
    day = make_filters({"until": until}).until
    # A later day would also keep out games that have not been played yet.
    today = datetime.datetime.now(datetime.UTC).date()
    wanted = _wanted(players, games, day and min(day, today), "--until")
    work = deletion.Deletion(Lake.open(lake), wanted)
    if dry_run:
        return work.preview()
    if _confirm:
        _confirm(work.preview())
    return work.carry_out()


def undelete(
    lake: Location,
    *,
    players: Texts = (),
    games: Texts = (),
    since: datetime.date | str | None = None,
) -> UndeletionSummary:
    """Stop keeping out some deleted games. The next `grade` or `nightly` grades them again.

    Give one of `players`, `games` and `since`, which admits the games from that day on.
    """
    day = make_filters({"since": since}).since
    last_deleted = day and datetime.date.fromordinal(max(day.toordinal() - 1, 1))
    return deletion.undelete(Lake.open(lake), _wanted(players, games, last_deleted, "--since"))


def _wanted(
    players: Texts, games: Texts, until: datetime.date | None, date_flag: str
) -> GamesToDelete:
    ids = tuple(id_in_address(game) or game for game in _texts(games, "--game"))
    if addresses := [game for game in ids if "://" in game]:
        raise UsageError(f"{addresses[0]} is not a game's address that has its id. Give the id.")
    wanted = GamesToDelete(_texts(players, "--player"), ids, until)
    kinds = sum(map(bool, (wanted.players, wanted.game_ids, wanted.until)))
    if not kinds:
        raise UsageError(f"Say which games, with --player, --game or {date_flag}.")
    if kinds > 1:
        raise UsageError(
            f"Give only one of --player, --game and {date_flag}, since together they could mean "
            "either both or each. Run the command once for each."
        )
    return wanted


def _texts(given: Texts, flag: str) -> tuple[str, ...]:
    texts = [given] if isinstance(given, str) else given
    cleaned = tuple(str(text).strip().encode(errors="replace").decode() for text in texts)
    if any(text in ("", "?") for text in cleaned):
        raise UsageError(f"{flag} is empty or `?`, which names nothing. Check its value.")
    return cleaned
