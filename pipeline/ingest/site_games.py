"""The JSON records of Lichess's API and of Chess.com's archives, written as PGN."""

import datetime
import itertools
import re
from collections.abc import Mapping
from typing import Annotated

import msgspec

from plymill.pipeline.pgn.tags import read_tags

_Word = Annotated[str, msgspec.Meta(pattern=r"^\w{1,40}\Z")]
_Moves = Annotated[str, msgspec.Meta(pattern=r"^[\w\s=+#@-]*\Z")]
_Natural = Annotated[int, msgspec.Meta(ge=0, lt=2**31)]
_Milliseconds = Annotated[int, msgspec.Meta(ge=0, lt=2**47)]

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


class _Clock(msgspec.Struct):
    initial: int
    increment: int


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
    created_at: _Milliseconds | None = None
    status: str = "unknownFinish"
    winner: str | None = None
    initial_fen: str | None = None
    opening: _Named | None = None
    clock: _Clock | None = None
    clocks: list[_Natural] = []  # centiseconds
    analysis: list[_Eval] = []
    tournament: str | None = None
    arena_tour: _Named | None = None
    swiss: str | None = None
    swiss_tour: _Named | None = None

    def as_pgn(self) -> str:
        own = self._stated_by_players()
        if self.moves is None:
            if not self.pgn:
                raise ValueError("it has no moves. Export the games again with moves=true")
            return _with_tags(self.pgn, own)
        result = self._result()
        tags = {
            "Event": self._event(),
            "Site": f"https://lichess.org/{self.id}",
            "Result": result,
            "TimeControl": f"{self.clock.initial}+{self.clock.increment}" if self.clock else "-",
            "ECO": self.opening and self.opening.eco,
            "Opening": self.opening and self.opening.name,
            "Termination": _TERMINATIONS.get(self.status, "Normal"),
            "Variant": None if self.variant == "standard" else self.variant,
            "FEN": self.initial_fen,
        }
        if self.created_at is not None:
            start = datetime.datetime.fromtimestamp(self.created_at // 1000, datetime.UTC)
            tags |= {"UTCDate": f"{start:%Y.%m.%d}", "UTCTime": f"{start:%H:%M:%S}"}
        return f"{tag_lines(tags | own)}\n{' '.join([*self._plies(self.moves.split()), result])}"

    def _event(self) -> str:
        kind = {True: "Rated ", False: "Casual ", None: ""}[self.rated]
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
        notes = itertools.zip_longest(moves, self.analysis[: len(moves)], self.clocks[: len(moves)])
        for move, found, clock in notes:
            commands = []
            if found and (found.mate or found.eval is not None):
                score = f"#{found.mate}" if found.mate else f"{(found.eval or 0) / 100:.2f}"
                commands.append(f"[%eval {score}]")
            if clock is not None:
                commands.append(
                    f"[%clk {clock // 360000}:{clock // 6000 % 60:02}:{clock % 6000 / 100:05.2f}]"
                )
            if found and found.best:
                commands.append(f"[%best {found.best}]")
            words += [move, f"{{ {' '.join(commands)} }}"] if commands else [move]
        return words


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
        return _with_tags(self.pgn or "*", tags)


def tag_lines(tags: Mapping[str, object]) -> str:
    """A line for each tag that has a value."""
    texts = (
        (name, f"{value:g}" if isinstance(value, float) else str(value))
        for name, value in tags.items()
        if value is not None
    )
    return "".join(f'[{name} "{_escaped(text)}"]\n' for name, text in texts)


def _escaped(value: str) -> str:
    return re.sub(r"[\r\n]", " ", value).replace("\\", "\\\\").replace('"', '\\"')


def _with_tags(pgn: str, more: Mapping[str, object]) -> str:
    """Add those that it lacks."""
    tags = read_tags(pgn := pgn.strip())
    lacking = {name: value for name, value in more.items() if name.lower() not in tags.values}
    head = f"{pgn[: tags.end]}\n" if tags.end else '[Event "?"]\n'
    return f"{head}{tag_lines(lacking)}\n{pgn[tags.end :].strip()}"
