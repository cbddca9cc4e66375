"""`plymill export`."""

import logging
import os
import time
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO, Unpack

from msgspec.structs import replace

from plymill.api.declared_keywords import ExportKeywords
from plymill.api.keywords import Names, read_options, takes
from plymill.api.querying import open_scope, retried_if_stale, sole_analysis
from plymill.api.studies import open_study
from plymill.base.errors import PlymillError, UsageError
from plymill.base.outputs import output_file
from plymill.base.textfile import decode_text
from plymill.base.userpath import user_path
from plymill.pipeline.lake.aliases import read_aliases
from plymill.pipeline.lake.export_folder import export_folder
from plymill.pipeline.lake.lake import Lake
from plymill.pipeline.lake.roster import Roster
from plymill.pipeline.lake.store import Location, Store, open_store
from plymill.pipeline.query.snapshot import StaleSnapshotError
from plymill.publishing.chosen_games import chosen_by
from plymill.publishing.lake_export import LakeExport
from plymill.publishing.options import ExportOptions
from plymill.publishing.pgn_export import is_pgn, write_pgn
from plymill.publishing.redaction import Pseudonyms, Redaction
from plymill.schemas.query_options import (
    PseudonymOptions,
    ScopeOptions,
    StudyOptions,
)
from plymill.schemas.records import Deletions
from plymill.schemas.summaries import ExportSummary

_SHORTEST_SAFE_KEY = 16
_OTHER_FORMATS = (".csv", ".json", ".ndjson", ".parquet", ".html", ".zip")
_NO_GAMES = "No game meets those conditions, so nothing was exported. Loosen the filters."

_log = logging.getLogger(__name__)


@retried_if_stale
@takes(ExportOptions)
def export(
    lake: Location, output: Location, analysis: Names = None, **keywords: Unpack[ExportKeywords]
) -> ExportSummary:
    """Write the games that a study would choose as a new lake, as `plymill export` does.

    `output` is a new folder or s3://bucket/prefix, or a file whose name ends in .pgn, perhaps with
    .zst, .gz, .bz2 or .xz. With `pseudonymise`, names and ids become a keyed hash. The key is the
    text of `key_file`, or else random.
    """
    options = read_options(ExportOptions, keywords, analysis=analysis)
    started = time.monotonic()
    source = Lake.open(lake)
    deletions = source.state.deletions
    redaction = pseudonyms(options.pseudonyms, source, options.study.scope.aliases) or Redaction(
        deletions
    )
    if is_pgn(os.fspath(output)):
        place = str(file := user_path(output))
        _require_no_dump(file, source)
        with output_file(file, "export", wait=False) as stream:
            games = _to_pgn(lake, options.study, redaction, file, stream)
            if file.is_file() or not file.exists():  # what went into a pipe cannot be taken back
                _require_same_deletions(source, deletions)
    else:
        place = (store := _new_place(output)).location
        with export_folder(store) as folder:
            writer = LakeExport(folder, redaction)
            for own_options in _each_analysis(lake, options.study):
                with open_study(lake, own_options) as study:
                    writer.add(study)
            if not writer.games:
                raise PlymillError(_NO_GAMES)
            _require_same_deletions(source, deletions)
            writer.finish()
        games = writer.games
    seconds = time.monotonic() - started
    return ExportSummary(place, sum(games.values()), games, redaction.is_pseudonymous, seconds)


def pseudonyms(options: PseudonymOptions, lake: Lake, aliases: str | None) -> Pseudonyms | None:
    """Return the pseudonyms that the options ask for, with the key from its file."""
    pseudonymise, key_file = options.pseudonymise, options.key_file
    if pseudonymise:
        key = None if key_file is None else _key_in(key_file)
        return Pseudonyms(key, Roster.of(lake, read_aliases(aliases)))
    if key_file is not None:
        raise UsageError("--key-file is the key of --pseudonymise. Add that flag.")
    return None


def _key_in(key_file: str) -> bytes:
    key = decode_text(user_path(key_file).read_bytes()).strip()
    cure = "Make one with: openssl rand -hex 32 > FILE"
    if not key:
        raise UsageError(f"The key file {key_file} is empty. {cure}")
    if len(key) < _SHORTEST_SAFE_KEY:
        _log.warning("A key this short can be guessed, and with it the names. %s", cure)
    return key.encode()


def _require_same_deletions(source: Lake, deletions: Deletions) -> None:
    """Start again after a deletion, since some of its games may have been written."""
    if source.refresh() and source.state.deletions != deletions:
        raise StaleSnapshotError("some games were deleted")


def _new_place(output: Location) -> Store:
    name = os.fspath(output)
    if name == "-" or name.lower().endswith(_OTHER_FORMATS):
        raise UsageError(
            "export writes a folder, or a file whose name ends in .pgn. For a table in another "
            "format, use `plymill sql --output`."
        )
    return open_store(output)


def _require_no_dump(file: Path, source: Lake) -> None:
    names = {Path(dump.name).name for run in source.state.runs.values() for dump in run.dumps}
    if file.name in names and file.exists():
        raise UsageError(
            f"{file} has the name of a dump that this lake was graded from, so it is not replaced. "
            "Give --output another name."
        )


def _to_pgn(
    lake: Location,
    options: StudyOptions,
    redaction: Redaction,
    file: Path,
    stream: BinaryIO,
) -> dict[str, int]:
    if options.correct_with:
        raise UsageError("A PGN file has the evals of one analysis. Leave out --correct-with.")
    with open_study(lake, options) as study:
        [chosen] = chosen_by(study)
        if not chosen.count:
            raise PlymillError(_NO_GAMES)
        if chosen.is_weighted:
            _log.warning("These games have unequal weights, which PGN does not keep.")
        write_pgn(chosen, redaction, file, stream)
    return {chosen.analysis.name: chosen.count}


def _each_analysis(lake: Location, options: StudyOptions) -> Iterator[StudyOptions]:
    """Split an export's options into those of one study for each analysis."""
    if options.correct_with:
        yield options
        return
    scope = open_scope(lake, ScopeOptions(options.scope.analysis, options.scope.run))
    if not (snapshot := scope.snapshot).analyses:
        sole_analysis(scope)  # which says that the lake is empty
    for each in snapshot.analyses:
        runs = tuple(run.id for run in snapshot.runs if run.analysis == each.name)
        own = replace(
            options.scope, analysis=(each.name,), run=runs if snapshot.is_narrowed_to_runs else ()
        )
        yield replace(options, scope=own)
