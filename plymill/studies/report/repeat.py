"""The commands that repeat a study from its dumps, as a shell script."""

import shlex
from collections.abc import Iterator, Mapping

import msgspec

from plymill.base.plaintext import printable
from plymill.pipeline.grading.catalog import BUILT_IN_NAMES
from plymill.pipeline.lake.state import LakeState
from plymill.pipeline.query.weights import is_fair_sample, with_sources
from plymill.schemas.analysis import Analysis
from plymill.schemas.layers import engine_of, layer_flags
from plymill.schemas.option import option_values, options_of
from plymill.schemas.query_options import Resources, StudyOptions
from plymill.schemas.records import Run
from plymill.schemas.selection import Selection
from plymill.studies.report.contents import Report

ALIASES_FILE = "aliases.csv"

_HEAD = """\
#!/bin/sh
# Repeats the study into a new lake. Run it in the folder that holds the dumps.
set -eu
bundle=$(dirname "$0")
lake=${LAKE:-repeated-lake}
grade() {
    summary=$(plymill grade --lake "$lake" --json "$@")
    printf '%s\\n' "$summary" | sed -n 's/^  "run": "\\(.*\\)",$/\\1/p'
}
"""


def repeat_script(report: Report) -> str:
    """Return a script that grades the study's runs again and then writes its report."""
    source, study = report.provenance, report.study
    lines = [line for run in _repeated_runs(report) for line in _grade_lines(run, report.state)]
    scope = study.options.scope
    lines += _layer_lines(report)
    # The provenance has the full names, and the pseudonyms if there are any.
    options = msgspec.structs.replace(
        study.options,
        # The script has its own runs, and the bundle has copies of the user's files.
        scope=msgspec.structs.replace(
            scope,
            analysis=(),
            run=(),
            method_files=(),
            metrics=(),
            aliases=scope.aliases if report.aliases is None else None,
        ),
        method=source.method,
        filters=source.filters,
        where=source.where,
        correct_with=study.correct_with,
        resources=Resources(),
    )
    words = [f'--run "$run_{run.run}"' for run in source.runs]
    words += flags_of(option_values(options))
    for method in source.methods:
        if method.name not in BUILT_IN_NAMES:
            words.append(f'--method-file "$bundle/methods/{method.name}.toml"')
    words += [f'--metric "$bundle/metrics/{metric.name}.toml"' for metric in source.metrics]
    if report.aliases:
        words.append(f'--aliases "$bundle/{ALIASES_FILE}"')
    elif source.aliases and report.aliases is None:
        lines.append("# Set ALIASES to the study's file of aliases, which holds real names.")
    if source.book:
        lines.append(f"# Set BOOK to the opening book with the digest {source.book}.")
    lines.append(f'plymill report --lake "$lake" --bundle repeated-study {" ".join(words)}')
    return "\n".join([_HEAD, *lines, ""])


def analysis_files(report: Report) -> dict[str, bytes]:
    """Return the engine and the settings of each analysis, by the path at which the script looks.

    With these, a later release repeats the search even if its presets have changed.
    """
    analyses = (_searched_analysis(run, report.state) for run in _repeated_runs(report))
    return {
        _file_of(analysis): msgspec.json.format(msgspec.json.encode(analysis)) + b"\n"
        for analysis in analyses
        if analysis
    }


def _repeated_runs(report: Report) -> list[Run]:
    source, state = report.provenance, report.state
    correcting = source.correction.runs if source.correction else ()
    studied = [state.runs[run.run] for run in (*source.runs, *correcting)]
    return list({run.id: run for run in with_sources(studied, state.known_runs)}.values())


def _grade_lines(run: Run, state: LakeState) -> Iterator[str]:
    selection = msgspec.to_builtins(run.selection)
    filters, sources = selection.pop("filters", {}), selection.pop("from_runs", ())
    is_unfinished = run.state != "complete"
    if not selection.pop("by_player_id", False) and run.selection.sample_by == "player":
        yield "# This run sampled players by name. Over the board, a new lake samples them by id."
    if not selection.pop("by_pool", False) and run.selection.per_band:
        yield "# This run's bands mixed any rating pools. A new lake samples each pool apart."
    if selection.pop("random_order", False):
        is_plain = not run.selection.is_stratified and run.selection.sample_by == "game"
        if is_unfinished and run.draw and is_plain:
            # The start of a random order is the sample of that size.
            games = state.chosen_games(run.id)
            games += sum(run.draw.done.rejected.values())
            selection = {"seed": run.selection.seed, "sample_games": games}
            is_unfinished = not games
        elif selection.keys() <= {"seed"}:
            selection = {}
    if is_unfinished:
        share = "a random sample" if is_fair_sample(run) else "only some"
        yield f"# The study had {share} of this run's games. The command grades all of them."
    if sources:
        inputs = [f'--from-run "$run_{source}"' for source in sources]
    else:
        inputs = [shlex.quote(f"./{dump.name}") for dump in run.dumps]
    words = [*inputs, _analysis_flag(run, state), *flags_of(filters | selection)]
    yield f"run_{run.id}=$(grade {' '.join(words)})"


def _layer_lines(report: Report) -> Iterator[str]:
    """Add each layer that the study read to the games that had it, and to no others."""
    source = report.provenance
    if any(read.game_ids for read in report.layers):
        yield """bundle_in_sql=$(printf %s "$bundle" | sed "s/'/''/g")"""
    for read in report.layers:
        runs = source.correction.runs if read.is_deep and source.correction else source.runs
        words = [f'--run "$run_{run.run}"' for run in runs]
        words.append(layer_flags(read.layer.kind, read.layer))
        if read.game_ids:
            ids = f"read_csv('$bundle_in_sql/{read.games_file}', all_varchar = true)"
            words.append(f'--where "game_id IN (FROM {ids})"')
        if engine := engine_of(read.layer):
            yield f"# The {read.layer.kind} layer was made with {printable(str(engine))}."
        yield f'plymill grade --lake "$lake" {" ".join(words)}'


def _searched_analysis(run: Run, state: LakeState) -> Analysis | None:
    """Return the run's analysis if it has an engine. An export may know a source's only by name."""
    analysis = state.analyses.get(run.analysis)
    return analysis if analysis and analysis.engine else None


def _analysis_flag(run: Run, state: LakeState) -> str:
    if analysis := _searched_analysis(run, state):
        return f'--analysis "$bundle/{_file_of(analysis)}"'
    return f"--analysis={run.analysis}"


def _file_of(analysis: Analysis) -> str:
    return f"analyses/{analysis.name}.json"


def flags_of(values: Mapping[str, object]) -> list[str]:
    """Return the flags that give these options of a run or a study, as words for a shell.

    A path is private to the author, so the script reads it from a variable such as $BOOK.
    """
    declared = options_of(Selection, StudyOptions)
    words = []
    for name, value in values.items():
        field = declared[name]
        if value is None or (isinstance(value, bool) and value == field.default):
            continue
        if field.option.is_path:
            words += [f'{field.flag} "${name.upper()}"'] if value else []
        elif isinstance(value, bool):
            words.append(field.flag if value else field.opposite_flag)
        else:
            items = value if isinstance(value, list | tuple) else [value]
            words += [f"{field.flag}={shlex.quote(str(item))}" for item in items]
    return words
