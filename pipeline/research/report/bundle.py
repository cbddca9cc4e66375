"""A folder with everything that a referee needs to check a study."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

import msgspec
import pyarrow as pa

from plymill.base.errors import UsageError
from plymill.base.formats import write_as
from plymill.base.plaintext import printable
from plymill.base.writing import output_file
from plymill.pipeline.grading.catalog import BUILT_IN_NAMES, method_toml
from plymill.pipeline.lake.state import LakeState
from plymill.pipeline.query.weights import with_sources
from plymill.pipeline.research.report.charts import Picture
from plymill.pipeline.research.report.repeat import repeat_script
from plymill.pipeline.research.statistics.provenance import run_source
from plymill.pipeline.research.statistics.study import Study

_SCRIPT = "repeat.sh"
_VARYING_FILES = ("tables/*.csv", "charts/*.svg", "methods/*.toml", "sha256sums.txt")


def check_bundle_folder(folder: Path) -> None:
    """Before any work. An earlier bundle may be replaced, but no other folder's files."""
    is_taken = any(folder.iterdir()) if folder.is_dir() else folder.exists()
    if is_taken and not (folder / _SCRIPT).is_file():
        raise UsageError(
            f"{printable(str(folder))} is in use. Give --bundle a new or empty folder."
        )


def write_bundle(
    folder: Path,
    study: Study,
    state: LakeState,
    page: str,
    tables: Mapping[str, pa.Table],
    charts: Mapping[str, Sequence[Picture]],
) -> None:
    """`state` has the runs that the study's provenance names."""
    files = {
        _SCRIPT: repeat_script(study, state).encode(),
        "report.html": page.encode(),
        "provenance.json": msgspec.json.format(msgspec.json.encode(study.provenance)) + b"\n",
    }
    if checksums := _checksums(study, state):
        files["sha256sums.txt"] = checksums.encode()
    for method in study.provenance.methods:
        if method.name not in BUILT_IN_NAMES:
            files[f"methods/{method.name}.toml"] = method_toml(method).encode()
    for table, of_table in charts.items():
        for chart in of_table:
            title = re.sub(r"[^a-z0-9]+", "-", chart.title.lower()).strip("-")
            files[f"charts/{table}-{title}.svg"] = chart.svg
    for stale in (path for pattern in _VARYING_FILES for path in folder.glob(pattern)):
        stale.unlink()
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        with output_file(folder / name) as stream:
            stream.write(content)
    (folder / "tables").mkdir(exist_ok=True)
    for name, rows in tables.items():
        with output_file(folder / "tables" / f"{name}.csv") as stream:
            write_as("csv", rows.to_reader(), stream)


def _checksums(study: Study, state: LakeState) -> str:
    """As `sha256sum` writes them, for the dumps that a run has verified."""
    runs = with_sources((state.runs[run.run] for run in study.provenance.runs), state.known_runs)
    dumps = {dump for run in runs for dump in run_source(run, state).dumps}
    return "".join(sorted(f"{d.sha256}  {printable(d.name)}\n" for d in dumps if d.sha256))
