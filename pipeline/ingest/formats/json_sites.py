"""The JSON records of Lichess's API and of Chess.com's archives, written as PGN."""

import datetime
import itertools
import re
from typing import Annotated

import msgspec

from plymill.pipeline.ingest.formats.pgn_writer import tag_lines, with_tags
from plymill.pipeline.pgn.movetext import read_movetext
from plymill.pipeline.pgn.rejects import UnreadableGameError
from plymill.pipeline.pgn.tags import read_tags
from plymill.pipeline.upgrade.former_ids import IMPORT_DATE_TAG

_Word = Annotated[str, msgspec.Meta(pattern=r"^\w{1,40}\Z")]
_Moves = Annotated[str, msgspec.Meta(pattern=r"^[\w\s=+#@-]*\Z")]
_Natural = Annotated[int, msgspec.Meta(ge=0, lt=2**31)]
_Milliseconds = Annotated[int, msgspec.Meta(ge=0, lt=2**47)]

_EVAL_OR_CLOCK = re.compile(r"\[%(eval|clk) [^\[\]{}\n]*\]")
_UNFINISHED = {"created": "Unterminated", "started": "Unterminated", "aborted": "Abandoned"}
_TERMINATIONS = _UNFINISHED | {
    "noStart": "Abandoned",
    "timeout": "Time forfeit",
    "outoftime": "Time forfeit",
    "cheat": "Rules infraction",
    "unknownFinish": "Unknown",
}


class _Named(msgspec.Struct):
    id: str = ""
    name: str | None = None
    title: str | None = None  # of a user
    eco: str | None = None  # of an opening


class _Figures(msgspec.Struct):
    acpl: float | None = None
    accuracy: float | None = None


class _LichessPlayer(msgspec.Struct, rename="camel"):
    user: _Named | None = None
    name: str | None = None  # in an imported game
    ai_level: int | None = None
    rating: int | None = None
    rating_diff: int | None = None
    berserk: bool = False
    analysis: _Figures | None = None


class _LichessPlayers(msgspec.Struct):
    white: _LichessPlayer
    black: _LichessPlayer


class _LichessClock(msgspec.Struct):
    initial: int | None = None
    increment: int = 0


class _Import(msgspec.Struct):
    date: str | None = None


class _Eval(msgspec.Struct):
    eval: int | None = None
    mate: int | None = None
    best: Annotated[str, msgspec.Meta(pattern=r"^[\w@]{4,5}\Z")] | None = None


class LichessGame(msgspec.Struct, rename="camel"):
    id: _Word
    players: _LichessPlayers
    moves: _Moves | None = None
    pgn: str | None = None
    rated: bool | None = None
    variant: str = "standard"
    speed: str = ""
    created_at: _Milliseconds | str | None = None  # Lichess's Python client makes it a datetime
    source: str | None = None
    imported: _Import | None = msgspec.field(default=None, name="import")
    status: str = "unknownFinish"
    winner: str | None = None
    initial_fen: str | None = None
    opening: _Named | None = None
    clock: _LichessClock | None = None
    clocks: list[_Natural | None] = []  # centiseconds
    analysis: list[_Eval | None] = []
    tournament: str | None = None
    arena_tour: _Named | None = None
    swiss: str | None = None
    swiss_tour: _Named | None = None

    def as_pgn(self) -> str:
        own = self._stated_by_players()
        if self.moves is None:
            if not self.pgn:
                raise ValueError("it has no moves. Export the games again with moves=true")
            return with_tags(self.pgn, own)
        result = self._result()
        tags = {
            "Event": self._event(),
            "Site": f"https://lichess.org/{self.id}",
            "Result": result,
            "TimeControl": self._time_control(),
            "ECO": self.opening and self.opening.eco,
            "Opening": self.opening and self.opening.name,
            "Termination": _TERMINATIONS.get(self.status, "Normal"),
            "Variant": None if self.variant == "standard" else self.variant,
            "FEN": self.initial_fen,
        }
        movetext = " ".join([*self._plies(self.moves.split()), result])
        text = f"{tag_lines(tags | self._dates() | own)}\n{movetext}"
        if not self.pgn:
            return text
        in_pgn = read_tags(self.pgn)
        return with_tags(text, {in_pgn.spellings[name]: v for name, v in in_pgn.values.items()})

    @property
    def _is_imported(self) -> bool:
        return self.source in ("import", "importlive")

    def _time_control(self) -> str | None:
        if self.clock and self.clock.initial is not None:
            return f"{self.clock.initial}+{self.clock.increment}"
        # An imported game has no clock on Lichess, however it was played.
        return None if self._is_imported else "-"

    def _dates(self) -> dict[str, object]:
        tags: dict[str, object] = {"Date": self.imported and self.imported.date}
        if self.created_at is None:
            return tags
        created = _in_utc(self.created_at)
        if self._is_imported or tags["Date"]:
            return tags | {IMPORT_DATE_TAG: f"{created:%Y.%m.%d}"}
        return {"UTCDate": f"{created:%Y.%m.%d}", "UTCTime": f"{created:%H:%M:%S}"}

    def _event(self) -> str:
        kind = {True: "Rated ", False: "Casual ", None: ""}[self.rated]
        if self._is_imported:
            return f"{kind}imported game"
        kind += self.speed[:1].upper() + self.speed[1:]
        if arena := self.tournament or (self.arena_tour and self.arena_tour.id):
            return f"{kind} tournament https://lichess.org/tournament/{arena}"
        if swiss := self.swiss or (self.swiss_tour and self.swiss_tour.id):
            return f"{kind} swiss https://lichess.org/swiss/{swiss}"
        return f"{kind} game"

    def _result(self) -> str:
        if self.winner:
            return "1-0" if self.winner == "white" else "0-1"
        return "*" if self.status in (*_UNFINISHED, "noStart", "unknownFinish") else "1/2-1/2"

    def _stated_by_players(self) -> dict[str, object]:
        tags: dict[str, object] = {}
        for color, player in (("White", self.players.white), ("Black", self.players.black)):
            computer = player.ai_level and f"lichess AI level {player.ai_level}"
            figures, change = player.analysis or _Figures(), player.rating_diff
            tags |= {
                color: (player.user and (player.user.name or player.user.id))
                or computer
                or player.name,
                f"{color}Elo": player.rating,
                f"{color}RatingDiff": None if change is None else f"{change:+}",
                f"{color}Title": player.user and player.user.title,
                f"{color}Berserk": "true" if player.berserk else None,
                f"{color}Accuracy": figures.accuracy,
                f"{color}ACPL": figures.acpl,
            }
        return tags

    def _plies(self, moves: list[str]) -> list[str]:
        """Lichess adds a last clock reading when a game ends without a move."""
        words = []
        notes = itertools.zip_longest(
            moves, self.analysis[: len(moves)], self.clocks[: len(moves)], self._pgn_comments(moves)
        )
        for move, found, clock, in_pgn in notes:
            commands = {}
            if found and (found.mate or found.eval is not None):
                score = f"#{found.mate}" if found.mate else f"{(found.eval or 0) / 100:.2f}"
                commands["eval"] = f"[%eval {score}]"
            if clock is not None:
                commands["clk"] = (
                    f"[%clk {clock // 360000}:{clock // 6000 % 60:02}:{clock % 6000 / 100:05.2f}]"
                )
            if found and found.best:
                commands["best"] = f"[%best {found.best}]"
            if in_pgn:
                for command in _EVAL_OR_CLOCK.finditer(" ".join(in_pgn)):
                    commands.setdefault(command[1], command[0])
            words += [move, f"{{ {' '.join(commands.values())} }}"] if commands else [move]
        return words

    def _pgn_comments(self, moves: list[str]) -> list[list[str]]:
        """Each ply's comments in the record's `pgn`, if that has the same moves."""
        if not self.pgn:
            return []
        try:
            line = read_movetext(self.pgn[read_tags(self.pgn).end :])
        except UnreadableGameError:
            return []
        return line.comments[1:] if line.moves == [move.rstrip("+#") for move in moves] else []


def _in_utc(created_at: int | str) -> datetime.datetime:
    """Read a time in milliseconds since 1970, or in ISO 8601, which is in UTC unless it names a
    zone.
    """
    try:
        if isinstance(created_at, int) or re.fullmatch(r"[\d.]+(?:[eE]\+?\d+)?", created_at):
            return datetime.datetime.fromtimestamp(float(created_at) // 1000, datetime.UTC)
        moment = datetime.datetime.fromisoformat(created_at)
    except (ValueError, OSError):
        raise ValueError(
            f"`createdAt` is {created_at!r}, not milliseconds or a time like 2024-03-01T12:00:00Z"
        ) from None
    return moment.astimezone(datetime.UTC) if moment.tzinfo else moment


class ChessComGame(msgspec.Struct):
    url: str
    pgn: str | None = None
    rules: str = "chess"
    rated: bool | None = None
    accuracies: dict[str, float | None] | None = None

    def as_pgn(self) -> str:
        if not self.pgn and self.rules == "chess":
            raise ValueError("it has no `pgn`")
        accuracies = self.accuracies or {}
        tags = {
            "Link": self.url,
            "Variant": None if self.rules == "chess" else self.rules,
            "Rated": None if self.rated is None else str(self.rated).lower(),
            "WhiteAccuracy": accuracies.get("white"),
            "BlackAccuracy": accuracies.get("black"),
        }
        return with_tags(self.pgn or "*", tags)
