"""From a caller's loose arguments to a checked selection and analysis."""

import difflib
import re
from collections.abc import Mapping
from typing import Annotated, Any, Literal, TypeVar, get_args

import msgspec

from plymill.api.days import edge_day
from plymill.api.execution import Execution
from plymill.pipeline.lake.state import LakeState
from plymill.schemas.analysis import EMBEDDED, Analysis
from plymill.schemas.errors import PlymillError, UsageError
from plymill.schemas.selection import Filters, Selection
from plymill.workers.passes.presets import DEFAULT_PRESET, PRESETS, engine_analysis

Positive = Annotated[int, msgspec.Meta(ge=1)]
Record = TypeVar("Record", bound=msgspec.Struct)

_LISTS = ("speeds", "players", "variants", "terminations")
_RANGES = (("min_rating", "max_rating"), ("min_plies", "max_plies"), ("since", "until"))


def checked(values: Mapping[str, Any], kind: type[Record]) -> Record:
    """The given values as a record. A wrong key or value is refused by name."""
    try:
        return msgspec.convert({k: v for k, v in values.items() if v is not None}, kind)
    except msgspec.ValidationError as error:
        cause = str(error).replace("$.", "")
        raise UsageError(f"{cause}.{_cure(cause, kind)}") from error


def _cure(cause: str, kind: type[msgspec.Struct]) -> str:
    """msgspec says what is wrong, but not what would be right."""
    types = {field.name: field.type for field in msgspec.structs.fields(kind)}
    if key := re.fullmatch(r"Object contains unknown field `(.*)`", cause):
        return "".join(f" Did you mean `{k}`?" for k in difflib.get_close_matches(key[1], types, 1))
    if key := re.fullmatch(r"Invalid enum value .* - at `(\w+)(\[\d+\])?`", cause):
        return f" Choose from {', '.join(_words_of(types[key[1]]))}."
    return ""


def _words_of(annotation: object) -> list[str]:
    if isinstance(annotation, str):
        return [annotation]
    return [word for inner in get_args(annotation) for word in _words_of(inner)]


def make_filters(values: Mapping[str, Any]) -> Filters:
    """Lists are put in order, so that the same filters always make the same run."""
    lists = {name: [v] for name in _LISTS if isinstance(v := values.get(name), str)}
    days = {
        name: edge_day(str(day), last=name == "until")
        for name in ("since", "until")
        if isinstance(day := values.get(name), str | int)
    }
    filters = checked({**values, **lists, **days}, Filters)
    for low, high in _RANGES:
        bounds = getattr(filters, low), getattr(filters, high)
        if None not in bounds and bounds[0] > bounds[1]:
            raise UsageError(
                f"No game has `{low}` {bounds[0]} and `{high}` {bounds[1]}. Swap them."
            )
    ordered = {name: tuple(sorted(set(getattr(filters, name)))) for name in _LISTS}
    return msgspec.structs.replace(filters, **ordered)


def make_selection(values: Mapping[str, Any]) -> Selection:
    """`values` holds the filters, `sample`, `sample_by`, `seed` and `limit` side by side."""
    own = {name: values.get(name) for name in Selection.__struct_fields__ if name != "filters"}
    selection = checked(own, Selection)
    filters = make_filters({name: value for name, value in values.items() if name not in own})
    if selection.sample is not None and not 0 < selection.sample <= 1:
        raise UsageError(f"A sample is a fraction up to 1, such as 0.01, not {selection.sample}.")
    if selection.limit is not None and selection.limit < 1:
        raise UsageError(f"A limit is 1 or more, not {selection.limit}.")
    if selection.sample is None:
        if selection.sample_by == "player":
            raise UsageError("Sampling by player needs a fraction. Add --sample.")
        if selection.seed:
            raise UsageError("A seed only says which sample to take. Add --sample.")
    return msgspec.structs.replace(selection, filters=filters)


class AnalysisChoice(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """One way to get evals, the name of an analysis that must not change, or both if they agree."""

    preset: str | None = None
    nodes: Positive | None = None
    depth: Positive | None = None
    evals: Literal["engine", "embedded"] | None = None
    analysis: str | None = None

    def __post_init__(self) -> None:
        ways = [name for name in ("preset", "nodes", "depth") if getattr(self, name) is not None]
        if self.evals == "embedded":
            ways.append("evals embedded")
            if self.analysis and self.analysis not in EMBEDDED.name:
                ways.append(f"analysis {self.analysis}")
        if len(ways) > 1:
            raise UsageError(f"--{ways[0]} and --{ways[1]} are different analyses. Choose one.")
        if self.preset not in (None, *PRESETS):
            raise UsageError(f"There is no preset '{self.preset}'. Choose {', '.join(PRESETS)}.")

    @property
    def label(self) -> str | None:
        """The word for this way in an analysis's name, if a way was chosen."""
        if self.nodes or self.depth:
            return f"nodes-{self.nodes}" if self.nodes else f"depth-{self.depth}"
        return EMBEDDED.name if self.evals == "embedded" else self.preset

    def resolve(self, execution: Execution, state: LakeState) -> Analysis:
        if not self.analysis or self.evals == "embedded":
            return self._made(execution)
        if self.analysis == EMBEDDED.name:
            return self.agreeing(EMBEDDED)
        if any(self.analysis in name for name in state.analyses):
            return _continued(self.agreeing(state.find_analysis(self.analysis)), execution)
        made, engine = self._made(execution), execution.engine_identity()
        for analysis in (made, *(engine_analysis(engine, preset=name) for name in PRESETS)):
            if analysis.name == self.analysis:
                return self.agreeing(analysis)
        cure = "Install the engine that was meant, or use the new name."
        if self.analysis in PRESETS:
            cure = f"Start one with --preset {self.analysis} in place of --analysis."
        raise PlymillError(
            f"The lake has no analysis {self.analysis}, and {engine.name} with these settings "
            f"makes {made.name}. {cure}"
        )

    def pinned(self, execution: Execution, state: LakeState) -> Analysis:
        """As `resolve`, but keep to the analysis that this choice has given before."""
        if self.analysis:
            return self.resolve(execution, state)
        label = self.label or DEFAULT_PRESET
        earlier = [name for name in state.analyses if _has_label(name, label)]
        if len(earlier) > 1:
            raise PlymillError(
                f"The lake has several `{label}` analyses: {', '.join(earlier)}. "
                "Name the one to continue with `analysis`."
            )
        if earlier:
            return _continued(state.analyses[earlier[0]], execution)
        return self._made(execution)

    def agreeing(self, named: Analysis) -> Analysis:
        """The analysis that was named, unless the way that was chosen makes another."""
        if self.label and not _has_label(named.name, self.label):
            way = next(n for n in ("preset", "nodes", "depth", "evals") if getattr(self, n))
        elif self.evals == "engine" and not named.engine:
            way = "evals"
        else:
            return named
        raise UsageError(
            f"--analysis {named.name} and --{way} {getattr(self, way)} are different analyses. "
            "Choose one."
        )

    def _made(self, execution: Execution) -> Analysis:
        if self.evals == "embedded":
            return EMBEDDED
        engine = execution.engine_identity()
        return engine_analysis(engine, preset=self.preset, nodes=self.nodes, depth=self.depth)


def _has_label(name: str, label: str) -> bool:
    return name == label or bool(re.search(rf"-{label}-[0-9a-f]+$", name))


def _continued(analysis: Analysis, execution: Execution) -> Analysis:
    """Workers behind a broker check their own engines; a local one is checked here."""
    if analysis.engine and not execution.broker:
        engine = execution.engine_identity()
        if engine != analysis.engine:
            raise PlymillError(
                f"{analysis.name} was graded by {analysis.engine}, but the engine here is now "
                f"{engine}. Point --engine at the old version, or name a new analysis from "
                "`plymill doctor` to grade everything again."
            )
    return analysis
