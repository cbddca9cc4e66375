"""Paths as users write them."""

import os
from pathlib import Path

from plymill.base.errors import UsageError


def user_path(given: str | os.PathLike[str]) -> Path:
    """Return the path with a leading `~` or `~user` expanded."""
    text = os.fspath(given)
    if not text.startswith("~"):  # not tested on a Path, which drops the `./` of `./~name`
        return Path(text)
    try:
        return Path(text).expanduser()
    except RuntimeError:
        user = text[1:].partition("/")[0]
        cure = f"Did you mean ~/{text[1:]}?" if user else "Set HOME."
        raise UsageError(f"{text} is in a home folder that this host lacks. {cure}") from None


def data_folder() -> Path:
    """Where plymill keeps what it downloads or builds for this user."""
    return Path(os.environ.get("XDG_DATA_HOME") or user_path("~/.local/share"), "plymill")
