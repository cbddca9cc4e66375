"""A signal that lands inside a query comes out of DuckDB as a plain RuntimeError."""

import signal
import subprocess
import sys

import pytest

from plymill.base.stopping import stop_on_signals

CHILD = """
import signal
from plymill.pipeline.lake.staging import StagingArea
from plymill.workers import local_child

def query(*_):
    try:
        signal.raise_signal(signal.SIGTERM)
    except SystemExit:
        raise RuntimeError("Query interrupted") from None

StagingArea.has_result = query
local_child.main()
"""


def test_a_child_that_is_ended_in_mid_query_leaves_without_a_word(tmp_path):
    command = [sys.executable, "-c", CHILD, f'{{"lake": "{tmp_path}"}}']
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, bufsize=0, process_group=0, **pipes) as child:
        child.stdin.write(b'{"area": "a", "id": "1"}\n')
        assert (child.stdout.readline(), child.wait()) == (b"", 0)


def test_a_second_ctrl_c_in_mid_query_is_still_an_interrupt():
    with pytest.raises(KeyboardInterrupt), stop_on_signals():
        signal.raise_signal(signal.SIGINT)
        try:
            signal.raise_signal(signal.SIGINT)
        except KeyboardInterrupt:
            raise RuntimeError("Query interrupted") from None
