"""Reading movetext so that every token is understood, or the game is rejected with a reason."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from plymill.pipeline.pgn.limits import MAX_PLIES, MAX_VARIATION_DEPTH
from plymill.pipeline.pgn.rejects import Reason, UnreadableGameError, quoted
from plymill.pipeline.pgn.tags import DASHES, parse_result

_TYPOGRAPHY = (
    DASHES
    | str.maketrans("♔♕♖♗♘♙♚♛♜♝♞♟×†‡\ufeff\u200b\ufe0e\ufe0f\x00\x1a", "KQRBNPKQRBNPx+#      ")
    | {ord("…"): "...", 0xFE0E: "", 0xFE0F: ""}
)
_TYPOGRAPHIC = re.compile(f"[{''.join(map(chr, _TYPOGRAPHY))}]")
_TOKEN = re.compile(
    r"""\s*+(?:
      (?P<move>
        (?:(?P<castles>[O0o]-[O0o](?:-[O0o])?|OOO?)
          |(?:(?P<piece>[KQRBN])|P)?(?P<origin>[a-h]?[1-8]?)[-x:]?(?P<target>[a-h][1-8])
           (?:(?<=[18])(?:[=/]?(?P<promotion>[QRBNqrbn])|\((?P<bracketed>[QRBN])\)))?)
        (?:e\.?p\.?)?(?![^\W_]|[-@=]\w))
    | \{(?P<comment>[^}]*+)\}
    | (?P<result>\*|(?:1-0|0-1|1/2-1/2|½-½|1/2|0[.,]5-0[.,]5)(?![\w/-]))
    | (?P<null>(?:--|Z0|0000|@@@@)(?!\w))
    | (?P<number>[0-9]{1,5})(?:\.++|(?![^\s]))
    | (?P<open>\() | (?P<close>\))
    | (?P<ignored>
        ;.*+ | (?<![^\n])%.*+ | \$[0-9]{1,3}(?!\w) | \.++ | e\.?p\.?(?!\w) | TN(?![^\s)])
        | (?>[!?+\#=~±∓⩲⩱∞□‼⁇⁉⁈↑→⇆⨀∆]|(?<=[+/])-|-(?=[+/])|/(?=[-+=∞]))++ )
    | (?P<unknown>\S[^\s(){}]*+)
    )""",
    re.VERBOSE,
)
# A comment that holds a move and then another `{` is missing its `}`, and hides that move.
_SWALLOWED_MOVE = re.compile(r"(?:[a-h][1-8]|O-O)[^\s{]{0,6}+\s*+(?>\$\d+\s*+)*+[{(]")
_SHORT_COMMENT = re.compile(r"\{[^{}]*+\}")
_UNADORNED = re.compile(
    r"\s*+(?>(?:[0-9]++\.++|[KQRBNOa-h][-Oa-hx1-8]++(?:=[QRBN])?[+#?!]*+) ++)*+"
    r"(?:1-0|0-1|1/2-1/2|\*)"
)


@dataclass
class Movetext:
    """A game's main line, not yet checked against the rules of chess."""

    moves: list[str] = field(default_factory=list)  # in a spelling that python-chess reads
    # comments[0] stand before the first move, comments[n] after ply n.
    comments: list[list[str]] = field(default_factory=lambda: [[]])
    numbers: list[tuple[int, int]] = field(default_factory=list)  # (plies before it, number)
    terminator: str | None = None  # a result, or `*`
    has_pawn_letter: bool = False  # `P` is a pawn in English, and a knight in Dutch


def plain_typography(text: str) -> str:
    """Returns the text with ASCII in place of figurines, dashes and invisible characters."""
    if text.isascii() and "\x00" not in text and "\x1a" not in text:
        return text
    return _TYPOGRAPHIC.sub(lambda found: found[0].translate(_TYPOGRAPHY), text)


def tokens_of(text: str) -> Iterator[re.Match[str]]:
    """Returns each token, whose `lastgroup` says what it is."""
    return _TOKEN.finditer(plain_typography(text).rstrip())


def terminator_of(result: re.Match[str]) -> str:
    return parse_result(result["result"]) or "*"


def first_move_number(number: Any, plies_before: Any, white_moves_first: Any) -> Any:
    """Returns the number of a game's first move, as a later one implies it. It takes arrays too."""
    return number - (plies_before + 1 - white_moves_first) // 2


def read_movetext(text: str) -> Movetext:
    line = Movetext()
    depth = 0
    for token in tokens_of(text):
        kind = token.lastgroup
        if kind == "open":
            depth += 1
            if depth > MAX_VARIATION_DEPTH:
                fault = f"variations nested more than {MAX_VARIATION_DEPTH} deep"
                raise _refusal(Reason.OVER_LIMIT, fault, line)
        elif kind == "close":
            depth -= 1
            if depth < 0:
                raise _refusal(Reason.UNBALANCED_VARIATION, "')' closes nothing", line)
        elif kind == "unknown":
            raise _unknown(token[kind], line)
        elif kind == "comment" and "{" in token[kind] and _SWALLOWED_MOVE.search(token[kind]):
            raise _unknown("{", line)
        elif depth == 0:
            _add_to_main_line(token, line)
    if depth:
        raise _refusal(Reason.UNBALANCED_VARIATION, "'(' is never closed", line)
    return line


def count_plies(text: str) -> int | None:
    """The length of the main line; None if the movetext would be refused."""
    if _UNADORNED.fullmatch(bare := _SHORT_COMMENT.sub(" ", text)):  # ten times as fast
        return len(bare.split()) - bare.count(". ") - 1
    try:
        return len(read_movetext(text).moves)
    except UnreadableGameError:
        return None


def _add_to_main_line(token: re.Match[str], line: Movetext) -> None:
    match token.lastgroup:
        case "move":
            if line.terminator:
                raise _refusal(Reason.MERGED_GAMES, "moves follow the result", line)
            if len(line.moves) == MAX_PLIES:
                raise UnreadableGameError(Reason.OVER_LIMIT, f"more than {MAX_PLIES} plies")
            line.moves.append(plain_spelling(token))
            line.has_pawn_letter |= token["move"].startswith("P")
            line.comments.append([])
        case "comment":
            line.comments[-1].append(token["comment"])
        case "number":
            number = int(token["number"])
            if number == 1 and len(line.moves) >= 2:
                raise _refusal(Reason.MERGED_GAMES, "the move numbers start again at 1", line)
            line.numbers.append((len(line.moves), number))
        case "result":
            terminator = terminator_of(token)
            if line.terminator not in (None, terminator):
                raise _refusal(Reason.MERGED_GAMES, "two different results", line)
            line.terminator = terminator
        case "null":
            raise _refusal(Reason.NULL_MOVE, f"the null move {quoted(token['null'])}", line)


def plain_spelling(move: re.Match[str]) -> str:
    if castles := move["castles"]:
        return "O-O" if len(castles.replace("-", "")) == 2 else "O-O-O"
    promotion = move["promotion"] or move["bracketed"]
    capture = "x" if "x" in move["move"] else ""
    suffix = f"={promotion.upper()}" if promotion else ""
    return f"{move['piece'] or ''}{move['origin']}{capture}{move['target']}{suffix}"


def _unknown(token: str, line: Movetext) -> UnreadableGameError:
    if token.startswith("{"):
        return _refusal(Reason.UNCLOSED_COMMENT, "'{' is never closed", line)
    fault = f"{quoted(token)} is not a move in English algebraic notation"
    return _refusal(Reason.UNKNOWN_TOKEN, fault, line)


def _refusal(reason: Reason, fault: str, line: Movetext) -> UnreadableGameError:
    return UnreadableGameError(reason, f"ply {len(line.moves) + 1}: {fault}")


def looks_cut(text: str, *, result_promised: bool) -> bool:
    """Whether the movetext that ends a file stops in mid-game.

    A program that writes a `Result` tag also ends the moves with a result. Moves that someone
    typed without either are whole unless they stop inside a token, comment or variation.
    """
    kinds, depth, last = set(), 0, None
    for token in tokens_of(text):
        if token[0].lstrip().startswith("{") and token.lastgroup == "unknown":
            return "result" not in kinds and not text.endswith(("1-0", "0-1", "1/2", "*"))
        depth += {"open": 1, "close": -1}.get(token.lastgroup or "", 0)
        if depth <= 0 or token.end() == len(token.string):
            kinds.add(token.lastgroup)
        last = token
    if "result" in kinds:
        return False
    if last is None or depth > 0 or last.lastgroup in ("unknown", "number"):
        return True
    return result_promised and not last[0].endswith("#")
