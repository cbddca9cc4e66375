"""The lake's file operations on an S3-compatible store."""

import contextlib
import datetime
import errno
import functools
import logging
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, BinaryIO

from plymill.base.errors import PlymillError, UsageError
from plymill.base.plaintext import counted
from plymill.base.retry import OutageError, Patience
from plymill.pipeline.lake.old_versions import OldVersions, old_versions
from plymill.pipeline.lake.store import PARALLEL_REQUESTS, Item, Result

try:
    import boto3
    import botocore.config
    import botocore.exceptions
    import botocore.parsers
    import fsspec
except ImportError as error:
    raise PlymillError(
        "s3:// needs plymill's `s3` extra. In plymill's folder, run: pip install '.[s3]'"
    ) from error

_MISSING = {"NoSuchKey", "NoSuchVersion", "404"}
_EPOCH = datetime.datetime.fromtimestamp(0, datetime.UTC)
# 409: another conditional write of this key is under way.
_PASSING_STATUSES = {408, 409, 429, *range(500, 600)} - {501, 505}
_NETWORK_ERRORS = (
    botocore.exceptions.ConnectionError,
    botocore.exceptions.HTTPClientError,
    botocore.exceptions.IncompleteReadError,
    botocore.exceptions.FlexibleChecksumError,
    botocore.exceptions.CredentialRetrievalError,
    botocore.parsers.ResponseParserError,
)
_DENIED = (
    "S3 denied access. plymill needs s3:GetObject, s3:PutObject, s3:DeleteObject and "
    "s3:ListBucket; without the last, S3 also denies access to a key that is only missing"
)
_CURE_FOR_VERSIONS = "Allow s3:ListBucketVersions and s3:DeleteObjectVersion, and lift any lock."
_PATHS_SHOWN = 5
# The endings of the names of directory buckets, and of their access points.
_DIRECTORY_BUCKETS = ("--x-s3", "--xa-s3")

log = logging.getLogger(__name__)


def s3_client() -> Any:
    """A client set up by the usual AWS variables and files, `AWS_ENDPOINT_URL` among them."""
    # botocore's own retries would not cover reading a body, and cannot be interrupted.
    config = botocore.config.Config(
        retries={"total_max_attempts": 1},
        connect_timeout=10,
        read_timeout=30,
        max_pool_connections=2 * PARALLEL_REQUESTS,
        # Some stores, such as Google's, refuse the checksum headers that boto3 sends by default.
        request_checksum_calculation=_checksum_setting("AWS_REQUEST_CHECKSUM_CALCULATION"),
        response_checksum_validation=_checksum_setting("AWS_RESPONSE_CHECKSUM_VALIDATION"),
    )
    try:
        return boto3.Session().client("s3", config=config)
    except botocore.exceptions.BotoCoreError as error:
        raise UsageError(
            f"The AWS settings are wrong: {str(error).rstrip('.')}. "
            "Check the AWS_* variables and the files in ~/.aws."
        ) from None
    except ValueError:  # whose message quotes the address, with any password
        raise UsageError(
            "AWS_ENDPOINT_URL is not a valid address. Write it like http://localhost:9000."
        ) from None


def _checksum_setting(variable: str) -> str:
    return os.environ.get(variable) or "when_required"


def split_url(url: str) -> tuple[str, str]:
    """The bucket and the key or prefix."""
    bucket, _, key = url.removeprefix("s3://").partition("/")
    if not bucket or "@" in bucket or "?" in url:
        raise UsageError(
            "Write an S3 location as s3://bucket/prefix. "
            "Credentials go in AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY."
        )
    return bucket, key


def require_general_purpose_bucket(url: str) -> None:
    """Refuse a directory bucket as a lake, since the log is listed from a given key on."""
    bucket, _ = split_url(url)
    if bucket.endswith(_DIRECTORY_BUCKETS):
        raise UsageError(
            f"{bucket} is a directory bucket (S3 Express), which cannot list keys in order as a "
            "lake needs. Put the lake in a general purpose bucket."
        )


@contextlib.contextmanager
def explained(url: str) -> Iterator[None]:
    """Turn boto's errors into ours. Their own text may quote a login in AWS_ENDPOINT_URL."""
    try:
        yield
    except botocore.exceptions.ClientError as error:
        code, status = error.response["Error"].get("Code"), _status(error)
        if code in _MISSING:
            raise FileNotFoundError(errno.ENOENT, "No such object", url) from error
        if code in ("AccessDenied", "403"):
            raise PermissionError(errno.EACCES, _DENIED, url) from error
        if status in _PASSING_STATUSES or code == "RequestTimeout":
            raise OutageError(f"S3 is busy or down: it answered {code} for {url}.") from error
        raise PlymillError(
            f"S3 answered {code} for {url}. "
            "Check the bucket's name, AWS_ENDPOINT_URL and the AWS credentials."
        ) from error
    except _NETWORK_ERRORS as error:
        raise OutageError(
            f"Cannot reach {url} ({type(error).__name__}). Check the network and AWS_ENDPOINT_URL."
        ) from error
    except botocore.exceptions.BotoCoreError as error:
        raise PlymillError(f"Cannot use {url}: {error}. Check the AWS settings.") from error


@contextlib.contextmanager
def _unless_refused() -> Iterator[None]:
    """Leave the block quietly if the store denies a request, or does not know it."""
    try:
        yield
    except OutageError:
        raise
    except (PermissionError, PlymillError):
        pass


def open_object(url: str, span: str | None) -> tuple[BinaryIO, dict[str, str]]:
    """One attempt to read an object, or an HTTP range of it. Returns its body and headers."""
    bucket, key = split_url(url)
    client = s3_client()
    with explained(url):
        try:
            reply = client.get_object(Bucket=bucket, Key=key, **{"Range": span} if span else {})
        except botocore.exceptions.ClientError as error:
            if _status(error) != 416:  # an empty object has no range
                raise
            reply = client.get_object(Bucket=bucket, Key=key)
    return reply["Body"], reply["ResponseMetadata"]["HTTPHeaders"]


def _status(error: Any) -> int:
    return int(error.response["ResponseMetadata"]["HTTPStatusCode"])


class S3Store:
    def __init__(self, url: str, patience: Patience) -> None:
        self._bucket, prefix = split_url(url)
        self._prefix = f"{prefix.strip('/')}/".lstrip("/")
        self.location = self.locate("").rstrip("/")
        self._client = s3_client()
        self._patience = patience
        self._has_seen_versions = False
        self._may_remove_versions = True

    def read(self, path: str, span: range | None = None) -> bytes:
        extent = {} if span is None else {"Range": f"bytes={span.start}-{span.stop - 1}"}
        get = functools.partial(self._client.get_object, **self._at(path), **extent)
        content: bytes = self._request(path, lambda: get()["Body"].read())
        return content

    def write(self, path: str, content: bytes, *, durable: bool = True) -> None:
        self._leave_no_old_version(path, self._put(path, content))

    def write_new(self, files: Mapping[str, bytes]) -> None:
        self.map(lambda path: self._put(path, files[path]), list(files))

    def create(self, path: str, content: bytes) -> bool:
        def put_if_absent() -> bool:
            try:
                self._client.put_object(**self._at(path), Body=content, IfNoneMatch="*")
            except botocore.exceptions.ClientError as error:
                if _status(error) == 412:
                    return False
                raise
            return True

        return self._request(path, put_if_absent)

    def move(self, targets: Mapping[str, str]) -> None:
        def move_one(source: str) -> None:
            copy = functools.partial(self._client.copy_object, CopySource=self._at(source))
            try:
                self._request(source, lambda: copy(**self._at(targets[source])))
            except (FileNotFoundError, PlymillError):
                # Stores differ in how they report a missing source, so look for it.
                if self.exists(source):
                    raise
            else:
                self.delete(source)

        self.map(move_one, list(targets))

    def size(self, path: str) -> int:
        head = self._request(path, lambda: self._client.head_object(**self._at(path)))
        return int(head["ContentLength"])

    def exists(self, path: str) -> bool:
        try:
            self.size(path)
        except FileNotFoundError:
            return False
        return True

    def delete(self, path: str) -> None:
        with contextlib.suppress(FileNotFoundError):
            reply = self._request(path, lambda: self._client.delete_object(**self._at(path)))
            self._leave_no_old_version(path, reply)

    def delete_folder(self, folder: str) -> None:
        self.map(self.delete, self.walk(folder))

    def remove_old_versions(self, is_needed: Callable[[str, bool], bool]) -> str | None:
        if (found := self._old_versions("")) is None:
            if not self._has_seen_versions:
                return None
            return f"the bucket keeps old versions, and will not list them. {_CURE_FOR_VERSIONS}"
        paths = [path for path, old in found.items() if not is_needed(path, old.is_deleted)]
        are_gone = self.map(lambda path: self._remove_versions(path, found[path]), paths)
        left = [p for p, is_gone in zip(paths, are_gone, strict=True) if not is_gone]
        if not (left := sorted(path for path in left if found[path].contents)):
            return None
        shown = ", ".join(left[:_PATHS_SHOWN]) + (" and more" if left[_PATHS_SHOWN:] else "")
        return (
            f"the bucket would not remove the old versions of {counted(len(left), 'file')} under "
            f"{self.location}: {shown}. {_CURE_FOR_VERSIONS}"
        )

    def map(self, action: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
        with ThreadPoolExecutor(PARALLEL_REQUESTS) as pool:
            return list(pool.map(action, items))

    def walk(self, folder: str, after: str = "") -> list[str]:
        return sorted(self.etags(folder, after))

    def etags(self, folder: str, after: str = "") -> dict[str, str]:
        """The ETag of each file that `walk` finds."""
        prefix = self._prefix + (f"{folder}/" if folder else "")
        start = {"StartAfter": self._prefix + after} if after else {}
        lister = self._client.get_paginator("list_objects_v2")
        pages = self._request(
            folder, lambda: list(lister.paginate(Bucket=self._bucket, Prefix=prefix, **start))
        )
        return {
            item["Key"].removeprefix(self._prefix): item["ETag"]
            for page in pages
            for item in page.get("Contents", [])
            if not item["Key"].endswith("/")
        }

    def require_writable(self, path: str) -> None:
        """Check nothing, since a bucket has no folders, and only a write shows what it allows."""

    def locate(self, path: str) -> str:
        return f"s3://{self._bucket}/{self._prefix}{path}"

    def filesystem(self, sizes: Mapping[str, int]) -> Any:
        return _ReadOnlyFileSystem(self, sizes)

    def _put(self, path: str, content: bytes) -> Any:
        return self._request(path, lambda: self._client.put_object(**self._at(path), Body=content))

    def _leave_no_old_version(self, path: str, reply: Mapping[str, Any]) -> None:
        """In a versioned bucket, make a write or a delete free the space, as it does elsewhere.

        If the bucket refuses, the work goes on, and `remove_old_versions` says what is left.
        """
        if not (reply.get("DeleteMarker") or reply.get("VersionId", "null") != "null"):
            return
        self._has_seen_versions = True
        if not self._may_remove_versions:
            return
        found = self._old_versions(path)
        is_gone = found is not None and self._remove_versions(path, found.get(path, OldVersions()))
        if not is_gone and self._may_remove_versions:
            self._may_remove_versions = False
            log.warning(
                "The bucket keeps old versions of the lake's files, so it grows. %s",
                _CURE_FOR_VERSIONS,
            )

    def _old_versions(self, start: str) -> dict[str, OldVersions] | None:
        """Return those of the paths that begin with `start`, or None if the bucket refuses."""
        lister = self._client.get_paginator("list_object_versions")
        place = {"Bucket": self._bucket, "Prefix": self._prefix + start}
        with _unless_refused():
            found = self._request(start, lambda: old_versions(lister.paginate(**place)))
            return {key.removeprefix(self._prefix): old for key, old in found.items()}
        return None

    def _remove_versions(self, path: str, old: OldVersions) -> bool:
        """Return False if the bucket refuses."""
        delete = functools.partial(self._client.delete_object, **self._at(path))
        with _unless_refused():
            for version in old.in_order_of_removal:
                with contextlib.suppress(FileNotFoundError):  # another process has removed it
                    self._request(path, functools.partial(delete, VersionId=version))
            return True
        return False

    def _request(self, path: str, send: Callable[[], Result]) -> Result:
        def attempt() -> Result:
            with explained(self.locate(path)):
                return send()

        return self._patience.call("S3", attempt)

    def _at(self, path: str) -> dict[str, str]:
        return {"Bucket": self._bucket, "Key": self._prefix + path}


class _ReadOnlyFileSystem(fsspec.AbstractFileSystem):  # type: ignore[misc]
    """Ranged reads for DuckDB through the store's own client.

    DuckDB's httpfs is a separate download, and s3fs pins boto3 to a few releases.
    """

    protocol = "s3"
    cachable = False

    def __init__(self, store: S3Store, sizes: Mapping[str, int]) -> None:
        super().__init__()
        self._store = store
        self._sizes = dict(sizes)  # a lake's files never change

    def info(self, path: str, **_: Any) -> dict[str, Any]:
        if (relative := self._relative(path)) not in self._sizes:
            self._sizes[relative] = self._store.size(relative)
        return {"name": path, "size": self._sizes[relative], "type": "file"}

    def glob(self, path: str, *_: Any, **__: Any) -> list[str]:
        return [self._strip_protocol(path)]

    def modified(self, path: str) -> Any:
        return _EPOCH

    def cat_file(self, path: str, start: int = 0, end: int | None = None, **_: Any) -> bytes:
        span = range(start, self.size(path) if end is None else min(end, self.size(path)))
        return self._store.read(self._relative(path), span) if span else b""

    def _open(self, path: str, mode: str = "rb", **_: Any) -> Any:
        if mode != "rb":
            raise PermissionError(errno.EACCES, "Queries cannot write to S3", path)
        return fsspec.spec.AbstractBufferedFile(self, path, mode, cache_type="none")

    def _relative(self, path: str) -> str:
        return f"s3://{self._strip_protocol(path)}".removeprefix(self._store.locate(""))
