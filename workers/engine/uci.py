"""The one module that speaks UCI."""

import math
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Self, TypeVar

from plymill.base.errors import PlymillError, UsageError
from plymill.base.plaintext import printable
from plymill.workers.engine.answers import MOVE, read_last_line, read_result, read_trace
from plymill.workers.engine.process import EngineCrashed, EngineProcess, EngineTimedOut
from plymill.workers.engine.search import Limit, SearchResult, Trace, UciPosition

__all__ = ["Engine", "EngineCrashed", "EngineTimedOut", "Introduction"]

# Starting takes Stockfish 0.3 s of CPU, and it searches 500,000 nodes a second. The deadlines
# allow for a host that is fifty times slower.
_PATIENCE_SECONDS = 20.0
_SLOWEST_NODES_PER_SECOND = 10_000
# A ply of depth costs about 1.65 times the last; hard positions take ten times the usual nodes.
_NODES_AT_DEPTH_0, _GROWTH_PER_DEPTH = 1000, 1.65

# These take the next `position` and `go` while they search, with no effect on the search. Older
# versions count that position's moves as nodes, and UCI promises nothing.
_QUEUES_COMMANDS = ("Stockfish 17.1",)
# `quit` waits behind queued searches, so there is at most a quarter of a second of them.
_QUEUED_NODES = 200_000
# A search takes at least this long, even on a very fast host.
_LEAST_SECONDS, _LEAST_SECONDS_PER_NODE = 5e-5, 5e-7

_MOVES = re.compile(rf"(?: {MOVE})*")
_FEN = re.compile(r"[1-8pnbrqkPNBRQK/]+ [wb] (?:-|[KQkqA-Ha-h]+) (?:-|[a-h][36]) [0-9]+ [0-9]+")
_OPTION = re.compile(r"option name (.+?) type \w+(?: default ?(\S*))?")

Result = TypeVar("Result")


@dataclass(frozen=True)
class Introduction:
    """An engine's answer to the `uci` command."""

    name: str
    defaults: dict[str, str]  # of its options


class Engine:
    """One single-threaded engine, started when first needed and again after any failure.

    A search that raises `EngineCrashed` or `EngineTimedOut` loses the hash table. For repeatable
    results, start again from `new_game`.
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
        """The CPU time that all of this engine's processes have used so far."""
        return self._past_cpu_seconds + (self._process.cpu_seconds if self._process else 0.0)

    def introduce(self) -> Introduction:
        with self._running():
            return self._introduction

    def describe_build(self) -> str:
        """How Stockfish was compiled, in its own words. Other engines ignore the command."""
        with self._running() as process:
            return process.exchange("compiler\nisready\n", "readyok", self._seconds())

    def new_game(self, *, hash_megabytes: int, chess960: bool = False) -> None:
        """Forget everything, so that what follows depends on nothing searched before."""
        with self._running() as process:
            commands = (
                self._set("Threads", "1")
                + self._set("Hash", f"{hash_megabytes:d}")
                + self._set("UCI_Chess960", "true" if chess960 else "false", needed=chess960)
            )
            process.exchange(f"{commands}ucinewgame\nisready\n", "readyok", self._seconds())

    def search(self, position: UciPosition, limit: Limit, lines: int = 1) -> SearchResult:
        """Search a position that has a legal move. It gives fewer lines if it has fewer moves."""
        request = _position_command(position) + _go_command(limit)
        with self._running() as process:
            request = self._set("MultiPV", f"{lines:d}", needed=lines > 1) + request
            answer = process.exchange(request, "bestmove", self._seconds(limit, lines))
            return self._scored(read_result(answer.splitlines(), position.white_to_move, lines))

    def analyse(
        self, position: UciPosition, limit: Limit, among: Sequence[str] = ()
    ) -> SearchResult:
        """Search for one line, whose score may be a bound, as with python-chess's `analyse`.

        If `among` has some legal moves, the line begins with one of them.
        """
        request = _position_command(position) + _go_command(limit, among)
        with self._running() as process:
            request = self._set("MultiPV", "1") + request
            answer = process.exchange(request, "bestmove", self._seconds(limit))
            return self._scored(read_last_line(answer.splitlines(), position.white_to_move))

    def trace_each(self, positions: Sequence[UciPosition], nodes: int) -> list[Trace]:
        """Search positions in turn. For short searches this is far cheaper than `search`."""
        limit = Limit(nodes=nodes)
        go = _go_command(limit)
        requests = [_position_command(position) + go for position in positions]
        traces: list[Trace] = []
        with self._running() as process:
            queues = self._introduction.name in _QUEUES_COMMANDS
            at_once = max(1, _QUEUED_NODES // nodes) if queues else 1
            for first in range(0, len(requests), at_once):
                queued = requests[first : first + at_once]
                answer = process.exchange(
                    self._set("MultiPV", "1") + "".join(queued),
                    "bestmove",
                    self._seconds(Limit(nodes=nodes * len(queued))),
                    answers=len(queued),
                    seconds_each=_LEAST_SECONDS + nodes * _LEAST_SECONDS_PER_NODE,
                )
                searches = f"\n{answer}".split("\nbestmove")[: len(queued)]
                traces += [self._scored(read_trace(search, nodes)) for search in searches]
        return traces

    def _scored(self, result: Result | None) -> Result:
        if result is None:
            raise EngineCrashed(f"The engine {self.path} ended a search without a score.")
        return result

    @contextmanager
    def _running(self) -> Iterator[EngineProcess]:
        try:
            yield self._process or self._start()
        except BaseException:  # Ctrl-C too: its unread output would be taken for the next answer
            self.close()
            raise

    def _start(self) -> EngineProcess:
        self._process = EngineProcess(self.path)
        try:
            answer = self._process.exchange("uci\n", "uciok", self._seconds()).splitlines()
        except (EngineCrashed, EngineTimedOut) as error:
            error.args = (
                f"{error} It never answered `uci`: check that --engine names a UCI chess engine, "
                "such as Stockfish, that is built for this CPU.",
            )
            raise
        names = [line.removeprefix("id name ") for line in answer if line.startswith("id name ")]
        name = printable(names[0].strip()) if names else "engine"
        defaults = {found[1]: found[2] or "" for line in answer if (found := _OPTION.match(line))}
        self._introduction = Introduction(name, defaults)
        self._options = dict(defaults)
        return self._process

    def _set(self, option: str, value: str, needed: bool = False) -> str:
        """The command that sets an option, or "" if the engine lacks it or has that value."""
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
        if self._fixed_timeout:
            return self._fixed_timeout
        if limit is None:
            return _PATIENCE_SECONDS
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


def _position_command(position: UciPosition) -> str:
    moves = " ".join(("", *position.moves))
    if not (_FEN.fullmatch(position.start_fen) and _MOVES.fullmatch(moves)):
        raise ValueError(f"not a FEN and UCI moves: {position!r}")
    return f"position fen {position.start_fen}{' moves' if moves else ''}{moves}\n"


def _go_command(limit: Limit, among: Sequence[str] = ()) -> str:
    depth = f" depth {limit.depth:d}" if limit.depth else ""
    nodes = f" nodes {limit.nodes:d}" if limit.nodes else ""
    moves = f" searchmoves {' '.join(among)}" if among else ""  # Stockfish wants these last
    return f"go{depth}{nodes}{moves}\n"
