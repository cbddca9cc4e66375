"""The layers that a study has read, with the games that had them."""

from collections.abc import Iterator
from dataclasses import dataclass

from plymill.pipeline.query.cautions import coverage
from plymill.pipeline.query.connection import watch_layers
from plymill.pipeline.query.layers import kinds_named
from plymill.pipeline.query.pooling import words_of
from plymill.schemas.records import Layer
from plymill.studies.compare.comparison import Comparison
from plymill.studies.selection.study import Study

_COVERED_GAMES = "SELECT game_id FROM stored.layer_games WHERE layer = ? ORDER BY game_id"


@dataclass(frozen=True)
class ReadLayer:
    layer: Layer
    is_deep: bool  # it belongs to the analysis of the correction
    game_ids: tuple[str, ...] | None  # None if all games of the study's runs had it

    @property
    def games_file(self) -> str:
        """The path in the bundle of the list of its games."""
        return f"layers/{self.layer.kind}-{self.layer.key}.csv"


def layers_read(study: Study, comparison: Comparison) -> Iterator[ReadLayer]:
    """Find the layers behind the columns that the study's SQL names, and behind its `--where`."""
    workspaces = study.estimator.workspaces
    in_condition = watch_layers(workspaces.whole.connection)
    workspaces.whole.connection.execute(f"EXPLAIN FROM games WHERE {study.condition}")
    tables = (table.sql for table in comparison.tables.values())
    metrics = (metric.sql for metric in study.scope.metrics)
    words = set(words_of("\n".join([comparison.sample_sql, *tables, *metrics])))
    samples = [(workspaces.whole, study.scope.snapshot), (workspaces.deep, study.deep_snapshot)]
    for is_deep, (workspace, snapshot) in enumerate(samples):
        if not (workspace and snapshot):
            continue
        kinds = {*in_condition, *kinds_named(words, snapshot)}
        analysis = snapshot.analyses[0].name
        for kind, layer in snapshot.current_layers[analysis].items():
            if kind in kinds:
                connection = workspace.connection
                covered, games = coverage(connection, snapshot, analysis, layer.key)
                ids = None
                if covered < games:
                    rows = connection.execute(_COVERED_GAMES, [layer.key]).fetchall()
                    ids = tuple(game_id for (game_id,) in rows)
                if covered:
                    yield ReadLayer(layer, bool(is_deep), ids)
