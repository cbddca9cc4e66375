"""The header of a data card, from which Hugging Face's `datasets` learns where each table is."""

from collections import Counter
from collections.abc import Sequence

import pyarrow as pa

from plymill.pipeline.grading.scores import scores_layer
from plymill.pipeline.lake.change import SAMPLE_WEIGHTS
from plymill.schemas.records import LakeFile
from plymill.schemas.tables import GAMES

# These are plymill's own bookkeeping.
_NOT_OFFERED = ("layer_games", "run_weights")


def dataset_configs(files: Sequence[LakeFile]) -> list[dict[str, object]]:
    """A config for each table of each analysis, since analyses must not be pooled.

    The first is the default: the first analysis's `player_games`.
    """
    globs: dict[tuple[str, str, str], str] = {}  # by table, analysis and layer
    for file in files:
        is_other_book = file.table == "player_games" and file.scope != scores_layer().key
        if not (file.table in _NOT_OFFERED or is_other_book):
            folder = file.path.rpartition("/")[0]
            folders = folder if file.table == SAMPLE_WEIGHTS else f"{folder.rpartition('/')[0]}/*"
            globs[file.table, file.analysis, file.part and file.scope] = f"{folders}/*.parquet"
    has_several_analyses = len({file.analysis for file in files}) > 1
    layers = Counter((table, analysis) for table, analysis, _ in globs)
    configs: list[dict[str, object]] = []
    for table, analysis, layer in sorted(globs, key=lambda key: key[0] != "player_games"):
        name = f"{table}-{analysis}" if has_several_analyses else table
        if layers[table, analysis] > 1:
            name += f"-{layer}"
        config = {"config_name": name, "data_files": globs[table, analysis, layer]}
        configs.append(config | (_without_maps(GAMES) if table == "games" else {}))
    configs[0]["default"] = True
    return configs


def _without_maps(schema: pa.Schema) -> dict[str, object]:
    """Describe a file's columns without its maps.

    `datasets` fails on a map, unless it is told the other columns' types.
    """
    fields = [field for field in schema if not pa.types.is_map(field.type)]
    return {"columns": [field.name for field in fields], "features": list(map(_feature, fields))}


def _feature(field: pa.Field) -> dict[str, str]:
    if pa.types.is_list(field.type):
        return {"name": field.name, "sequence": str(field.type.value_type)}
    return {"name": field.name, "dtype": str(field.type).removesuffix("[day]")}
