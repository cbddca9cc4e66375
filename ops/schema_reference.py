"""Writes docs/reference/schema.md from the Arrow schemas and the SQL.

python -m ops.schema_reference
"""

import re
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path

import pyarrow as pa

from plymill.base.sqltext import read_sql
from plymill.pipeline.query.script import LAYER_VIEW_FILES, sql_type
from plymill.schemas import layers, provenance, scores, tables
from plymill.schemas.boards import BOARD

PAGE = Path(__file__).parent.parent / "docs/reference/schema.md"

_MACRO = re.compile(r"((?:^-- .*\n)*)CREATE MACRO ([a-z]\w*\(.*?\)) AS", re.MULTILINE)
_FROM_LAYERS = [column.field for _, column in layers.LAYER_COLUMNS]


@dataclass(frozen=True)
class Relation:
    source: str  # what follows FROM
    one_row_per: str
    schema: pa.Schema
    note: str = ""
    extends: "Relation | None" = None  # whose columns it repeats
    bookkeeping: tuple[str, ...] = ()  # columns that a later release may change or drop


_PLIES = Relation("plies", "analysis, game and ply", pa.schema([*tables.PLIES, *tables.IS_LABEL]))
_MOVES = Relation(
    "moves",
    "ply",
    pa.schema([*scores.MOVES, *_FROM_LAYERS]),
    "Graded by `lichess`, which gives a mating move no loss or accuracy. Filters on `month` "
    "and `game_date` skip whole files.",
    _PLIES,
)
_METHOD_SCORES = Relation(
    "method_scores(method)", "game and colour", pa.schema([*scores.METHOD_SCORES, *scores.SIDE_IDS])
)
RELATIONS = (
    Relation(
        "games",
        "analysis and game",
        pa.schema(
            [*tables.GAMES, tables.TERMINATION_KIND, *tables.EVENT_COLUMNS, *scores.GAME_IDS]
        ),
        bookkeeping=("text_hash", "moves_hash"),
    ),
    _PLIES,
    _MOVES,
    Relation(
        "player_games",
        "analysis, game and colour",
        pa.schema(
            [*scores.PLAYER_GAMES, scores.SAMPLE_WEIGHT, *tables.SIDE_CONTEXT, *scores.SIDE_IDS]
        ),
        "A column that names no method follows `lichess`. Each `--method-file` adds `acpl_NAME`, "
        "and `accuracy_NAME`, `loss_index_NAME`, `strength_NAME` or `skill_NAME`. Each "
        "[`--metric`](../guides/metrics.md) adds a column here and in `players`.",
    ),
    Relation("players", "analysis and player", scores.PLAYERS),
    Relation(
        "method_moves(method)",
        "ply",
        pa.schema([*scores.METHOD_MOVES, *_FROM_LAYERS]),
        "Under a method file that sets `critical.at_most`, a query may take a second pass over all "
        "moves.",
        _MOVES,
    ),
    _METHOD_SCORES,
    Relation(
        "method_phases(method)",
        "game, colour and phase",
        pa.schema([*scores.METHOD_PHASES, *scores.SIDE_IDS]),
        extends=_METHOD_SCORES,
    ),
    Relation("method_players(method)", "analysis and player", scores.METHOD_PLAYERS),
    Relation("positions", "ply of a game that `grade --positions` has covered", layers.POSITIONS),
    Relation("causes", "error that `grade --causes` has explained", layers.CAUSES),
    Relation("errors", "error that was searched for lines", layers.ERRORS),
    Relation("lines", "engine line at such an error", layers.LINES, bookkeeping=("layer",)),
    Relation("drills", "error worth practising", layers.DRILLS),
    Relation("top_moves", "position and move that `grade --top-moves` ranked", layers.TOP_MOVES),
    Relation("run_games", "run and game that it selected", tables.RUN_GAMES.append(tables.WEIGHT)),
    Relation(
        "rejects",
        "refused game",
        tables.REJECTS,
        "The newest reader's refusal. A game that has since been graded is not shown.",
        bookkeeping=("reader_version",),
    ),
    Relation("runs", "run", provenance.RUNS),
    Relation("nights", "night of `plymill nightly` that came to an end", provenance.NIGHTS),
    Relation("analyses", "analysis", provenance.ANALYSES),
    Relation("layers", "layer that a flag of `grade` has added", layers.LAYERS),
    Relation("methods", "grading method", provenance.METHODS),
)

# ruff: noqa: E501 (a row of a Markdown table is one line)
_INTRODUCTION = """\
<!-- Written by `python -m ops.schema_reference`. Edit the descriptions in schemas/, not here. -->

# Schema

`plymill sql` and `plymill.connect` define these views and macros. Unknown is NULL. Names that start
with `_`, the schema `stored` and the columns marked *bookkeeping* are internal. A column that
several views share is described under the first; in a `method_` macro it follows the given
method.

`plymill views` writes the same definitions for the shell of DuckDB 2. Write them again after the
lake has changed or moved. They lack `fen_at`, and compute `method_scores` and `method_phases` on
each use. They [join the layers](../guides/positions.md#layers-in-moves) to `moves`.
For `s3://` the shell needs its own `httpfs` and credentials.

## Similar columns

| Column | Whose rule | Values | When to use it |
|---|---|---|---|
| `lichess_phase` | [Lichess's](methods.md#lichess), by the pieces that are left and how mixed they are | `opening`, `middlegame`, `endgame` | Usually. Studies and a player's page use it. |
| `phase` | [pawnbook's](methods.md#pawnbook), by the ply, castling rights and queens | The same three words | Only to reproduce pawnbook |
| `judgement` | Lichess's: a loss of 5, 10 or 15 in win percent | `inaccuracy`, `mistake`, `blunder`, or NULL for a good move | Usually. `is_blunder` and its like follow it, and suit a mean. |
| `classification` | pawnbook's: a loss of 10, 20 or 30 | Those three, and `best`, `great`, `good`, `ok` | For a word for every move. `errors` and `--lines` go by it. |
| `label` | The method's that you ask for | That method's words | In `method_moves(method)`. In `moves` it equals `judgement`. |
"""


def public_macros() -> dict[str, str]:
    """The comment above each public macro, by its signature."""
    text = "\n".join(map(read_sql, ("formulas", "views", *LAYER_VIEW_FILES, "boards", "fen_at")))
    return {
        signature: " ".join(line.removeprefix("-- ") for line in comment.splitlines())
        for comment, signature in _MACRO.findall(text)
    }


def _meaning(field: pa.Field, relation: Relation) -> str:
    description: str = field.metadata[b"description"].decode()
    if relation is _MOVES and (kinds := layers.kinds_behind([field.name])):
        return f"{description} It needs `grade {layers.layer_flags(kinds[0], None)}`."
    return f"*Bookkeeping.* {description}" if field.name in relation.bookkeeping else description


def _column(field: pa.Field, relation: Relation) -> str:
    kind = "STRUCT" if field.type == BOARD else sql_type(field.type)
    return f"- `{field.name}` ({kind}): {_meaning(field, relation)}"


def _section(relation: Relation, described: dict[str, str]) -> str:
    """Adds its new columns to `described`, which maps a column's line to the view that has it."""
    text = f"## {relation.source}\n\nOne row per {relation.one_row_per}. {relation.note}".strip()
    inherited = relation.extends.schema.names if relation.extends else []
    shared = [f"the columns of `{relation.extends.source}`"] if relation.extends else []
    names_by_source: dict[str, list[str]] = {}
    lines = []
    fields = [field for field in relation.schema if field.name not in inherited]
    for field, following in zip_longest(fields, fields[1:]):
        line = _column(field, relation)
        # A description that begins with "Those" needs the line above it.
        is_needed = following is not None and _meaning(following, relation).startswith("Those")
        if line in described and not is_needed:
            names_by_source.setdefault(described[line], []).append(f"`{field.name}`")
        else:
            described[line] = relation.source
            lines.append(line)
    shared += [f"{', '.join(names)} as in `{source}`" for source, names in names_by_source.items()]
    if shared:
        text += f" It has {'; '.join(shared)}{'. Its other columns are:' if lines else '.'}"
    return "\n\n".join([text, "\n".join(lines)]).strip() + "\n"


def reference_page() -> str:
    described: dict[str, str] = {}
    sections = [_section(relation, described) for relation in RELATIONS]
    macros = "".join(f"- `{name}`: {meaning}\n" for name, meaning in public_macros().items())
    return "\n".join([_INTRODUCTION, *sections, f"## Macros\n\n{macros}"])


if __name__ == "__main__":
    PAGE.write_text(reference_page(), encoding="utf-8")
