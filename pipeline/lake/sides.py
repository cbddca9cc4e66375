"""The ids that rows of `games` state for their two players."""

import pyarrow as pa
import pyarrow.compute as pc

from plymill.schemas.players import (
    LICHESS,
    LICHESS_GAMES,
    PLACEHOLDERS,
    is_account,
    player_id,
)

COLORS = ("white", "black")
SIDE_COLUMNS = [*COLORS, "url", "tags"]


def stated_ids(games: pa.Table, color: str) -> list[str | None]:
    """Return each game's id for the player of one colour."""
    tags = (tag_values(games, name) for name in ("site", f"{color}fideid"))
    facts = (games[color].to_pylist(), next(tags), games["url"].to_pylist(), next(tags))
    return list(map(player_id, *facts))


def tag_values(games: pa.Table, name: str) -> list[str | None]:
    """Return each game's value of a tag, whose name is given in lower case."""
    tags = games["tags"].combine_chunks()
    lowered = pa.MapArray.from_arrays(tags.offsets, pc.utf8_lower(tags.keys), tags.items)
    values: list[str | None] = pc.map_lookup(lowered, name, "last").to_pylist()
    return values


def is_between_lichess_accounts(games: pa.Table) -> pa.ChunkedArray:
    """Tell this for each game from its `url`, `white` and `black`, which are quick to read."""
    has_length = pc.equal(pc.utf8_length(games["url"]), len(LICHESS_GAMES) + 8)
    found = pc.and_(pc.starts_with(games["url"], LICHESS_GAMES), has_length).fill_null(False)
    for names in map(games.column, COLORS):
        found = pc.and_not(found, pc.is_in(names, pa.array(PLACEHOLDERS)))
        # One search of all the names' bytes is far quicker than one in each name.
        letters = b"".join(chunk.buffers()[2] or b"" for chunk in names.chunks)
        if b" " in letters or b"," in letters:
            found = pc.and_not(found, pc.match_substring_regex(names, "[ ,]").fill_null(False))
    return found


def account_site(games: pa.Table) -> str:
    """Return the site if every player of these games is an account there, and else no text."""
    on_lichess = is_between_lichess_accounts(games)
    sites = {LICHESS} if pc.any(on_lichess).as_py() else set()
    others = games.select(SIDE_COLUMNS).filter(pc.invert(on_lichess))
    for color in COLORS if others else ():
        for name, player in zip(others[color].to_pylist(), stated_ids(others, color), strict=True):
            if name or player:
                sites.add(player.partition(":")[0] if player and is_account(player) else "")
    return sites.pop() if len(sites) == 1 else ""
