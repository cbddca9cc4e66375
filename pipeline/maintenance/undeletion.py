"""Lifting a deletion. The games come back when their runs next read their dumps."""

import datetime
from collections.abc import Collection

from msgspec.structs import replace

from plymill.base.errors import UsageError
from plymill.base.plaintext import printable
from plymill.pipeline.coordinator.request import to_be_read_again
from plymill.pipeline.lake.change import Change
from plymill.pipeline.lake.deleted_names import (
    NamedSide,
    deleted_person,
    deleted_sites,
    game_hash,
    without_person,
    without_player,
)
from plymill.pipeline.lake.deletions import kept_out
from plymill.pipeline.lake.lake import Lake
from plymill.pipeline.lake.staging import leases
from plymill.pipeline.lake.state import LakeState
from plymill.pipeline.maintenance.deletion import GamesToDelete
from plymill.schemas.players import ALL_SITES, OTHER_SITE, is_account, written_id
from plymill.schemas.records import DELETED, Deletions, Run
from plymill.schemas.summaries import UndeletionSummary


def undelete(lake: Lake, wanted: GamesToDelete) -> UndeletionSummary:
    """Admit the games again. Here `until` is the last day that stays out, or `date.min` for none.

    A live run sees the commit, and marks its own record to be read again.
    """

    def prepare(state: LakeState) -> Change:
        deletions = _lifted(state.deletions, wanted)
        if deletions == state.deletions:
            raise UsageError(
                "The lake does not keep those games out. Give the name or the id as it was given "
                "to `plymill delete`; `plymill status` shows the date. Games that were too old "
                "for a nightly `keep` come back by themselves when it is longer."
            )
        return Change(deletions=deletions, runs=list(map(to_be_read_again, _lacking_games(lake))))

    runs = [run.id for run in lake.commit(prepare).runs]
    live = (lease.progress for lease in leases(lake.store).values())
    runs += (each.run for each in live if DELETED in each.tally.filtered and each.run not in runs)
    return UndeletionSummary(tuple(runs), kept_out(lake.state.deletions))


def _lifted(deletions: Deletions, wanted: GamesToDelete) -> Deletions:
    for name in wanted.players:
        deletions = _without(deletions, name, wanted.sites)
    until = deletions.until
    if wanted.until and until:
        until = min(until, wanted.until)
    return replace(
        deletions,
        games=deletions.games - {game_hash(deletions, game_id) for game_id in wanted.game_ids},
        until=None if until == datetime.date.min else until,
    )


def _without(deletions: Deletions, name: str, sites: Collection[str]) -> Deletions:
    if (written := written_id(name)) and is_account(written):
        site, _, name = written.partition(":")
        sites = (site,)
    is_anywhere = not sites or not {ALL_SITES, OTHER_SITE}.isdisjoint(sites)
    if is_anywhere and (person := deleted_person(deletions, NamedSide(name))):
        deletions = without_person(deletions, person)
    return without_player(deletions, name, _sites_to_admit(deletions, name, sites))


def _sites_to_admit(deletions: Deletions, name: str, given: Collection[str]) -> Collection[str]:
    sites = deleted_sites(deletions, name)
    is_unclear = not given and len(sites) > 1
    is_elsewhere = given and sites and ALL_SITES not in given and set(given).isdisjoint(sites)
    if is_unclear or is_elsewhere:
        choices = " or ".join(
            f"--site {site}" for site in dict.fromkeys([*sorted(sites), ALL_SITES])
        )
        raise UsageError(printable(f"Say where '{name}' is to be admitted again, with {choices}."))
    return given or sites


def _lacking_games(lake: Lake) -> list[Run]:
    """A resumed run may no longer count a game that it left out, so earlier records count too."""
    runs = lake.state.runs
    left_out = {
        run.id: commit.number
        for commit in lake.history()
        for run in commit.runs
        if DELETED in run.tally.filtered
    }
    return [
        run
        for run in runs.values()
        if run.deleted or any(left_out.get(run.id, 0) > (dump.began_at or 0) for dump in run.dumps)
    ]
