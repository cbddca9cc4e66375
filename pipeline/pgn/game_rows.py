"""The `games` rows of replayed games."""

import datetime
import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import xxhash

from plymill.pipeline.pgn.annotations import Field
from plymill.pipeline.pgn.clocks import went_berserk
from plymill.pipeline.pgn.game import Game
from plymill.pipeline.pgn.lines import Ending, Integers, LineFacts, Lines, Mask, starts_of
from plymill.pipeline.pgn.sites import game_url, is_lichess_game, lichess_faults, may_be_in_arena
from plymill.pipeline.pgn.tags import (
    date_played,
    is_rating_change,
    is_site_computer,
    known,
    parse_date,
    parse_rated,
    parse_rating,
    parse_result,
    parse_time,
    parse_title,
)
from plymill.schemas.tables import GAMES, conform

Columns = dict[str, list[Any]]

STARTING_EVAL_CP = 15  # what Lichess assumes, in Chess960 too

# Tags that a column holds as written.
_TEXT_COLUMNS = {
    "white": "white",
    "black": "black",
    "timecontrol": "time_control",
    "event": "event",
    "eco": "eco",
    "opening": "opening",
}


def hash64(data: bytes) -> int:
    """A hash that fits a signed 64-bit column."""
    return int.from_bytes(xxhash.xxh3_64_digest(data), signed=True)


def signatures(games: Sequence[Game], lines: Lines) -> Iterator[bytes]:
    """Each game's start and moves, the same however they were written."""
    for game, start, count in zip(
        games, starts_of(lines.ply_counts).tolist(), lines.ply_counts.tolist(), strict=True
    ):
        yield game.start.fen.encode() + b"\n" + lines.moves[start : start + count].tobytes()


def game_result(game: Game, facts: LineFacts, ply_count: int) -> tuple[str | None, list[str]]:
    """The result by the tag, the end of the movetext and the board, and flags if they differ."""
    stated = {parse_result(game.tags.values.get("result")), facts.terminator} - {None, "*"}
    on_board = None
    if facts.ending is Ending.CHECKMATE:
        white_is_mated = game.start.white_moves_first == (ply_count % 2 == 0)
        on_board = "0-1" if white_is_mated else "1-0"
    elif facts.ending is Ending.STALEMATE:
        on_board = "1/2-1/2"
    if not stated:
        return on_board, ["result_from_board"] if on_board else []
    if len(stated) > 1:
        return on_board, ["result_conflict"]
    result = stated.pop()  # it overrules the board, since arbiters can overturn a result
    return result, ["result_conflict"] if on_board not in (None, result) else []


def game_rows(
    candidates: pa.Table, games: Sequence[Game], lines: Lines, *, embedded_evals: bool
) -> pa.Table:
    """Make the rows of `games`. `candidates` and `games` must be in the order of `lines`."""
    columns = _tag_columns(games)
    results = list(map(game_result, games, lines.facts, lines.ply_counts.tolist()))
    columns["result"] = [result for result, _ in results]
    columns["flags"] = [
        result_flags + _reading_flags(game, facts) + faults
        for (_, result_flags), game, facts, faults in zip(
            results,
            games,
            lines.facts,
            _known_faults(games, columns["date"], lines, embedded_evals=embedded_evals),
            strict=True,
        )
    ]
    columns["tags"] = list(_other_tags(games, columns))
    columns["unparsed_annotations"] = [facts.unparsed_annotations for facts in lines.facts]
    columns["moves_hash"] = list(map(hash64, signatures(games, lines)))
    start_evals = [
        (STARTING_EVAL_CP, None)
        if game.start.is_starting_array
        else (facts.start_eval_cp, facts.start_eval_mate)
        if embedded_evals
        else (None, None)
        for game, facts in zip(games, lines.facts, strict=True)
    ]
    columns["start_eval_cp"], columns["start_eval_mate"] = map(list, zip(*start_evals, strict=True))

    arrays = {name: pa.array(values, GAMES.field(name).type) for name, values in columns.items()}
    arrays["ply_count"] = pa.array(lines.ply_counts)
    arrays["white_berserk"], arrays["black_berserk"] = berserk_sides(games, lines)
    arrays |= {name: candidates[name] for name in candidates.column_names}
    return conform(pa.table(arrays), GAMES)


def _tag_columns(games: Sequence[Game]) -> Columns:
    tags = [game.tags.values for game in games]

    def tag(name: str) -> list[str | None]:
        return [values.get(name) for values in tags]

    controls = [game.time_control for game in games]
    dates = [date_played(values).date for values in tags]
    # The time of day belongs to `UTCDate`, which may be the day of an upload instead.
    utc_dates = (parse_date(value, None).date for value in tag("utcdate"))
    times = zip(map(parse_time, tag("utctime")), utc_dates, dates, strict=True)
    changes = map(is_rating_change, tag("whiteratingdiff"))
    columns: Columns = {
        column: list(map(known, tag(name))) for name, column in _TEXT_COLUMNS.items()
    }
    for color in ("white", "black"):
        marks = (tag(f"{color}{name}") for name in ("title", "iscomp", "type"))
        computers = map(is_site_computer, columns[color], columns["event"])
        columns[f"{color}_title"] = list(map(parse_title, *marks, computers))
    return columns | {
        "date": dates,
        "utc_time": [time if utc in (None, date) else None for time, utc, date in times],
        "white_elo": list(map(parse_rating, tag("whiteelo"))),
        "black_elo": list(map(parse_rating, tag("blackelo"))),
        "termination": [known(value and value.lower()) for value in tag("termination")],
        "speed": [control.speed for control in controls],
        "base_seconds": [control.base_seconds for control in controls],
        "increment_seconds": [control.increment_seconds for control in controls],
        "rated": list(map(parse_rated, tag("event"), tag("rated"), changes)),
        "variant": [game.start.variant for game in games],
        "url": list(map(game_url, tags)),
        "start_fen": [game.start.fen for game in games],
    }


def _known_faults(
    games: Sequence[Game], dates: list[datetime.date | None], lines: Lines, *, embedded_evals: bool
) -> Iterator[list[str]]:
    """Flags about a dump's evals apply only to an analysis that uses those evals."""
    cp, mate = (
        _any_per_game(~np.isnan(lines.annotations[:, field]) & embedded_evals, lines.ply_counts)
        for field in (Field.EVAL_CP, Field.EVAL_MATE)
    )
    for game, date, has_cp, has_mates in zip(games, dates, cp, mate, strict=True):
        faults = date and lichess_faults(date, game.start.variant, has_cp or has_mates, has_mates)
        yield list(faults) if faults and is_lichess_game(game.tags.values) else []


def _any_per_game(condition: Mask, ply_counts: Integers) -> list[bool]:
    total = np.concatenate(([0], np.cumsum(condition)))
    ends = np.cumsum(ply_counts)
    return list((total[ends] > total[ends - ply_counts]).tolist())


def _reading_flags(game: Game, facts: LineFacts) -> list[str]:
    flags = [*game.start.repairs, *game.repairs]
    if facts.terminator is None:
        flags.append("missing_terminator")
    if facts.misnumbered:
        flags.append("misnumbered_moves")
    if facts.has_pawn_letter:
        flags.append("pawn_letter")
    if game.tags.repeats:
        flags.append("repeated_tag")
    return flags


def _other_tags(games: Sequence[Game], columns: Columns) -> Iterator[list[tuple[str, str]]]:
    """The tags that could not be written again from each row's other columns."""
    names = ("white_elo", "black_elo", "result", "utc_time", "termination", "url", "start_fen")
    rows = zip(
        games, *(columns[name] for name in (*names, "white_title", "black_title")), strict=True
    )
    for game, white_elo, black_elo, result, time, termination, url, fen, *titles in rows:
        held = {
            "whitetitle": titles[0] or "?",
            "blacktitle": titles[1] or "?",
            "whiteelo": str(white_elo or "?"),
            "blackelo": str(black_elo or "?"),
            "result": result or "*",
            "utctime": time and time.isoformat(),
            "termination": termination and termination.capitalize(),
            "site": url,
            "fen": fen,
        }
        yield [
            (game.tags.spellings[name], value)
            for name, value in game.tags.values.items()
            if name not in _TEXT_COLUMNS and held.get(name) != value
        ]


def berserk_sides(games: Sequence[Game], lines: Lines) -> tuple[pa.Array, pa.Array]:
    """Whether White went berserk, and whether Black did. NULL if the clock times are missing."""
    clocks, counts = lines.annotations[:, Field.CLOCK_SECONDS], lines.ply_counts.tolist()
    found: dict[str, list[bool | None]] = {"white": [], "black": []}
    for game, start, count in zip(games, starts_of(lines.ply_counts).tolist(), counts, strict=True):
        tags, control = game.tags.values, game.time_control
        on_lichess, in_arena = is_lichess_game(tags), may_be_in_arena(tags.get("event"))
        colors = ("white", "black") if game.start.white_moves_first else ("black", "white")
        for first, color in enumerate(colors):
            own = clocks[start + first : start + count : 2]
            if (tags.get(f"{color}berserk") or "").lower() == "true":
                found[color].append(True)
            elif control.base_seconds is None or not len(own) or math.isnan(own[0]):
                found[color].append(None)
            else:
                found[color].append(on_lichess and went_berserk(control, own, in_arena=in_arena))
    return pa.array(found["white"], pa.bool_()), pa.array(found["black"], pa.bool_())
