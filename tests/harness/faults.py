"""The faults that the chaos script injects into a cluster."""

import contextlib
import json
import random
import signal
import time
from collections.abc import Callable, Sequence
from pathlib import Path

import psutil
import redis

from tests.harness.loopback import is_alive, send
from tests.harness.network import BROKER_ADDRESS, STORE_ADDRESS, Host, Network
from tests.harness.s3 import S3Server
from tests.harness.supervised import SupervisedCluster
from tests.harness.workload import DELETE, Workload

LONGEST_FREEZE_SECONDS = 7.0
# Longer than the time limit of a request to S3, so that the request fails and is repeated.
LONG_CUT_SECONDS = 35.0


class FaultyCluster(SupervisedCluster):
    def __init__(
        self,
        folder: Path,
        work: Workload,
        seed: float,
        s3: S3Server | None,
        network: Network | None,
    ) -> None:
        super().__init__(folder, work, bool(s3 or network), network)
        self._s3 = s3
        self._random = random.Random(seed)
        self._troubled_redis = False
        self._cut_off: set[Host] = set()

    # Each fault says whether it found a victim.

    def kill_engine(self) -> bool:
        return self._signal(signal.SIGKILL, self._descendants(depth=2))

    def hang_engine(self) -> bool:
        return self._signal(signal.SIGSTOP, self._descendants(depth=2))

    def kill_task_process(self) -> bool:
        return self._signal(signal.SIGKILL, self._descendants(depth=1))

    def kill_worker(self) -> bool:
        return self._signal(signal.SIGKILL, self._descendants(depth=0))

    def stop_worker(self) -> bool:
        return self._signal(signal.SIGTERM, self._descendants(depth=0))

    def freeze_worker(self) -> bool:
        return self._freeze(self._random.choice(self._workers).family())

    def kill_coordinator(self) -> bool:
        return self._signal(signal.SIGKILL, [each.process for each in self._coordinators])

    def freeze_coordinator(self) -> bool:
        return self._freeze([each.process for each in self._coordinators[:1]])

    def start_second_coordinator(self) -> bool:
        if len(self._coordinators) > 1:
            self.kill_coordinator()
        self._start_coordinator()
        return True

    def restart_redis(self) -> bool:
        return self._trouble_redis(self._redis.kill, self._redis.start)

    def freeze_redis(self) -> bool:
        return self._trouble_redis(self._redis.process.suspend, self._redis.process.resume)

    def fill_redis(self) -> bool:
        set_limit = self._redis.client.config_set
        return self._trouble_redis(
            lambda: set_limit("maxmemory", 1), lambda: set_limit("maxmemory", 0)
        )

    def flush_redis(self) -> bool:
        return not self._troubled_redis and bool(self._redis.client.flushall())

    def deliver_twice(self) -> bool:
        if self._troubled_redis:
            return False
        with contextlib.suppress(redis.RedisError):
            for queue, messages in self._redis.queues().items():
                return bool(self._redis.client.rpush(queue, messages[0]))
        return False

    def compact(self) -> bool:
        return self._start_command("compact")

    def verify(self) -> bool:
        return self._start_command("verify", "--drop-damaged")

    def delete_player(self) -> bool:
        return self._start_command(*DELETE)

    def export(self) -> bool:
        output = self.folder / f"export-{len(self.exports)}"
        flags = self._random.choice([[], ["--pseudonymise"]])
        if started := self._start_command("export", "--output", output, *flags):
            self.exports.append(output)
        return started

    def kill_command(self) -> bool:
        """Not one that drops an analysis, since only its exit code says that it did."""
        commands = [each.process for each in self._commands if each not in self._drops]
        return self._signal(signal.SIGKILL, commands) or self.delete_player()

    def drop_analysis(self) -> bool:
        """It is refused unless it lands while no coordinator has a lease."""
        if started := self._start_command(*self._drop_command()):
            self._drops.append(self._commands[-1])
        return started

    def suspend_and_repair(self) -> bool:
        return self._during_long_suspension(self._damage_and_repair)

    def suspend_and_drop(self) -> bool:
        return self._during_long_suspension(self._drop)

    def overload_s3(self) -> bool:
        return self._trouble_s3(lambda _: 503)

    def cut_s3_responses(self) -> bool:
        return self._trouble_s3(lambda request: "cut" if request.method == "GET" else None)

    def lose_s3_answers(self) -> bool:
        return self._trouble_s3(lambda _: "lost" if self._random.random() < 0.5 else None)

    def conflict_on_s3(self) -> bool:
        return self._trouble_s3(lambda request: 409 if "If-None-Match" in request.headers else None)

    def unplug_worker(self) -> bool:
        return self._unplug([self._random.choice(self._network.workers)])

    def unplug_coordinator(self) -> bool:
        return self._unplug([self._network.coordinator])

    def unplug_all_hosts(self) -> bool:
        return self._unplug(self._network.hosts)

    def unplug_host_for_long(self) -> bool:
        return self._unplug([self._random.choice(self._network.hosts)], LONG_CUT_SECONDS)

    def cut_host_from_redis(self) -> bool:
        return self._block(BROKER_ADDRESS)

    def cut_host_from_s3(self) -> bool:
        return self._block(STORE_ADDRESS)

    def _unplug(self, hosts: Sequence[Host], seconds: float | None = None) -> bool:
        return self._cut(hosts, Host.unplug, Host.plug_in, seconds)

    def _block(self, address: str) -> bool:
        hosts = [self._random.choice(self._network.hosts)]
        return self._cut(
            hosts, lambda host: host.block(address), lambda host: host.unblock(address)
        )

    def _cut(
        self,
        hosts: Sequence[Host],
        cut: Callable[[Host], None],
        mend: Callable[[Host], None],
        seconds: float | None = None,
    ) -> bool:
        victims = set(hosts) - self._cut_off

        def end() -> None:
            for host in victims:
                mend(host)
            self._cut_off -= victims

        if not victims:
            return False
        for host in victims:
            cut(host)
        self._cut_off |= victims
        self._later(end, seconds)
        return True

    def _trouble_s3(self, fault: Callable[..., object]) -> bool:
        self._s3.fault = fault
        self._later(self._cure_s3)
        return True

    def _cure_s3(self) -> None:
        if self._s3:
            self._s3.fault = lambda _: None

    def _during_long_suspension(self, action: Callable[[], object]) -> bool:
        if self._commands or self._cures:  # a cure could wake the coordinator too soon
            return False
        processes = [each.process for each in self._coordinators]
        send(signal.SIGSTOP, processes)
        time.sleep(0.2)  # for a renewal that is under way
        # Dating the leases back stands for minutes of suspension.
        for path in self._store.walk("staging"):
            if path.endswith("lease.json"):
                lease = json.loads(self._store.read(path)) | {"renewed": "2000-01-01T00:00:00Z"}
                self._store.write(path, json.dumps(lease).encode())
        action()
        send(signal.SIGCONT, processes)
        return True

    def _damage_and_repair(self) -> None:
        tables = ("games", "plies", "run_games")
        if files := [path for table in tables for path in self._store.walk(table)]:
            self._store.write(self._random.choice(files), b"damaged")
            self._start("verify", "--drop-damaged").wait()
            self._start_over()

    def _drop(self) -> None:
        if self._start(*self._drop_command()).wait() == 0:
            self._start_over()

    def _drop_command(self) -> list[str]:
        return ["analyses", "--drop", self._random.choice(self._work.analyses), "--yes"]

    def _start_command(self, *arguments: object) -> bool:
        if len(self._commands) < 2:
            self._commands.append(self._start(*arguments))
            return True
        return False

    def _descendants(self, depth: int) -> list[psutil.Process]:
        found = []
        for worker in self._workers:
            self._seen.update(worker.family())
            with contextlib.suppress(psutil.NoSuchProcess):
                generation = [worker.process] if worker.process.children() else []
                for _ in range(depth):
                    generation = [child for each in generation for child in each.children()]
                found += generation
        return found

    def _signal(self, number: signal.Signals, candidates: list[psutil.Process]) -> bool:
        if alive := [process for process in candidates if is_alive(process)]:
            send(number, [self._random.choice(alive)])
        return bool(alive)

    def _freeze(self, processes: list[psutil.Process]) -> bool:
        send(signal.SIGSTOP, processes)
        self._later(lambda: send(signal.SIGCONT, processes))
        return bool(processes)

    def _trouble_redis(self, trouble: Callable[[], object], cure: Callable[[], object]) -> bool:
        def end() -> None:
            cure()
            self._troubled_redis = False

        if self._troubled_redis:
            return False
        trouble()
        self._troubled_redis = True
        self._later(end)
        return True

    def _later(self, cure: Callable[[], object], seconds: float | None = None) -> None:
        seconds = seconds or self._random.uniform(0.2, LONGEST_FREEZE_SECONDS)
        self._cures.append((time.monotonic() + seconds, cure))


# How often each fault comes. One that sends the work back to its start, or stalls it for long,
# must be rare, or the later commands would seldom be reached.
_RARE = 0.2
FAULTS = {
    FaultyCluster.kill_engine: 1,
    FaultyCluster.hang_engine: 1,
    FaultyCluster.kill_task_process: 1,
    FaultyCluster.kill_worker: 1,
    FaultyCluster.stop_worker: 1,
    FaultyCluster.freeze_worker: 1,
    FaultyCluster.kill_coordinator: 1,
    FaultyCluster.freeze_coordinator: 1,
    FaultyCluster.start_second_coordinator: 1,
    FaultyCluster.restart_redis: 1,
    FaultyCluster.freeze_redis: 1,
    FaultyCluster.fill_redis: 1,
    FaultyCluster.flush_redis: 1,
    FaultyCluster.deliver_twice: 1,
    FaultyCluster.compact: 1,
    FaultyCluster.verify: 1,
    FaultyCluster.delete_player: 1,
    FaultyCluster.export: 1,
    FaultyCluster.kill_command: 1,
    FaultyCluster.drop_analysis: _RARE,
    FaultyCluster.suspend_and_repair: _RARE,
    FaultyCluster.suspend_and_drop: _RARE,
}
S3_FAULTS = {
    FaultyCluster.overload_s3: 1,
    FaultyCluster.cut_s3_responses: 1,
    FaultyCluster.lose_s3_answers: 1,
    FaultyCluster.conflict_on_s3: 1,
}
NETWORK_FAULTS = {
    FaultyCluster.unplug_worker: 2,
    FaultyCluster.unplug_coordinator: 1,
    FaultyCluster.unplug_all_hosts: 1,
    FaultyCluster.unplug_host_for_long: _RARE,
    FaultyCluster.cut_host_from_redis: 1,
    FaultyCluster.cut_host_from_s3: 2,
}
