"""Retrying a game's searches after a crash or a hang, on the engine that the analysis names."""

import logging
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

from plymill.base.errors import PlymillError
from plymill.schemas.analysis import EngineIdentity
from plymill.workers.engine.identity import identify
from plymill.workers.engine.uci import Engine, EngineCrashed, EngineTimedOut
from plymill.workers.model.scale import Scale, scale_of

_log = logging.getLogger(__name__)
Result = TypeVar("Result")

# Failures of one kind in one game before giving up. Kills from outside say nothing about the game
# or the engine, so they are limited only to keep a host that is out of memory from looping.
_ATTEMPTS = {"crash": 3, "timeout": 3, "failed check": 3, "kill": 10}


@dataclass(frozen=True)
class CrashesEngine:
    """The result for a game that crashes a healthy engine every time."""

    detail: str


class CheckedEngine:
    """An engine whose every process passes the probe before it searches a game."""

    def __init__(self, engine: Engine, identity: EngineIdentity) -> None:
        self._engine = engine
        self._identity = identity
        self._checked = False

    def attempt(self, game_id: str, searches: Callable[[], Result]) -> Result | CrashesEngine:
        """Run a game's `searches`, which begin with `new_game`; after a failure, from the start.

        Raises `EngineTimedOut` or `EngineCrashed` when the host or the engine is at fault.
        """
        failures: Counter[str] = Counter()
        while True:
            try:
                self._check()
                return searches()
            except (EngineCrashed, EngineTimedOut) as error:
                kind = self._kind_of(error)
                self._checked = False
                failures[kind] += 1
                if failures[kind] < _ATTEMPTS[kind]:
                    _log.warning("%s Starting game %s again on a new one.", error, game_id)
                    continue
                if kind != "crash":
                    raise
                self._check()
                return CrashesEngine(f"{error} It did so {failures[kind]} times on this game.")

    def scale(self) -> Scale:
        """Measure the engine's centipawn scale. A crash here is no game's fault, so it raises."""
        scale = self.attempt("scale", lambda: scale_of(self._engine, self._identity))
        if isinstance(scale, CrashesEngine):
            raise EngineCrashed(
                f"The engine {self._engine.path} crashes while its centipawn scale is measured. "
                "Name another with --engine."
            )
        return scale

    def _kind_of(self, error: EngineCrashed | EngineTimedOut) -> str:
        if isinstance(error, EngineTimedOut):
            return "timeout"
        if error.from_outside:
            return "kill"
        return "crash" if self._checked else "failed check"

    def _check(self) -> None:
        if self._checked:
            return
        found = identify(self._engine)
        if found != self._identity:
            self._engine.close()  # so that the right binary is picked up once it is back
            raise PlymillError(
                f"This work needs {self._identity}, but {self._engine.path} is {found}. "
                "Name the right engine with --engine."
            )
        self._checked = True
