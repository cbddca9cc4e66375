"""What has happened so far in a night, and the summary that it makes."""

import contextlib
import datetime
from collections.abc import Iterator

from plymill.base.errors import PlymillError
from plymill.base.plaintext import shown_url
from plymill.base.retry import OutageError
from plymill.base.stopping import StopRequest
from plymill.base.unexpected import unexpected_problem
from plymill.nightly.schedule import Job
from plymill.nightly.sources import NightlySource
from plymill.pipeline.lake.nights import EXIT_CODES
from plymill.schemas.summaries import DumpRun, Night, NightState

# Listing a source, or grading a dump.
Step = NightlySource | Job


class NightOutcome:
    def __init__(self, signalled: StopRequest) -> None:
        self._signalled = signalled
        self.runs: list[DumpRun] = []
        self.up_to_date = self.deleted = 0
        self.arriving: list[str] = []
        self.passed_over: list[str] = []
        # By step, so that a second try replaces what the first one left. None is the night itself.
        self.problems: dict[Step | None, list[str]] = {}
        self.left: dict[Job, str] = {}
        self.is_cut_short = False  # even if no dump is known to be left

    @property
    def is_signalled(self) -> bool:
        return self._signalled()

    def add_problems(self, step: Step | None, *problems: str) -> None:
        self.problems.setdefault(step, []).extend(problems)

    @contextlib.contextmanager
    def noting_failure(self, step: Step | None = None) -> Iterator[None]:
        """Records any error, so that other dumps are still graded and the outputs are written."""
        try:
            yield
        except (PlymillError, OSError) as error:
            if isinstance(error, OutageError) and self._signalled():
                self.is_cut_short = True
            else:
                self.add_problems(step, str(error))
        except BaseException as error:  # asyncio's CancelledError is not an Exception
            # DuckDB turns a second Ctrl-C into an error of its own.
            if isinstance(error, KeyboardInterrupt) or self._signalled.repeated:
                raise
            self.add_problems(step, unexpected_problem(_subject(step), error))

    def summary(
        self, started: datetime.datetime, finished: datetime.datetime, state: NightState | None
    ) -> Night:
        # JSON cannot hold the surrogates that stand for the bytes of a path that is not UTF-8.
        problems = [
            p.encode(errors="replace").decode() for of in self.problems.values() for p in of
        ]
        if state is None:
            cut_short: NightState = "stopped" if self._signalled() else "deadline"
            unfinished = self.left or self.is_cut_short
            state = "failed" if problems else cut_short if unfinished else "done"
        # A run that was resumed counts its earlier rejects again.
        rejected = {run.summary.run: run.summary.rejected for run in self.runs}
        return Night(
            state=state,
            exit_code=EXIT_CODES[state],
            started=started,
            finished=finished,
            graded=sum(run.summary.graded for run in self.runs),
            rejected=sum(rejected.values()),
            runs=tuple(self.runs),
            up_to_date=self.up_to_date,
            still_arriving=tuple(dict.fromkeys(self.arriving)),
            left=tuple(dict.fromkeys(self.left.values())),
            problems=tuple(dict.fromkeys(problems)),
            passed_over=tuple(self.passed_over),
            deleted=self.deleted,
        )


def _subject(step: Step | None) -> str:
    match step:
        case Job():
            return step.offer.name
        case NightlySource():
            return f"the source {shown_url(step.location)}"
    return "the night"
