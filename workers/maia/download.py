"""Fetching the official weights. They are GPL-3.0, and are not bundled."""

import hashlib
import logging
from pathlib import Path

import msgspec

from plymill.base.errors import PlymillError, UsageError
from plymill.base.outputs import require_outside_lakes, require_replaceable, write_output
from plymill.base.plaintext import shown_url
from plymill.base.retry import Patience
from plymill.pipeline.ingest.download import is_remote, probe
from plymill.workers.maia.weightfile import MAX_BYTES
from plymill.workers.maia.weights import OFFICIAL, file_name

SOURCE = (
    "https://raw.githubusercontent.com/CSSLab/maia-chess/"
    "e464f161c295f4246c2082f7b36d646d9bd14e7c/maia_weights"
)

log = logging.getLogger(__name__)


class Fetched(msgspec.Struct, frozen=True):
    """The Maia weights that are now in a folder."""

    folder: str
    """The folder."""
    downloaded: tuple[str, ...]
    """Files that were missing, and were downloaded."""
    already_there: tuple[str, ...]
    """Files that were there and intact."""


def download_weights(folder: Path, source: str) -> Fetched:
    """Fetch the files that `folder` lacks. A file with a wrong hash is not kept."""
    if not is_remote(source):
        raise UsageError("--source takes a URL. To use a folder, give it to --maia-weights.")
    require_outside_lakes(folder)
    downloaded, kept = [], []
    for model, sha256 in OFFICIAL.items():
        name = file_name(model)
        if _has(folder / name, sha256):
            kept.append(name)
            continue
        require_replaceable(folder / name, "weights")  # it may be a network of the user's own
        url = f"{source.rstrip('/')}/{name}"
        log.info("Downloading %s.", name)
        content = probe(url, MAX_BYTES, Patience())[1]
        if hashlib.sha256(content).hexdigest() != sha256:
            raise PlymillError(
                f"{shown_url(url)} is not the official file: its SHA-256 differs, so it was "
                "not kept. Try again, or name a mirror with --source."
            )
        folder.mkdir(parents=True, exist_ok=True)
        write_output(folder / name, "weights", content)
        downloaded.append(name)
    return Fetched(str(folder), tuple(downloaded), tuple(kept))


def _has(file: Path, sha256: str) -> bool:
    if not file.is_file():
        return False
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest() == sha256
