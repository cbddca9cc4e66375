"""A folder with everything that a referee needs to check a study."""

import io
import re
from collections.abc import Mapping
from pathlib import Path

import msgspec
import pyarrow as pa

from plymill.base.errors import UsageError
from plymill.base.formats import write_as
from plymill.base.outputs import (
    DRAFT_SUFFIX,
    locked_draft,
    require_outside_lakes,
    require_replaceable,
    write_output,
)
from plymill.base.plaintext import printable
from plymill.base.signatures import remove_if_written_by
from plymill.pipeline.grading.catalog import BUILT_IN_NAMES, method_toml
from plymill.pipeline.lake.aliases import aliases_text
from plymill.pipeline.query.metric_files import metric_toml
from plymill.pipeline.query.weights import with_sources
from plymill.studies.render.charts import drawn
from plymill.studies.report.contents import Report
from plymill.studies.report.repeat import ALIASES_FILE, analysis_files, repeat_script
from plymill.studies.selection.provenance import run_sources

_COMMAND = "report --bundle"
_SCRIPT = "repeat.sh"
_FIXED_FILES = ("report.html", "provenance.json")
_VARYING_FILES = (
    *("tables/*.csv", "charts/*.svg", "methods/*.toml", "metrics/*.toml", "analyses/*.json"),
    *("layers/*.csv", "sha256sums.txt", ALIASES_FILE),
)


def check_bundle_folder(folder: Path) -> None:
    """Fail before any work, unless the folder is new, empty or an earlier bundle."""
    require_outside_lakes(folder / _SCRIPT)
    others = (path for path in folder.glob("*") if path.suffix != DRAFT_SUFFIX)
    is_taken = any(others) if folder.is_dir() else folder.exists()
    if is_taken and not (folder / _SCRIPT).is_file():
        raise UsageError(
            f"{printable(str(folder))} is in use. Give --bundle a new or empty folder."
        )
    for name in (_SCRIPT, *_FIXED_FILES):
        require_replaceable(folder / name, _COMMAND)


def write_bundle(folder: Path, report: Report, page: str) -> None:
    """Write the bundle in place of an earlier one."""
    charts = {section.table: section.charts for section in report.sections}
    charts["answer"] = drawn(report.opening_charts)
    files = {
        _SCRIPT: repeat_script(report).encode(),
        "report.html": page.encode(),
        "provenance.json": msgspec.json.format(msgspec.json.encode(report.provenance)) + b"\n",
        **analysis_files(report),
    }
    if checksums := _checksums(report):
        files["sha256sums.txt"] = checksums.encode()
    if report.aliases:
        files[ALIASES_FILE] = aliases_text(report.aliases).encode()
    for method in report.provenance.methods:
        if method.name not in BUILT_IN_NAMES:
            files[f"methods/{method.name}.toml"] = method_toml(method).encode()
    for metric in report.provenance.metrics:
        files[f"metrics/{metric.name}.toml"] = metric_toml(metric).encode()
    for read in report.layers:
        if read.game_ids:
            write_as("csv", pa.table({"game_id": read.game_ids}).to_reader(), text := io.BytesIO())
            files[read.games_file] = text.getvalue()
    for table, of_table in charts.items():
        for chart in of_table:
            title = re.sub(r"[^a-z0-9]+", "-", chart.title.lower()).strip("-")
            files[f"charts/{table}-{title}.svg"] = chart.svg
    for name, rows in report.rows().items():
        write_as("csv", rows.to_reader(), text := io.BytesIO())
        files[f"tables/{name}.csv"] = text.getvalue()
    _replace_files(folder, files)


def _replace_files(folder: Path, files: Mapping[str, bytes]) -> None:
    """Remove the earlier bundle and write this one. Whatever a user has added stays."""
    folder.mkdir(parents=True, exist_ok=True)
    with locked_draft(folder / "bundle", wait=False):  # two bundles must not mix
        for name in files:
            require_replaceable(folder / name, _COMMAND)
        # The script stays, since it shows that the folder is a bundle.
        for pattern in (*_FIXED_FILES, *_VARYING_FILES):
            for earlier in folder.glob(pattern):
                remove_if_written_by(earlier, _COMMAND)
        for name, content in files.items():
            (folder / name).parent.mkdir(exist_ok=True)
            write_output(folder / name, _COMMAND, content)


def _checksums(report: Report) -> str:
    """List the checksums of the dumps that a run has verified, as `sha256sum` writes them."""
    state = report.state
    runs = with_sources((state.runs[run.run] for run in report.provenance.runs), state.known_runs)
    dumps = {dump for run in run_sources(runs, state) for dump in run.dumps}
    return "".join(sorted(f"{d.sha256}  {printable(d.name)}\n" for d in dumps if d.sha256))
