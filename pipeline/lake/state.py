"""What a lake holds after some commit: the result of applying its log."""

from collections import Counter, defaultdict
from collections.abc import Collection
from dataclasses import dataclass

import msgspec

from plymill.base.errors import UsageError
from plymill.pipeline.lake.change import CORE_TABLES
from plymill.schemas.analysis import Analysis
from plymill.schemas.records import (
    FORMAT_VERSION,
    GAMES_REPLACED,
    Commit,
    Deletions,
    LakeFile,
    Layer,
    Run,
)


@dataclass(frozen=True)
class Part:
    """Some whole games of one analysis and month, with every file that describes them."""

    games: LakeFile
    plies: LakeFile
    layers: tuple[LakeFile, ...]

    @property
    def id(self) -> str:
        return self.games.part

    @property
    def files(self) -> tuple[LakeFile, ...]:
        return (self.games, self.plies, *self.layers)

    @property
    def is_outdated(self) -> bool:
        """Whether it lacks the columns of format 3, so that queries must derive them."""
        return not self.plies.has_derived_columns

    def layer(self, table: str, scope: str) -> list[LakeFile]:
        return [file for file in self.layers if (file.table, file.scope) == (table, scope)]


class LakeState(msgspec.Struct):
    """What a lake holds after some commit. The log's checkpoint stores it."""

    format: int = FORMAT_VERSION
    number: int = 0
    files: dict[str, LakeFile] = {}
    analyses: dict[str, Analysis] = {}
    layers: dict[str, Layer] = {}
    runs: dict[str, Run] = {}
    last_replacement: dict[str, int] = {}  # by analysis, the last commit that replaced games
    deletions: Deletions = Deletions()
    source_runs: dict[str, Run] = {}

    def apply(self, commit: Commit) -> None:
        self.number = commit.number
        if commit.cause == GAMES_REPLACED:
            self.last_replacement[self.files[commit.removed[0]].analysis] = commit.number
        for path in commit.removed:
            self.files.pop(path, None)
        for name in commit.dropped_analyses:
            self.analyses.pop(name, None)
            self.runs = {key: run for key, run in self.runs.items() if run.analysis != name}
        self.files.update((file.path, file) for file in commit.added)
        self.analyses.update((analysis.name, analysis) for analysis in commit.analyses)
        for layer in commit.layers:  # one that is declared again moves last, to be the one shown
            self.layers.pop(layer.key, None)
            self.layers[layer.key] = layer
        self.runs.update((run.id, run) for run in commit.runs)
        self.source_runs.update((run.id, run) for run in commit.source_runs)
        if commit.deletions:
            self.deletions = commit.deletions.as_applied_to(self.deletions)

    def shrunk_by(self, commit: Commit) -> set[str]:
        """The analyses that lose rows of a core table in this commit, and should get them back.

        Compaction loses none, and deleted rows must not come back.
        """
        if commit.deletions:
            return set()
        rows = Counter[tuple[str, str]]()
        for file in filter(None, map(self.files.get, commit.removed)):
            rows[file.analysis, file.table] += file.rows
        for file in commit.added:
            rows[file.analysis, file.table] -= file.rows
        lost = {analysis for analysis, table in +rows if table in CORE_TABLES}
        return lost.union(commit.dropped_analyses)

    def files_of(
        self, table: str, analysis: str | None = None, scope: str | None = None
    ) -> list[LakeFile]:
        return [
            file
            for file in self.files.values()
            if file.table == table
            and analysis in (None, file.analysis)
            and scope in (None, file.scope)
        ]

    def listed_games(self, run: str) -> int:
        return sum(file.rows for file in self.files_of("run_games", scope=run))

    def chosen_games(self, run: str) -> int:
        """The games that a run lists, and those that a deletion or an export took off its list."""
        record = self.known_runs.get(run)
        return self.listed_games(run) + (record.deleted + record.not_exported if record else 0)

    @property
    def known_runs(self) -> dict[str, Run]:
        return self.source_runs | self.runs

    def parts(self, analysis: str | None = None) -> list[Part]:
        """List the parts of one analysis or of all, in the order of their commits."""
        members = defaultdict[str, list[LakeFile]](list)
        for file in self.files.values():
            if file.part and analysis in (None, file.analysis):
                members[file.part].append(file)
        return [
            Part(
                games=next(file for file in files if file.table == "games"),
                plies=next(file for file in files if file.table == "plies"),
                layers=tuple(file for file in files if file.table not in ("games", "plies")),
            )
            for files in members.values()
        ]

    def find_analysis(self, name: str) -> Analysis:
        """Find an analysis by its name, or by a piece of its name that no other has."""
        return self.analyses[_only_match("analysis", name, self.analyses)]

    def find_run(self, run_id: str) -> Run:
        return self.runs[_only_match("run", run_id, self.runs)]


def _only_match(noun: str, wanted: str, names: Collection[str]) -> str:
    # Whole words first, so that `depth-1` is not confused with `depth-12`, nor `bulk` with
    # `bulk-tuned`.
    matches = (
        [name for name in names if name == wanted]
        or [name for name in names if name.rpartition("-")[0].endswith(f"-{wanted}")]
        or [name for name in names if f"-{wanted}-" in f"-{name}-"]
        or [name for name in names if wanted in name]
    )
    if len(matches) == 1:
        return matches[0]
    if matches:
        raise UsageError(
            f"More than one {noun} fits '{wanted}'. Choose from: {', '.join(matches)}."
        )
    raise UsageError(f"The lake has no {noun} '{wanted}'. It has: {', '.join(names) or 'none'}.")
