"""Writes docs/reference/schema.md from the Arrow schemas and the SQL.

python -m ops.schema_reference
"""

import re
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa

from plymill.pipeline.grading.macros import MACRO_FILES, read_sql
from plymill.pipeline.query.script import VIEW_FILES, sql_type
from plymill.schemas import layers, provenance, scores, tables

PAGE = Path(__file__).parent.parent / "docs/reference/schema.md"

_MACRO = re.compile(r"((?:^-- .*\n)*)CREATE MACRO ([a-z]\w*\(.*?\)) AS", re.MULTILINE)


@dataclass(frozen=True)
class Relation:
    source: str  # what follows FROM
    one_row_per: str
    schema: pa.Schema
    note: str = ""
    extends: "Relation | None" = None  # whose columns it repeats
    bookkeeping: tuple[str, ...] = ()  # columns that a later release may change or drop


_PLIES = Relation("plies", "analysis, game and ply", tables.PLIES)
_MOVES = Relation(
    "moves",
    "ply",
    scores.MOVES,
    "Graded by `lichess`, which gives a mating move no loss or accuracy. It is computed as it is "
    "read: a filter on `game_id` makes it cheap, and a whole large lake spills to disk.",
    _PLIES,
)
_METHOD_SCORES = Relation("method_scores(method)", "game and colour", scores.METHOD_SCORES)
RELATIONS = (
    Relation(
        "games",
        "analysis and game",
        tables.GAMES.append(tables.TERMINATION_KIND),
        bookkeeping=("text_hash", "moves_hash"),
    ),
    _PLIES,
    _MOVES,
    Relation(
        "player_games",
        "analysis, game and colour",
        scores.PLAYER_GAMES,
        "A column that names no method follows `lichess`. Each `--method-file` adds `acpl_NAME`, "
        "and `accuracy_NAME` or `loss_index_NAME`.",
    ),
    Relation("players", "analysis and player", scores.PLAYERS),
    Relation("method_moves(method)", "ply", scores.METHOD_MOVES, extends=_MOVES),
    _METHOD_SCORES,
    Relation(
        "method_phases(method)",
        "game, colour and phase",
        scores.METHOD_PHASES,
        extends=_METHOD_SCORES,
    ),
    Relation("method_players(method)", "analysis and player", scores.METHOD_PLAYERS),
    Relation("errors", "error that was searched for lines", layers.ERRORS),
    Relation("lines", "engine line at such an error", layers.LINES, bookkeeping=("layer",)),
    Relation("drills", "error worth practising", layers.DRILLS),
    Relation("run_games", "run and game that it selected", tables.RUN_GAMES.append(tables.WEIGHT)),
    Relation(
        "rejects",
        "refused game",
        tables.REJECTS,
        "The newest reader's refusal. A game that has since been graded is not shown.",
        bookkeeping=("reader_version",),
    ),
    Relation("runs", "run", provenance.RUNS),
    Relation("analyses", "analysis", provenance.ANALYSES),
    Relation("layers", "layer of lines or Maia", layers.LAYERS),
    Relation("methods", "grading method", provenance.METHODS),
)

_INTRODUCTION = """\
<!-- Written by `python -m ops.schema_reference`. Edit the descriptions in schemas/, not here. -->

# Tables, views and macros

`plymill sql` and `plymill.connect` define everything on this page. Unknown is NULL. Names that
start with `_`, and the schema `stored`, are internal. So are the columns marked *bookkeeping*: a
later release may change or drop them. [methods.md](methods.md) has the formulas.

```python
connection = plymill.connect("lake", analysis="bulk", memory_limit="2GB")
connection.sql("SELECT speed, avg(accuracy_lichess) FROM player_games GROUP BY ALL").show()
```

| Argument | Flag | Effect |
|---|---|---|
| `analysis` | `--analysis` | Only this analysis. Without it, a lake with several gives a warning. |
| `run` | `--run` | Only the games that this run selected. |
| `method_files` | `--method-file` | Adds your own methods. |
| `book` | `--book` | Another opening book for `is_book` and the scores that depend on it. |
| `memory_limit` | `--memory-limit` | Default: 80% of memory. |
| `temp_directory` | `--temp-directory` | Where queries spill: `TMPDIR`, else `/var/tmp`. |

A connection sees the lake as it was when it opened, also while a run is writing. After a
compaction its queries fail and say to reconnect.

`plymill views --lake lake --output views.sql` writes the same definitions for the stock shell of
DuckDB 2 (`duckdb -init views.sql`). The script lists the lake's files, so write it again after the
lake has changed or moved. It lacks `fen_at`, which needs Python, and it computes `method_scores`
and `method_phases` on each use. For `s3://` the shell needs its own `httpfs` and credentials.
"""


def public_macros() -> dict[str, str]:
    """The comment above each public macro, by its signature."""
    text = "\n".join(map(read_sql, (*MACRO_FILES, *VIEW_FILES, "positions")))
    return {
        signature: " ".join(line.removeprefix("-- ") for line in comment.splitlines())
        for comment, signature in _MACRO.findall(text)
    }


def _meaning(field: pa.Field, relation: Relation) -> str:
    description: str = field.metadata[b"description"].decode()
    return f"*Bookkeeping.* {description}" if field.name in relation.bookkeeping else description


def _section(relation: Relation) -> str:
    text = f"## {relation.source}\n\nOne row per {relation.one_row_per}. {relation.note}".strip()
    inherited = relation.extends.schema.names if relation.extends else []
    rows = [
        f"| `{field.name}` | {sql_type(field.type)} | {_meaning(field, relation)} |"
        for field in relation.schema
        if field.name not in inherited
    ]
    if relation.extends:
        text += f" It has the columns of `{relation.extends.source}`{', and:' if rows else '.'}"
    if rows:
        text += "\n\n| Column | Type | Meaning |\n|---|---|---|\n" + "\n".join(rows)
    return text + "\n"


def reference_page() -> str:
    links = (f"[{r.source}](#{re.sub('[()]', '', r.source)})" for r in RELATIONS)
    macros = "".join(f"| `{name}` | {meaning} |\n" for name, meaning in public_macros().items())
    return "\n".join(
        [
            _INTRODUCTION,
            f"Contents: {', '.join(links)}, [macros](#macros).\n",
            *map(_section, RELATIONS),
            f"## Macros\n\n| Macro | Gives |\n|---|---|\n{macros}",
        ]
    )


if __name__ == "__main__":
    PAGE.write_text(reference_page(), encoding="utf-8")
