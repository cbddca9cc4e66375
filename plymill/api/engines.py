"""`plymill engine`: installing Stockfish, and listing the engines of this host."""

import re
import signal
from pathlib import Path

import msgspec

from plymill.api.keywords import read_options, takes
from plymill.base.errors import PlymillError, UsageError
from plymill.base.userpath import user_path
from plymill.schemas.host_options import (
    InstallOptions,
)
from plymill.workers.engine.builds import builds_for_this_cpu
from plymill.workers.engine.discovery import (
    FoundEngine,
    candidates,
    engine_folder,
    named_engine,
    probed,
)
from plymill.workers.engine.install import STOCKFISH, Installed, install_given, install_stockfish
from plymill.workers.engine.uci import Engine
from plymill.workers.model.modelfile import shipped_model


class ListedEngine(msgspec.Struct, frozen=True):
    """One engine on this host."""

    path: str
    """Where its program is."""
    installed: bool
    """Whether plymill installed it."""
    default: bool = False
    """Whether commands use it for a new analysis."""
    name: str | None = None
    """The name that it gives itself; null if it does not work."""
    probe: str | None = None
    """A digest of two short searches, which [identifies the engine](search.md#reproducibility)."""
    has_model: bool = False
    """Whether the shipped model was fitted with it. Other engines use that model too."""
    problem: str | None = None
    """Why it does not work on this host, if it does not."""


class EngineList(msgspec.Struct, frozen=True):
    """The engines on this host."""

    engines: list[ListedEngine]
    """In the order in which commands prefer them."""


@takes(InstallOptions)
def install_engine(**keywords: object) -> Installed:
    """Install Stockfish, or the engine that is given, as `plymill engine install` does."""
    options = read_options(InstallOptions, keywords)
    target = user_path(options.folder).absolute() if options.folder else engine_folder()
    # So that these too end the compiler and remove the scratch folder.
    for number in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) is not signal.SIG_IGN:
            signal.signal(number, signal.default_int_handler)
    if options.given:
        return install_given(target, options.given)
    return install_stockfish(target, options.mirror, portable=options.portable)


def is_found_by_default(installed: Installed) -> bool:
    return engine_folder().resolve() == Path(installed.path).parent.resolve()


def list_engines(named: str | None) -> list[ListedEngine]:
    """List the engines in the order in which commands prefer them. A named one comes first."""
    listed: list[ListedEngine] = []
    for path, installed in ([(named_engine(named), False)] if named else []) + candidates():
        try:
            identity = probed(path).identity
        except UsageError:
            raise
        except (PlymillError, OSError) as error:
            listed.append(ListedEngine(path, installed, problem=str(error)))
            continue
        default = not any(engine.default for engine in listed)
        has_model = identity == shipped_model().engine
        listed.append(
            ListedEngine(path, installed, default, identity.name, identity.probe, has_model)
        )
    return listed


def install_advice(engine: FoundEngine) -> str | None:
    """Say why `plymill engine install` would give a better engine, or return None."""
    command = "`plymill engine install`"
    if engine.identity != STOCKFISH:
        return (
            f"{command} gets {STOCKFISH.name} for this CPU, with which the presets were tuned. A "
            "lake's existing analyses go on with the engine that began them."
        )
    with Engine(engine.path) as running:
        settings = re.search(r"Compilation settings.*", running.describe_build())
    # What lies beyond AVX2 gains only a few percent.
    if settings and "AVX2" not in settings[0] and "x86-64-avx2" in builds_for_this_cpu():
        return (
            f"This build does not use the CPU's AVX2 instructions. {command} gets one that gives "
            "the same rows in little more than half the time."
        )
    return None
