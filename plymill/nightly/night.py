"""One night: grade whatever is new in some sources, until a deadline."""

import contextlib
import datetime
import logging
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from plymill.base.deadline import deadline_after
from plymill.base.errors import PlymillError
from plymill.base.retry import OutageError, Patience
from plymill.base.stopping import stop_on_signals
from plymill.nightly.clearing import clear_old_problems
from plymill.nightly.config import NightlyConfig
from plymill.nightly.reports import write_metrics, write_summary
from plymill.nightly.schedule import Job, Schedule
from plymill.pipeline.coordinator.grading import grade_run
from plymill.pipeline.lake.lake import Lake
from plymill.pipeline.lake.nights import EXIT_CODES, GOOD_STATES, record_night
from plymill.pipeline.lake.staging import LeaseKeeper, is_live, leases, staging_areas
from plymill.schemas.analysis import digest
from plymill.schemas.summaries import DumpRun, Night, NightPlan, NightState, PlannedRun
from plymill.schemas.tasks import Needs, Progress

# A start this soon after a night was killed continues that night, and keeps its deadline.
RESTART_WINDOW = datetime.timedelta(minutes=15)

log = logging.getLogger(__name__)


def run_night(config: NightlyConfig, on_progress: Callable[[Progress], None]) -> Night:
    """Whatever goes wrong once the settings are understood ends up in the night's record."""
    patience = Patience(config.patience)
    with stop_on_signals(patience) as signalled:
        night, lake = _Night(config, patience, signalled), None
        with night.noting_failure():
            lake = Lake.open(config.lake, create=True, patience=patience)
            if not lake.state.number:  # if this is a surprise, a disk is not mounted
                log.info("Starting with an empty lake at %s.", lake.store.location)
            # With no analysis in it, this lease shows as no run; it only keeps other starts out.
            work = Progress(digest([config.source, config.grade], 12), "", "nightly")
            night.began = _start_of_killed_night(lake, work.run) or night.began
            with LeaseKeeper(lake.store, work, night_began=night.began) as keeper:
                if _came_second(lake, keeper):
                    return night.summary("skipped")
                night.work(lake, on_progress)
        summary = night.report(lake)
        # A report that could not be written fails the night, which the others must then say.
        return summary if summary.problems == night.summary().problems else night.report(lake)


def plan_night(config: NightlyConfig) -> NightPlan:
    """What a night would do now. It reads no dump beyond its fingerprint, and writes nothing."""
    patience = Patience(config.patience)
    night, runs = _Night(config, patience, lambda: False), []
    with night.noting_failure():
        config.execution.check_broker()
    with night.noting_failure():
        schedule = Schedule(config, Lake.find(config.lake, patience), patience)
        for job in night.jobs(schedule):
            with night.noting_failure():
                if night.needs_work(job, schedule):
                    request = schedule.request(job)
                    [dump] = request.dumps
                    runs.append(PlannedRun(dump.name, dump.size, job.analysis.name, request.run_id))
    summary = night.summary()
    return NightPlan(
        tuple(runs),
        summary.up_to_date,
        summary.still_arriving,
        summary.problems,
        summary.passed_over,
    )


def _came_second(lake: Lake, keeper: LeaseKeeper) -> bool:
    """Should both of two starts go ahead, they only repeat each other's work."""
    rivals = {d: x for d, x in leases(lake.store).items() if x.progress.run == keeper.progress.run}
    first = min(rivals, key=lambda area: (rivals[area].process_started, area), default=None)
    return first not in (None, keeper.area.id)


def _start_of_killed_night(lake: Lake, work: str) -> datetime.datetime | None:
    for area in staging_areas(lake.store):
        lease = area.last_lease()
        if lease and lease.progress.run == work and not is_live(lease):
            area.clear()
            if _now() - lease.renewed < RESTART_WINDOW:
                return lease.night_began
    return None


def _now() -> datetime.datetime:
    return datetime.datetime.now(datetime.UTC)


class _Night:
    def __init__(
        self, config: NightlyConfig, patience: Patience, signalled: Callable[[], bool]
    ) -> None:
        self._config, self._patience, self._signalled = config, patience, signalled
        self.began = _now()
        self._runs: list[DumpRun] = []
        self._up_to_date = 0
        self._arriving: list[str] = []
        self._left: list[str] = []
        self._passed_over: list[str] = []
        self._problems: list[str] = []
        self._stopped_in_outage = False

    @contextlib.contextmanager
    def noting_failure(self) -> Iterator[None]:
        """One source or dump that fails must not keep the others from being graded."""
        try:
            yield
        except (PlymillError, OSError) as error:
            if isinstance(error, OutageError) and self._signalled():
                self._stopped_in_outage = True
            else:
                self._problems.append(str(error))

    def work(self, lake: Lake, on_progress: Callable[[Progress], None]) -> None:
        # A host that has just booted may start the night before Redis is up.
        self._patience.call("the broker", self._config.execution.check_broker)
        schedule = Schedule(self._config, lake, self._patience)
        jobs = self.jobs(schedule)
        failed: Job | None = None  # the other dumps of its [[grade]] would fail alike
        for number, job in enumerate(jobs):
            with self.noting_failure():
                if not self._signalled() and not self.needs_work(job, schedule):
                    continue
                if self._should_stop() or (failed and failed.layers is job.layers):
                    self._left.append(job.offer.name)
                elif self._grade(lake, job, jobs[number + 1 :], schedule, on_progress) == "failed":
                    failed = job

    def jobs(self, schedule: Schedule) -> list[Job]:
        jobs = schedule.jobs(self.noting_failure)
        self._passed_over = schedule.passed_over
        return jobs

    def needs_work(self, job: Job, schedule: Schedule) -> bool:
        if job.offer.is_still_arriving(self._config.settle_seconds):
            self._arriving.append(job.offer.name)
            return False
        done = schedule.is_done(job)
        self._up_to_date += done
        return not done

    def summary(self, state: NightState | None = None) -> Night:
        if state is None:
            cut_short: NightState = "stopped" if self._signalled() else "deadline"
            unfinished = self._left or self._stopped_in_outage
            state = "failed" if self._problems else cut_short if unfinished else "done"
        return Night(
            state=state,
            exit_code=EXIT_CODES[state],
            started=self.began,
            finished=_now(),
            graded=sum(run.summary.graded for run in self._runs),
            rejected=sum(run.summary.rejected for run in self._runs),
            runs=tuple(self._runs),
            up_to_date=self._up_to_date,
            still_arriving=tuple(dict.fromkeys(self._arriving)),
            left=tuple(dict.fromkeys(self._left)),
            problems=tuple(dict.fromkeys(self._problems)),
            passed_over=tuple(self._passed_over),
        )

    def report(self, lake: Lake | None) -> Night:
        config, summary = self._config, self.summary()
        if lake:
            with self.noting_failure():
                if summary.state in GOOD_STATES:
                    clear_old_problems(lake, summary, config.file)
                record_night(lake.store, summary, config.file)
        if config.summary:
            with self.noting_failure():
                write_summary(Path(config.summary), summary)
        if config.metrics:
            with self.noting_failure():
                write_metrics(Path(config.metrics), summary, config, self._patience)
        return summary

    def _should_stop(self) -> bool:
        deadline = self._config.deadline
        return self._signalled() or bool(
            deadline and _now() >= deadline_after(self.began, deadline)
        )

    def _grade(
        self,
        lake: Lake,
        job: Job,
        later: Sequence[Job],
        schedule: Schedule,
        on_progress: Callable[[Progress], None],
    ) -> str:
        """Returns the state in which the run ended."""
        offer = job.offer
        is_read_again = not offer.file and any(
            not schedule.request(other).is_complete(lake.state)
            for other in later
            if other.offer == offer
        )
        log.info("Grading %s under %s.", offer.name, job.analysis.name)
        summary = grade_run(
            lake,
            schedule.request(job, keep_copy=is_read_again),
            self._config.execution.executor(Needs(job.analysis.engine)),
            shard_games=self._config.shard_games,
            should_stop=self._should_stop,
            on_progress=on_progress,
        )
        summary = job.layers.add(lake, summary, self._should_stop, on_progress)
        self._runs.append(DumpRun(offer.name, summary))
        self._problems += summary.problems
        self._left += [offer.name] * (summary.state != "complete")
        return summary.state
