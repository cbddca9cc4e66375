"""The Arrow schemas of the views that describe a lake rather than its games."""

import pyarrow as pa

from plymill.schemas.tables import ANALYSIS, TEXT, column

_COUNTS = pa.map_(TEXT, pa.int64())

ANALYSES = pa.schema(
    [
        ANALYSIS,
        column("engine", TEXT, "The engine's name; NULL for a dump's own evals."),
        column("network", TEXT, "The engine's network file."),
        column("probe", TEXT, "Digest of a fixed search, which tells engines apart."),
        column("settings", TEXT, "Every setting that affects a result, as JSON."),
        column("games", pa.int64(), "Games in the lake, whichever run selected them."),
        column("plies", pa.int64(), "Their plies."),
        column("cpu_seconds", pa.float64(), "CPU time that workers spent on them."),
    ]
)

RUNS = pa.schema(
    [
        column("run", TEXT, "The run's id, for `--run`."),
        ANALYSIS,
        column("state", TEXT, "`running`, `complete`, `stopped`, `incomplete` or `failed`."),
        column("dumps", pa.list_(TEXT), "Names of its dumps."),
        column("dump_ids", pa.list_(TEXT), "Fingerprints of their contents."),
        column("selection", TEXT, "Its filters, sample and limit, as JSON."),
        column("games", pa.int64(), "Its games in `run_games`, whichever call graded them."),
        column("seen", pa.int64(), "Games read from the dumps: the sum of the next five."),
        column("graded", pa.int64(), "Graded by its latest call alone; see `games` for all."),
        column("already_in_lake", pa.int64(), "Graded before that call, or met a second time."),
        column("filtered", pa.int64(), "Left out by a filter, the sample or a deletion."),
        column("rejected", pa.int64(), "Refused."),
        column("pending", pa.int64(), "Left for the next call."),
        column("replaced", pa.int64(), "Of `graded`, those that replaced a less complete copy."),
        column("filtered_by_reason", _COUNTS, "`filtered`, by reason."),
        column("rejected_by_reason", _COUNTS, "`rejected`, by reason."),
        column("population", _COUNTS, "Games before sampling, keyed `speed/rating band`."),
        column("started", pa.timestamp("us"), "When its latest call began, in UTC."),
        column("updated", pa.timestamp("us"), "Its latest commit, in UTC."),
        column("version", TEXT, "The version of plymill."),
        column("deleted", pa.int64(), "Games that it listed until `plymill delete` removed them."),
        column("not_exported", pa.int64(), "In an export, its games that the export left out."),
    ]
)

METHODS = pa.schema(
    [
        column("method", TEXT, "The name that macros and `--method` take."),
        column("description", TEXT, "What it is."),
        column("score_column", TEXT, "Its game score's column in `player_games`, if it has one."),
        column("parameters", TEXT, "Its parameters, as JSON."),
    ]
)

NIGHTS = pa.schema(
    [
        column("started", pa.timestamp("us"), "When the night began, in UTC."),
        column("finished", pa.timestamp("us"), "When it ended, in UTC."),
        column("seconds", pa.float64(), "The time between."),
        column("state", TEXT, "`done`, `deadline`, `stopped` or `failed`."),
        column("exit_code", pa.int32(), "The exit code of `nightly`."),
        column("graded", pa.int64(), "Games graded, over all runs."),
        column("rejected", pa.int64(), "Games rejected, over all runs."),
        column("deleted", pa.int64(), "Games deleted for being older than `keep`."),
        column("cpu_seconds", pa.float64(), "CPU time of its tasks."),
        column("runs", pa.list_(TEXT), "The ids of the runs that had work to do."),
        column("dumps", pa.list_(TEXT), "The dump of each of those runs."),
        column("up_to_date", pa.int64(), "Runs that were complete before the night began."),
        column("dumps_left", pa.list_(TEXT), "Dumps that it left for the next night."),
        column("problems", pa.list_(TEXT), "A message for each thing that went wrong."),
        column("file", TEXT, "The nightly file; empty for nights of earlier releases."),
    ]
)
