"""Timing a command with all of its descendants, and naming the hardware."""

import os
import platform
import subprocess
import sys
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

PLYMILL = (sys.executable, "-m", "plymill")


@dataclass(frozen=True)
class Measured:
    wall_seconds: float
    cpu_seconds: float  # of the command and every descendant that was waited for
    peak_megabytes: float  # of the largest single process
    output: str


def measure(command: Sequence[object], **options: Any) -> Measured:
    """Run a command to its end. `options` are those of `subprocess.Popen`."""
    started, words = time.perf_counter(), list(map(str, command))
    with subprocess.Popen(words, stdout=subprocess.PIPE, text=True, **options) as process:
        output = process.stdout.read() if process.stdout else ""
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, process.args)
    peak_bytes = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    cpu_seconds = usage.ru_utime + usage.ru_stime
    return Measured(time.perf_counter() - started, cpu_seconds, peak_bytes / 1e6, output)


def hardware() -> str:
    info = Path("/proc/cpuinfo")
    lines = info.read_text().splitlines() if info.exists() else []
    names = [line.split(":")[1].strip() for line in lines if line.startswith("model name")]
    return f"{os.cpu_count()} cores of {names[0] if names else platform.machine()}"
