"""Which runs an export of only some games holds, and what their records may say."""

from collections.abc import Collection, Sequence

from msgspec.structs import replace

from plymill.pipeline.lake.state import LakeState
from plymill.pipeline.pgn.terminations import KINDS
from plymill.pipeline.query.snapshot import Snapshot
from plymill.pipeline.query.unions import shares_of
from plymill.pipeline.query.weights import chances_are_known, has_design, hash_family
from plymill.schemas.records import LakeFile, Run
from plymill.schemas.selection import Filters, Selection

# Pairs of a kind (`dump`, `player` or `termination`) and a value that occurs in the chosen games.
Mentions = set[tuple[str, str]]


def needed_runs(runs: Sequence[Run], giving: Collection[str], state: LakeState) -> list[Run]:
    """The runs that give the export a game, and others only if those games' weights need them."""
    own = [run for run in runs if run.id in giving]
    if not any(map(_is_sample, own)):
        return own

    def design(some: Sequence[Run]) -> object:
        shares = shares_of(some, {run.id: state.chosen_games(run.id) for run in some})
        return (
            has_design(some),
            any(run.selection.sample_by == "player" for run in some),
            chances_are_known(some, state.known_runs),
            {run: each.share for run, each in shares.items() if run in giving},
        )

    with_samples = [run for run in runs if run.id in giving or _is_sample(run)]
    whole = design(runs)
    return next((some for some in (own, with_samples) if design(some) == whole), list(runs))


def own_rejects(snapshot: Snapshot) -> list[LakeFile]:
    """The files of rejects that hold no game of a run outside the snapshot.

    A reject names its dump and not its run. So a dump's rejects are known to be these runs' only if
    one of them took the whole dump, or if no other run has read it.
    """
    ids, analysis = {run.id for run in snapshot.runs}, snapshot.analyses[0]
    everything = Selection(Filters(has_evals=None if analysis.engine else True))
    shared, whole = set[str](), set[str]()
    for run in snapshot.lake.state.runs.values():
        dumps = {*(dump.id for dump in run.dumps), *run.earlier_dumps}
        if run.id not in ids and run.analysis == analysis.name:
            shared |= dumps
        elif run.id in ids and run.selection == everything:
            whole |= dumps
    return [file for file in snapshot.files_of("rejects") if file.scope not in shared - whole]


class OtherNames:
    """Takes the names of other games' players and dumps out of the records of runs."""

    def __init__(self, mentions: Mentions) -> None:
        self._mentions = mentions
        self._numbers: dict[str, int] = {}

    def taken_from(self, run: Run, *, gives_games: bool) -> Run:
        filters = run.selection.filters
        filters = replace(
            filters,
            players=tuple(self._shown("player", name) for name in filters.players),
            terminations=tuple(
                text if text.lower() in KINDS else self._shown("termination", text)
                for text in filters.terminations
            ),
        )
        is_only_dump = gives_games and len(run.dumps) == 1
        dumps = tuple(
            dump
            if is_only_dump or ("dump", dump.id) in self._mentions
            else replace(dump, name=self._placeholder("dump", dump.id))
            for dump in run.dumps
        )
        return replace(run.shown_with(filters), dumps=dumps, problems=())

    def _shown(self, kind: str, value: str) -> str:
        return value if (kind, value) in self._mentions else self._placeholder(kind, value)

    def _placeholder(self, kind: str, value: str) -> str:
        return f"(other {kind} {self._numbers.setdefault(value, len(self._numbers) + 1)})"


def _is_sample(run: Run) -> bool:
    return bool(hash_family(run) or run.selection.from_runs or run.selection.limit)
