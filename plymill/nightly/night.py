"""One night: grade whatever is new in some sources, until a deadline."""

import datetime
import logging
from collections.abc import Callable, Sequence
from pathlib import Path

from msgspec.structs import replace

from plymill.base.deadline import budget_seconds, deadline_after, is_time_of_day
from plymill.base.retry import Patience
from plymill.base.stopping import StopRequest, stop_on_signals
from plymill.nightly.clearing import clear_old_problems
from plymill.nightly.config import NightlyConfig
from plymill.nightly.expiring import ImplausibleExpiryError, Retention
from plymill.nightly.outcome import NightOutcome
from plymill.nightly.output_files import write_metrics, write_summary
from plymill.nightly.rounds import DoJob, Rounds
from plymill.nightly.schedule import Job, Schedule
from plymill.pipeline.coordinator.jobs import grade_run
from plymill.pipeline.lake.deleted_names import record_without_names
from plymill.pipeline.lake.lake import Lake
from plymill.pipeline.lake.nights import GOOD_STATES, record_night
from plymill.pipeline.lake.staging import LeaseKeeper, is_live, leases, staging_areas
from plymill.schemas.analysis import digest
from plymill.schemas.summaries import DumpRun, Night, NightPlan, NightState, PlannedRun
from plymill.schemas.tasks import Needs, Progress

# A start this soon after a night was killed continues that night, and keeps its deadline.
RESTART_WINDOW = datetime.timedelta(minutes=15)
# How long a source's server is waited for while other work has not had its turn. In a short night
# it is less, so that one such wait for each source takes no more than this share of the time left.
FIRST_PATIENCE_SECONDS = 30.0
_FIRST_WAITS_SHARE = 0.25

log = logging.getLogger(__name__)


def run_night(config: NightlyConfig, on_progress: Callable[[Progress], None]) -> Night:
    """Run one night.

    Once the settings have been read, every failure goes into the night's record.
    """
    patience = Patience(config.patience)
    with stop_on_signals(patience) as signalled:
        night, lake = _Night(config, patience, signalled), None
        with night.outcome.noting_failure():
            lake = Lake.open(config.lake, create=True, patience=patience)
            if not lake.state.number:  # logged, since it may mean that a disk is not mounted
                log.info("Starting with an empty lake at %s.", lake.store.location)
            # This lease has no analysis, so `status` shows no run. It only stops a second start.
            work = Progress(digest([config.source, config.grade], 12), "", "nightly")
            night.began = _start_of_killed_night(lake, work.run) or night.began
            with LeaseKeeper(lake.store, work, night_began=night.began) as keeper:
                if _another_began_first(lake, keeper):
                    return night.summary("skipped")
                night.work(lake, on_progress)
        summary = night.write_outputs(lake)
        if summary.problems != night.summary().problems:
            # A file could not be written. That fails the night, so the other files must say so.
            summary = night.write_outputs(lake)
        return summary


def plan_night(config: NightlyConfig) -> NightPlan:
    """What a night would do now. It reads no dump beyond its fingerprint, and writes nothing."""
    patience = Patience(config.patience)
    night, runs = _Night(replace(config, deadline=None), patience, StopRequest()), []
    with night.outcome.noting_failure():
        config.execution.check_broker()
    with night.outcome.noting_failure():
        lake = Lake.find(config.lake, patience)
        retention = Retention(lake, config, dry_run=True) if lake else None
        schedule = night.schedule(lake, retention)

        def plan(job: Job, _later: Sequence[Job]) -> None:
            request = schedule.request(job)
            [dump] = request.dumps
            runs.append(PlannedRun(dump.name, dump.size, job.analysis.name, request.run_id))

        night.go_through(schedule, plan)
        if retention:
            with night.outcome.noting_failure():
                retention.expire()
            night.outcome.deleted = retention.old_games
    summary = night.summary()
    return NightPlan(
        tuple(runs),
        summary.up_to_date,
        summary.still_arriving,
        summary.problems,
        summary.passed_over,
        summary.deleted,
    )


def _another_began_first(lake: Lake, keeper: LeaseKeeper) -> bool:
    """Whether another process began the same night first. If both go on, work is only repeated."""
    starts = {
        area: lease.process_started
        for area, lease in leases(lake.store).items()
        if lease.progress.run == keeper.progress.run
    }
    first = min(starts, key=lambda area: (starts[area], area), default=None)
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
    def __init__(self, config: NightlyConfig, patience: Patience, signalled: StopRequest) -> None:
        self._config, self._patience, self._signalled = config, patience, signalled
        # The deadline ends the wait for a source, but the lake must still take the last commit.
        self._source_patience = Patience(config.patience)
        self._source_patience.should_stop = self._should_stop
        self.began = _now()
        self.outcome = NightOutcome(signalled)

    def work(self, lake: Lake, on_progress: Callable[[Progress], None]) -> None:
        retention = Retention(lake, self._config)
        if not self._expire(retention):  # first, to free the disk and to notice a wrong clock
            return
        # A host that has just booted may start the night before Redis is up.
        self._patience.call("the broker", self._config.execution.check_broker)
        schedule = self.schedule(lake, retention)
        failed: Job | None = None  # the other dumps of its [[grade]] would fail in the same way

        def grade(job: Job, later: Sequence[Job]) -> None:
            nonlocal failed
            if self._budget_seconds(job) == 0 or (failed and failed.layers is job.layers):
                self.outcome.left[job] = job.offer.name
            elif self._grade(lake, job, later, schedule, on_progress) == "failed":
                failed = job

        self.go_through(schedule, grade)
        if not self._signalled():
            self._expire(retention)  # for runs that it has found in the lake

    def schedule(self, lake: Lake | None, retention: Retention | None) -> Schedule:
        on_run = retention.adopt if retention else lambda _: None
        return Schedule(self._config, lake, self._source_patience, on_run)

    def go_through(self, schedule: Schedule, do_job: DoJob) -> None:
        config, first_seconds = self._config, FIRST_PATIENCE_SECONDS
        if config.deadline:
            share = _FIRST_WAITS_SHARE / len(schedule.sources)
            first_seconds = min(first_seconds, share * self._seconds_until(config.deadline))
        self.outcome.passed_over = schedule.passed_over  # which grows as the sources are listed
        rounds = Rounds(
            schedule, self.outcome, self._source_patience, self._should_stop, config.settle_seconds
        )
        rounds.run(do_job, first_seconds)

    def summary(self, state: NightState | None = None) -> Night:
        return self.outcome.summary(self.began, _now(), state)

    def write_outputs(self, lake: Lake | None) -> Night:
        config, summary, noting_failure = self._config, self.summary(), self.outcome.noting_failure
        if lake:
            with noting_failure():
                if summary.state in GOOD_STATES and not self.outcome.is_cut_short:
                    clear_old_problems(lake, summary, config.file)
                lake.refresh()
                recorded = record_without_names(lake.state.deletions, summary)
                record_night(lake.store, recorded, config.file)
        if config.summary:
            with noting_failure():
                write_summary(Path(config.summary), summary)
        if config.metrics:
            with noting_failure():
                write_metrics(Path(config.metrics), summary, config, self._patience)
        return summary

    def _expire(self, retention: Retention) -> bool:
        """Return False if the night must stop. After any other failure, it can still grade."""
        with self.outcome.noting_failure():
            try:
                self.outcome.deleted += retention.expire()
            except ImplausibleExpiryError as error:
                self.outcome.add_problems(None, str(error))
                return False
        return True

    def _should_stop(self) -> bool:
        deadline = self._config.deadline
        return self._signalled() or bool(deadline and self._seconds_until(deadline) == 0)

    def _seconds_until(self, deadline: str) -> float:
        """A deadline counts from the night's start, so once it has passed this stays 0."""
        return max((deadline_after(self.began, deadline) - _now()).total_seconds(), 0.0)

    def _budget_seconds(self, job: Job) -> float | None:
        """A duration applies to each dump separately, and a time of day to all together."""
        if job.budget is None:
            return None
        if is_time_of_day(job.budget):
            return self._seconds_until(job.budget)
        return budget_seconds(job.budget)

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
            schedule.request(
                job, keep_copy=is_read_again, budget_seconds=self._budget_seconds(job)
            ),
            self._config.execution.executor(Needs(job.analysis.engine)),
            shard_games=self._config.shard_games,
            should_stop=self._should_stop,
            on_progress=on_progress,
        )
        summary = job.layers.add(lake, summary, self._should_stop, on_progress)
        self.outcome.runs.append(DumpRun(offer.name, summary))
        self.outcome.add_problems(job, *summary.problems)
        if summary.state != "complete":
            self.outcome.left[job] = offer.name
        return summary.state
