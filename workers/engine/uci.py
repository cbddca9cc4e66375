"""The one module that speaks UCI."""

import math
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Self

from plymill.schemas.errors import PlymillError, UsageError
from plymill.schemas.plaintext import printable
from plymill.workers.engine.process import EngineCrashed, EngineProcess, EngineTimedOut
from plymill.workers.engine.search import Limit, Line, Position, SearchResult, WhiteScore

__all__ = ["Engine", "EngineCrashed", "EngineTimedOut", "Introduction"]

# Starting takes Stockfish 0.3 s of CPU, and it searches 500,000 nodes a second. The deadlines
# allow for a host that is fifty times slower.
_PATIENCE_SECONDS = 20.0
_SLOWEST_NODES_PER_SECOND = 10_000
# A ply of depth costs about 1.65 times the last; hard positions take ten times the usual nodes.
_NODES_AT_DEPTH_0, _GROWTH_PER_DEPTH = 1000, 1.65
_DEPTHS_KEPT = 3  # enough to tell whether a score has settled

_MOVE = r"[a-h][1-8][a-h][1-8][qrbn]?"
_MOVES = re.compile(rf"(?: {_MOVE})*")
_FEN = re.compile(r"[1-8pnbrqkPNBRQK/]+ [wb] (?:-|[KQkqA-Ha-h]+) (?:-|[a-h][36]) [0-9]+ [0-9]+")
_OPTION = re.compile(r"option name (.+?) type \w+(?: default ?(\S*))?")
_SCORE = re.compile(r" score (cp|mate) (-?[0-9]{1,9})\b")
_NUMBERS = {
    name: re.compile(rf" {name} ([0-9]{{1,18}})\b") for name in ("depth", "multipv", "nodes")
}
_PV = re.compile(rf" pv((?: {_MOVE}\b)+)")


@dataclass(frozen=True)
class Introduction:
    """What an engine says of itself."""

    name: str
    defaults: dict[str, str]  # of its options


class Engine:
    """One single-threaded engine, started when first needed and again after any failure.

    A search that raises `EngineCrashed` or `EngineTimedOut` takes the hash table with it, so
    whoever wants repeatable results starts again from `new_game`.
    """

    def __init__(self, path: str) -> None:
        self.path = path
        self._fixed_timeout = _timeout_from_environment()
        self._process: EngineProcess | None = None
        self._introduction = Introduction("", {})
        self._options: dict[str, str] = {}
        self._past_cpu_seconds = 0.0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        process, self._process = self._process, None
        if process:
            process.end()
            self._past_cpu_seconds += process.cpu_seconds

    @property
    def cpu_seconds(self) -> float:
        """Used by all of this engine's processes so far."""
        return self._past_cpu_seconds + (self._process.cpu_seconds if self._process else 0.0)

    def introduce(self) -> Introduction:
        with self._running():
            return self._introduction

    def describe_build(self) -> str:
        """Stockfish's account of how it was compiled; other engines ignore the question."""
        with self._running() as process:
            return "\n".join(process.exchange("compiler\nisready\n", "readyok", self._seconds()))

    def new_game(self, *, hash_megabytes: int, chess960: bool = False) -> None:
        """Forget everything, so that what follows depends on nothing searched before."""
        with self._running() as process:
            commands = (
                self._set("Threads", "1")
                + self._set("Hash", f"{hash_megabytes:d}")
                + self._set("UCI_Chess960", "true" if chess960 else "false", needed=chess960)
            )
            process.exchange(f"{commands}ucinewgame\nisready\n", "readyok", self._seconds())

    def search(self, position: Position, limit: Limit, lines: int = 1) -> SearchResult:
        """Search a position that has a legal move. It gives fewer lines if it has fewer moves."""
        request = _position_command(position) + _go_command(limit)
        with self._running() as process:
            request = self._set("MultiPV", f"{lines:d}", needed=lines > 1) + request
            answer = process.exchange(request, "bestmove", self._seconds(limit, lines))
            result = _read_result(answer, position.white_to_move, lines)
            if result is None:
                raise EngineCrashed(f"The engine {self.path} ended a search without a score.")
            return result

    @contextmanager
    def _running(self) -> Iterator[EngineProcess]:
        try:
            yield self._process or self._start()
        except BaseException:  # Ctrl-C too: the rest of its answer would pass for the next one
            self.close()
            raise

    def _start(self) -> EngineProcess:
        self._process = EngineProcess(self.path)
        try:
            answer = self._process.exchange("uci\n", "uciok", self._seconds())
        except (EngineCrashed, EngineTimedOut) as error:
            error.args = (
                f"{error} It never answered `uci`: check that --engine names a UCI chess engine, "
                "such as Stockfish, that is built for this CPU.",
            )
            raise
        names = [line[8:].strip() for line in answer if line.startswith("id name ")]
        defaults = {found[1]: found[2] or "" for line in answer if (found := _OPTION.match(line))}
        self._introduction = Introduction(printable(names[0]) if names else "engine", defaults)
        self._options = dict(defaults)
        return self._process

    def _set(self, option: str, value: str, needed: bool = False) -> str:
        if option not in self._options and needed:
            raise PlymillError(
                f"The engine {self.path} has no {option} option, which this work needs. "
                "Use Stockfish."
            )
        if self._options.get(option, value) == value:
            return ""
        self._options[option] = value
        return f"setoption name {option} value {value}\n"

    def _seconds(self, limit: Limit | None = None, lines: int = 1) -> float:
        if self._fixed_timeout or limit is None:
            return self._fixed_timeout or _PATIENCE_SECONDS
        nodes = limit.nodes or lines * _NODES_AT_DEPTH_0 * _GROWTH_PER_DEPTH ** (limit.depth or 0)
        return _PATIENCE_SECONDS + round(nodes / _SLOWEST_NODES_PER_SECOND)


def _timeout_from_environment() -> float | None:
    text = os.environ.get("PLYMILL_ENGINE_TIMEOUT", "").strip()
    if not text:
        return None
    try:
        seconds = float(text)
    except ValueError:
        seconds = math.nan
    if not 0 < seconds < math.inf:
        raise UsageError(f"PLYMILL_ENGINE_TIMEOUT must be a positive number of seconds: {text!r}.")
    return seconds


def _position_command(position: Position) -> str:
    moves = " ".join(("", *position.moves))
    if not (_FEN.fullmatch(position.start_fen) and _MOVES.fullmatch(moves)):
        raise ValueError(f"not a FEN and UCI moves: {position!r}")
    return f"position fen {position.start_fen}{' moves' if moves else ''}{moves}\n"


def _go_command(limit: Limit) -> str:
    depth = f" depth {limit.depth:d}" if limit.depth else ""
    nodes = f" nodes {limit.nodes:d}" if limit.nodes else ""
    return f"go{depth}{nodes}\n"


def _number(info: str, name: str, default: int) -> int:
    found = _NUMBERS[name].search(info)
    return int(found[1]) if found else default


def _reports(answer: list[str], white_to_move: bool) -> Iterator[tuple[list[Line], bool]]:
    """Each set of lines that the engine printed, last first, and whether all are exact."""
    lines: list[Line] = []
    exact = True
    for info in reversed(answer):
        score, pv = _SCORE.search(info), _PV.search(info)
        if not (score and pv and info.startswith("info ")) or info.startswith("info string"):
            continue
        value = int(score[2]) if white_to_move else -int(score[2])
        white_score = WhiteScore(cp=value) if score[1] == "cp" else WhiteScore(mate=value)
        lines.insert(0, Line(white_score, _number(info, "depth", 0), tuple(pv[1].split())))
        exact = exact and "bound" not in info
        if _number(info, "multipv", 1) == 1:
            yield lines, exact
            lines, exact = [], True


def _read_result(answer: list[str], white_to_move: bool, wanted: int) -> SearchResult | None:
    """The lines of the last depth at which all are exact.

    A node limit ends a search in mid-depth, with bounds or lines of mixed depths. Earlier reports
    of that depth are passed over too: Stockfish prints them only after three seconds, so using
    them would make a result depend on the host's speed.
    """
    reports = _reports(answer, white_to_move)
    final, exact = next(reports, ([], False))
    if not final:
        return None
    finished = [final] if exact and final[0].depth == final[-1].depth else []
    depth = final[0].depth
    for lines, exact in reports:
        if exact and len(lines) >= len(final) and lines[-1].depth == lines[0].depth < depth:
            finished.append(lines)
            depth = lines[0].depth
            if len(finished) == _DEPTHS_KEPT:
                break
    # A budget too small to finish depth 1 leaves nothing better than its bound.
    chosen, *earlier = finished or [final]
    counts = (_number(info, "nodes", 0) for info in reversed(answer))
    return SearchResult(
        lines=tuple(chosen[:wanted]),
        nodes=next(filter(None, counts), 0),
        earlier=tuple(lines[0].score for lines in earlier),
    )
