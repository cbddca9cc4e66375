"""The provenance in words."""

import json
from collections.abc import Mapping

import msgspec

from plymill.base.plaintext import counted, printable
from plymill.pipeline.grading.catalog import BUILT_IN_NAMES
from plymill.pipeline.sampling.wording import describe_design
from plymill.schemas.analysis import search_label
from plymill.schemas.selection import Filters
from plymill.studies.selection.provenance import Provenance, RunSource

_MOST_NAMED = 5


def graded_how(source: Provenance) -> str:
    """Say where the evals came from, in words that follow "365 games, "."""
    if not source.engine:
        return "with the evals that came with them"
    label = search_label(source.analysis, source.engine)
    return printable(f"graded by {source.engine}" + (f" with the {label} search" if label else ""))


def scope(source: Provenance) -> str:
    """Everything that chose the rows, since some of it may come from a settings file."""
    sentences = [
        f"{source.games:,} of {counted(source.graded_games, 'game')} from {_runs(source)}, "
        f"{graded_how(source)}.",
        f"Analysis: {source.analysis}.",
        f"Filters: {filters(source.filters)}.",
    ]
    if source.where:
        sentences.append(f"Where: {source.where}.")
    if source.correction:
        sentences.append(f"Corrected with {source.correction.analysis}.")
    sentences.append(f"Method: {source.method}.")
    if own := [method.name for method in source.methods if method.name not in BUILT_IN_NAMES]:
        sentences.append(f"Method files: {', '.join(own)}.")
    book = f"digest {source.book}" if source.book else "bundled"
    return " ".join([*sentences, f"Book: {book}.", f"Seed {source.seed}."])


def _runs(source: Provenance) -> str:
    runs = [run.run for run in source.runs]
    if len(runs) == 1:
        return f"run {runs[0]}"
    if 1 < len(runs) <= _MOST_NAMED:
        return f"runs {', '.join(runs)}"
    return counted(len(runs), "run")


def filters(given: Filters) -> str:
    values = msgspec.to_builtins(given)
    texts = (
        f"{name.replace('_', ' ')} = {json.dumps(value, ensure_ascii=False)}"
        for name, value in values.items()
    )
    return printable("; ".join(texts)) or "none"


def selection(run: RunSource) -> str:
    design = describe_design(run.selection)
    sample = f"A sample by hash: {design}" if design else "Every game"
    limit = f" Only the first {run.limit:,}." if run.limit else ""
    return f"{sample}. Filters: {filters(run.filters)}.{limit}"


def reasons(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{n:,} {reason.replace('_', ' ')}" for reason, n in counts.items()) or "none"
