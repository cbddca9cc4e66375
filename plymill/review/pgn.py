"""A review as annotated PGN, and drills as PGN puzzles.

Users' text goes only into tags, so no name can close a comment or be read as a command.
"""

import datetime
import functools
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import chess

from plymill.base.plaintext import printable
from plymill.pipeline.ingest.formats.pgn_writer import tag_lines
from plymill.pipeline.pgn.sites import id_in_address
from plymill.review.lines import LINE_PLIES, lines_of, numbered
from plymill.review.review import LOOKS, GameDetails, Move, Review
from plymill.review.wording import maia_verdict, move_verdict, tags_text

# A line of at most 79 characters, as the PGN standard asks. It does not end after a move's number
# or inside a command. Nor does it begin with a command, which simple readers would take for a tag.
_LINE = re.compile(r"(.{1,79}|.+?)(?:$|(?<!\d\.)(?<!\.\.) (?!\[|[^ \]]*\]))")


def annotated_pgn(review: Review) -> str:
    """Graded with `--evals embedded`, it gives the same game id, evals and clocks."""
    game = review.game
    words = start_comment(game)
    for move in review.moves:
        words += [move.numbered, *_annotations(move)]
    annotator = f"plymill ({review.method}, {game.analysis})"
    return game_text(game_tags(game) | {"Annotator": annotator}, words)


def puzzle_pgn(drill: Mapping[str, Any]) -> str:
    """A row of `drills` as a chapter of a Lichess study, in which the main line is the answer."""
    board = chess.Board(drill["fen"])
    side, look = drill["color"].capitalize(), LOOKS[drill["judgement"]]
    names = [drill["player"] or "?", drill["opponent"] or "?"]
    white, black = names if drill["color"] == "white" else reversed(names)
    name = f"{white} - {black}, move {board.fullmove_number}"
    tags = {
        "Event": name,
        "Site": "?",
        "Date": _pgn_date(drill["date"]),
        "Round": "?",
        "White": white,
        "Black": black,
        "Result": "*",
        "SetUp": "1",
        "FEN": drill["fen"],
        "ChapterName": name,
        "ChapterMode": "gamebook",
        "Orientation": drill["color"],
        "Source": drill["url"] or drill["game_id"],
    }
    from_here = functools.partial(numbered, board.fullmove_number, drill["color"])
    line = " ".join(from_here(drill["best_line"].split()[:LINE_PLIES]))
    chances = maia_verdict(drill["maia_model"], drill["findability"], drill["temptation"])
    words = [
        *_comment(f"{side} to move. Find a better move than {drill['san']}{look.mark}"),
        *from_here([drill["best_san"]]),
        *_comment(f"The engine's line: {line}.", chances, tags_text(drill["maia_tags"])),
    ]
    for move in drill["alternatives"]:
        words += ["(", *from_here([move]), *_comment("Also good."), ")"]
    loss = f"Played in the game: it lost {drill['win_loss']:.0f} points of win percent."
    missed = " ".join(from_here((drill["missed_line"] or "").split()))
    why = drill["explanation"] and f"It {drill['explanation']}{missed and ': '}{missed}."
    played, *refutation = from_here([drill["san"], *(drill["refutation"] or "").split()])
    words += ["(", played, f"${look.nag}", *_comment(loss, why), *refutation, ")"]
    return game_text(tags, words)


def game_tags(game: GameDetails) -> dict[str, str]:
    """The tags that the game came with: those that columns hold, and the rest."""
    tags = {
        "Event": game.event or "?",
        "Site": game.url or "?",
        # A date that the game did not come with would change an id that is a hash of its tags.
        "Date": _pgn_date(game.date if id_in_address(game.url or "") else None),
        "Round": "?",
        "White": game.white or "?",
        "Black": game.black or "?",
        "Result": "*",
        "UTCTime": game.utc_time,
        "WhiteElo": game.white_elo,
        "BlackElo": game.black_elo,
        "WhiteTitle": game.white_title,
        "BlackTitle": game.black_title,
        "ECO": game.eco,
        "Opening": game.opening,
        "TimeControl": game.time_control,
        "Termination": game.termination and game.termination.capitalize(),
    }
    spellings = {name.lower(): name for name in [*tags, "Variant", "SetUp", "FEN", "Annotator"]}
    tags |= {spellings.get(name.lower(), name): value for name, value in game.tags.items()}
    tags["Result"] = game.result or "*"
    if game.variant == "chess960":
        tags["Variant"] = "Chess960"
    if game.variant != "standard":
        tags |= {"SetUp": "1", "FEN": game.start_fen}
    return {name: str(value) for name, value in tags.items() if value is not None}


def start_comment(game: GameDetails) -> list[str]:
    """The words of a comment with the eval of a position that was set up."""
    if game.variant == "standard":
        return []
    return _comment(eval_command(game.start_eval_cp, game.start_eval_mate))


def _pgn_date(date: datetime.date | None) -> str:
    return date.isoformat().replace("-", ".") if date else "????.??.??"


def _annotations(move: Move) -> Iterator[str]:
    if move.label and (nag := LOOKS[move.label].nag):
        yield f"${nag}"
    answer = move.answer
    yield from _comment(
        eval_command(move.eval_cp, move.eval_mate),
        duration_command("clk", move.clock_seconds),
        duration_command("emt", move.elapsed_seconds),
        move_verdict(move) if move.is_noted else "",
        maia_verdict(answer.maia_model, answer.findability, answer.temptation) if answer else "",
        tags_text(move.maia_tags),
    )
    for line in lines_of(move) if move.is_noted else ():
        if line.kind == "refutation" or (line.kind != "worse" and line.sans[0] != move.san):
            yield from ["(", *numbered(move.move_number, move.color, line.sans), ")"]


def eval_command(cp: int | None, mate: int | None) -> str:
    """A checkmate gets no eval in PGN, since the position shows it."""
    if mate:
        return _command("eval", f"#{mate}")
    return "" if cp is None else _command("eval", f"{cp / 100:.2f}")


def duration_command(name: str, seconds: float | None) -> str:
    if seconds is None:
        return ""
    minutes, milliseconds = divmod(round(seconds * 1000), 60_000)
    rest = f"{milliseconds / 1000:06.3f}".rstrip("0").rstrip(".")
    return _command(name, f"{minutes // 60}:{minutes % 60:02}:{rest}")


def _command(name: str, value: str) -> str:
    return f"[%{name} {value}]"


def _comment(*parts: str) -> list[str]:
    return ["{", *filter(None, parts), "}"] if any(parts) else []


def game_text(tags: Mapping[str, str], words: Iterable[str]) -> str:
    """One game as PGN. Tags keep every character, so that a name read back is the same name."""
    lines = _LINE.findall(" ".join([*words, tags["Result"]]))
    return "\n".join([tag_lines(tags), *lines, "\n"])


def for_terminal(pgn: str) -> str:
    """The same text with its control characters written as escapes."""
    return "\n".join(map(printable, pgn.split("\n")))
