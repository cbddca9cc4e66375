"""The night's jobs in order: one for each `[[grade]]` table and dump."""

import dataclasses
import functools
import logging
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass

from plymill.base.plaintext import shown_url
from plymill.base.retry import Patience
from plymill.launch.layer_choice import LayerPlan
from plymill.nightly.config import NightlyConfig
from plymill.nightly.retention import has_expired
from plymill.nightly.sources import NightlySource, Offer
from plymill.pipeline.coordinator.request import Request, run_id
from plymill.pipeline.ingest.checksums import Checksums
from plymill.pipeline.ingest.download import MissingError, is_remote
from plymill.pipeline.ingest.dump_names import distinct_names
from plymill.pipeline.ingest.dumps import Dump, find_dumps
from plymill.pipeline.lake.lake import Lake
from plymill.pipeline.lake.state import LakeState
from plymill.pipeline.pgn.rejects import READER_VERSION
from plymill.schemas.analysis import Analysis
from plymill.schemas.selection import Selection

log = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class Job:
    offer: Offer
    selection: Selection
    analysis: Analysis
    layers: LayerPlan
    budget: str | None


class Schedule:
    """Asks a server for each list, checksum file and dump's fingerprint at most once."""

    def __init__(
        self,
        config: NightlyConfig,
        lake: Lake | None,
        patience: Patience,
        on_run: Callable[[str], None],
    ) -> None:
        """Prepare a night's jobs.

        `on_run` is given the id of each job's run, as soon as that is known.

        A changed engine raises here, before anything is graded.
        """
        self._on_run, self._expired_until = on_run, config.last_expired_day()
        self._config, self._lake, self._patience = config, lake, patience
        self._checksums = functools.cache(lambda location: Checksums(location, patience))
        self._offers: dict[NightlySource, list[Offer]] = {}
        self._dumps: dict[Offer, Dump] = {}
        self._plans = []
        for grading in config.gradings():
            analysis = grading.choice.pinned(config.execution, self._state)
            layers = grading.layers.plan(analysis, config.execution, self._state)
            self._plans.append((grading, analysis, layers.pinned(self._state)))
        self.sources = list(
            dict.fromkeys(s for grading, _, _ in self._plans for s in grading.sources)
        )
        self.passed_over: list[str] = []  # by `list_source`

    def list_source(self, source: NightlySource) -> None:
        """Find its dumps and fetch their checksums. After that, a job needs only its own server."""
        offers, others = source.offers(self._patience)
        if days := list(filter(None, [self._expired_until, self._state.deletions.until])):
            offers = [offer for offer in offers if not has_expired(offer.path, max(days))]
        checksums = source.checksums or source.default_checksums
        if (
            offers
            and checksums
            and is_remote(checksums)
            and not self._fetch_checksums(source, checksums)
        ):
            log.warning(
                "There is no sha256sums.txt beside %s, so its dumps are not verified."
                ' Set `checksums` to the address of one, or to "" to silence this warning.',
                shown_url(source.location),
            )
            offers = [dataclasses.replace(offer, checksums=None) for offer in offers]
        self.passed_over += others
        self._offers[source] = offers[::-1] if self._config.order == "newest" else offers

    def jobs(self, sources: Collection[NightlySource]) -> list[Job]:
        """List the jobs of the sources that could be listed."""
        paths = [offer.path for offers in self._offers.values() for offer in offers]
        names = dict(zip(paths, distinct_names(paths), strict=True))
        return [
            Job(
                dataclasses.replace(offer, name=names[offer.path]),
                grading.selection,
                analysis,
                layers,
                grading.budget,
            )
            for grading, analysis, layers in self._plans
            for source in grading.sources
            if source in sources
            for offer in self._offers.get(source, ())
        ]

    def is_done(self, job: Job, *, ask_server: bool) -> bool:
        """Say whether a job's run is complete.

        The answer is False if it needs the dump's server, and that may not be asked now.
        """
        if self._lake is None:
            return False
        run = next(self._runs_known_from_listing(job), None)
        if run is not None:
            self._on_run(run)
        elif ask_server or job.offer.file or job.offer in self._dumps:
            request = self.request(job)
            request.check_finished_dumps(self._state, reread=False)
            run = request.run_id if request.is_complete(self._state) else None
        return run is not None and job.layers.is_done(self._lake, run)

    def request(
        self, job: Job, *, keep_copy: bool = False, budget_seconds: float | None = None
    ) -> Request:
        offer = job.offer
        if offer.file or offer not in self._dumps:  # a file may have changed since the last job
            [self._dumps[offer]] = find_dumps([offer.file or offer.location], None, self._patience)
        dump = dataclasses.replace(
            self._dumps[offer], name=offer.name, sha256=self._sha256(offer), keep_copy=keep_copy
        )
        request = Request(
            (dump,),
            job.selection,
            job.analysis,
            budget_seconds=budget_seconds,
            expired_until=self._expired_until,
        )
        self._on_run(request.run_id)
        return request

    @property
    def _state(self) -> LakeState:
        return self._lake.state if self._lake else LakeState()

    def _sha256(self, offer: Offer) -> str | None:
        if not offer.checksums:
            return None
        return self._checksums(offer.checksums).of([offer.path], [offer.name])[0]

    def _fetch_checksums(self, source: NightlySource, url: str) -> bool:
        """Fetch a source's checksums. Return False if it named none, and its server has none."""
        try:
            is_empty = self._checksums(url).is_empty()  # as a "not found" page is
        except MissingError:
            if source.checksums:
                raise
            return False
        return bool(source.checksums) or not is_empty

    def _runs_known_from_listing(self, job: Job) -> Iterator[str]:
        """Complete runs of this job, if the listed SHA-256 or ETag identifies the dump."""
        if job.offer.file:
            return
        sha256 = self._sha256(job.offer)
        for run in self._state.runs.values():
            if run.must_restore_games(self._expired_until):
                continue
            for dump in run.dumps:
                same = dump.sha256 == sha256 if sha256 else dump.stamp == (job.offer.stamp or None)
                finished = dump.complete and dump.reader_version == READER_VERSION
                if same and finished and run.id == run_id([dump.id], job.selection, job.analysis):
                    yield run.id
