"""Writes docs/reference/json.md from the records that the commands print.

python -m ops.json_reference

A key's meaning is the docstring below its field, the help of its option, or the description of its
Arrow column.
"""

import ast
import inspect
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import msgspec
import msgspec.inspect as types
import pyarrow as pa

from plymill.api.doctor import Diagnosis
from plymill.api.engines import EngineList
from plymill.api.tuning import TuningSummary
from plymill.cli.logs import LogLine
from plymill.pipeline.grading.sensitivity import CASES
from plymill.pipeline.maintenance.compaction import Compacted
from plymill.pipeline.maintenance.status import AnalysisList, LakeStatus, RunStatus
from plymill.pipeline.maintenance.verification import Verdict
from plymill.review import review
from plymill.schemas import layers, provenance, scores, summaries, tables
from plymill.schemas.method import Method
from plymill.schemas.option import options_of
from plymill.schemas.tasks import Progress
from plymill.statistics.figures import FIGURES
from plymill.studies.compare.disputed import DISPUTED
from plymill.studies.estimate.means import ESTIMATES
from plymill.studies.fidelity import scorecard
from plymill.studies.plan.planning import PLAN
from plymill.studies.player.lists import COSTLIEST_MOVES, EXAMPLES, EXTREME_GAMES
from plymill.studies.render.results import Results
from plymill.studies.selection.provenance import Provenance, RunSource
from plymill.workers.engine.install import Installed
from plymill.workers.maia.download import Fetched

PAGE = Path(__file__).parent.parent / "docs/reference/json.md"


@dataclass(frozen=True)
class Rows:
    """An array with one object for each row of an Arrow table."""

    title: str
    schema: pa.Schema


# What each command prints: a record, rows, or a sentence that points to another page.
OUTPUTS: dict[str, type | Rows | str] = {
    "`grade`": summaries.RunSummary,
    "`grade --dry-run`": summaries.RunEstimate,
    "`grade` that only adds layers": summaries.LayersSummary,
    "`nightly`, and its `summary` file": summaries.Night,
    "`nightly --dry-run`": summaries.NightPlan,
    "`status`": LakeStatus,
    "`analyses`": AnalysisList,
    "`verify`": Verdict,
    "`compact`": Compacted,
    "`refresh`": summaries.RefreshSummary,
    "`export`": summaries.ExportSummary,
    "`delete`": summaries.DeletionSummary,
    "`undelete`": summaries.UndeletionSummary,
    "`doctor`": Diagnosis,
    "`engine install`": Installed,
    "`engine list`": EngineList,
    "`weights`": Fetched,
    "`tune`": TuningSummary,
    "`fit`": summaries.FitSummary,
    "`game`": review.Review,
    "`compare`, `calibrate`, `estimate`, `player`": Results,
    "Those with `--table NAME`": Rows("Figures", FIGURES),
    "`estimate --table estimate`": Rows("Estimates", ESTIMATES),
    "`player --table games`": Rows("Best and worst games", EXTREME_GAMES),
    "`player --table moves`": Rows("Costliest moves", COSTLIEST_MOVES),
    "`player --table examples`": Rows("Examples", EXAMPLES),
    "`compare --table disputed_games`": Rows("Disputed games", DISPUTED),
    "`--plan --table plan`": Rows("Plan", PLAN),
    "`provenance.json` of `report --bundle`": Provenance,
    "`fidelity`": Rows("Fidelity", scorecard.ROWS),
    "`sensitivity`": Rows("Sensitivity", CASES),
    "`drills`": "Rows of the view [`drills`](schema.md#drills)",
    "`methods list`": "Rows of the view [`methods`](schema.md#methods), without `parameters`",
    "`metrics list`": "Rows with `metric`, `better` and `description`",
    "`sql`": "The rows of your query",
    "Each line of `--log-format json`": LogLine,
    "The `progress` in such a line": Progress,
}

# A field of these records that has no docstring means the same as the view's column of its name.
_VIEWS: dict[type, pa.Schema] = {
    RunStatus: provenance.RUNS,
    RunSource: provenance.RUNS,
    review.GameDetails: tables.GAMES,
    review.Move: scores.METHOD_MOVES,
    review.Answer: layers.ERRORS,
    review.Why: layers.CAUSES,
    review.EngineLine: layers.LINES,
}

# Users write these keys as well as read them, so the page that explains how describes them.
_DESCRIBED_ELSEWHERE: dict[type, str] = {Method: "methods.md#your-own-method"}

_JSON_TYPES: dict[type[types.Type], str] = {
    types.BoolType: "boolean",
    types.IntType: "integer",
    types.FloatType: "number",
    types.StrType: "string",
    types.NoneType: "null",
    types.DateType: "date",
    types.TimeType: "time",
    types.DateTimeType: "timestamp",
    types.DictType: "object",
}
_RECORD_TYPES = (types.StructType, types.DataclassType, types.TypedDictType)

_INTRODUCTION = """\
<!-- Written by `python -m ops.json_reference`. Edit the records' docstrings, not this page. -->

# JSON output

Commands print JSON with `--json`, or with `--format json` where they have several formats. A later
release may add keys, but [keeps these](interfaces.md#what-stays-stable). Dates and times are
strings in ISO 8601. An unknown value is `null`. *Rows* are an array of objects, and their keys are
also the columns of the command's CSV.
"""


def _anchor(title: str) -> str:
    return "#" + title.lower().replace(" ", "-")


def _link(record: type) -> str:
    return f"[{record.__name__}]({_DESCRIBED_ELSEWHERE.get(record, _anchor(record.__name__))})"


def _json_type(kind: types.Type) -> str:
    if isinstance(kind, _RECORD_TYPES):
        return _link(kind.cls)
    if isinstance(kind, types.UnionType):
        return " or ".join(map(_json_type, kind.types))
    if isinstance(kind, types.LiteralType):
        return " or ".join(f"`{value}`" for value in kind.values)
    if isinstance(kind, types.CollectionType):
        return f"array of {_json_type(kind.item_type)}"
    if isinstance(kind, types.TupleType):
        return f"array of {len(kind.item_types)} {_json_type(kind.item_types[0])}s"
    return _JSON_TYPES[type(kind)]


def _column_type(kind: pa.DataType) -> str:
    if pa.types.is_integer(kind):
        return "integer"
    if pa.types.is_boolean(kind):
        return "boolean"
    return {pa.string(): "string", pa.float64(): "number", pa.date32(): "date"}[kind]


def _records_in(kind: types.Type) -> Iterator[type]:
    """The record itself, if it is one, and then all records inside it."""
    if isinstance(kind, _RECORD_TYPES) and kind.cls not in _DESCRIBED_ELSEWHERE:
        yield kind.cls
        for field in kind.fields:
            if not field.name.startswith("_"):
                yield from _records_in(field.type)
    elif isinstance(kind, types.UnionType):
        for member in kind.types:
            yield from _records_in(member)
    elif isinstance(kind, types.CollectionType):
        yield from _records_in(kind.item_type)


def _field_docstrings(record: type) -> dict[str, str]:
    """Python discards the docstring below a field, so they are read from the source."""
    [definition] = ast.parse(inspect.getsource(record)).body
    docstrings = {}
    for statement, following in pairwise(definition.body):
        match statement, following:
            case ast.AnnAssign(target=ast.Name(id=name)), ast.Expr(ast.Constant(str(text))):
                docstrings[name] = " ".join(text.split())
    return docstrings


def _descriptions(schema: pa.Schema) -> dict[str, str]:
    return {column.name: column.metadata[b"description"].decode() for column in schema}


def _option_meanings(record: type) -> dict[str, str]:
    meanings = {}
    for name, field in options_of(record).items():
        flags = f"`{field.flag}`"
        if field.value_type is bool:
            flags += f" (true) or `{field.opposite_flag}` (false)"
        meanings[name] = f"From {flags}. {field.option.help}"
    return meanings


def record_section(record: type) -> str:
    meanings = _descriptions(_VIEWS[record]) if record in _VIEWS else {}
    if issubclass(record, msgspec.Struct):
        meanings |= _option_meanings(record)
    meanings |= _field_docstrings(record)
    lines = []
    for field in types.type_info(record).fields:
        if field.name.startswith("_"):
            continue
        if field.name not in meanings:
            raise ValueError(f"Add a docstring below {record.__name__}.{field.name}.")
        lines.append(f"- `{field.encode_name}` ({_json_type(field.type)}): {meanings[field.name]}")
    summary = inspect.getdoc(record).split("\n\n")[0]
    if issubclass(record, msgspec.Struct) and record.__struct_config__.omit_defaults:
        summary += " A key that has its default value is left out."
    return "\n\n".join([f"## {record.__name__}", summary, "\n".join(lines)]) + "\n"


def _rows_section(rows: Rows) -> str:
    meanings = _descriptions(rows.schema)
    lines = [
        f"- `{column.name}` ({_column_type(column.type)}): {meanings[column.name]}\n"
        for column in rows.schema
    ]
    return f"## {rows.title}\n\nEach row has these keys.\n\n{''.join(lines)}"


def reference_page() -> str:
    index = "| Output of | Contents |\n|---|---|\n"
    sections: dict[object, str] = {}  # by record or title, so that a shared record appears once
    for command, output in OUTPUTS.items():
        if isinstance(output, str):
            contents = output
        elif isinstance(output, Rows):
            contents = f"Rows: [{output.title}]({_anchor(output.title)})"
            sections[output.title] = _rows_section(output)
        else:
            contents = _link(output)
            for record in _records_in(types.type_info(output)):
                sections[record] = record_section(record)
        index += f"| {command} | {contents} |\n"
    return "\n".join([_INTRODUCTION, index, *sections.values()])


if __name__ == "__main__":
    PAGE.write_text(reference_page(), encoding="utf-8")
