"""Every name that users may rely on. Run as a module, it adds the new ones to surface.txt."""

import dataclasses
import datetime
import inspect
import re
import typing
from pathlib import Path

import msgspec
from prometheus_client.parser import text_string_to_metric_families

import plymill
from ops.schema_reference import RELATIONS, public_macros
from plymill.api.doctor import Check
from plymill.api.engines import ListedEngine
from plymill.api.fidelity import Fidelity
from plymill.api.tuning import TuningSummary
from plymill.cli.main import plymill as root
from plymill.launch.analysis_choice import AnalysisChoice
from plymill.launch.layer_choice import LayerChoice
from plymill.nightly.config import NightlyKeys
from plymill.pipeline.grading.catalog import find_method, load_methods
from plymill.pipeline.grading.sensitivity import sensitivity_study
from plymill.pipeline.ingest.selection.filters import OUTCOMES
from plymill.pipeline.maintenance.compaction import Compacted
from plymill.pipeline.maintenance.metrics import prometheus_text
from plymill.pipeline.maintenance.status import AnalysisStatus, LakeStatus, NightStatus
from plymill.pipeline.maintenance.verification import Verdict
from plymill.pipeline.pgn.rejects import Reason
from plymill.pipeline.query.script import sql_type
from plymill.review.review import Review
from plymill.schemas.layers import DRILLS
from plymill.schemas.method import Method
from plymill.schemas.metric import MetricDefinition
from plymill.schemas.records import DELETED
from plymill.schemas.selection import Filters
from plymill.schemas.summaries import (
    DeletionSummary,
    ExportSummary,
    FitSummary,
    LayersSummary,
    Night,
    NightPlan,
    RefreshSummary,
    RunEstimate,
    RunSummary,
    UndeletionSummary,
)
from plymill.schemas.tables import STORED_PLIES
from plymill.statistics.figures import FIGURES
from plymill.studies.compare.disputed import DISPUTED
from plymill.studies.fidelity import scorecard
from plymill.studies.plan.planning import PLAN
from plymill.studies.player.lists import COSTLIEST_MOVES, EXAMPLES, EXTREME_GAMES
from plymill.studies.render.results import Results
from plymill.studies.selection.provenance import Provenance
from plymill.workers.engine.install import Installed

PROMISED = Path(__file__).with_name("surface.txt")
RECORDS = {
    "grade gives": RunSummary,
    "provenance has": Provenance,
    "grade without dumps gives": LayersSummary,
    "grade --dry-run gives": RunEstimate,
    "nightly gives": Night,
    "nightly --dry-run gives": NightPlan,
    "status gives": LakeStatus,
    "analyses lists": AnalysisStatus,
    "verify gives": Verdict,
    "compact gives": Compacted,
    "refresh gives": RefreshSummary,
    "export gives": ExportSummary,
    "delete gives": DeletionSummary,
    "undelete gives": UndeletionSummary,
    "doctor finds": Check,
    "engine install gives": Installed,
    "engine list lists": ListedEngine,
    "tune gives": TuningSummary,
    "fit gives": FitSummary,
    "game gives": Review,
    "filters take": Filters,
    "method files take": Method,
    "metric files take": MetricDefinition,
    "nightly files take": NightlyKeys,
    "[[grade]] takes the analysis": AnalysisChoice,
    "[[grade]] takes the layers": LayerChoice,
}
ROWS = {
    "drills gives": DRILLS,
    "fidelity gives": scorecard.ROWS,
    "a table of figures has": FIGURES,
    "disputed_games has": DISPUTED,
    "plan has": PLAN,
    "a player's games have": EXTREME_GAMES,
    "a player's moves have": COSTLIEST_MOVES,
    "a player's examples have": EXAMPLES,
}


def _commands(command, path="plymill"):
    flags = [flag for parameter in command.params for flag in _flags(parameter)]
    yield f"command {path}", flags
    for name, subcommand in getattr(command, "commands", {}).items():
        yield from _commands(subcommand, f"{path} {name}")


def _flags(parameter):
    flags = [flag for flag in (*parameter.opts, *parameter.secondary_opts) if flag[0] == "-"]
    words = getattr(parameter.type, "choices", ())
    if "--of" in flags:  # it takes any query, and these two words as long as its help names them
        words = [view for view in ("moves", "player_games") if view in parameter.help]
    choices = [f"{flags[0]}={word}" for word in words if flags]
    return [*flags, *choices, *([f"${parameter.envvar}"] if parameter.envvar else [])]


def _keys(kind, prefix=""):
    for field in getattr(kind, "fields", ()):
        yield prefix + field.encode_name
        yield from _keys(field.type, f"{prefix}{field.encode_name}.")
    inner = [getattr(kind, "item_type", None), *getattr(kind, "types", ())]
    for each in filter(None, inner):
        yield from _keys(each, prefix)


def _metrics():
    """With their labels, from a status that has something of every kind."""
    now = datetime.datetime.now(datetime.UTC)
    analysis, night = AnalysisStatus("a", None, *[0] * 5), NightStatus("done", 0, now, 0, 0, 0, ())
    status = LakeStatus("lake", 1, 0, [analysis], [], night, now, workers=[])
    for family in text_string_to_metric_families(prometheus_text(status)):
        yield family.name + "".join(f"{{{label}}}" for label in family.samples[0].labels)


def _variables_without_flags():
    for package in ("pipeline", "workers"):
        for file in Path(plymill.__file__).with_name(package).resolve().rglob("*.py"):
            yield from re.findall(r'environ\.get\("(PLYMILL_\w+)"', file.read_text())


def _groups():
    yield from _commands(root)
    yield "metric", _metrics()
    yield "variable", _variables_without_flags()
    yield "python", plymill.__all__
    for name in plymill.__all__:
        if inspect.isfunction(function := getattr(plymill, name)):
            parameters = inspect.signature(function).parameters.values()
            yield (
                f"python {name}",
                [
                    f"{p.name}@{n}" if p.kind is p.POSITIONAL_OR_KEYWORD else p.name
                    for n, p in enumerate(parameters)
                    if p.kind is not p.VAR_KEYWORD
                ],
            )
            for unpacked in (p.annotation for p in parameters if p.kind is p.VAR_KEYWORD):
                yield f"python {name}", list(typing.get_args(unpacked)[0].__annotations__)
    yield "compare and calibrate give", [field.name for field in dataclasses.fields(Results)]
    yield "python fidelity gives", [field.name for field in dataclasses.fields(Fidelity)]
    for group, record in RECORDS.items():
        yield group, list(_keys(msgspec.inspect.type_info(record)))
    for group, schema in ROWS.items():
        yield group, schema.names
    for name in ("lichess", "mq"):  # one of each measure
        yield "sensitivity gives", sensitivity_study(find_method(name, load_methods())).column_names
    for relation in RELATIONS:
        fields = [field for field in relation.schema if field.name not in relation.bookkeeping]
        columns = [f"{field.name}:{sql_type(field.type)}" for field in fields]
        yield f"view {relation.source}", columns
    yield "files of plies", STORED_PLIES.names
    yield "reject reason", list(Reason)
    yield "filter reason", [*OUTCOMES, DELETED]
    yield "macro", list(public_macros())


def present():
    return {f"{group} | {name}" for group, names in _groups() for name in names if name[0] != "_"}


def promised():
    return set(PROMISED.read_text().splitlines())


if __name__ == "__main__":
    PROMISED.touch()
    PROMISED.write_text("".join(f"{line}\n" for line in sorted(promised() | present())))
