"""A night's deletion of its own old games, which stops if it would take too many at once."""

import contextlib
import datetime
import logging

import msgspec
from msgspec.structs import replace

from plymill.base.errors import PlymillError
from plymill.nightly.config import NightlyConfig
from plymill.pipeline.lake.lake import Lake
from plymill.pipeline.lake.nights import runs_of_file
from plymill.pipeline.maintenance.deleted_rows import RowCounts, totals
from plymill.pipeline.maintenance.expiry import Expiry
from plymill.pipeline.upgrade.retention import lift_older_retention
from plymill.schemas.analysis import digest

# While `keep` stays the same and the date moves on by no more than this, games only age as usual,
# and any share of them may go. It allows for a weekly schedule, and for months of unequal length.
USUAL_STEP = datetime.timedelta(days=10)
# After a longer step, or with a new `keep`, a larger share suggests a wrong clock or a typo.
PLAUSIBLE_SHARE = 1 / 3

log = logging.getLogger(__name__)


class ImplausibleExpiryError(PlymillError):
    """So many games would expire that a person should look first."""


class _Record(msgspec.Struct, frozen=True):
    """What the lake remembers of one nightly file."""

    runs: frozenset[str] = frozenset()  # also those whose dumps have left its sources
    keep: str | None = None  # as last applied
    expired_until: datetime.date | None = None


class Retention:
    """The runs of one nightly file, and its `keep` as it stands today."""

    def __init__(self, lake: Lake, config: NightlyConfig, *, dry_run: bool = False) -> None:
        self._lake, self._config, self._dry_run = lake, config, dry_run
        self._until = config.last_expired_day()
        self._path = f"nights/files/{digest(config.file, 16)}.json"
        self._saved = self._read()
        self._record = self._before_tonight = self._saved or self._from_earlier_nights()
        self._has_unchecked_runs = True
        self.old_games = 0  # that the latest `expire` found, even if it then stopped

    def adopt(self, run: str) -> None:
        """Count a run as this file's. One that was in the lake already may have old games."""
        if run not in self._record.runs:
            self._record = replace(self._record, runs=self._record.runs | {run})
            if run in self._lake.state.runs:
                self._has_unchecked_runs = True
            else:  # at once, in case the night is killed and the dump is then removed
                self._save()

    def expire(self) -> int:
        """Delete the games that are too old, and return their number."""
        counts: RowCounts = {}
        if self._until and self._has_unchecked_runs:
            expiry = Expiry(self._lake, self._record.runs, self._until)
            counts = expiry.preview()
            self.old_games = _games_in(counts)
            self._require_plausible(counts, self._until)
            if counts and not self._dry_run:
                counts = expiry.carry_out()
                if left := self._lake.remove_old_versions():
                    log.warning("The old games are gone from the lake, but %s", left)
        self._has_unchecked_runs = False
        self._record = replace(self._record, keep=self._config.keep, expired_until=self._until)
        self._save()
        return _games_in(counts)

    def _require_plausible(self, counts: RowCounts, until: datetime.date) -> None:
        before, keep = self._before_tonight, self._config.keep
        is_usual = (
            before.expired_until is not None
            and until - before.expired_until <= USUAL_STEP
            and (before.keep == keep or until <= before.expired_until)
        )
        going = sum(totals(counts, "run_games", by="scope").values())
        listed = self._lake.state.files_of("run_games")
        games = sum(file.rows for file in listed if file.scope in self._record.runs)
        if going > PLAUSIBLE_SHARE * games and not (is_usual or self._config.confirm_keep):
            self._record = replace(
                self._record, keep=before.keep, expired_until=before.expired_until
            )
            self._save()
            raise ImplausibleExpiryError(
                f'`keep = "{keep}"` would delete {going:,} of the {games:,} games that this file '
                f"has graded: those up to {until}, since this host says that today is "
                f"{self._config.today}. They were not deleted, and the night has stopped. Check "
                "`keep` and the clock. If both are right, run `plymill nightly` once with "
                "--confirm-keep."
            )

    def _save(self) -> None:
        if self._record != self._saved and not self._dry_run:
            self._lake.store.write(self._path, msgspec.json.encode(self._record))
            self._saved = self._record

    def _read(self) -> _Record | None:
        with contextlib.suppress(FileNotFoundError, msgspec.DecodeError):
            return msgspec.json.decode(self._lake.store.read(self._path), type=_Record)
        return None

    def _from_earlier_nights(self) -> _Record:
        """Releases before format 4 kept no such record, and wrote the date into the log."""
        runs = frozenset(runs_of_file(self._lake.store, self._config.file))
        until = lift_older_retention(self._lake, dry_run=self._dry_run)
        return _Record(runs, self._config.keep, until)


def _games_in(counts: RowCounts) -> int:
    return sum(totals(counts, "games", by="analysis").values())
