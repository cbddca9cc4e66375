"""The chaos script's hosts are really apart, and its cuts really cut."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.harness.network import Network

PROBE = """
import json, socket, subprocess, sys
from tests.harness.network import BROKER_ADDRESS, STORE_ADDRESS, Network, restart_in_own_network

restart_in_own_network()
network = Network(workers=1)
[worker], seen = network.workers, {}
servers = [socket.create_server((address, 0)) for address in (BROKER_ADDRESS, STORE_ADDRESS)]

def reached_from(host):
    connect = "import socket; socket.create_connection({}, timeout=1.5)"
    commands = [[sys.executable, "-c", connect.format(each.getsockname())] for each in servers]
    return [subprocess.run(host.prefix + each).returncode == 0 for each in commands]

seen["name"] = subprocess.check_output([*worker.prefix, "hostname"], text=True).strip()
worker.block(STORE_ADDRESS)
seen["blocked"] = reached_from(worker)
worker.unblock(STORE_ADDRESS)
worker.unplug()
seen["unplugged"], seen["other host"] = reached_from(worker), reached_from(network.coordinator)
worker.plug_in()
seen["mended"] = reached_from(worker)
network.close()
print(json.dumps(seen))
"""


@pytest.mark.slow
def test_a_cut_takes_one_host_from_one_server_or_from_both():
    if not all(map(shutil.which, ("ip", "unshare", "nsenter"))):
        pytest.skip("network namespaces need iproute2 and util-linux")
    if subprocess.run(["unshare", "--net", "true"]).returncode:
        pytest.skip("network namespaces need root")
    root = Path(__file__).parents[2]
    done = subprocess.run([sys.executable, "-c", PROBE], cwd=root, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout) == {
        "name": "worker1",
        "blocked": [True, False],
        "unplugged": [False, False],
        "other host": [True, True],
        "mended": [True, True],
    }


def test_it_refuses_to_change_the_machines_own_network(monkeypatch):
    monkeypatch.setattr(subprocess, "run", lambda *_, **__: pytest.fail("it ran a command"))
    with pytest.raises(RuntimeError, match="own network"):
        Network(workers=1)
