"""How large to cut shards and when to commit, from the speed that workers show."""

import collections
import math
import time

from plymill.schemas.tasks import TaskStats

# Long enough that a task's overhead vanishes, short enough that a crash loses little.
SHARD_SECONDS = 30.0
# On a large cluster shards grow longer instead, since each costs the coordinator requests to S3.
MAX_SHARDS_A_SECOND = 10
# A smaller shard than this is not worth a task, even to even out the end of a run.
MIN_SHARD_SECONDS = 1.0
MAX_SHARD_GAMES = 4_000  # bounds a worker's memory
FIRST_SHARD_GAMES = 2
MAX_GROWTH = 16
# Early commits come sooner, so that a new run soon has something to query.
FIRST_COMMIT_SECONDS = 20.0
COMMIT_SECONDS = 600.0
RATE_WINDOW_SECONDS = 600.0


class Pace:
    def __init__(self, shard_games: int | None, budget_seconds: float | None = None) -> None:
        self._fixed = shard_games
        self._started = self._committed = time.monotonic()
        self._end = math.inf if budget_seconds is None else self._started + budget_seconds
        self.cpu_seconds = self.engine_cpu_seconds = 0.0  # of all tasks so far
        self._largest = 0
        self._recent = collections.deque[tuple[int, float]](maxlen=32)
        self._milestones = collections.deque([(self._started, 0)])

    @property
    def done(self) -> int:
        return self._milestones[-1][1]

    @property
    def seconds_left(self) -> float:
        """The seconds that are left of the budget."""
        return self._end - time.monotonic()

    def add_cost(self, stats: TaskStats) -> None:
        self.cpu_seconds += stats.cpu_seconds
        self.engine_cpu_seconds += stats.engine_cpu_seconds

    def record(self, games: int, stats: TaskStats) -> None:
        """A shard of that many games has come back."""
        self.add_cost(stats)
        now = time.monotonic()
        self._largest = max(self._largest, games)
        self._recent.append((games, stats.seconds))
        self._milestones.append((now, self.done + games))
        while now - self._milestones[1][0] > RATE_WINDOW_SECONDS:
            self._milestones.popleft()

    def games_per_second(self) -> float | None:
        (then, done_then), (latest, done) = self._milestones[0], self._milestones[-1]
        return (done - done_then) / (latest - then) if latest > then else None

    def shard_games(self, slots: int, left: int | None = None) -> int:
        """The next shard's size. Given the games `left`, shards shrink so that all end together."""
        if self._fixed:
            return self._fixed
        if not self._recent:
            return FIRST_SHARD_GAMES
        games, seconds = map(sum, zip(*self._recent, strict=True))
        rate = games / max(seconds, 1e-6)
        shard_seconds = max(SHARD_SECONDS, slots / MAX_SHARDS_A_SECOND)
        # Shards that are out when the budget ends are lost, so they shrink towards it.
        shard_seconds = min(shard_seconds, max(self.seconds_left / 8, MIN_SHARD_SECONDS))
        size = min(rate * shard_seconds, self._largest * MAX_GROWTH, MAX_SHARD_GAMES)
        if left is not None and slots > 1:
            size = min(size, max(left / (4 * slots), rate * MIN_SHARD_SECONDS))
        return math.ceil(size)

    def commit_timer_has_expired(self) -> bool:
        interval = min(max(self._committed - self._started, FIRST_COMMIT_SECONDS), COMMIT_SECONDS)
        return time.monotonic() - self._committed >= interval

    def restart_commit_timer(self) -> None:
        self._committed = time.monotonic()
