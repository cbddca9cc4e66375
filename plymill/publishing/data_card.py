"""The README of an export, which describes the data to someone who has only that."""

import json
import re
from collections import Counter
from collections.abc import Sequence

import jinja2
import pyarrow as pa

from plymill.base.assets import read_asset
from plymill.base.plaintext import counted, printable
from plymill.pipeline.grading.scores import scores_layer
from plymill.pipeline.lake.change import WEIGHTS_FOLDER
from plymill.pipeline.query.script import sql_type
from plymill.publishing.dataset_configs import dataset_configs
from plymill.schemas.analysis import Analysis
from plymill.schemas.layers import LAYER_TABLES
from plymill.schemas.records import LakeFile
from plymill.schemas.scores import PLAYER_GAMES
from plymill.schemas.tables import GAMES, REJECTS, RUN_GAMES, STORED_PLIES
from plymill.studies.selection import sources
from plymill.studies.selection.caveats import missing_games
from plymill.studies.selection.provenance import Provenance
from plymill.studies.selection.search_error import known_error

_SCHEMAS = {
    "games": GAMES,
    "player_games": PLAYER_GAMES,
    "plies": STORED_PLIES,
    **LAYER_TABLES,
    "run_games": RUN_GAMES,
    "rejects": REJECTS,
}
_LINK = re.compile(r"\[([^]]+)\]\([^)]+\)")  # to a page of the manual


def data_card(
    studies: Sequence[Provenance],
    analyses: Sequence[Analysis],
    files: Sequence[LakeFile],
    weighted: Sequence[str],
    *,
    is_pseudonymous: bool,
) -> str:
    """Write an export's README. `weighted` names the analyses that have files of sample weights."""
    templates = jinja2.Environment(
        undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    templates.filters.update(
        code=_code,
        counted=counted,
        filters=sources.filters,
        selection=sources.selection,
        reasons=sources.reasons,
        json=json.dumps,
        missing_games=missing_games,
        known_error=lambda each: known_error(each.name, each.engine.name, each.shown_settings),
    )
    rows = Counter[tuple[str, str]]()
    for file in files:
        rows[file.analysis, file.table] += file.rows
    months = sorted({file.month for file in files if file.table == "games"} - {"unknown"})
    return (
        templates.from_string(read_asset("publishing/data_card.md")).render(
            studies=studies,
            analyses=analyses,
            rows=rows,
            months=months,
            tables=_tables(files),
            configs=dataset_configs(files),
            scores=f"layers/{scores_layer().key}/player_games",
            weights=WEIGHTS_FOLDER,
            weighted=weighted,
            is_pseudonymous=is_pseudonymous,
        )
        + "\n"
    )


def _tables(files: Sequence[LakeFile]) -> list[tuple[str, list[str], list[str]]]:
    """The name, the folders and the lines on the columns of each table that has rows."""
    folders = {(file.table, file.path.rsplit("/", 3)[0]) for file in files}
    return [
        (name, own, list(map(_column_line, schema)))
        for name, schema in _SCHEMAS.items()
        if (own := sorted(folder for table, folder in folders if table == name))
    ]


def _column_line(field: pa.Field) -> str:
    meaning = _LINK.sub(r"\1", field.metadata[b"description"].decode())
    return f"`{field.name}` ({sql_type(field.type)}): {meaning}"


def _code(text: str) -> str:
    """Users' text as a code span, in which Markdown and HTML have no effect."""
    longest = max(map(len, re.findall("`+", text)), default=0)
    fence, space = "`" * (longest + 1), " " if longest else ""
    return f"{fence}{space}{printable(text)}{space}{fence}"
