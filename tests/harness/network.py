"""Several hosts on one machine: Linux network namespaces, joined by a bridge. It needs root.

The namespaces have no names and no link to the machine's own network. So nothing outside can reach
their servers, and the kernel removes them when their last process ends.
"""

import os
import subprocess
import sys
from pathlib import Path

# The servers run beside the bridge. Each has its own address, so that a host can lose just one.
BROKER_ADDRESS, STORE_ADDRESS = "10.0.0.1", "10.0.0.2"
_FIRST_HOST = 10  # the last number of its address
_BRIDGE = "bridge"
_UNUSED_MAC_ADDRESS = "02:00:00:00:00:99"
_OUTER_NETWORK = "CHAOS_OUTER_NETWORK"


def restart_in_own_network() -> None:
    """Replace this program by a copy in a new network namespace. In that copy, it returns."""
    if not _is_in_own_network():
        os.environ[_OUTER_NETWORK] = _network_id()
        os.execvp("unshare", ["unshare", "--net", sys.executable, *sys.orig_argv[1:]])


class Host:
    """Has its own name, address and network stack. Files and process ids are the machine's."""

    def __init__(self, name: str, number: int) -> None:
        self.name, self._link = name, f"host{number}"
        # This process keeps the namespaces alive. It ends with its input, so also when we die.
        self._keeper = subprocess.Popen(
            ["unshare", "--net", "--uts", "sh", "-c", "echo started && exec cat"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        if not self._keeper.stdout.readline():
            raise RuntimeError(f"could not make the namespaces of {name}")
        pid = str(self._keeper.pid)
        self.prefix = ["nsenter", "--target", pid, "--net", "--uts"]  # runs a command there
        _ip("link", "add", self._link, "type", "veth", "peer", "name", "eth0", "netns", pid)
        _ip("link", "set", self._link, "master", _BRIDGE, "up")
        self._run("hostname", name)
        self._run("ip", "address", "add", f"10.0.0.{number}/24", "dev", "eth0")
        self._run("ip", "link", "set", "eth0", "up")
        self._run("ip", "link", "set", "lo", "up")

    def unplug(self) -> None:
        """Packets vanish in both directions, and no connection is closed."""
        _ip("link", "set", self._link, "nomaster")

    def plug_in(self) -> None:
        _ip("link", "set", self._link, "master", _BRIDGE)

    def block(self, address: str) -> None:
        """Packets to this one server vanish."""
        entry = (address, "lladdr", _UNUSED_MAC_ADDRESS, "dev", "eth0")
        self._run("ip", "neighbour", "replace", *entry)

    def unblock(self, address: str) -> None:
        self._run("ip", "neighbour", "delete", address, "dev", "eth0")

    def close(self) -> None:
        self._keeper.communicate()

    def _run(self, *command: str) -> None:
        subprocess.run([*self.prefix, *command], check=True)


class Network:
    """A host for the coordinator and one for each worker. Call `restart_in_own_network` first."""

    def __init__(self, workers: int) -> None:
        if not _is_in_own_network():
            raise RuntimeError("this would change the machine's own network")
        _ip("link", "set", "lo", "up")
        # Without an address of its own, a bridge's would change as hosts are unplugged.
        _ip("link", "add", _BRIDGE, "address", "02:00:00:00:00:01", "type", "bridge")
        for address in (BROKER_ADDRESS, STORE_ADDRESS):
            _ip("address", "add", f"{address}/24", "dev", _BRIDGE)
        _ip("link", "set", _BRIDGE, "up")
        names = ["coordinator", *(f"worker{number}" for number in range(1, workers + 1))]
        self.hosts = [Host(name, number) for number, name in enumerate(names, _FIRST_HOST)]
        self.coordinator, *self.workers = self.hosts

    def close(self) -> None:
        for host in self.hosts:
            host.close()


def _is_in_own_network() -> bool:
    return _OUTER_NETWORK in os.environ and os.environ[_OUTER_NETWORK] != _network_id()


def _network_id() -> str:
    return str(Path("/proc/self/ns/net").readlink())


def _ip(*arguments: str) -> None:
    subprocess.run(["ip", *arguments], check=True)
