"""Reporting an error that plymill has no message for, so that other work can go on."""

import logging

from plymill.base.plaintext import printable

log = logging.getLogger(__name__)


def unexpected_problem(subject: str, error: BaseException) -> str:
    """Log the traceback, and return one line for a summary."""
    subject = printable(subject)
    log.error("Unexpected error in %s.", subject, exc_info=error)
    cause = printable(f"{type(error).__name__}: {error}".removesuffix(": "))
    return (
        f"Unexpected error in {subject} ({cause})."
        " This may be a bug in plymill; please report it with the traceback from the log."
    )
