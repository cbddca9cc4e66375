"""A game whose tags and starting position have been read, and whose moves have not."""

from dataclasses import dataclass

from plymill.pipeline.pgn.limits import MAX_GAME_BYTES
from plymill.pipeline.pgn.rejects import Reason, UnreadableGameError
from plymill.pipeline.pgn.start import Start, read_start
from plymill.pipeline.pgn.tags import TagSection, known, read_tags

TOO_LARGE_DETAIL = f"the game's text is over {MAX_GAME_BYTES:,} bytes"


@dataclass(frozen=True, slots=True)
class Game:
    tags: TagSection
    start: Start
    movetext: str


def open_game(text: str) -> Game:
    if len(text) > MAX_GAME_BYTES:
        raise UnreadableGameError(Reason.OVER_LIMIT, TOO_LARGE_DETAIL)
    tags = read_tags(text)
    tags.check()
    fen = known(tags.values.get("fen"))
    start = read_start(tags.values.get("variant"), fen)
    if fen is None and tags.values.get("setup") == "1":
        raise UnreadableGameError(Reason.BAD_FEN, "SetUp announces a FEN tag, and there is none")
    return Game(tags, start, text[tags.end :].strip("\n"))
