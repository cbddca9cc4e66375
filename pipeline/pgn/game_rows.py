"""The `games` rows of replayed games."""

from collections.abc import Iterator, Sequence
from typing import Any

import chess
import numpy as np
import pyarrow as pa
import xxhash

from plymill.pipeline.pgn.annotations import Field
from plymill.pipeline.pgn.game import Game
from plymill.pipeline.pgn.lines import Ending, Integers, LineFacts, Lines, Mask, starts_of
from plymill.pipeline.pgn.sites import game_url, lichess_faults
from plymill.pipeline.pgn.tags import (
    known,
    parse_date,
    parse_rated,
    parse_rating,
    parse_result,
    parse_time,
    parse_time_control,
)
from plymill.schemas.tables import GAMES, conform

STARTING_EVAL_CP = 15  # what Lichess assumes, in Chess960 too
_SHORTEST_BERSERK_BASE_SECONDS = 15

# Tags that a column holds as written.
_TEXT_COLUMNS = {
    "white": "white",
    "black": "black",
    "whitetitle": "white_title",
    "blacktitle": "black_title",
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
    result = stated.pop()  # it stands even against the board: arbiters overturn games
    return result, ["result_conflict"] if on_board not in (None, result) else []


def game_rows(
    candidates: pa.Table, games: Sequence[Game], lines: Lines, *, embedded_evals: bool
) -> pa.Table:
    """`candidates` and `games` are those of `lines`, in its order."""
    rows = []
    evals = ~np.isnan(lines.annotations[:, : Field.EVAL_MATE + 1]) & embedded_evals
    for game, facts, ply_count, signature, has_evals, has_mates in zip(
        games,
        lines.facts,
        lines.ply_counts.tolist(),
        signatures(games, lines),
        _any_per_game(evals[:, Field.EVAL_CP] | evals[:, Field.EVAL_MATE], lines.ply_counts),
        _any_per_game(evals[:, Field.EVAL_MATE], lines.ply_counts),
        strict=True,
    ):
        row = _tag_columns(game)
        row["result"], flags = game_result(game, facts, ply_count)
        flags += _reading_flags(game, facts)
        if row["date"]:
            site, variant = game.tags.values.get("site", ""), game.start.variant
            flags += lichess_faults(
                site, row["date"], variant, has_evals=has_evals, has_mates=has_mates
            )
        if game.start.is_starting_array:
            row["start_eval_cp"] = STARTING_EVAL_CP
        elif embedded_evals:
            row["start_eval_cp"], row["start_eval_mate"] = (
                facts.start_eval_cp,
                facts.start_eval_mate,
            )
        row["flags"] = flags
        row["tags"] = _other_tags(game, row)
        row["ply_count"] = ply_count
        row["unparsed_annotations"] = facts.unparsed_annotations
        row["moves_hash"] = hash64(signature)
        rows.append(row)
    table = pa.Table.from_struct_array(pa.array(rows, pa.struct(GAMES)))
    columns = {name: table[name] for name in table.column_names}
    columns |= {name: candidates[name] for name in candidates.column_names}
    base_seconds = table["base_seconds"].to_numpy()
    white_first = np.array([game.start.white_moves_first for game in games], bool)
    for color in chess.COLORS:
        first_ply = (white_first != color).astype(np.int64)
        columns[f"{chess.COLOR_NAMES[color]}_berserk"] = _berserk(lines, first_ply, base_seconds)
    return conform(pa.table(columns), GAMES)


def _any_per_game(condition: Mask, ply_counts: Integers) -> list[bool]:
    total = np.concatenate(([0], np.cumsum(condition)))
    ends = np.cumsum(ply_counts)
    return list((total[ends] > total[ends - ply_counts]).tolist())


def _tag_columns(game: Game) -> dict[str, Any]:
    tag = game.tags.values.get
    control = parse_time_control(tag("timecontrol"))
    return {column: known(tag(name)) for name, column in _TEXT_COLUMNS.items()} | {
        "date": parse_date(tag("utcdate"), tag("date")).date,
        "utc_time": parse_time(tag("utctime")),
        "white_elo": parse_rating(tag("whiteelo")),
        "black_elo": parse_rating(tag("blackelo")),
        "termination": known(tag("termination", "").lower()),
        "speed": control.speed,
        "base_seconds": control.base_seconds,
        "increment_seconds": control.increment_seconds,
        "rated": parse_rated(tag("event")),
        "variant": game.start.variant,
        "url": game_url(game.tags.values),
        "start_fen": game.start.fen,
    }


def _reading_flags(game: Game, facts: LineFacts) -> list[str]:
    flags = list(game.start.repairs)
    if facts.terminator is None:
        flags.append("missing_terminator")
    if facts.misnumbered:
        flags.append("misnumbered_moves")
    if game.tags.repeats:
        flags.append("repeated_tag")
    return flags


def _other_tags(game: Game, row: dict[str, Any]) -> list[tuple[str, str]]:
    """The tags that could not be written again from the row's other columns."""
    values = game.tags.values
    held = {
        "whiteelo": str(row["white_elo"] or "?"),
        "blackelo": str(row["black_elo"] or "?"),
        "result": row["result"] or "*",
        "utctime": row["utc_time"] and row["utc_time"].isoformat(),
        "termination": row["termination"] and row["termination"].capitalize(),
        "site": row["url"],
        "fen": row["start_fen"],
    }
    spellings = dict(zip(map(str.lower, game.tags.names), game.tags.names, strict=True))
    return [
        (spellings[name], value)
        for name, value in values.items()
        if name not in _TEXT_COLUMNS and held.get(name) != value
    ]


def _berserk(lines: Lines, first_ply: Integers, base_seconds: Any) -> pa.Array:
    """A player who goes berserk starts with half the time, which Lichess rounds to a second."""
    clocks = np.append(lines.annotations[:, Field.CLOCK_SECONDS], np.nan)
    index = np.where(first_ply < lines.ply_counts, starts_of(lines.ply_counts) + first_ply, -1)
    from_half = np.abs(clocks[index] - base_seconds / 2)
    halved = (from_half <= 0.5) & (base_seconds >= _SHORTEST_BERSERK_BASE_SECONDS)
    return pa.array(halved, mask=np.isnan(from_half))
