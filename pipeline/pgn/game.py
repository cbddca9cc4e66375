"""A game whose tags and starting position have been read, and whose moves have not."""

from dataclasses import dataclass

from plymill.pipeline.pgn.clocks import (
    TimeControl,
    is_in_minutes,
    parse_time_control,
    with_whole_clocks,
)
from plymill.pipeline.pgn.limits import MAX_GAME_BYTES
from plymill.pipeline.pgn.rejects import Reason, UnreadableGameError
from plymill.pipeline.pgn.start import Start, read_start
from plymill.pipeline.pgn.tags import TagSection, known, read_tags

# Marks the stand-in for a JSON record that is not a game, and holds the reason.
UNREADABLE_TAG = "UnreadableRecord"
TOO_LARGE_DETAIL = f"the game's text is over {MAX_GAME_BYTES:,} bytes"


@dataclass(frozen=True, slots=True)
class Game:
    tags: TagSection
    start: Start
    movetext: str
    time_control: TimeControl
    repairs: tuple[str, ...]  # flags for times that were written in other units


def open_game(text: str) -> Game:
    if len(text) > MAX_GAME_BYTES:
        raise UnreadableGameError(Reason.OVER_LIMIT, TOO_LARGE_DETAIL)
    tags = read_tags(text)
    if UNREADABLE_TAG.lower() in tags.values:
        raise UnreadableGameError(Reason.BAD_RECORD, tags.values[UNREADABLE_TAG.lower()])
    tags.check()
    fen = known(tags.values.get("fen"))
    start = read_start(tags.values.get("variant"), fen)
    if fen is None and tags.values.get("setup") == "1":
        raise UnreadableGameError(Reason.BAD_FEN, "SetUp announces a FEN tag, and there is none")
    written, stated = text[tags.end :].strip("\n"), tags.values.get("timecontrol")
    in_minutes = is_in_minutes(stated, written)
    control = parse_time_control(stated, in_minutes)
    movetext = with_whole_clocks(control, written)
    repairs: tuple[str, ...] = ()
    if in_minutes:
        repairs += ("time_control_in_minutes",)
    if movetext != written:
        repairs += ("clocks_in_minutes",)
    return Game(tags, start, movetext, control, repairs)
