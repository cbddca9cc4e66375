"""`plymill nightly`: grade whatever is new in some sources, until a deadline."""

import contextlib
import datetime
import logging
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import msgspec

from plymill.api.layering import LayerPlan
from plymill.api.nightly_config import Grading, NightlyConfig
from plymill.api.status import cluster_status
from plymill.api.stopping import stop_on_signals
from plymill.base.errors import PlymillError
from plymill.base.plaintext import without_secrets
from plymill.pipeline.care.metrics import prometheus_text, prometheus_text_without_lake
from plymill.pipeline.care.status import night_status
from plymill.pipeline.coordinator.grading import grade_run
from plymill.pipeline.coordinator.request import Request
from plymill.pipeline.ingest.dumps import find_dumps
from plymill.pipeline.lake.lake import Lake
from plymill.pipeline.lake.staging import Tenancy, leases
from plymill.pipeline.lake.store import FolderStore
from plymill.pipeline.nightly.deadline import deadline_after
from plymill.pipeline.nightly.night import EXIT_CODES, record_night
from plymill.pipeline.nightly.sources import Offer
from plymill.schemas.analysis import Analysis, digest
from plymill.schemas.summaries import DumpRun, Night, NightState
from plymill.schemas.tasks import Needs, Progress
from plymill.workers.executors.cluster.broker import BrokerAwayError

BROKER_RETRY_SECONDS = 0.5

log = logging.getLogger(__name__)


def run_night(config: NightlyConfig, on_progress: Callable[[Progress], None]) -> Night:
    """Whatever goes wrong once the settings are understood ends up in the night's record."""
    with stop_on_signals() as signalled:
        shift, lake = _Shift(config, signalled, on_progress), None
        with shift.noting_failure():
            lake = Lake.open(config.lake, create=True)
            if not lake.state.number:  # if this is a surprise, a disk is not mounted
                log.info("Starting with an empty lake at %s.", lake.store.location)
            # With no analysis in it, this lease shows as no run; it only holds other starts off.
            claim = Progress(digest([config.source, config.grade], 12), "", "nightly")
            with Tenancy(lake.store, claim) as tenancy:
                if _came_second(lake, tenancy):
                    return shift.night("skipped")
                shift.work(lake)
        night = _report(shift, config, lake)
        # A report that could not be written fails the night, which the others must then say.
        return night if night.problems == shift.night().problems else _report(shift, config, lake)


def _report(shift: "_Shift", config: NightlyConfig, lake: Lake | None) -> Night:
    night = shift.night()
    if lake:
        with shift.noting_failure():
            record_night(lake.store, night)
    if config.summary:
        with shift.noting_failure():
            _replace(Path(config.summary), msgspec.json.format(msgspec.json.encode(night)) + b"\n")
    if config.metrics:
        with shift.noting_failure():
            _replace(Path(config.metrics), _metrics(config, night, Path(config.metrics)).encode())
    return night


def _metrics(config: NightlyConfig, night: Night, file: Path) -> str:
    try:
        status = cluster_status(config.lake, config.broker)
    except (PlymillError, OSError):  # the night has met the same failure, and names it
        earlier = file.read_text(errors="replace") if file.is_file() else ""
        return prometheus_text_without_lake(night_status(night), earlier)
    # A lake that is full or read-only has no record of this night.
    return prometheus_text(msgspec.structs.replace(status, last_night=night_status(night)))


def _replace(file: Path, content: bytes) -> None:
    try:
        if file.exists() and not file.is_file():  # a pipe or a device
            file.write_bytes(content)
        else:
            FolderStore(file.parent).write(file.name, content)
    except OSError as error:
        raise PlymillError(
            f"Cannot write {file}: {error.strerror}. Put that right, or name another file."
        ) from error


def _came_second(lake: Lake, tenancy: Tenancy) -> bool:
    """Should both of two starts go ahead, they only repeat each other's work."""
    rivals = {d: x for d, x in leases(lake.store).items() if x.progress.run == tenancy.progress.run}
    first = min(rivals, key=lambda desk: (rivals[desk].process_started, desk), default=None)
    return first not in (None, tenancy.desk.id)


def _now() -> datetime.datetime:
    return datetime.datetime.now(datetime.UTC)


class _Shift:
    def __init__(
        self,
        config: NightlyConfig,
        signalled: Callable[[], bool],
        on_progress: Callable[[Progress], None],
    ) -> None:
        self._config, self._signalled, self._on_progress = config, signalled, on_progress
        self._started = _now()
        self._deadline = deadline_after(self._started, config.deadline) if config.deadline else None
        self._runs: list[DumpRun] = []
        self._up_to_date = 0
        self._gave_up = False  # on the present grading, whose other dumps would fail alike
        self._arriving: list[str] = []
        self._left: list[str] = []
        self._problems: list[str] = []

    @contextlib.contextmanager
    def noting_failure(self) -> Iterator[None]:
        """One source or dump that fails must not cost the others their night."""
        try:
            yield
        except (PlymillError, OSError) as error:
            self._problems.append(without_secrets(str(error)))

    def work(self, lake: Lake) -> None:
        execution = self._config.execution
        self._await_broker()
        # All pins first: a changed engine stops the night before anything is graded.
        plan = []
        for grading in self._config.gradings():
            analysis = grading.choice.pinned(execution, lake.state)
            layers = grading.layers.plan(analysis, execution, lake.state).pinned(lake.state)
            plan.append((grading, analysis, layers))
        for grading, analysis, layers in plan:
            self._gave_up = False
            for offer in self._offers(grading):
                with self.noting_failure():
                    self._take(lake, offer, grading, analysis, layers)

    def night(self, state: NightState | None = None) -> Night:
        if state is None:
            cut_short: NightState = "stopped" if self._signalled() else "deadline"
            state = "failed" if self._problems else cut_short if self._left else "done"
        return Night(
            state=state,
            exit_code=EXIT_CODES[state],
            started=self._started,
            finished=_now(),
            graded=sum(run.summary.graded for run in self._runs),
            rejected=sum(run.summary.rejected for run in self._runs),
            runs=tuple(self._runs),
            up_to_date=self._up_to_date,
            still_arriving=tuple(dict.fromkeys(self._arriving)),
            left=tuple(dict.fromkeys(self._left)),
            problems=tuple(dict.fromkeys(self._problems)),
        )

    def _should_stop(self) -> bool:
        return self._signalled() or (self._deadline is not None and _now() >= self._deadline)

    def _await_broker(self) -> None:
        """A host that has just booted may start the night before Redis is up."""
        execution, began = self._config.execution, time.monotonic()
        warned = False
        while True:
            try:
                return execution.check_broker()
            except BrokerAwayError as error:
                if self._should_stop() or time.monotonic() - began >= execution.patience:
                    raise
                if not warned:
                    log.warning("%s Waiting up to %.0f s.", error, execution.patience)
                warned = True
                time.sleep(BROKER_RETRY_SECONDS)

    def _offers(self, grading: Grading) -> list[Offer]:
        offers: list[Offer] = []
        for source in grading.sources:
            with self.noting_failure():
                by_name = sorted(source.offers(), key=lambda offer: (offer.name, offer.location))
                offers += by_name[::-1] if self._config.order == "newest" else by_name
        return offers

    def _take(
        self, lake: Lake, offer: Offer, grading: Grading, analysis: Analysis, layers: LayerPlan
    ) -> None:
        if offer.is_still_arriving(self._config.settle_seconds):
            self._arriving.append(offer.name)
            return
        if self._signalled():
            self._left.append(offer.name)
            return
        dumps = tuple(find_dumps([offer.file or offer.location], offer.checksums))
        request = Request(dumps, grading.selection, analysis)
        if request.is_complete(lake.state) and layers.is_done(lake, request.run_id):
            self._up_to_date += 1
            return
        if self._gave_up or self._should_stop():
            self._left.append(offer.name)
            return
        log.info("Grading %s under %s.", offer.name, analysis.name)
        summary = grade_run(
            lake,
            request,
            self._config.execution.executor(Needs(analysis.engine)),
            shard_games=self._config.shard_games,
            should_stop=self._should_stop,
            on_progress=self._on_progress,
        )
        summary = layers.add(lake, summary, self._should_stop, self._on_progress)
        self._runs.append(DumpRun(offer.name, summary))
        self._problems += summary.problems
        self._left += [offer.name] * (summary.state != "complete")
        self._gave_up = summary.state == "failed"
