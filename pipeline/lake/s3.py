"""The lake's file operations on an S3-compatible store."""

import contextlib
import datetime
import errno
import time
from collections.abc import Iterator
from typing import Any

from plymill.base.errors import PlymillError, UsageError

try:
    import boto3
    import botocore.config
    import botocore.exceptions
    import fsspec
except ImportError as error:
    raise PlymillError(
        "s3:// needs plymill's `s3` extra. In plymill's folder, run: pip install '.[s3]'"
    ) from error

_MISSING = {"NoSuchKey", "404"}
_EPOCH = datetime.datetime.fromtimestamp(0, datetime.UTC)
_CURE = "Check the bucket's name, AWS_ENDPOINT_URL and the AWS credentials."


def s3_client() -> Any:
    """A client set up by the usual AWS variables and files, `AWS_ENDPOINT_URL` among them."""
    patience = botocore.config.Config(
        retries={"mode": "standard", "total_max_attempts": 5}, connect_timeout=10
    )
    try:
        return boto3.Session().client("s3", config=patience)
    except botocore.exceptions.BotoCoreError as error:
        raise UsageError(
            f"The AWS settings are wrong: {str(error).rstrip('.')}. "
            "Check the AWS_* variables and the files in ~/.aws."
        ) from None
    except ValueError:  # whose message quotes the address, with any password
        raise UsageError(
            "AWS_ENDPOINT_URL is no valid address. Write it like http://localhost:9000."
        ) from None


def split_url(url: str) -> tuple[str, str]:
    """The bucket and the key or prefix."""
    bucket, _, key = url.removeprefix("s3://").partition("/")
    if not bucket or "@" in bucket or "?" in url:
        raise UsageError(
            "Write an S3 location as s3://bucket/prefix. "
            "Credentials go in AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY."
        )
    return bucket, key


@contextlib.contextmanager
def explained(url: str) -> Iterator[None]:
    """Turn boto's errors into FileNotFoundError, PermissionError or a message with a cure."""
    try:
        yield
    except botocore.exceptions.ClientError as error:
        code = error.response["Error"].get("Code")
        if code in _MISSING:
            raise FileNotFoundError(errno.ENOENT, "No such object", url) from error
        if code in ("AccessDenied", "403"):
            raise PermissionError(errno.EACCES, "S3 denied access", url) from error
        raise PlymillError(f"S3 answered {code} for {url}. {_CURE}") from error
    except botocore.exceptions.BotoCoreError as error:
        raise PlymillError(f"Cannot reach {url}: {error}. {_CURE}") from error


class S3Store:
    def __init__(self, url: str) -> None:
        self._bucket, prefix = split_url(url)
        self._prefix = f"{prefix.strip('/')}/".lstrip("/")
        self.location = self.locate("").rstrip("/")
        self._client = s3_client()

    def read(self, path: str, span: range | None = None) -> bytes:
        extent = {} if span is None else {"Range": f"bytes={span.start}-{span.stop - 1}"}
        with explained(self.locate(path)):
            content: bytes = self._client.get_object(**self._at(path), **extent)["Body"].read()
        return content

    def write(self, path: str, content: bytes, *, durable: bool = True) -> None:
        with explained(self.locate(path)):
            self._client.put_object(**self._at(path), Body=content)

    def create(self, path: str, content: bytes) -> bool:
        with explained(self.locate(path)):
            while True:
                try:
                    self._client.put_object(**self._at(path), Body=content, IfNoneMatch="*")
                    return True
                except botocore.exceptions.ClientError as error:
                    status = error.response["ResponseMetadata"]["HTTPStatusCode"]
                    if status == 412:
                        return False
                    if status != 409:  # 409: another write of this key is still under way
                        raise
                time.sleep(0.1)

    def move(self, source: str, target: str) -> None:
        with explained(self.locate(source)):
            self._client.copy_object(**self._at(target), CopySource=self._at(source))
        self.delete(source)

    def size(self, path: str) -> int:
        with explained(self.locate(path)):
            return int(self._client.head_object(**self._at(path))["ContentLength"])

    def exists(self, path: str) -> bool:
        try:
            self.size(path)
        except FileNotFoundError:
            return False
        return True

    def delete(self, path: str) -> None:
        with contextlib.suppress(FileNotFoundError), explained(self.locate(path)):
            self._client.delete_object(**self._at(path))

    def delete_folder(self, folder: str) -> None:
        for path in self.walk(folder):
            self.delete(path)

    def walk(self, folder: str, after: str = "") -> list[str]:
        prefix = self._prefix + (f"{folder}/" if folder else "")
        start = {"StartAfter": self._prefix + after} if after else {}
        with explained(self.locate(folder)):
            pages = self._client.get_paginator("list_objects_v2").paginate(
                Bucket=self._bucket, Prefix=prefix, **start
            )
            keys = [item["Key"] for page in pages for item in page.get("Contents", [])]
        return sorted(key.removeprefix(self._prefix) for key in keys if not key.endswith("/"))

    def require_writable(self, path: str) -> None:
        """A bucket has no folders, and tells its policy only by refusing a write."""

    def locate(self, path: str) -> str:
        return f"s3://{self._bucket}/{self._prefix}{path}"

    def filesystem(self) -> Any:
        return _ReadOnlyFileSystem(self)

    def _at(self, path: str) -> dict[str, str]:
        return {"Bucket": self._bucket, "Key": self._prefix + path}


class _ReadOnlyFileSystem(fsspec.AbstractFileSystem):  # type: ignore[misc]
    """Ranged reads for DuckDB through the store's own client.

    DuckDB's httpfs is a separate download, and s3fs pins boto3 to a few releases.
    """

    protocol = "s3"
    cachable = False

    def __init__(self, store: S3Store) -> None:
        super().__init__()
        self._store = store
        self._sizes: dict[str, int] = {}  # a lake's files never change

    def info(self, path: str, **_: Any) -> dict[str, Any]:
        if path not in self._sizes:
            self._sizes[path] = self._store.size(self._relative(path))
        return {"name": path, "size": self._sizes[path], "type": "file"}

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
