"""The shards that a dry run has had done, and what they say about the cost of a game."""

from plymill.pipeline.lake.staging import TaskFile

TRIAL_CPU_SECONDS = 10.0


class Trials:
    def __init__(self) -> None:
        self.results: list[TaskFile] = []
        self._sizes: list[int] = []

    @property
    def games(self) -> int:
        return sum(self._sizes)

    def add(self, result: TaskFile, games: int) -> None:
        self.results.append(result)
        self._sizes.append(games)

    def have_measured_enough(self) -> bool:
        return sum(result.stats().cpu_seconds for result in self.results) >= TRIAL_CPU_SECONDS

    def seconds_a_game(self) -> float:
        """A process's first shard also pays for its start, which a real run does once.

        Those shards are the smallest, so they are left out as soon as there are larger ones.
        """
        shards = list(zip(self.results, self._sizes, strict=True))
        timed = [(result, size) for result, size in shards if size > min(self._sizes)] or shards
        seconds = sum(result.stats().cpu_seconds for result, _ in timed)
        return seconds / max(1, sum(size for _, size in timed))
