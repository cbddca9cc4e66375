"""Writing the games of some studies as a new lake."""

import functools
from collections import Counter
from collections.abc import Iterator

import pyarrow as pa
import pyarrow.compute as pc
from msgspec.structs import replace

from plymill.base.progress_log import with_progress
from plymill.base.threads import in_threads
from plymill.pipeline.coordinator.request import to_be_read_again
from plymill.pipeline.grading.scores import scores_layer
from plymill.pipeline.lake.change import SAMPLE_WEIGHTS, Change
from plymill.pipeline.lake.export_folder import ExportFolder
from plymill.pipeline.lake.new_lake import NewLake
from plymill.pipeline.lake.rewriting import PartRows, rewrite_parts
from plymill.pipeline.lake.state import LakeState
from plymill.pipeline.query.snapshot import Snapshot
from plymill.pipeline.query.weights import with_sources
from plymill.pipeline.upgrade.parts import upgraded
from plymill.publishing.chosen_games import ChosenGames, PartsToMerge, chosen_by
from plymill.publishing.chosen_runs import Mentions, OtherNames, needed_runs, own_rejects
from plymill.publishing.data_card import data_card
from plymill.publishing.part_rows import redacted, redacted_table, scored
from plymill.publishing.redacted_study import provenance_in
from plymill.publishing.redaction import Redaction
from plymill.publishing.run_records import redacted_state
from plymill.schemas.records import LakeFile, Layer, Run
from plymill.schemas.selection import Filters
from plymill.studies.selection.provenance import Provenance
from plymill.studies.selection.study import Study


class LakeExport:
    """Each study adds its games, with their layers. The runs keep their records, and so weights."""

    def __init__(self, folder: ExportFolder, redaction: Redaction) -> None:
        self._lake, self._redaction = NewLake(folder), redaction
        self._snapshots: list[Snapshot] = []
        self._studies: list[Provenance] = []
        self._weighted: list[str] = []
        self._runs: list[Run] = []  # that the export holds
        self._whole: set[str] = set()  # the runs that were chosen with all their games
        self._giving: set[str] = set()  # the runs that list an exported game
        self._mentions: Mentions = set()
        self.games: dict[str, int] = {}  # by analysis

    def add(self, study: Study) -> None:
        if not study.games.games:
            return
        self._studies.append(study.provenance)
        state = study.scope.snapshot.lake.state
        is_filtered = study.filters != Filters() or bool(study.options.where)
        for chosen in chosen_by(study):
            snapshot = chosen.snapshot
            is_subsample_of_some_runs = (
                snapshot is study.deep_snapshot and study.scope.snapshot.is_narrowed_to_runs
            )
            is_whole = not (is_filtered or is_subsample_of_some_runs)
            self._add_games(chosen)
            files = [*snapshot.files_of("run_games"), *snapshot.files_of("run_weights")]
            if is_whole:  # a reject has no columns that a filter could test
                files += own_rejects(snapshot)
                self._whole.update(run.id for run in snapshot.runs)
            for file in with_progress(files, "Exported", "lists"):
                self._lake.add(self._side_file(chosen, file))
            # A correction compares the designs of all runs of both analyses.
            needs_all = is_whole or study.correct_with
            runs = snapshot.runs if needs_all else needed_runs(snapshot.runs, self._giving, state)
            self._runs += runs
            self._mentions |= chosen.mentions(list(with_sources(runs, state.known_runs)))

    def finish(self) -> None:
        state = self._snapshots[-1].lake.state
        published = self._published_runs(state)
        exported = {self._redaction.run_id(run.id) for run in self._runs}
        records = list(self._shortened(published))
        analyses = [snapshot.analyses[0] for snapshot in self._snapshots]
        card = data_card(
            [provenance_in(published, study, self._redaction) for study in self._studies],
            analyses,
            self._lake.files,
            self._weighted,
            is_pseudonymous=self._redaction.is_pseudonymous,
        )
        self._lake.finish(
            card,
            analyses,
            self._layers(state),
            [run for run in records if run.id in exported],
            [run for run in records if run.id not in exported],
            self._redaction.deletions,
        )

    def _add_games(self, chosen: ChosenGames) -> None:
        name = chosen.analysis.name
        self._snapshots.append(chosen.snapshot)
        self.games[name] = chosen.count
        if chosen.is_weighted:
            self._weighted.append(name)
        groups = self._with_dumps_named(chosen)
        changes = in_threads(functools.partial(self._part, chosen), groups)
        with chosen.snapshot.noticing_removal():
            for change in changes:
                self._lake.add(change)

    def _with_dumps_named(self, chosen: ChosenGames) -> Iterator[PartsToMerge]:
        """Yield the parts. Hidden dumps are numbered here, since threads would race for numbers."""
        for group in chosen.by_part():
            if self._redaction.changes_rows:
                files = (part.games for part in group.parts)
                read = functools.partial(chosen.snapshot.read_file, columns=["game_id", "dump"])
                rows = pa.concat_tables(map(read, files))
                rows = rows.filter(pc.is_in(rows["game_id"], group.games["game_id"]))
                self._redaction.rows(rows.sort_by("game_id").select(["dump"]))
            yield group

    def _published_runs(self, state: LakeState) -> LakeState:
        """A state with the export's runs and their sources, which name only what was chosen."""
        others = OtherNames(self._mentions)
        records = {
            run.id: run
            if run.id in self._whole
            else others.taken_from(run, gives_games=run.id in self._giving)
            for run in with_sources(self._runs, state.known_runs)
        }
        runs = [records[run.id] for run in self._runs]
        return redacted_state(replace(state, runs=state.runs | records), runs, self._redaction)

    def _part(self, chosen: ChosenGames, group: PartsToMerge) -> Change:
        """Return the files of one part of the export. Several threads may call it at once."""
        lake, first, change = chosen.snapshot.lake, group.parts[0], Change()
        is_ready = not first.is_outdated and first.layer("player_games", scores_layer().key)
        if group.is_one_whole_part and is_ready and not self._redaction.changes_rows:
            change.added = [(file, lake.content(file)) for file in first.files]
        else:
            edit = functools.partial(_published, self._redaction)
            rewrite_parts(lake, change, group.parts, group.games["game_id"], edit)
        if chosen.is_weighted:  # only other programs need this table: plymill computes the weights
            rows = redacted_table(group.games, self._redaction)
            change.add(SAMPLE_WEIGHTS, rows, analysis=chosen.analysis.name, month=first.games.month)
        return change

    def _side_file(self, chosen: ChosenGames, file: LakeFile) -> Change:
        rows, scope, change = chosen.snapshot.read_file(file), file.scope, Change()
        if file.table != "rejects":
            rows = rows.filter(pc.is_in(rows["game_id"], chosen.among(file)["game_id"]))
            if rows:
                self._giving.add(scope)
            scope = self._redaction.run_id(scope)
        if rows:
            rows = redacted_table(rows, self._redaction)
            change.add(file.table, rows, analysis=file.analysis, month=file.month, scope=scope)
        return change

    def _shortened(self, state: LakeState) -> Iterator[Run]:
        """Each run's record, with the number of its games that the export leaves out."""
        listed = Counter[str]()
        for file in self._lake.files:
            if file.table == "run_games":
                listed[file.scope] += file.rows
        for run in state.runs.values():
            left_out = max(state.listed_games(run.id) - listed[run.id], 0)
            run = replace(run, not_exported=run.not_exported + left_out)
            yield to_be_read_again(run) if left_out else run

    def _layers(self, state: LakeState) -> list[Layer]:
        """List the layers in the lake's order, since the views show the last of each kind."""
        used = {file.scope for file in self._lake.files if file.part}
        known = {scores_layer().key: scores_layer()} | state.layers
        return [layer for key, layer in known.items() if key in used]


def _published(redaction: Redaction, rows: PartRows) -> PartRows:
    return redacted(scored(upgraded(rows)), redaction)
