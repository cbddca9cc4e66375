"""One desk's keys in Redis: its queues, the claims to its running tasks, and its reports.

Celery's own acknowledgements are not used. They lose a message that was popped but not yet noted,
wait an hour for a dead worker, and run a task again if it outlasts that wait.
"""

import contextlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import msgspec

from plymill.pipeline.coordinator.executor import Outcome, Report

# Celery keeps each priority in a list of its own, and serves the lower number first.
URGENT, ROUTINE = 0, 1
PRIORITY_SEPARATOR = "/"  # kombu cuts a list's name at this, so no queue's name may hold it
# What a killed coordinator leaves behind is gone after this long.
_LITTER_SECONDS = 3600

_HOLD = """
local holder = redis.call('GET', KEYS[1])
if holder and holder ~= ARGV[1] then return 0 end
redis.call('SET', KEYS[1], ARGV[1], 'PX', ARGV[2])
return 1
"""
# Whoever has lost a claim may still announce a result, but not fail the new holder's attempt.
_FINISH = """
local holder = redis.call('GET', KEYS[1])
if holder == ARGV[1] then redis.call('DEL', KEYS[1]) end
if holder == ARGV[1] or not holder or ARGV[3] == 'done' then
  redis.call('RPUSH', KEYS[2], ARGV[2])
  redis.call('EXPIRE', KEYS[2], ARGV[4])
end
"""
_TAKE_ALL = """
local items = redis.call('LRANGE', KEYS[1], 0, -1)
redis.call('DEL', KEYS[1])
return items
"""


class _Headers(msgspec.Struct):
    id: str


class _Envelope(msgspec.Struct):
    headers: _Headers


@dataclass(frozen=True)
class Whereabouts:
    """Where a desk's tasks were at one instant."""

    queued: set[str]
    holders: dict[str, str]  # of the claimed ones
    reports: list[Report]


@dataclass(frozen=True)
class Switchboard:
    client: Any
    desk: str

    def queue(self, *, scans: bool) -> str:
        return self._key("scans" if scans else "tasks")

    def hold(self, task_id: str, holder: str, seconds: float) -> bool:
        """Claim a task or renew the claim, unless another has it."""
        claim = self._key(f"claim:{task_id}")
        return bool(self.client.eval(_HOLD, 1, claim, holder, int(seconds * 1e3)))

    def finish(self, report: Report, holder: str) -> None:
        """Swap a claim for its report in one step, so that the task is never missing."""
        keys = [self._key(f"claim:{report.ref.id}"), self._key("reports")]
        news = "done" if report.outcome is Outcome.DONE else ""
        self.client.eval(
            _FINISH, 2, *keys, holder, msgspec.json.encode(report), news, _LITTER_SECONDS
        )

    def take_reports(self) -> list[Report]:
        return _decoded(self.client.eval(_TAKE_ALL, 1, self._key("reports")), Report)

    def locate(self, task_ids: Sequence[str]) -> Whereabouts:
        """The reports in the answer are taken off the list."""
        steps = self.client.pipeline()
        steps.eval(_TAKE_ALL, 1, self._key("reports"))
        steps.mget([self._key(f"claim:{task_id}") for task_id in task_ids])
        for key in self._queue_lists:
            steps.lrange(key, 0, -1)
        reports, holders, *queues = steps.execute()
        return Whereabouts(
            queued={each.headers.id for queue in queues for each in _decoded(queue, _Envelope)},
            holders={
                task_id: holder.decode(errors="replace")
                for task_id, holder in zip(task_ids, holders, strict=True)
                if holder
            },
            reports=_decoded(reports, Report),
        )

    def limit_queue_life(self) -> None:
        steps = self.client.pipeline(transaction=False)
        for key in self._queue_lists:
            steps.expire(key, _LITTER_SECONDS)
        steps.execute()

    def clear(self) -> None:
        self.client.delete(self._key("reports"), *self._queue_lists)

    @property
    def _queue_lists(self) -> list[str]:
        queues = [self.queue(scans=False), self.queue(scans=True)]
        return [*queues, *(f"{queue}{PRIORITY_SEPARATOR}{ROUTINE}" for queue in queues)]

    def _key(self, name: str) -> str:
        return f"plymill:desk:{self.desk}:{name}"


def _decoded(items: list[bytes] | None, kind: type) -> list[Any]:
    records: list[Any] = []
    for item in items or []:
        with contextlib.suppress(msgspec.DecodeError):
            records.append(msgspec.json.decode(item, type=kind))
    return records
