"""Finding the engine, telling it from other engines, and noticing a slow build."""

import os
import re
import shutil
import sys
from pathlib import Path

from plymill.schemas.analysis import EngineIdentity, digest
from plymill.schemas.errors import PlymillError
from plymill.schemas.plaintext import printable
from plymill.workers.engine.search import Limit, Position
from plymill.workers.engine.uci import Engine

# Where Debian and Homebrew put Stockfish; cron and systemd have none of them on PATH.
_USUAL_FOLDERS = (
    "/usr/games",
    "/usr/local/games",
    "/opt/homebrew/bin",
    "/usr/local/bin",
    "/home/linuxbrew/.linuxbrew/bin",
)

# The probe is part of every analysis's name: changing it would orphan every graded game.
# A level middlegame and a rook ending, since some versions evaluate the two with different code.
_PROBE_POSITIONS = (
    Position("r1bq1rk1/pp2bppp/2n1pn2/3p4/2PP4/2N2N2/PP2BPPP/R1BQ1RK1 w - - 4 9"),
    Position("8/5pk1/R5p1/P6p/7P/6P1/r4PK1/8 b - - 2 41"),
)
_PROBE_LIMIT = Limit(depth=8, nodes=50_000)
_PROBE_HASH_MEGABYTES = 16

# Stockfish's x86-64 builds, fastest first: the CPU flag that one needs, and its download's name.
_BUILDS = (("bmi2", "x86-64-bmi2"), ("avx2", "x86-64-avx2"), ("sse4_1", "x86-64-sse41-popcnt"))
_CPU_INFO = Path("/proc/cpuinfo")


def find_engine(path: str | None) -> str:
    """The absolute path of the engine: the one given, else an installed Stockfish.

    Whether it speaks UCI shows when it is first used, as by `identify`.
    """
    folders = os.pathsep.join([os.environ.get("PATH", os.defpath), *_USUAL_FOLDERS])
    wanted = os.path.expanduser(path or "stockfish")  # noqa: PTH111 - Path drops a leading ./
    found = shutil.which(wanted, path=folders)
    if found or (path and (found := shutil.which(Path(wanted).absolute()))):
        return str(Path(found).absolute())
    install = "brew install stockfish" if sys.platform == "darwin" else "sudo apt install stockfish"
    if not path:
        raise PlymillError(
            f"Stockfish was not found. Install it with `{install}`, or name it with --engine PATH."
        )
    if Path(wanted).is_dir():
        raise PlymillError(f"The engine {path} is a folder. Give --engine the executable itself.")
    if Path(wanted).exists():
        raise PlymillError(f"The engine {path} is not executable. Run `chmod +x` on it.")
    raise PlymillError(
        f"The engine {path} does not exist. Correct --engine, or leave it out and install "
        f"Stockfish with `{install}`."
    )


def identify(engine: Engine) -> EngineIdentity:
    """Name the engine by what it says and how it searches. This clears its hash table."""
    introduction = engine.introduce()
    engine.new_game(hash_megabytes=_PROBE_HASH_MEGABYTES)
    outcomes = []
    for position in _PROBE_POSITIONS:
        result = engine.search(position, _PROBE_LIMIT)
        best = result.best
        outcomes.append([best.score.cp, best.score.mate, best.moves, result.nodes])
    networks = [
        printable(file)
        for option, file in sorted(introduction.defaults.items())
        if option.startswith("EvalFile") and file
    ]
    return EngineIdentity(introduction.name, " ".join(networks) or None, digest(outcomes, 12))


def faster_build_advice(path: str) -> str | None:
    """A sentence on the faster Stockfish build that this CPU could run, if there is one."""
    with Engine(path) as engine:
        name = engine.introduce().name
        settings = re.search(r"Compilation settings.*", engine.describe_build())
    if not settings or not _CPU_INFO.exists():
        return None
    used = set(settings[0].lower().replace("sse41", "sse4_1").split())
    if "avx2" in used:  # what lies beyond it gains a few percent, or loses on older AMD CPUs
        return None
    offered = set(_CPU_INFO.read_text().split())
    for flag, build in _BUILDS:
        if flag in offered and flag not in used:
            return (
                f"This build of {name} does not use the CPU's {flag.upper()} instructions. "
                f"The {build} build of the same version (https://stockfishchess.org/download/) "
                "gives the same rows sooner; name it with --engine."
            )
    return None
