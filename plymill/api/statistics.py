"""Comparing the metrics, calibrating the curve, and reporting both."""

import logging
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Unpack

import msgspec
import pyarrow as pa

from plymill.api.keywords import FilterKeywords, StudyKeywords
from plymill.api.querying import connected, open_scope, sole_analysis
from plymill.base.errors import IncompleteError, UsageError
from plymill.base.userpath import user_path
from plymill.base.writing import check_output, output_file
from plymill.pipeline.grading.catalog import BUILT_IN_NAMES, choose_method, method_toml
from plymill.pipeline.ingest.selecting import make_filters
from plymill.pipeline.lake.store import Location
from plymill.pipeline.query.script import Scope
from plymill.pipeline.research.report import findings, sections, text
from plymill.pipeline.research.report.caveats import caveats
from plymill.pipeline.research.report.curve_findings import calibration_findings
from plymill.pipeline.research.statistics import calibration, comparison
from plymill.pipeline.research.statistics.figures import arrow_rows
from plymill.pipeline.research.statistics.provenance import Provenance, provenance_of
from plymill.pipeline.research.statistics.sample import (
    Games,
    sample_plies,
    select_games,
    select_sides,
)
from plymill.pipeline.research.statistics.verdicts import DISPUTED
from plymill.pipeline.research.statistics.workspace import Workspace
from plymill.schemas.method import Method
from plymill.schemas.studies import (
    CALIBRATE_PLY_GAMES,
    COMPARE_PLY_GAMES,
    DISPUTED_GAMES,
    MEMORY_LIMIT,
)

_log = logging.getLogger(__name__)

# DuckDB needs about a quarter of a gigabyte for each thread that sorts or joins.
_THREADS_BY_DEFAULT = 4
_NOT_FILTERS = StudyKeywords.__optional_keys__ - FilterKeywords.__optional_keys__


@dataclass(frozen=True)
class Results:
    """What `compare` and `calibrate` return. Printing it gives the command's text."""

    findings: tuple[str, ...]
    caveats: tuple[str, ...]
    tables: dict[str, pa.Table] = field(repr=False)
    provenance: dict[str, Any] = field(repr=False)
    _text: str = field(repr=False)

    def __str__(self) -> str:
        return self._text


@dataclass(frozen=True)
class _Study:
    scope: Scope
    workspace: Workspace
    source: Provenance
    games: Games
    method: Method
    ply_games: int | None

    def compare(self) -> tuple[comparison.Comparison, Provenance]:
        if not self.method.score_column:
            raise UsageError(
                f"{self.method.name} has no game score to set against ACPL. Name another with "
                "--method; the tables on single moves cover every method."
            )
        provenance = self._sample_plies(COMPARE_PLY_GAMES)
        sides = select_sides(self.workspace, self.scope.snapshot, self.games)
        return comparison.compare(self.workspace, sides, self.method), provenance

    def calibrate(self) -> tuple[calibration.Calibration, Provenance]:
        provenance = self._sample_plies(CALIBRATE_PLY_GAMES)
        return calibration.calibrate(self.workspace, self.method), provenance

    def _sample_plies(self, usual: int) -> Provenance:
        read = sample_plies(self.workspace, self.games, self.ply_games or usual)
        return replace(self.source, ply_games=read)


def compare(
    lake: Location,
    analysis: str | None = None,
    **keywords: Unpack[StudyKeywords],
) -> Results:
    """Set ACPL against every method's game score, as `plymill compare` does.

    The arguments are the command's flags, and the filters are `grade`'s, such as
    `speeds=["blitz"]`. `method` is the one that the findings set against ACPL. The result's
    `tables` are Arrow tables by name.
    """
    with _study(lake, analysis, keywords) as study:
        compared, provenance = study.compare()
    tables = {name: table.rows() for name, table in compared.tables.items()}
    return _results(
        provenance,
        findings.comparison_findings(compared),
        list(caveats(provenance, study.games, compared.sides)),
        tables | {DISPUTED_GAMES: arrow_rows(compared.disputed, DISPUTED)},
        sections.comparison_sections(compared),
        text.disputed_lines(compared),
    )


def calibrate(
    lake: Location,
    analysis: str | None = None,
    *,
    write_method: Location | None = None,
    **keywords: Unpack[StudyKeywords],
) -> Results:
    """Fit the centipawn-to-score curve to results, as `plymill calibrate` does.

    The arguments are `compare`'s; `method` is the one whose slope is tested. `write_method` is a
    file for that method with the fitted slope, under the file's name. If there is too little data
    for that, raises IncompleteError with the results as its `summary`.
    """
    file = user_path(write_method) if write_method else None
    if file:
        check_output(file)
    with _study(lake, analysis, keywords) as study:
        fit, provenance = study.calibrate()
    results = _results(
        provenance,
        calibration_findings(fit),
        list(caveats(provenance, study.games, None)),
        {table.name: table.rows() for table in (fit.slopes, fit.curve)},
        sections.calibration_sections(fit),
    )
    if file:
        if not (fitted := fit.fitted_method(_method_name(file))):
            raise IncompleteError(
                "There is too little data to fit a curve, so no method file was written. "
                "Grade more games with results, or loosen the filters.",
                results,
            )
        with output_file(file) as stream:
            stream.write(method_toml(fitted).encode())
        _log.info("Wrote the method %s. Use it with --method-file %s.", fitted.name, file)
    return results


def report(lake: Location, analysis: str | None = None, **keywords: Unpack[StudyKeywords]) -> str:
    """Both studies as one HTML page. Takes `compare`'s arguments."""
    from plymill.pipeline.research.report.page import report_page  # matplotlib is slow to import

    with _study(lake, analysis, keywords) as study:
        compared, provenance = study.compare()
        fit, of_fit = study.calibrate()
    warnings = list(caveats(provenance, study.games, compared.sides))
    return report_page(provenance, compared, fit, warnings, of_fit.ply_games)


@contextmanager
def _study(
    lake: Location,
    analysis: str | None,
    keywords: StudyKeywords,
) -> Iterator[_Study]:
    seed, ply_games = keywords.get("seed", 0), keywords.get("ply_games")
    memory_limit = keywords.get("memory_limit")
    if not isinstance(seed, int):
        raise UsageError(f"`seed` must be a whole number, not {seed!r}.")
    if ply_games is not None and (not isinstance(ply_games, int) or ply_games < 1):
        raise UsageError(f"`ply_games` must be a whole number of 1 or more, not {ply_games!r}.")
    filters = make_filters({k: v for k, v in keywords.items() if k not in _NOT_FILTERS})
    scope = open_scope(
        lake,
        analysis,
        run=keywords.get("run"),
        method_files=keywords.get("method_files", ()),
        book=keywords.get("book"),
    )
    sole_analysis(scope)
    chosen, lake_commit = (
        choose_method(keywords.get("method"), scope.methods),
        scope.snapshot.lake.state.number,
    )
    with connected(
        scope, memory_limit or MEMORY_LIMIT, keywords.get("temp_directory")
    ) as connection:
        if not memory_limit:
            connection.execute(f"SET threads = {min(_THREADS_BY_DEFAULT, os.cpu_count() or 1)}")
        workspace = Workspace(connection, scope.methods)
        games = select_games(workspace, scope.snapshot, filters, seed)
        source = provenance_of(scope, chosen, filters, seed, games, lake_commit)
        yield _Study(scope, workspace, source, games, chosen, ply_games)


def _results(
    provenance: Provenance,
    found: list[findings.Finding],
    warnings: list[str],
    tables: dict[str, pa.Table],
    shown: list[sections.Section],
    appendix: Iterable[str] = (),
) -> Results:
    return Results(
        findings=tuple(map(str, found)),
        caveats=tuple(warnings),
        tables=tables,
        provenance=msgspec.json.decode(msgspec.json.encode(provenance)),
        _text=text.terminal_text(provenance, found, warnings, shown, list(appendix)),
    )


def _method_name(file: Path) -> str:
    """The file's own name where a method can have it."""
    name = re.sub(r"[^a-z0-9]+", "_", file.stem.lower()).strip("_")
    if not name[:1].isalpha() or name in BUILT_IN_NAMES:
        name = f"fitted_{name}"
    return name[:40].rstrip("_")
