"""The night's jobs in order: one for each `[[grade]]` table and dump."""

import dataclasses
import functools
import logging
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass

from plymill.base.deadline import budget_seconds
from plymill.base.plaintext import shown_url
from plymill.base.retry import Patience
from plymill.nightly.config import NightlyConfig
from plymill.nightly.sources import Offer, Source
from plymill.pipeline.coordinator.request import Request, run_id
from plymill.pipeline.ingest.checksums import Checksums
from plymill.pipeline.ingest.dumps import Dump, find_dumps
from plymill.pipeline.ingest.names import distinct_names
from plymill.pipeline.ingest.remote import MissingError
from plymill.pipeline.lake.lake import Lake
from plymill.pipeline.lake.state import LakeState
from plymill.pipeline.pgn.rejects import READER_VERSION
from plymill.schemas.analysis import Analysis
from plymill.schemas.selection import Selection
from plymill.workers.layer_choice import LayerPlan

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Job:
    offer: Offer
    selection: Selection
    analysis: Analysis
    layers: LayerPlan
    budget: str | None


class Schedule:
    """Asks a server for each list, checksum file and dump's fingerprint at most once."""

    def __init__(self, config: NightlyConfig, lake: Lake | None, patience: Patience) -> None:
        self._config, self._lake, self._patience = config, lake, patience
        self._checksums = functools.cache(lambda location: Checksums(location, patience))
        self.passed_over: list[str] = []  # by `jobs`
        self._dumps: dict[Offer, Dump] = {}

    def jobs(self, noting_failure: Callable[[], AbstractContextManager[None]]) -> list[Job]:
        """A changed engine raises here, before anything is graded. A bad source is left out."""
        config, state = self._config, self._state
        plans = []
        for grading in config.gradings():
            analysis = grading.choice.pinned(config.execution, state)
            layers = grading.layers.plan(analysis, config.execution, state).pinned(state)
            plans.append((grading, analysis, layers))
        offers: dict[Source, list[Offer]] = {}
        for source in dict.fromkeys(source for plan in plans for source in plan[0].sources):
            with noting_failure():
                offers[source] = self._offers(source)
        paths = [offer.path for found in offers.values() for offer in found]
        names = dict(zip(paths, distinct_names(paths), strict=True))
        return [
            Job(
                dataclasses.replace(offer, name=names[offer.path]),
                grading.selection,
                analysis,
                layers,
                grading.budget,
            )
            for grading, analysis, layers in plans
            for source in grading.sources
            for offer in offers.get(source, ())
        ]

    def is_done(self, job: Job) -> bool:
        if self._lake is None:
            return False
        run = next(self._runs_known_from_listing(job), None)
        if run is None:
            request = self.request(job)
            request.check_finished_dumps(self._state, reread=False)
            run = request.run_id if request.is_complete(self._state) else None
        return run is not None and job.layers.is_done(self._lake, run)

    def request(self, job: Job, *, keep_copy: bool = False) -> Request:
        offer = job.offer
        if offer.file or offer not in self._dumps:  # a file may have changed since the last job
            [self._dumps[offer]] = find_dumps([offer.file or offer.location], None, self._patience)
        dump = dataclasses.replace(
            self._dumps[offer], name=offer.name, sha256=self._sha256(offer), keep_copy=keep_copy
        )
        seconds = budget_seconds(job.budget) if job.budget else None
        return Request((dump,), job.selection, job.analysis, budget_seconds=seconds)

    @property
    def _state(self) -> LakeState:
        return self._lake.state if self._lake else LakeState()

    def _sha256(self, offer: Offer) -> str | None:
        if not offer.checksums:
            return None
        return self._checksums(offer.checksums).of([offer.path], [offer.name])[0]

    def _offers(self, source: Source) -> list[Offer]:
        offers, others = source.offers(self._patience)
        if offers and source.default_checksums and not self._is_published(source.default_checksums):
            log.warning(
                "There is no sha256sums.txt beside %s, so its dumps are not verified."
                ' Set `checksums` to the address of one, or to "" to silence this warning.',
                shown_url(source.location),
            )
            offers = [dataclasses.replace(offer, checksums=None) for offer in offers]
        self.passed_over += others
        return offers[::-1] if self._config.order == "newest" else offers

    def _is_published(self, checksums: str) -> bool:
        try:
            return not self._checksums(checksums).is_empty()  # as a "not found" page is
        except MissingError:
            return False

    def _runs_known_from_listing(self, job: Job) -> Iterator[str]:
        """Complete runs of this job, if the listed SHA-256 or ETag identifies the dump."""
        if job.offer.file:
            return
        sha256 = self._sha256(job.offer)
        for run in self._state.runs.values():
            for dump in run.dumps:
                same = dump.sha256 == sha256 if sha256 else dump.stamp == (job.offer.stamp or None)
                finished = dump.complete and dump.reader_version == READER_VERSION
                if same and finished and run.id == run_id([dump.id], job.selection, job.analysis):
                    yield run.id
