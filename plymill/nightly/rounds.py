"""Going through a night's sources and jobs so that a failing server does not hold up the rest.

The first round waits only briefly for a server, and postpones its work if it fails. The second
round returns to that work with the rest of the patience.
"""

import collections
import functools
import logging
from collections.abc import Callable, Sequence

from plymill.base.retry import BusyError, OutageError, Patience
from plymill.nightly.outcome import NightOutcome, Step
from plymill.nightly.schedule import Job, Schedule
from plymill.nightly.sources import NightlySource
from plymill.pipeline.ingest.download import is_remote, server_of

# In the last round, a server that fails to deliver this many times in a row is not asked again.
# One failure is not enough, since a single bad dump must not block those behind it.
_FAILURES_IN_A_ROW = 2

# Does a job that is not done yet. It is also given the jobs that come after it.
DoJob = Callable[[Job, Sequence[Job]], None]

log = logging.getLogger(__name__)


class Rounds:
    def __init__(
        self,
        schedule: Schedule,
        outcome: NightOutcome,
        patience: Patience,
        should_stop: Callable[[], bool],
        settle_seconds: float,
    ) -> None:
        """Prepare a night's rounds. `patience` is the one that `schedule` uses for the sources."""
        self._schedule, self._outcome, self._patience = schedule, outcome, patience
        self._should_stop, self._settle_seconds = should_stop, settle_seconds
        self._outages: dict[Step, OutageError | None] = {}
        self._failures = collections.Counter[str]()  # in a row, by server
        self._is_last_round = False

    def run(self, do_job: DoJob, first_seconds: float) -> None:
        """The first round waits `first_seconds` of the patience."""
        rest = self._patience.seconds - first_seconds
        self._is_last_round = rest <= 0
        self._patience.renew(min(first_seconds, self._patience.seconds))
        sources, jobs = self._round(self._schedule.sources, [], do_job)
        if (sources or jobs) and not (self._is_last_round or self._should_stop()):
            log.info("Returning to the servers that failed.")
            self._is_last_round = True
            self._patience.renew(rest)
            self._failures.clear()
            self._round(sources, jobs, do_job)

    def _round(
        self, sources: Sequence[NightlySource], jobs: list[Job], do_job: DoJob
    ) -> tuple[list[NightlySource], list[Job]]:
        """Returns the sources and the jobs that are postponed."""
        unlisted = [source for source in sources if not self._list(source)]
        jobs = jobs + self._schedule.jobs(sources)
        return unlisted, [
            job
            for number, job in enumerate(jobs)
            if not self._work_on(job, functools.partial(do_job, job, jobs[number + 1 :]))
        ]

    def _list(self, source: NightlySource) -> bool:
        """List a source's dumps. Return False if its server is failing."""
        server = _server(source.location)
        if not self._may_ask(server):
            self._outcome.is_cut_short |= self._should_stop()
            return False
        return self._attempt(source, server, lambda: self._schedule.list_source(source))

    def _work_on(self, job: Job, do_job: Callable[[], None]) -> bool:
        """Do one job. Return False if its server is failing."""
        outcome, server = self._outcome, _server(job.offer.location)
        may_ask = self._may_ask(server)

        def work() -> None:
            outcome.left.pop(job, None)
            if job.offer.is_still_arriving(self._settle_seconds):
                outcome.arriving.append(job.offer.name)
            elif self._schedule.is_done(job, ask_server=may_ask):
                outcome.up_to_date += 1
            elif may_ask and not self._should_stop():
                do_job()
            else:
                outcome.left[job] = job.offer.name

        if outcome.is_signalled:  # stop at once, without even reading a fingerprint
            outcome.left[job] = job.offer.name
        elif not may_ask:
            with outcome.noting_failure(job):
                work()
            return job not in outcome.left
        elif not self._attempt(job, server, work):
            outcome.left[job] = job.offer.name
            return False
        return True

    def _may_ask(self, server: str | None) -> bool:
        if server is None:
            return True
        limit = _FAILURES_IN_A_ROW if self._is_last_round else 1
        return self._failures[server] < limit and not self._should_stop()

    def _attempt(self, step: Step, server: str | None, action: Callable[[], None]) -> bool:
        """Try a step, and return False if it ended in an outage.

        Its problems replace those of its first try.
        """
        outcome = self._outcome
        earlier_problems = outcome.problems.pop(step, [])
        self._patience.last_outage = self._outages.get(step)  # until the server answers
        with outcome.noting_failure(step):
            action()
        outage = self._outages[step] = self._patience.last_outage
        if outage and self._should_stop():  # the night's end is not the server's fault
            outcome.problems[step] = earlier_problems
            outcome.is_cut_short = True
        if server:
            # A server that answers with an error costs no time, once the patience is used up.
            is_cheap = self._is_last_round and isinstance(outage, BusyError)
            self._failures[server] = self._failures[server] + 1 if outage and not is_cheap else 0
        return outage is None


def _server(location: str) -> str | None:
    return server_of(location) if is_remote(location) else None
