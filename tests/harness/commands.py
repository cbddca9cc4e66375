"""Running `plymill` commands in processes of their own, without importing it each time.

Starting Python and importing the libraries takes longer than most commands of the tests. So a fork
server imports them once. Each command is forked from it, with its own folder, variables and pipes.
"""

import functools
import multiprocessing
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

PLYMILL = [sys.executable, "-m", "plymill"]


@functools.cache
def _context():
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["tests.harness.preloaded"])
    return context


def _command(arguments, folder, variables, pipes):
    from plymill.cli.main import main

    os.chdir(folder)
    os.environ.clear()
    os.environ.update(variables)
    sys.stdin.close()  # it may hold any of the three numbers
    for number, pipe in enumerate(pipes):
        os.dup2(pipe.fileno(), number)
        pipe.close()
    sys.stdin = open(0, closefd=False)  # noqa: SIM115
    sys.argv = ["plymill", *arguments]
    main()


def _read(pipe):
    with pipe, open(pipe.fileno(), closefd=False) as stream:
        return stream.read()


def run_plymill(arguments, env, cwd=None, input=None, **options):
    """Do what `subprocess.run` does, with the output as text. Other options start a new Python."""
    if options or input is not None:
        command = [*PLYMILL, *arguments]
        options |= {"env": env, "cwd": cwd, "input": input}
        return subprocess.run(command, capture_output=True, text=True, **options)
    context = _context()
    (stdin, unused), *outputs = (context.Pipe(duplex=False) for _ in range(3))
    pipes = [stdin, *(writer for _, writer in outputs)]
    folder = os.path.abspath(cwd or ".")  # noqa: PTH100
    process = context.Process(target=_command, args=(arguments, folder, env, pipes))
    process.start()
    for pipe in (unused, *pipes):
        pipe.close()
    with ThreadPoolExecutor(2) as readers:
        stdout, stderr = readers.map(_read, (reader for reader, _ in outputs))
    process.join()
    return subprocess.CompletedProcess(arguments, process.exitcode, stdout, stderr)
