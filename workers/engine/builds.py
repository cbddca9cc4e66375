"""Stockfish's builds for each kind of CPU, and which of them this one runs best."""

import functools
import platform
import re
import subprocess
import sys
from pathlib import Path

_CPU_INFO = Path("/proc/cpuinfo")
# Stockfish's `ARCH` names, fastest first, with the CPU flags that each needs.
_X86_64 = {
    "x86-64-vnni512": {"avx512vnni", "avx512dq", "avx512f", "avx512bw", "avx512vl", "bmi2"},
    "x86-64-avx512": {"avx512f", "avx512bw", "bmi2"},
    "x86-64-bmi2": {"avx2", "bmi2"},
    "x86-64-avx2": {"avx2"},
    "x86-64-sse41-popcnt": {"sse41", "popcnt"},
    "x86-64": set(),
}
_ARM = {"armv8-dotprod": {"asimddp"}, "armv8": set()}
_APPLE_SILICON = "apple-silicon"
BUILDS = (*_X86_64, *_ARM, _APPLE_SILICON)
# Between them, these run on nearly any server, and the first nearly as fast as its own build.
PORTABLE_BUILDS = ("x86-64-avx2", "x86-64-sse41-popcnt", "armv8")
# These AMD families have BMI2, but so slowly that the build without it is faster.
_SLOW_BMI2 = re.compile(r"AuthenticAMD\s+cpu family\s*: (?:21|23)\n")


@functools.cache
def builds_for_this_cpu() -> tuple[str, ...]:
    """Fastest first. Empty for a CPU that Stockfish has no special build for."""
    machine = platform.machine().lower()
    if sys.platform == "darwin" and machine == "arm64":
        return (_APPLE_SILICON,)
    builds = {"x86_64": _X86_64, "amd64": _X86_64, "aarch64": _ARM}.get(machine, {})
    flags = _cpu_flags()
    return tuple(build for build, needed in builds.items() if needed <= flags)


def release_file(build: str) -> str:
    """The name of a build among the files of an official release."""
    if build == _APPLE_SILICON:
        return "stockfish-macos-m1-apple-silicon.tar"
    if sys.platform == "darwin":  # which has none for AVX-512
        return f"stockfish-macos-{'x86-64-bmi2' if '512' in build else build}.tar"
    return f"stockfish-{'android' if build in _ARM else 'ubuntu'}-{build}.tar"


def _cpu_flags() -> set[str]:
    if sys.platform == "darwin":
        keys = ("machdep.cpu.features", "machdep.cpu.leaf7_features")
        text = subprocess.run(["sysctl", "-n", *keys], capture_output=True, text=True).stdout
    else:
        text = _CPU_INFO.read_text() if _CPU_INFO.exists() else ""
    flags = set(re.sub(r"[_.]", "", text.lower()).split())
    return flags - {"bmi2"} if _SLOW_BMI2.search(text) else flags
