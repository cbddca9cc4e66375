"""Writing the games of some studies as a new lake."""

import functools
from collections import Counter
from collections.abc import Iterator

import pyarrow.compute as pc
from msgspec.structs import replace

from plymill.base.progress_log import with_progress
from plymill.pipeline.grading.scores import scores_layer
from plymill.pipeline.lake.change import SAMPLE_WEIGHTS, Change
from plymill.pipeline.lake.export_folder import ExportFolder
from plymill.pipeline.lake.new_lake import NewLake
from plymill.pipeline.lake.rewriting import PartRows, rewrite_parts
from plymill.pipeline.lake.state import LakeState
from plymill.pipeline.maintenance.deletion import to_be_read_again
from plymill.pipeline.publishing.chosen_games import ChosenGames, PartsToMerge, chosen_by
from plymill.pipeline.publishing.data_card import data_card
from plymill.pipeline.publishing.part_rows import redacted, redacted_table, scored, upgraded
from plymill.pipeline.publishing.redacted_study import redacted_provenance
from plymill.pipeline.publishing.redaction import Redaction
from plymill.pipeline.publishing.run_records import redacted_state
from plymill.pipeline.query.snapshot import Snapshot
from plymill.pipeline.research.statistics.provenance import Provenance
from plymill.pipeline.research.statistics.study import Study
from plymill.schemas.records import LakeFile, Layer, Run
from plymill.schemas.selection import Filters


class LakeExport:
    """Each study adds its games, with their layers. The runs keep their records, and so weights."""

    def __init__(self, folder: ExportFolder, redaction: Redaction) -> None:
        self._lake, self._redaction = NewLake(folder), redaction
        self._snapshots: list[Snapshot] = []
        self._studies: list[Provenance] = []
        self._weighted: list[str] = []
        self.games: dict[str, int] = {}  # by analysis

    def add(self, study: Study) -> None:
        if not study.games.games:
            return
        self._studies.append(redacted_provenance(study, self._redaction)[0])
        # A reject has no columns that a filter could test.
        has_rejects = study.question.filters == Filters() and not study.question.where
        for chosen in chosen_by(study):
            self._snapshots.append(chosen.snapshot)
            self.games[chosen.analysis.name] = chosen.count
            if chosen.is_weighted:
                self._weighted.append(chosen.analysis.name)
            for group in chosen.by_part():
                self._lake.add(self._part(chosen.snapshot, group))
                if chosen.is_weighted:
                    self._write_weights(chosen.analysis.name, group)
            tables = ["run_games", "run_weights", *(["rejects"] if has_rejects else [])]
            files = [file for table in tables for file in chosen.snapshot.files_of(table)]
            for file in with_progress(files, "Exported", "lists"):
                self._lake.add(self._side_file(chosen, file))

    def finish(self) -> None:
        state = self._snapshots[-1].lake.state
        runs = [run for snapshot in self._snapshots for run in snapshot.runs]
        exported = {self._redaction.run_id(run.id) for run in runs}
        records = list(self._shortened(redacted_state(state, runs, self._redaction)))
        analyses = [snapshot.analyses[0] for snapshot in self._snapshots]
        card = data_card(
            self._studies,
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

    def _part(self, snapshot: Snapshot, group: PartsToMerge) -> Change:
        first, change = group.parts[0], Change()
        is_ready = not first.is_outdated and first.layer("player_games", scores_layer().key)
        with snapshot.noticing_removal():
            if group.is_one_whole_part and is_ready and not self._redaction.changes_rows:
                change.added = [(file, snapshot.lake.content(file)) for file in first.files]
            else:
                edit = functools.partial(_published, self._redaction)
                rewrite_parts(snapshot.lake, change, group.parts, group.games["game_id"], edit)
        return change

    def _side_file(self, chosen: ChosenGames, file: LakeFile) -> Change:
        rows, scope, change = chosen.snapshot.read_file(file), file.scope, Change()
        if file.table != "rejects":
            rows = rows.filter(pc.is_in(rows["game_id"], chosen.among(file)["game_id"]))
            scope = self._redaction.run_id(scope)
        if rows:
            rows = redacted_table(rows, self._redaction)
            change.add(file.table, rows, analysis=file.analysis, month=file.month, scope=scope)
        return change

    def _write_weights(self, analysis: str, group: PartsToMerge) -> None:
        """Write the weights as a table. Only other programs need it: plymill computes them."""
        rows, change = redacted_table(group.games, self._redaction), Change()
        change.add(SAMPLE_WEIGHTS, rows, analysis=analysis, month=group.parts[0].games.month)
        self._lake.add(change)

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
        """In the lake's order, since the views show the last of each kind."""
        used = {file.scope for file in self._lake.files if file.part}
        known = {scores_layer().key: scores_layer()} | state.layers
        return [layer for key, layer in known.items() if key in used]


def _published(redaction: Redaction, rows: PartRows) -> PartRows:
    return redacted(scored(upgraded(rows)), redaction)
