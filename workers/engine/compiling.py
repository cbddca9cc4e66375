"""Fetching Stockfish's source through apt, and compiling it."""

import contextlib
import hashlib
import logging
import os
import platform
import shutil
import signal
import subprocess
from pathlib import Path

from plymill.base.cores import core_count
from plymill.base.errors import PlymillError
from plymill.base.plaintext import printable, shown_url

# Debian 13's source package, which is 17.1 despite its name, and holds both networks.
_SOURCE = "pool/main/s/stockfish/stockfish_17.orig.tar.gz"
_SOURCE_SHA256 = "d4472666e7121c5f167eac4358b9e3fd41f2694c451ee552eb2e18cdf3583da2"
# Downloads with apt's own proxies and credentials, but needs neither root nor a `deb-src` line.
_APT_HELPER = "/usr/lib/apt/apt-helper"
_SUITE_ALIASES = ("oldoldstable", "oldstable", "stable", "testing", "unstable", "sid")
_TOOLS = {"g++": "g++", "make": "make", "strip": "binutils"}  # and their packages

log = logging.getLogger(__name__)


def is_debian() -> bool:
    return _os_release().get("ID") == "debian"


def require_tools() -> None:
    if missing := [tool for tool in _TOOLS if not shutil.which(tool)]:
        packages = " ".join(_TOOLS[tool] for tool in missing)
        raise PlymillError(
            f"Building Stockfish needs {' and '.join(missing)}. Run `sudo apt install {packages}` "
            "and try again, or give an official release file to --from."
        )


def fetch_source(folder: Path) -> Path:
    """The archive, from the first of this machine's Debian mirrors that has it intact."""
    archive, cause = folder / Path(_SOURCE).name, "apt's sources name no Debian mirror"
    if archive.exists():
        return archive
    for mirror in _debian_mirrors():
        log.info("Downloading Stockfish's source from %s.", shown_url(mirror))
        failure = _run([_APT_HELPER, "download-file", f"{mirror}{_SOURCE}", str(archive)], folder)
        if not failure and hashlib.sha256(archive.read_bytes()).hexdigest() == _SOURCE_SHA256:
            return archive
        cause = failure or f"the file at {mirror} has another SHA-256"
        cause = cause.replace(mirror, shown_url(mirror))
        archive.unlink(missing_ok=True)
    raise PlymillError(
        f"Cannot get Stockfish's source: {cause}. Check that `apt-get update` "
        "works, or give an official release file to --from."
    )


def makefile_in(folder: Path) -> Path | None:
    return next(folder.rglob("src/Makefile"), None)


def compile_stockfish(source: Path, build: str) -> Path:
    makefile = makefile_in(source)
    assert makefile
    log.info("Compiling Stockfish for %s. This takes about two minutes.", build)
    for target in ("profile-build", "strip"):
        command = ["make", f"--jobs={core_count()}", target, f"ARCH={build}"]
        if failure := _run(command, makefile.parent):
            raise PlymillError(
                f"Stockfish did not compile: {failure}. It needs 2 GB of memory and 1 GB of disk. "
                "An official release file, given to --from, needs no compiler."
            )
    return makefile.parent / "stockfish"


def _os_release() -> dict[str, str]:
    try:
        return platform.freedesktop_os_release()
    except OSError:
        return {}


def _debian_mirrors() -> list[str]:
    """List the mirrors that serve the system's own suite.

    It works even if apt has fetched no lists yet.
    """
    query = ["apt-get", "indextargets", "--no-release-info", "--format", "$(RELEASE) $(REPO_URI)"]
    targets = subprocess.run(query, capture_output=True, text=True).stdout.splitlines()
    suites = (_os_release().get("VERSION_CODENAME"), *_SUITE_ALIASES)
    pairs = (target.partition(" ") for target in targets)
    return list(dict.fromkeys(mirror for suite, _, mirror in pairs if suite in suites))


def _run(command: list[str], folder: Path) -> str | None:
    """Run a command. Returns None, or the end of its error output if it fails.

    If we are interrupted, all of its processes are killed.
    """
    # Stockfish's Makefile reads these variables, so the caller's could change or break the build.
    build_variables = ("MAKEFLAGS", "MAKELEVEL", "CXX", "CXXFLAGS", "LDFLAGS", "COMP", "ARCH")
    with subprocess.Popen(
        command,
        cwd=folder,
        env={name: value for name, value in os.environ.items() if name not in build_variables},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
        errors="replace",
        process_group=0,
    ) as process:
        try:
            _, errors = process.communicate()
        except BaseException:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            raise
    if not process.returncode:
        return None
    return printable(" ".join(errors.splitlines()[-3:]).rstrip(".")) or "it gave no reason"
