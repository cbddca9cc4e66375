"""Deleting games, and keeping them out from then on."""

import contextlib
import dataclasses
import datetime
import functools
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass

import pyarrow as pa
from msgspec.structs import replace

from plymill.base.errors import PlymillError, UsageError
from plymill.base.plaintext import counted, printable
from plymill.pipeline.coordinator.recovery import recover
from plymill.pipeline.lake import parquet
from plymill.pipeline.lake.aliases import Alias
from plymill.pipeline.lake.change import WEIGHTS_FOLDER
from plymill.pipeline.lake.deleted_names import (
    NamedSide,
    covering_site,
    deleted_person,
    deleted_sites,
    game_hash,
    is_deleted_side,
    salted,
    with_players_games,
)
from plymill.pipeline.lake.deletions import is_deleted, kept_out
from plymill.pipeline.lake.lake import DATA_CARD, Lake
from plymill.pipeline.lake.roster import Roster
from plymill.pipeline.lake.staging import leases
from plymill.pipeline.lake.state import LakeState
from plymill.pipeline.maintenance.deleted_rows import LISTS, DeletedRows, RowCounts, totals
from plymill.pipeline.maintenance.meant_players import MeantPlayer, known_player
from plymill.pipeline.maintenance.player_search import (
    Appearance,
    PlayerSearch,
    nearest_names,
    players_of,
)
from plymill.pipeline.maintenance.row_removal import Removal, deleting, remove_rows
from plymill.pipeline.maintenance.text_traces import clean_data_card, clean_records, cleaned_runs
from plymill.pipeline.maintenance.verification import STRAYS, stray_files
from plymill.pipeline.upgrade.retention import lift_older_retention
from plymill.schemas.players import ALL_SITES, OTHER_SITE, may_be_account, written_id
from plymill.schemas.records import Deletions, LakeFile
from plymill.schemas.summaries import DeletionSummary


@dataclass(frozen=True)
class GamesToDelete:
    """What a user has named, before it is hashed."""

    players: tuple[str, ...] = ()
    sites: tuple[str, ...] = ()  # of those players
    game_ids: tuple[str, ...] = ()
    until: datetime.date | None = None


class Deletion:
    def __init__(
        self,
        lake: Lake,
        wanted: GamesToDelete,
        aliases: Sequence[Alias] = (),
        *,
        even_if_absent: bool = False,
    ) -> None:
        """Decide who is meant. A name that is unclear, or that matches nobody, is an error."""
        self._lake, self._wanted = lake, wanted
        roster = Roster.of(lake, aliases) if wanted.players else Roster({}, ())
        known = {text: known_player(roster, text, wanted.sites) for text in wanted.players}
        words = [text for text in known if _is_word(text) or not known[text]]
        sought = _only([*filter(None, known.values()), *map(_on_all_sites, words)])
        ids = (each for player in known.values() if player for each in player.ids)
        spellings = {name for each in ids for name in roster.names_of(each)}
        self._search = PlayerSearch(lake, sought, [*wanted.players, *sorted(spellings)])
        self._appearances = lake.consistently(self._search.find)
        self._meant = [
            self._checked(text, player, even_if_absent)
            if player
            else MeantPlayer({text: self._sites_of(text, even_if_absent)})
            for text, player in known.items()
        ]
        self._files_with_players: set[LakeFile] = set()
        self._own = salted(Deletions())  # this deletion alone
        self._rows = DeletedRows(lake, self._own)

    def preview(self) -> DeletionSummary:
        return self._summary(self._lake.consistently(self._plan).counts, self._strays(self._own))

    def carry_out(self) -> DeletionSummary:
        lake, store = self._lake, self._lake.store
        if self._wanted.until:  # or that later date would hide this one
            lift_older_retention(lake)
        counts = remove_rows(lake, self._plan)
        recover(lake)  # dead runs may have left some of the games in staging
        store.map(store.delete, strays := self._strays(self._own))
        clean_records(store, self._own)
        clean_data_card(lake, self._own)
        if left := lake.remove_old_versions():
            raise PlymillError(f"The games are gone from the lake, but {left} Then delete again.")
        return self._summary(counts, strays)

    def _checked(self, text: str, player: MeantPlayer, even_if_absent: bool) -> MeantPlayer:
        """Return a player whom the roster knows, unless the text is unclear or matches nobody."""
        only, given, earlier = _only([player]), self._wanted.sites, self._lake.state.deletions
        own = self._appearances_of(only)
        accounts = self._appearances_of(_only([_on_all_sites(text)])) if _is_word(text) else []
        if not given and (others := set(accounts) - set(own)):
            sites = sorted({each.side.site or OTHER_SITE for each in (*own, *others)})
            raise _several_sites(text, sites, [*own, *others])
        sites = sorted({each.side.site or OTHER_SITE for each in own} | {OTHER_SITE})
        if given and own and {ALL_SITES, *sites}.isdisjoint(given):
            raise _on_other_sites(text, given, sites, own)
        if ALL_SITES in given and _is_word(text):
            return dataclasses.replace(player, names={**player.names, text: given})
        if own or deleted_person(earlier, NamedSide(text)) or self._strays(only):
            return player
        if sites_before := deleted_sites(earlier, text):
            return MeantPlayer({text: sites_before})
        if even_if_absent or any(deleted_sites(earlier, name) for name in player.names):
            return player
        raise self._no_such_player(text)

    def _appearances_of(self, deletions: Deletions) -> list[Appearance]:
        is_theirs = functools.cache(functools.partial(is_deleted_side, deletions))
        return [each for each in self._appearances if is_theirs(each.side)]

    def _sites_of(self, name: str, even_if_absent: bool) -> Collection[str]:
        """Return the sites on which the name is to be deleted."""
        only, given = _only([_on_all_sites(name)]), self._wanted.sites
        own = self._appearances_of(only)
        earlier = deleted_sites(self._lake.state.deletions, name)
        if ALL_SITES in earlier:
            return (ALL_SITES,)
        sites = {each.side.site for each in own}.union(earlier)
        known = sorted(filter(None, sites))
        if len(known) > 1 and not given:
            raise _several_sites(name, known, own)
        chosen = given or known or (ALL_SITES,)
        if even_if_absent or any(covering_site(chosen, site) for site in sites):
            return chosen
        if known:
            raise _on_other_sites(name, given, known, own)
        if self._strays(only):
            return chosen
        raise self._no_such_player(name)

    def _no_such_player(self, name: str) -> UsageError:
        nearest = "; ".join(nearest_names(self._lake, name))
        return UsageError(
            printable(
                f"The lake has no player '{name}', so nothing was deleted. "
                + (f"The nearest names are: {nearest}. " if nearest else "")
                + "To keep the name out all the same, add --even-if-absent."
            )
        )

    def _plan(self, state: LakeState) -> Removal:
        self._appearances = self._search.find(state)
        self._files_with_players = {each.file for each in self._appearances}
        if (own := self._added_to(self._own)) != self._own:
            self._own, self._rows = own, DeletedRows(self._lake, own, self._may_hold)
        change = deleting(self._added_to(state.deletions), state)
        change.runs = cleaned_runs(own, state.runs)
        change.source_runs = cleaned_runs(own, state.source_runs)
        # These are rewritten even if they lose no row.
        counts = dict.fromkeys(self._search.files_of_named_dumps, 0)
        return Removal({**counts, **self._rows.find(state)}, self._rows.remaining, change)

    def _added_to(self, deletions: Deletions) -> Deletions:
        wanted, deletions = self._wanted, salted(deletions)
        for player in self._meant:
            deletions = player.added_to(deletions)
        # A reject's id may be that of another game, which is why it was rejected.
        games = ((e.side, e.game_id) for e in self._appearances if e.file.table == "games")
        return replace(
            with_players_games(deletions, games),
            games=deletions.games | {game_hash(deletions, id_) for id_ in wanted.game_ids},
            until=max(filter(None, (deletions.until, wanted.until)), default=None),
        )

    def _may_hold(self, file: LakeFile) -> bool:
        """Another analysis may have one of a player's games under another spelling."""
        if not self._wanted.players or len(self._lake.state.analyses) > 1:
            return True
        return file.table in (*LISTS, "rejects") or file in self._files_with_players

    def _strays(self, deletions: Deletions) -> list[str]:
        """Return the files that are in no commit, such as a backup's, and hold deleted games."""
        store, found = self._lake.store, []
        for path in (*stray_files(self._lake), *store.walk(STRAYS)):
            with contextlib.suppress(FileNotFoundError, pa.ArrowException):
                if is_deleted(deletions, parquet.decode(store.read(path))).any():
                    found.append(path)
        return found

    def _summary(self, counts: RowCounts, strays: list[str]) -> DeletionSummary:
        games = totals(counts, "games", by="analysis")
        rejects = sum(totals(counts, "rejects", by="analysis").values())
        is_whole = [rows == file.rows for file, rows in counts.items() if file.table == "games"]
        warnings = list(self._warnings())
        if not (games or rejects):
            warnings.insert(0, "The lake has no such game.")
        return DeletionSummary(
            games=sum(games.values()),
            games_by_analysis=games,
            games_by_run=totals(counts, "run_games", by="scope"),
            rejects=rejects,
            rewritten_parts=is_whole.count(False),
            dropped_parts=is_whole.count(True),
            stray_files=tuple(strays),
            kept_out=kept_out(self._added_to(self._lake.state.deletions)),
            warnings=tuple(warnings),
            players=players_of(self._appearances_of(self._own)),
        )

    def _warnings(self) -> Iterator[str]:
        if self._rows.undated:
            yield f"It leaves the games and rejects that have no date: {self._rows.undated:,}."
        if not self._wanted.until and self._lake.has_data_card():
            # An export of format 3 has weights that are in no commit.
            is_older = bool(
                set(self._lake.store.walk(WEIGHTS_FOLDER)) - set(self._lake.state.files)
            )
            yield (
                f"This lake is an export. Its {DATA_CARD}{' and weights/' * is_older} will still "
                "count these games, and may hold their ids. Export it again before you pass it on."
            )
        if not self._wanted.players:
            return
        for spelling in (each for player in self._meant for each in player.unclear):
            yield (
                "Some games have the same name and no FIDE id. They may be a namesake's, so they "
                f"stay. To delete them too, add --player {spelling}."
            )
        if mentions := self._search.mentions:
            yield (
                f"The name is also in the tags of {counted(mentions, 'game')} of other players. "
                "Delete those with --game, or drop all tags with `plymill export --pseudonymise`."
            )
        if any(lease.progress.analysis for lease in leases(self._lake.store).values()):
            yield (
                "A run is grading. It will store none of these games, but its files in staging/ "
                "may hold some until it ends."
            )


def _is_word(text: str) -> bool:
    return may_be_account(text) and not written_id(text)


def _on_all_sites(name: str) -> MeantPlayer:
    return MeantPlayer({name: (ALL_SITES,)})


def _only(players: Iterable[MeantPlayer]) -> Deletions:
    """Return deletions that match these players and nobody else."""
    return functools.reduce(lambda found, each: each.added_to(found), players, salted(Deletions()))


def _several_sites(name: str, sites: list[str], appearances: list[Appearance]) -> UsageError:
    return UsageError(
        printable(
            f"'{name}' is a name on several sites, and may be several people: "
            f"{_with_games(sites, appearances)}. Say which with --site, or give --site {ALL_SITES}."
        )
    )


def _on_other_sites(
    name: str, given: Collection[str], sites: list[str], appearances: list[Appearance]
) -> UsageError:
    return UsageError(
        printable(
            f"'{name}' has no game on {' or '.join(given)}, so nothing was deleted. "
            f"The name is on {_with_games(sites, appearances)}."
        )
    )


def _with_games(sites: list[str], appearances: list[Appearance]) -> str:
    def described(site: str) -> str:
        games = {each.game_id for each in appearances if (each.side.site or OTHER_SITE) == site}
        return f"{site} ({counted(len(games), 'game') if games else 'deleted before'})"

    return ", ".join(map(described, sites))
