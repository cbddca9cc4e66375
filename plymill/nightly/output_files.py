"""The files that a night replaces when it ends: its summary and its metrics."""

import contextlib
import logging
from pathlib import Path

import msgspec

from plymill.api.status import cluster_status
from plymill.base.errors import PlymillError
from plymill.base.outputs import require_outside_lakes, write_output
from plymill.base.ownership import make_folder
from plymill.base.retry import Patience
from plymill.nightly.config import NightlyConfig
from plymill.pipeline.maintenance.metrics import prometheus_text, prometheus_text_without_lake
from plymill.pipeline.maintenance.status import night_status
from plymill.schemas.summaries import Night

log = logging.getLogger(__name__)


def write_summary(file: Path, night: Night) -> None:
    _replace(file, msgspec.json.format(msgspec.json.encode(night)) + b"\n")


def write_metrics(file: Path, night: Night, config: NightlyConfig, patience: Patience) -> None:
    try:
        status = cluster_status(config.lake, config.broker, patience)
    except Exception as error:
        if not isinstance(error, PlymillError | OSError):  # the night has recorded those already
            log.exception("The metrics lack the lake's gauges.")
        earlier = file.read_text(errors="replace") if file.is_file() else ""
        text = prometheus_text_without_lake(night_status(night), earlier)
    else:  # a lake that is full or read-only has no record of this night
        text = prometheus_text(msgspec.structs.replace(status, last_night=night_status(night)))
    _replace(file, text.encode())


def _replace(file: Path, content: bytes) -> None:
    require_outside_lakes(file)
    with contextlib.suppress(OSError):  # `write_output` then names the cause
        make_folder(file.parent)
    write_output(file, "nightly", content)
