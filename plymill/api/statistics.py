"""Comparing the metrics, calibrating the curve, and reporting both."""

import logging
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import msgspec
import pyarrow as pa

from plymill.api.choices import make_filters
from plymill.api.querying import explained_query_errors, open_scope, resolve_analysis
from plymill.pipeline.lake.store import Location
from plymill.pipeline.methods.catalog import BUILT_IN_NAMES, choose_method, method_toml
from plymill.pipeline.query.connection import open_connection
from plymill.pipeline.query.script import Scope
from plymill.pipeline.report import findings, sections, text
from plymill.pipeline.report.caveats import caveats
from plymill.pipeline.report.curve_findings import calibration_findings
from plymill.pipeline.statistics import calibration, comparison
from plymill.pipeline.statistics.figures import arrow_rows
from plymill.pipeline.statistics.provenance import Provenance, provenance_of
from plymill.pipeline.statistics.sample import Question, seat_players, select_games
from plymill.pipeline.statistics.verdicts import DISPUTED
from plymill.pipeline.statistics.workspace import Workspace
from plymill.schemas.errors import PlymillError, UsageError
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
    provenance: Provenance
    method: Method

    def compare(self) -> tuple[comparison.Comparison, str]:
        """Also the SQL that defines the sample."""
        if not self.method.score_column:
            raise UsageError(
                f"{self.method.name} has no game score to set against ACPL. Name another with "
                "--method; the tables on single moves cover every method."
            )
        seats = seat_players(self.workspace, self.scope.snapshot, self.provenance.counts)
        sample_sql = self.workspace.take_sql()
        return comparison.compare(self.workspace, seats, self.method), sample_sql


def compare(lake: Location, analysis: str | None = None, **arguments: Any) -> Results:
    """Set ACPL against every method's game score, as `plymill compare` does.

    Takes `connect`'s arguments, `grade`'s filters (such as `speeds=["blitz"]` or `min_rating`),
    `seed`, `ply_games`, and the `method` that the findings set against ACPL. The result's
    `tables` are Arrow tables by name.
    """
    with _study(lake, analysis, COMPARE_PLY_GAMES, **arguments) as study:
        compared, _ = study.compare()
    tables = {name: table.rows() for name, table in compared.tables.items()}
    return _results(
        study.provenance,
        findings.comparison_findings(compared),
        list(caveats(study.provenance, compared.seats)),
        tables | {DISPUTED_GAMES: arrow_rows(compared.disputed, DISPUTED)},
        sections.comparison_sections(compared),
        text.disputed_lines(compared),
    )


def calibrate(
    lake: Location,
    analysis: str | None = None,
    *,
    write_method: Location | None = None,
    **arguments: Any,
) -> Results:
    """Fit the centipawn-to-score curve to results, as `plymill calibrate` does.

    Takes `compare`'s arguments; `method` is the one whose slope is tested. `write_method` is a
    file for that method with the fitted slope, under the file's name.
    """
    name = _method_name(Path(write_method)) if write_method else ""
    with _study(lake, analysis, CALIBRATE_PLY_GAMES, **arguments) as study:
        fit = calibration.calibrate(study.workspace, study.method)
    if write_method:
        _write(Path(write_method), method_toml(fit.fitted_method(name)))
        _log.info("Wrote the method %s. Use it with --method-file %s.", name, write_method)
    return _results(
        study.provenance,
        calibration_findings(fit),
        list(caveats(study.provenance, None)),
        {table.name: table.rows() for table in (fit.slopes, fit.curve)},
        sections.calibration_sections(fit),
    )


def report(lake: Location, analysis: str | None = None, **arguments: Any) -> str:
    """Both studies as one HTML page. Takes `compare`'s arguments."""
    from plymill.pipeline.report.page import report_page  # matplotlib is slow to import

    with _study(lake, analysis, COMPARE_PLY_GAMES, **arguments) as study:
        compared, sample_sql = study.compare()
        fit = calibration.calibrate(study.workspace, study.method)
    return report_page(study.provenance, compared, fit, sample_sql)


@contextmanager
def _study(
    lake: Location,
    analysis: str | None,
    usual_ply_games: int,
    /,
    *,
    run: str | None = None,
    method: str | None = None,
    method_files: Iterable[Location] = (),
    book: Location | None = None,
    seed: int = 0,
    ply_games: int | None = None,
    memory_limit: str | None = None,
    temp_directory: Location | None = None,
    **filters: Any,
) -> Iterator[_Study]:
    ply_games = usual_ply_games if ply_games is None else ply_games
    if not isinstance(seed, int) or not isinstance(ply_games, int) or ply_games < 1:
        raise UsageError("`seed` must be a whole number, and `ply_games` one of 1 or more.")
    question = Question(make_filters(filters), seed, ply_games)
    name = resolve_analysis(lake, analysis, run)
    scope = open_scope(lake, name, run=run, method_files=method_files, book=book)
    chosen, lake_commit = choose_method(method, scope.methods), scope.snapshot.lake.state.number
    spill = Path(temp_directory) if temp_directory else None
    with (
        open_connection(scope, memory_limit or MEMORY_LIMIT, spill) as connection,
        explained_query_errors(),
    ):
        if not memory_limit:
            connection.execute(f"SET threads = {min(_THREADS_BY_DEFAULT, os.cpu_count() or 1)}")
        workspace = Workspace(connection, scope.methods)
        games = select_games(workspace, scope.snapshot, question)
        yield _Study(scope, workspace, provenance_of(scope, question, games, lake_commit), chosen)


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
        provenance=msgspec.to_builtins(provenance),
        _text=text.terminal_text(provenance, found, warnings, shown, list(appendix)),
    )


def _method_name(file: Path) -> str:
    """The file's own name where a method can have it."""
    name = re.sub(r"[^a-z0-9]+", "_", file.stem.lower()).strip("_")
    if not name[:1].isalpha() or name in BUILT_IN_NAMES:
        name = f"fitted_{name}"
    return name[:40].rstrip("_")


def _write(file: Path, content: str) -> None:
    try:
        file.write_text(content, "utf-8")
    except OSError as error:
        raise PlymillError(
            f"Cannot write {file}: {error.strerror}. Choose another file."
        ) from error
