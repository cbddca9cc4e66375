"""Lifting the date that `keep` wrote into a lake of format 3, where it kept games out for good."""

import datetime
from collections.abc import Sequence

from msgspec.structs import replace

from plymill.pipeline.lake.change import Change
from plymill.pipeline.lake.lake import Lake
from plymill.pipeline.lake.nights import recorded_nights
from plymill.pipeline.lake.state import LakeState
from plymill.schemas.records import DELETED, Commit
from plymill.schemas.summaries import Night

_FORMAT = 3


def lift_older_retention(lake: Lake, *, dry_run: bool = False) -> datetime.date | None:
    """Keep out only what `delete --until` has asked for. Return the date that is lifted, if any.

    Each run that lacks games gets that date, so it reads its dumps again once `keep` is longer.
    A dry run changes only this view of the lake.
    """
    lifted = None

    def prepare(state: LakeState) -> Change | None:
        nonlocal lifted
        until, lifted = state.deletions.until, None
        if not until or (asked_for := _date_asked_for(lake)) == until:
            return None
        lifted = until
        runs = (run for run in state.runs.values() if run.deleted or DELETED in run.tally.filtered)
        return Change(
            deletions=replace(state.deletions, until=asked_for),
            runs=[replace(run, expired_until=until) for run in runs],
        )

    if not dry_run:
        lake.commit(prepare)
    elif change := prepare(lake.state):
        lake.state.deletions = change.deletions or lake.state.deletions
        lake.state.runs.update((run.id, run) for run in change.runs)
    return lifted


def _date_asked_for(lake: Lake) -> datetime.date | None:
    """Replay the changes of the date, apart from those that nights made."""
    nights = recorded_nights(lake.store)
    recorded = asked_for = datetime.date.min
    for commit in lake.history():
        if commit.deletions:
            earlier, recorded = recorded, commit.deletions.until or datetime.date.min
            if recorded > earlier and not _is_a_nights(commit, nights):
                asked_for = recorded
            asked_for = min(asked_for, recorded)
    return None if asked_for == datetime.date.min else asked_for


def _is_a_nights(commit: Commit, nights: Sequence[Night]) -> bool:
    """A night deleted before it graded, so a deletion during its runs was somebody's own."""

    def grading_began(night: Night) -> datetime.datetime:
        seconds = sum(run.summary.seconds for run in night.runs)
        return night.finished - datetime.timedelta(seconds=seconds)

    return commit.format == _FORMAT and any(
        night.started <= commit.time <= grading_began(night) for night in nights
    )
