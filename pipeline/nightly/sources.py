"""The places where new dumps turn up."""

import datetime
import fnmatch
import http.client
import urllib.parse
import urllib.request
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

import msgspec

from plymill.pipeline.ingest.dumps import DUMP_SUFFIXES
from plymill.schemas.errors import PlymillError, UsageError
from plymill.schemas.plaintext import without_secrets

MAX_LIST_BYTES = 2**20
TIMEOUT_SECONDS = 60


@dataclass(frozen=True)
class Offer:
    """A dump that a source has."""

    name: str
    location: str
    checksums: str | None
    file: Path | None = None

    @property
    def is_dump(self) -> bool:
        """Not the `.part` or `.tmp` that a download has until it is whole, nor rsync's dot file."""
        return self.name.lower().endswith(DUMP_SUFFIXES) and not self.name.startswith(".")

    def is_still_arriving(self, settle_seconds: float) -> bool:
        """Only a file can be half there: an S3 object appears whole, and lists have checksums."""
        if self.file is None:
            return False
        age = datetime.datetime.now().timestamp() - self.file.stat().st_mtime
        return abs(age) < settle_seconds


class Source(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    folder: str | None = None
    bucket: str | None = None  # s3://bucket/prefix
    url_list: str | None = msgspec.field(default=None, name="list")  # the URL of a list.txt
    checksums: str | None = None  # of a list: the sha256sums.txt beside it, unless ""
    match: str = "*"
    name: str = ""

    def __post_init__(self) -> None:
        if [self.folder, self.bucket, self.url_list].count(None) != 2:
            raise ValueError("A source needs exactly one of `folder`, `bucket` and `list`")
        if self.bucket and not self.bucket.startswith("s3://"):
            raise ValueError("Write `bucket` as s3://bucket/prefix")
        if self.url_list and not _is_web(self.url_list):
            raise ValueError("`list` must be an http(s) URL")

    def offers(self) -> list[Offer]:
        if self.folder is not None:
            offers = self._in_folder(Path(self.folder))
        elif self.bucket is not None:
            offers = self._in_bucket(self.bucket)
        else:
            offers = self._on_list(self.url_list or "")
        return [
            offer for offer in offers if offer.is_dump and fnmatch.fnmatch(offer.name, self.match)
        ]

    def _in_folder(self, folder: Path) -> list[Offer]:
        if not folder.is_dir():
            raise PlymillError(f"The source folder {folder} is not there. Create or mount it.")
        next(folder.iterdir(), None)  # `rglob` would take a folder it cannot read for an empty one
        return [
            Offer(file.name, str(file), self.checksums or None, file)
            for file in folder.rglob("*")
            if file.is_file() and not any(p.startswith(".") for p in file.relative_to(folder).parts)
        ]

    def _in_bucket(self, url: str) -> list[Offer]:
        from plymill.pipeline.lake.s3 import S3Store

        store = S3Store(url)
        return [
            Offer(PurePosixPath(path).name, store.locate(path), self.checksums or None)
            for path in store.walk("")
        ]

    def _on_list(self, url: str) -> list[Offer]:
        checksums = self.checksums
        if checksums is None:
            checksums = urllib.parse.urljoin(url, "sha256sums.txt")
        # Only web addresses: a list must not point plymill at this host's own files.
        addresses = filter(
            _is_web, (urllib.parse.urljoin(url, line) for line in _fetch(url).split())
        )
        offers = [Offer(_last_name(address), address, checksums or None) for address in addresses]
        if not any(offer.is_dump for offer in offers):
            raise PlymillError(f"{without_secrets(url)} lists no dumps. Check the source's `list`.")
        return offers


def _is_web(url: str) -> bool:
    return url.startswith(("http://", "https://"))


def _last_name(url: str) -> str:
    return PurePosixPath(urllib.parse.unquote(urllib.parse.urlsplit(url).path)).name


def _fetch(url: str) -> str:
    try:
        with urllib.request.urlopen(url, timeout=TIMEOUT_SECONDS) as response:
            content: bytes = response.read(MAX_LIST_BYTES + 1)
    except (OSError, http.client.HTTPException) as error:
        raise PlymillError(f"Cannot fetch {without_secrets(url)}: {error}.") from error
    if len(content) > MAX_LIST_BYTES:
        raise UsageError(f"{without_secrets(url)} is over 1 MiB, too large for a list of dumps.")
    return content.decode("utf-8-sig", "replace")
