"""Logs on standard error, as text or JSON lines, with terminal escapes removed."""

import datetime
import json
import logging
import sys
from typing import Any, NotRequired, TypedDict

import click

from plymill.base.plaintext import printable

_log = logging.getLogger("plymill")


class LogLine(TypedDict):
    """One line of the log."""

    time: str
    """When it was written, as a timestamp in UTC."""
    level: str
    """Such as `info`, `warning` or `error`."""
    logger: str
    """The module that wrote it."""
    message: str
    """The text, with a traceback if there is one."""
    progress: NotRequired[dict[str, Any]]
    """Only in lines about a run's progress: a [Progress](#progress)."""


class _TextFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        text = "\n".join(map(printable, super().format(record).splitlines()))
        if record.levelno >= logging.WARNING:
            text = f"{record.levelname.capitalize()}: {text}"
        if sys.stderr.isatty() or getattr(record, "final", False):
            return text
        return f"{self.formatTime(record, '%Y-%m-%d %H:%M:%S')} {text}"


class _JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        time = datetime.datetime.fromtimestamp(record.created, datetime.UTC)
        line = LogLine(
            time=time.isoformat(timespec="milliseconds"),
            level=record.levelname.lower(),
            logger=record.name,
            message=super().format(record),
        )
        if progress := getattr(record, "progress", None):
            line["progress"] = progress
        return json.dumps(line)


class _StandardError(logging.Handler):
    """Looks up `sys.stderr` for each line, since the progress bar stands in for it."""

    def emit(self, record: logging.LogRecord) -> None:
        try:
            print(self.format(record), file=sys.stderr, flush=True)
        except OSError:  # a full disk or closed pipe under the log must not stop the work
            self.handleError(record)


_handler = _StandardError()


def configure(log_format: str) -> None:
    _handler.setFormatter(_JsonFormatter() if log_format == "json" else _TextFormatter())
    logging.getLogger().addHandler(_handler)
    _log.setLevel(logging.INFO)


def are_json() -> bool:
    return isinstance(_handler.formatter, _JsonFormatter)


def report_failure(message: str) -> None:
    if _handler.formatter is None:
        configure("text")
    _log.error("%s", message, extra={"final": True})


OPTION = click.Option(
    ["--log-format"],
    type=click.Choice(["text", "json"]),
    default="text",
    envvar="PLYMILL_LOG_FORMAT",
    is_eager=True,  # other flags log as they are read
    expose_value=False,
    callback=lambda _context, _option, log_format: configure(log_format),
    help="Format of the logs on standard error.",
)
