"""Finding this host's engines: those that plymill has installed, and the system's Stockfish."""

import contextlib
import functools
import logging
import os
import shutil
from collections.abc import Iterator
from pathlib import Path

import msgspec

from plymill.base.errors import PlymillError, UsageError
from plymill.base.userpath import data_folder, user_path
from plymill.schemas.analysis import EngineIdentity
from plymill.workers.engine.builds import BUILDS, builds_for_this_cpu
from plymill.workers.engine.identity import identify
from plymill.workers.engine.uci import Engine

# Where Debian and Homebrew put Stockfish; cron and systemd have none of them on PATH.
_USUAL_FOLDERS = (
    "/usr/games",
    "/usr/local/games",
    "/opt/homebrew/bin",
    "/usr/local/bin",
    "/home/linuxbrew/.linuxbrew/bin",
)

log = logging.getLogger(__name__)


class EngineNotFoundError(PlymillError):
    """This host has no engine, and none was named."""


class FoundEngine(msgspec.Struct, frozen=True):
    path: str
    identity: EngineIdentity
    installed: bool = False  # by `plymill engine install`
    stamp: tuple[int, ...] = ()  # changes when the file is replaced


def engine_folder() -> Path:
    """Where `plymill engine install` puts engines, and where every command looks."""
    given = os.environ.get("PLYMILL_ENGINE_DIR")
    return user_path(given).absolute() if given else data_folder() / "engines"


def find_engine(path: str | None) -> FoundEngine:
    """The engine that was named, or else this host's default."""
    return next(find_engines(path))


def find_engines(path: str | None) -> Iterator[FoundEngine]:
    """The engine that was named, or else all that work here, the default first.

    Each is probed only when the caller asks for it. Raises `EngineNotFoundError` if none works.
    """
    if path:
        yield probed(named_engine(path))
        return
    found, failure = False, None
    for candidate, installed in candidates():
        try:
            engine = probed(candidate, installed)
        except UsageError:
            raise
        except (PlymillError, OSError) as error:
            failure = error
            _warn_once(f"Passing over {candidate}. {error}")
            continue
        found = True
        yield engine
    if not found:
        cause = f"No engine here works. {failure}" if failure else "Stockfish was not found."
        raise EngineNotFoundError(
            f"{cause} Install it with `plymill engine install`, or name one with --engine PATH."
        )


def candidates() -> list[tuple[str, bool]]:
    """Paths, each with whether plymill installed it: the latest first, and the system's last."""
    unfit = tuple(f"-{build}" for build in BUILDS if build not in builds_for_this_cpu())
    installed = []
    # A service may have no home folder, or one that it cannot read.
    with contextlib.suppress(OSError, UsageError):
        for file in engine_folder().glob("[!.]*"):
            # An image or a shared home folder may hold builds for other CPUs.
            if file.is_file() and os.access(file, os.X_OK) and not file.name.endswith(unfit):
                installed.append((file.stat().st_mtime_ns, str(file)))
    paths = [(path, True) for _, path in sorted(installed, reverse=True)]
    if system_engine := _which("stockfish"):
        paths.append((system_engine, False))
    return paths


def named_engine(path: str) -> str:
    """Return the absolute path of the engine that the user named.

    Whether it speaks UCI shows when it is probed.
    """
    wanted = os.path.expanduser(path)  # noqa: PTH111 - Path drops a leading ./
    if found := _which(wanted) or _which(str(Path(wanted).absolute())):
        return found
    if Path(wanted).is_dir():
        raise PlymillError(f"The engine {path} is a folder. Give --engine the executable itself.")
    if Path(wanted).exists():
        raise PlymillError(f"The engine {path} is not executable. Run `chmod +x` on it.")
    raise PlymillError(
        f"The engine {path} does not exist. Correct --engine, or leave it out and run "
        "`plymill engine install`."
    )


def probed(path: str, installed: bool = False) -> FoundEngine:
    status = Path(path).stat()
    stamp = (status.st_ino, status.st_size, status.st_mtime_ns)
    return FoundEngine(path, _identity(path, stamp), installed, stamp)


@functools.cache
def _identity(path: str, _stamp: tuple[int, ...]) -> EngineIdentity:
    with Engine(path) as engine:
        return identify(engine)


def _which(program: str) -> str | None:
    folders = os.pathsep.join([os.environ.get("PATH", os.defpath), *_USUAL_FOLDERS])
    found = shutil.which(program, path=folders)
    return str(Path(found).absolute()) if found else None


@functools.cache
def _warn_once(message: str) -> None:
    log.warning("%s", message)
