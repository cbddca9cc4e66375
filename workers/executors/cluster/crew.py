"""The live workers as one coordinator sees them."""

import logging
from collections import defaultdict

from plymill.workers.executors.cluster.address import Address
from plymill.workers.executors.cluster.broker import WorkerPresence

_NAMES_SHOWN = 10

log = logging.getLogger(__name__)


class Crew:
    """Each worker judges its own fitness, since only it can look into its lake."""

    def __init__(self, desk: str) -> None:
        self._desk = desk
        self._workers: list[WorkerPresence] = []
        self._refusals: dict[str, str] = {}
        self.slots = self.scan_slots = 0

    @property
    def undecided(self) -> bool:
        return any(self._desk not in (*worker.serves, *worker.declines) for worker in self._workers)

    def update(self, workers: list[WorkerPresence]) -> None:
        fit = [worker for worker in workers if self._desk in worker.serves]
        refusals = {w.name: w.declines[self._desk] for w in workers if self._desk in w.declines}
        if fit:  # otherwise `why_nobody_works` tells
            for sentence in _sentences(dict(refusals.items() - self._refusals.items())):
                log.warning("%s", sentence)
        self._workers, self._refusals = workers, refusals
        self.scan_slots = sum(worker.slots for worker in fit if worker.reads_dumps)
        self.slots = sum(worker.slots for worker in fit)

    def why_nobody_works(self, broker: Address) -> str:
        if self._refusals:
            return " ".join(["No worker is fit for this run.", *_sentences(self._refusals)])
        return (
            f"No worker is serving {broker}. "
            "Start `plymill worker` with the same --broker and --lake."
        )


def _sentences(refusals: dict[str, str]) -> list[str]:
    by_reason = defaultdict[str, list[str]](list)
    for name, reason in sorted(refusals.items()):
        by_reason[reason].append(name)
    return [f"Declined by {_listed(names)}: {reason}" for reason, names in by_reason.items()]


def _listed(names: list[str]) -> str:
    more = len(names) - _NAMES_SHOWN
    return ", ".join(names[:_NAMES_SHOWN]) + (f" and {more} more" if more > 0 else "")
