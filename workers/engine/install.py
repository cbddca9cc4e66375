"""`plymill engine install`: getting Stockfish 17.1 for this CPU, checking it, and putting it in
place. Everything happens in a scratch folder, and only an engine that passes the probe leaves it.
"""

import io
import logging
import os
import re
import shutil
import tarfile
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import msgspec

from plymill.base.errors import PlymillError, UsageError
from plymill.base.plaintext import printable
from plymill.base.retry import Patience
from plymill.base.userpath import user_path
from plymill.pipeline.ingest.download import Download, is_remote, probe
from plymill.schemas.analysis import EngineIdentity, slug
from plymill.workers.engine import compiling
from plymill.workers.engine.builds import PORTABLE_BUILDS, builds_for_this_cpu, release_file
from plymill.workers.engine.discovery import probed

STOCKFISH = EngineIdentity(
    "Stockfish 17.1", "nn-1c0000000000.nnue nn-37f18f62d772.nnue", "bc95a26d2574"
)
RELEASE = "https://github.com/official-stockfish/Stockfish/releases/download/sf_17.1"
# A release file has 80 MB, and unpacks to as much.
_MAX_BYTES = 2**30
_ABANDONED_SECONDS = 3600

log = logging.getLogger(__name__)


class Installed(msgspec.Struct, frozen=True):
    """The engine that was installed."""

    path: str
    """Where its program is."""
    name: str
    """The name that it gives itself."""
    probe: str
    """A digest of two short searches, which [identifies the engine](search.md#reproducibility)."""
    build: str | None
    """The CPU architecture that it was built for; null for a program given with `--from`."""
    already_there: bool
    """Whether it had been installed before."""


def install_stockfish(folder: Path, mirror: str | None, *, portable: bool) -> Installed:
    """Build it on Debian, unless a mirror of the release is named; elsewhere download it."""
    if mirror and not is_remote(mirror):
        raise UsageError("--mirror takes a URL. To install a file, give it to --from.")
    compiles = not mirror and compiling.is_debian()
    with _scratch(folder) as scratch:
        for build in _builds(portable):
            target = folder / f"{slug(STOCKFISH.name)}-{build}"
            already_there = _is_intact(target)
            if already_there:
                target.touch()  # the latest is the default
                continue
            if compiles:
                compiling.require_tools()
                source = _unpacked(compiling.fetch_source(scratch), scratch / build)
                program = compiling.compile_stockfish(source, build)
            else:
                base, mark, query = (mirror or RELEASE).partition("?")
                url = f"{base.rstrip('/')}/{release_file(build)}{mark}{query}"
                archive = _download(url, scratch / release_file(build))
                program = _program_in(_unpacked(archive, scratch / build))
            if (identity := _identity(program)) != STOCKFISH:
                raise PlymillError(
                    f"The result is {identity}, not {STOCKFISH}, so it was not installed. "
                    "To install it anyway, give its file or URL to --from."
                )
            _put(program, target)
    return Installed(str(target), STOCKFISH.name, STOCKFISH.probe, build, already_there)


def install_given(folder: Path, given: str) -> Installed:
    """Install an engine from a file or URL: a program, an archive that holds one, or an archive of
    the source.
    """
    if "://" in given and not is_remote(given):
        raise UsageError("--from takes a file, or an http://, https:// or s3:// address.")
    with _scratch(folder) as scratch:
        program, build = scratch / "given", None
        if is_remote(given):
            _download(given, program)
        else:
            _copy(user_path(given), program)
        if tarfile.is_tarfile(program):
            unpacked = _unpacked(program, scratch / "unpacked")
            if not _programs(unpacked) and compiling.makefile_in(unpacked):
                compiling.require_tools()
                [build] = _builds(portable=False)
                program = compiling.compile_stockfish(unpacked, build)
            else:
                program = _program_in(unpacked)
        identity = _identity(program)
        suffix = build if identity == STOCKFISH and build else identity.probe
        target = folder / f"{slug(identity.name)}-{suffix}"
        _put(program, target)
    if identity != STOCKFISH:
        log.warning("This is %s, not %s. It is now the default anyway.", identity, STOCKFISH)
    return Installed(str(target), identity.name, identity.probe, build, already_there=False)


def _builds(portable: bool) -> list[str]:
    """Slowest first, since the latest to be installed is the default."""
    if not (builds := builds_for_this_cpu()):
        raise PlymillError(
            "plymill knows no build of Stockfish for this CPU. Get one from your package manager, "
            "or give a program to --from."
        )
    fallbacks = [build for build in builds[1:] if portable and build in PORTABLE_BUILDS]
    return [*reversed(fallbacks), builds[0]]


@contextmanager
def _scratch(folder: Path) -> Iterator[Path]:
    """A temporary folder beside the engines: /tmp may be small or forbid running programs."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for abandoned in folder.glob(".install-*"):  # by an install that was killed
            if time.time() - abandoned.stat().st_mtime > _ABANDONED_SECONDS:
                shutil.rmtree(abandoned, ignore_errors=True)
        scratch = tempfile.TemporaryDirectory(prefix=".install-", dir=folder)
    except OSError as error:
        raise PlymillError(
            f"Cannot write to {folder}: {error.strerror}. Name another folder with --dir."
        ) from error
    with scratch as name:
        yield Path(name)


def _is_intact(target: Path) -> bool:
    try:
        return probed(str(target)).identity == STOCKFISH
    except (PlymillError, OSError):
        return False


def _download(url: str, file: Path) -> Path:
    remote, _ = probe(url, 1, Patience())
    log.info("Downloading %s.", printable(remote.name))
    with io.BufferedReader(Download(remote, 0)) as stream, file.open("wb") as copy:
        while chunk := stream.read(2**20):
            _refuse_if_too_large(max(remote.size or 0, copy.tell()), remote.name)
            copy.write(chunk)
    return file


def _copy(file: Path, copy: Path) -> None:
    if not file.is_file():
        raise UsageError(f"{file} is not a file. Give --from a program, a tar archive or a URL.")
    _refuse_if_too_large(file.stat().st_size, str(file))
    shutil.copyfile(file, copy)


def _refuse_if_too_large(size: int, name: str) -> None:
    if size > _MAX_BYTES:
        raise PlymillError(f"{printable(name)} holds over 1 GiB, so it is not Stockfish.")


def _unpacked(archive: Path, folder: Path) -> Path:
    try:
        with tarfile.open(archive) as tar:
            size = 0
            for member in tar:
                size += member.size
                _refuse_if_too_large(size, "The archive")
                _extract(tar, member, folder)
    except (tarfile.TarError, EOFError) as error:
        raise PlymillError(
            f"The archive cannot be unpacked ({error}). Download it again."
        ) from error
    return folder


def _extract(tar: tarfile.TarFile, member: tarfile.TarInfo, folder: Path) -> None:
    """Plain files only. Debian 12's Python is too old for tarfile's `data` filter."""
    file = (folder / member.name).resolve()
    if not file.is_relative_to(folder.resolve()):
        raise tarfile.TarError(f"{member.name!r} lies outside it")
    if member.isfile() and (content := tar.extractfile(member)):
        file.parent.mkdir(parents=True, exist_ok=True)
        with file.open("wb") as copy:
            shutil.copyfileobj(content, copy)
        file.chmod(0o644 | member.mode & 0o111)


def _programs(folder: Path) -> list[Path]:
    """An official release holds the source too, and one program named after its build."""
    files = folder.rglob("[Ss]tockfish*")
    return [file for file in files if file.is_file() and not re.search(r"\.[a-z]+$", file.name)]


def _program_in(folder: Path) -> Path:
    if len(programs := _programs(folder)) != 1:
        raise PlymillError(
            f"The archive holds {len(programs)} programs named stockfish, not one. "
            "Unpack it, and give the engine itself to --from."
        )
    return programs[0]


def _identity(program: Path) -> EngineIdentity:
    program.chmod(0o755)
    try:
        return probed(str(program)).identity
    except UsageError:
        raise
    except PlymillError as error:
        cause = str(error).replace(f" {program}", "").partition(". ")[0]
        raise PlymillError(
            f"{cause}, so nothing was installed. It must be a UCI chess engine for this system "
            "and CPU, or a tar archive of one."
        ) from error


def _put(program: Path, target: Path) -> None:
    """Move it by renaming, so that a worker never sees half a file, even after a power cut."""
    with program.open("rb") as file:
        os.fsync(file.fileno())
    program.touch()
    program.replace(target)
