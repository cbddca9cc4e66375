"""The provenance in words."""

import json
from collections.abc import Mapping

import msgspec

from plymill.base.plaintext import printable
from plymill.pipeline.grading.catalog import BUILT_IN_NAMES
from plymill.pipeline.research.report.numbers import counted
from plymill.pipeline.research.statistics.provenance import Provenance, RunSource
from plymill.pipeline.sampling.wording import describe_design
from plymill.schemas.selection import Filters

_MOST_NAMED = 5


def scope(source: Provenance) -> str:
    """All that chose the rows, since a settings file or a variable can do so unseen."""
    runs = [run.run for run in source.runs]
    named = f"run{'s' * (len(runs) > 1)} {', '.join(runs)}"
    own = [method.name for method in source.methods if method.name not in BUILT_IN_NAMES]
    return (
        f"{source.games:,} of {counted(source.graded_games, 'game')} under {source.analysis}, from "
        f"{named if 0 < len(runs) <= _MOST_NAMED else counted(len(runs), 'run')}. "
        f"Filters: {filters(source.filters)}. "
        + (f"Where: {source.where}. " if source.where else "")
        + (f"Corrected with {source.correction.analysis}. " if source.correction else "")
        + f"Method: {source.method}. "
        + (f"Method files: {', '.join(own)}. " if own else "")
        + f"Book: {f'digest {source.book}' if source.book else 'bundled'}. Seed {source.seed}."
    )


def filters(given: Filters) -> str:
    values = msgspec.to_builtins(given)
    texts = (f"{name} = {json.dumps(value, ensure_ascii=False)}" for name, value in values.items())
    return printable("; ".join(texts)) or "none"


def selection(run: RunSource) -> str:
    design = describe_design(run.selection)
    sample = f"A sample by hash: {design}" if design else "Every game"
    limit = f" Only the first {run.limit:,}." if run.limit else ""
    return f"{sample}. Filters: {filters(run.filters)}.{limit}"


def reasons(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{n:,} {reason.replace('_', ' ')}" for reason, n in counts.items()) or "none"
