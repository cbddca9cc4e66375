"""The places where new dumps appear."""

import contextlib
import datetime
import fnmatch
import urllib.parse
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

import msgspec

from plymill.base.errors import PlymillError
from plymill.base.plaintext import shown_url
from plymill.base.retry import Patience
from plymill.base.textfile import decode_text
from plymill.pipeline.ingest.download import name_in, probe
from plymill.pipeline.ingest.dump_folders import dumps_below, is_dump_name
from plymill.pipeline.ingest.dump_names import full_path, own_name
from plymill.pipeline.lake.lake import MARKER, OWN_FOLDERS

MAX_LIST_BYTES = 2**20


@dataclass(frozen=True)
class Offer:
    """A dump that a source has."""

    name: str
    location: str
    path: PurePosixPath  # as `full_path` gives it
    checksums: str | None
    file: Path | None = None
    stamp: str = ""  # as a Dump's, if the listing gives it

    def is_still_arriving(self, settle_seconds: float) -> bool:
        """Say whether a file was changed a moment ago.

        Only a file can be incomplete: an S3 object appears whole, and lists have checksums.
        """
        if self.file is None:
            return False
        age = datetime.datetime.now().timestamp() - self.file.stat().st_mtime
        return abs(age) < settle_seconds


class NightlySource(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    folder: str | None = None
    bucket: str | None = None  # s3://bucket/prefix
    url_list: str | None = msgspec.field(default=None, name="list")  # the URL of a list.txt
    checksums: str | None = None  # of a list: any sha256sums.txt beside it, unless ""
    match: str = "*"
    name: str = ""

    def __post_init__(self) -> None:
        if [self.folder, self.bucket, self.url_list].count(None) != 2:
            raise ValueError("A source needs exactly one of `folder`, `bucket` and `list`")
        if self.folder is not None and (not self.folder or "://" in self.folder):
            raise ValueError("`folder` must be a path. A URL goes in `bucket` or `list`")
        if self.bucket is not None and not self.bucket.startswith("s3://"):
            raise ValueError("Write `bucket` as s3://bucket/prefix")
        if self.url_list is not None and not _is_web(self.url_list):
            raise ValueError("`list` must be an http(s) URL")

    @property
    def location(self) -> str:
        return self.folder or self.bucket or self.url_list or ""

    @property
    def default_checksums(self) -> str | None:
        """Where a list's checksums may be, if the user did not say."""
        if self.url_list and self.checksums is None:
            return urllib.parse.urljoin(self.url_list, "sha256sums.txt")
        return None

    def offers(self, patience: Patience) -> tuple[list[Offer], list[str]]:
        """List the source's dumps, oldest first, and name the files that are passed over."""
        others: list[Offer] = []
        if self.folder is not None:
            offers, others = self._in_folder(Path(self.folder))
        elif self.bucket is not None:
            offers, others = self._in_bucket(self.bucket, patience)
        else:
            offers = self._on_list(self.location, patience)
        matching = [offer for offer in _oldest_first(offers) if self._matches(offer.path)]
        return matching, [other.name for other in others if self._matches(other.path)]

    def _matches(self, path: PurePosixPath) -> bool:
        """Say whether a pattern matches the file's name, its name in the lake, or its path below
        the source.
        """
        root = full_path(self.location).parent if self.url_list else full_path(self.location)
        below = path.relative_to(root) if path.is_relative_to(root) else path
        names = (path.name, own_name(path), str(below))
        return any(fnmatch.fnmatch(name, self.match) for name in names)

    def _offer(self, location: str, file: Path | None = None, stamp: str = "") -> Offer:
        path, checksums = full_path(location), self.checksums or self.default_checksums
        return Offer(own_name(path), location, path, checksums, file, stamp)

    def _in_folder(self, folder: Path) -> tuple[list[Offer], list[Offer]]:
        if not folder.is_dir():
            raise PlymillError(f"The source folder {folder} is not there. Create or mount it.")
        files, others = dumps_below(folder)
        offers = [self._offer(str(file), file) for file in files]
        return offers, [self._offer(str(other)) for other in others]

    def _in_bucket(self, url: str, patience: Patience) -> tuple[list[Offer], list[Offer]]:
        from plymill.pipeline.lake.s3 import S3Store

        store = S3Store(url, patience)
        paths = {
            PurePosixPath(key): (store.locate(key), etag) for key, etag in store.etags("").items()
        }
        lakes = {
            path.with_name(own) for path in paths if path.name == MARKER for own in OWN_FOLDERS
        }
        offers = [
            self._offer(location, stamp=etag)
            for path, (location, etag) in paths.items()
            if lakes.isdisjoint(path.parents) and path.name != MARKER and path.name[:1] != "."
        ]
        others = [offer for offer in offers if not is_dump_name(offer.name)]
        return [offer for offer in offers if is_dump_name(offer.name)], others

    def _on_list(self, url: str, patience: Patience) -> list[Offer]:
        _, content = probe(url, MAX_LIST_BYTES + 1, patience)
        if len(content) > MAX_LIST_BYTES:
            raise PlymillError(f"{shown_url(url)} is over 1 MiB, too large for a list.")
        offers = [
            self._offer(address)
            for address in _addresses(url, decode_text(content))
            if is_dump_name(name_in(address))
        ]
        if not offers:
            raise PlymillError(
                f"{shown_url(url)} lists no dumps. "
                "`list` must be the address of a text file with one dump's URL on each line."
            )
        return offers


def _oldest_first(offers: list[Offer]) -> list[Offer]:
    """The date is in the file names, unless those repeat or the folders are partitions."""
    file_names = {offer.path.name for offer in offers}
    if len(file_names) < len(offers) or any("/" in offer.name for offer in offers):
        return sorted(offers, key=lambda offer: offer.path)
    return sorted(offers, key=lambda offer: offer.name)


def _addresses(list_url: str, text: str) -> Iterator[str]:
    """The list's login is used for dumps on the same server, and is never sent to another."""
    home = urllib.parse.urlsplit(list_url)
    for word in text.split():
        with contextlib.suppress(ValueError):  # no address at all, such as a web page's `//<![`
            parts = urllib.parse.urlsplit(urllib.parse.urljoin(list_url, word))
            if (parts.scheme, parts.netloc) == (home.scheme, home.netloc.rpartition("@")[2]):
                parts = parts._replace(netloc=home.netloc)
            if _is_web(parts.geturl()):  # a list must not point plymill at this host's own files
                yield parts.geturl()


def _is_web(url: str) -> bool:
    return url.startswith(("http://", "https://"))
