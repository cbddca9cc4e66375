"""Engines for faults and protocol corners. Each function writes an executable into `folder`.

    faulty_engine(tmp_path, stockfish, on="a2a3 h7h6", fault="crash")          # every time
    faulty_engine(tmp_path, stockfish, on="a2a3 h7h6", fault="hang", times=1)  # then healthy
    other_engine(tmp_path, stockfish, name="Stockfish 99")
    stretched_engine(tmp_path, stockfish, 2)
    canned_engine(tmp_path, ["info depth 1 score cp 7 pv e2e4", "bestmove e2e4"])

`commands_to(path)` is what an engine was sent, and `faults_of(path)` the pid behind each fault.
"""

import json
import os
import re
import resource
import shlex
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

SIGNALS = {"crash": signal.SIGSEGV, "kill": signal.SIGKILL, "terminate": signal.SIGTERM}
OPTIONS = (
    "Threads type spin default 1",
    "Hash type spin default 16",
    "MultiPV type spin default 1",
)


def faulty_engine(folder, stockfish, *, on, fault, times=None):
    """Real Stockfish, which fails at any command that contains `on`: always, or `times` times.

    `fault` is `crash`, `exit`, `hang`, or `kill` or `terminate` as if from outside. Healthy, it
    has Stockfish's identity.
    """
    return _write(folder, stockfish=stockfish, on=on, fault=fault, times=times)


def other_engine(folder, stockfish, *, name=None):
    """Stockfish under another name; or, without one, under its own but searching differently."""
    return _write(folder, stockfish=stockfish, name=name, skewed=name is None)


def stretched_engine(folder, stockfish, factor):
    """Stockfish under another name, with every centipawn score multiplied by `factor`."""
    return _write(folder, stockfish=stockfish, name=f"Stockfish x{factor}", stretch=factor)


def canned_engine(folder, answer, *, on=None, fault=None, name="Canned", newline="\n"):
    """An engine that answers every `go` with the lines of `answer`."""
    return _write(folder, answer=answer, on=on, fault=fault, name=name, newline=newline)


def commands_to(engine):
    return _lines_of(f"{engine}.commands")


def faults_of(engine):
    return [int(pid) for pid in _lines_of(f"{engine}.faults")]


def _lines_of(file):
    return Path(file).read_text().splitlines() if Path(file).exists() else []


def _write(folder, **script):
    path = Path(folder) / f"engine-{len(list(Path(folder).glob('engine-*')))}"
    command = [sys.executable, "-IS", __file__, str(path), json.dumps(script)]
    path.write_text(f"#!/bin/sh\nexec {shlex.join(command)}\n")
    path.chmod(0o755)
    return str(path)


def _append(file, line):
    with Path(file).open("a") as stream:
        stream.write(f"{line}\n")


def _fail(fault):
    if fault == "hang":
        time.sleep(3600)
    if fault in SIGNALS:
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        os.kill(os.getpid(), SIGNALS[fault])
    sys.exit(1)


def _canned_answer(script, command):
    match command.split()[0]:
        case "uci":
            return [f"id name {script['name']}", *(f"option name {o}" for o in OPTIONS), "uciok"]
        case "isready":
            return ["readyok"]
        case "go" | "compiler":
            return script["answer"]
    return []


def _relay(script, command, real):
    if command == "uci" and script.get("name"):
        print(f"id name {script['name']}", flush=True)
    if command == "ucinewgame" and script.get("skewed"):
        command += "\nsetoption name MultiPV value 2"
    print(command, file=real.stdin, flush=True)


def _stretch(output, factor):
    for line in output:
        stretched = re.sub(r"cp (-?\d+)", lambda cp: f"cp {int(cp[1]) * factor}", line)
        print(stretched, end="", flush=True)


def _serve(path, script):
    real = None
    if "stockfish" in script:
        output = subprocess.PIPE if "stretch" in script else None
        real = subprocess.Popen(
            [script["stockfish"]], stdin=subprocess.PIPE, stdout=output, text=True
        )
        if output:
            arguments = (real.stdout, script["stretch"])
            threading.Thread(target=_stretch, args=arguments, daemon=True).start()
    for command in map(str.strip, sys.stdin):
        _append(f"{path}.commands", command)
        triggered = script.get("on") is not None and script["on"] in f"{command}\n"
        if triggered and (script.get("times") is None or len(faults_of(path)) < script["times"]):
            if real:
                real.kill()
                real.wait()
            _append(f"{path}.faults", os.getpid())
            _fail(script["fault"])
        if real:
            _relay(script, command, real)
        else:
            for line in _canned_answer(script, command):
                print(line, end=script["newline"], flush=True)


if __name__ == "__main__":
    _serve(sys.argv[1], json.loads(sys.argv[2]))
