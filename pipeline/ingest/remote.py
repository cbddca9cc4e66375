"""Reading a dump over http(s) or from S3, carrying on where a broken connection stopped."""

import base64
import http.client
import io
import logging
import time
import urllib.error
import urllib.parse
import urllib.request
from dataclasses import dataclass, field
from typing import Any, BinaryIO

from plymill.base.errors import PlymillError
from plymill.base.plaintext import printable, without_secrets
from plymill.pipeline.pgn.limits import MIB

log = logging.getLogger(__name__)

_TIMEOUT_SECONDS = 60
# The waits before each new attempt. Any byte received starts the count again.
RETRY_SECONDS: tuple[float, ...] = (0, 0.5, 1, 2, 4, 8, 15)
_PASSING_STATUSES = (408, 429, 500, 502, 503, 504)


@dataclass(frozen=True)
class Remote:
    url: str = field(repr=False)
    name: str
    size: int | None
    stamp: str  # the ETag or the time of the last change; empty if the server gives neither


@dataclass(frozen=True)
class _Reply:
    body: BinaryIO
    offset: int  # of the body's first byte: 0 if the server does not serve ranges
    size: int | None  # of the whole file
    stamp: str


class _InterruptedError(Exception):
    """A failure that another attempt may not meet."""


def is_remote(source: str) -> bool:
    return source.startswith("s3://") or source.lower().startswith(("http://", "https://"))


def probe(url: str, head_bytes: int) -> tuple[Remote, bytes]:
    """What is at `url`, and its first bytes."""
    try:
        reply = _fetch(url, 0)
    except _InterruptedError as error:
        raise _failure(url, str(error), "Check the address and the network.") from None
    path = urllib.parse.urlsplit(url).path
    name = urllib.parse.unquote(path).rstrip("/").rpartition("/")[2] or "download"
    remote = Remote(url, name, reply.size, reply.stamp)
    with io.BufferedReader(Download(remote, 0, reply)) as stream:
        return remote, stream.read(head_bytes)


class Download(io.RawIOBase):
    """The bytes of a remote file from `offset` on."""

    def __init__(self, remote: Remote, offset: int, reply: _Reply | None = None) -> None:
        self._remote = remote
        self._offset = offset
        self._body = reply.body if reply else None

    def readable(self) -> bool:
        return True

    def close(self) -> None:
        self._hang_up()
        super().close()

    def readinto(self, buffer: Any) -> int:
        if self._offset == self._remote.size:
            return 0
        waits = iter(RETRY_SECONDS)
        while True:
            try:
                data = self._read(len(buffer))
                break
            except _InterruptedError as error:
                self._hang_up()
                if (seconds := next(waits, None)) is None:
                    cure = "Run the same command again to carry on."
                    raise _failure(self._remote.url, str(error), cure) from None
                log.warning("The download of %s broke off; resuming.", printable(self._remote.name))
                time.sleep(seconds)
        buffer[: len(data)] = data
        self._offset += len(data)
        return len(data)

    def _read(self, size: int) -> bytes:
        if self._body is None:
            reply = _fetch(self._remote.url, self._offset)
            self._body = reply.body
            if (reply.size, reply.stamp) != (self._remote.size, self._remote.stamp):
                cause = "the file changed while it was being read"
                raise _failure(self._remote.url, cause, "Run the same command again.")
            unwanted = self._offset - reply.offset
            while unwanted > 0:
                unwanted -= len(self._receive(self._body, min(unwanted, MIB), expected=True))
        return self._receive(self._body, size, expected=self._remote.size is not None)

    @staticmethod
    def _receive(body: BinaryIO, size: int, *, expected: bool) -> bytes:
        try:
            data = body.read(size)
        except Exception as error:  # sockets, TLS, http.client and botocore share no base class
            raise _InterruptedError(f"the connection broke ({type(error).__name__})") from error
        if expected and not data:
            raise _InterruptedError("the connection closed early")
        return data

    def _hang_up(self) -> None:
        if self._body is not None:
            self._body.close()
            self._body = None


def _failure(url: str, cause: str, cure: str) -> PlymillError:
    return PlymillError(printable(f"Cannot download {without_secrets(url)} - {cause}. {cure}"))


def _fetch(url: str, offset: int) -> _Reply:
    return (_fetch_s3 if url.startswith("s3://") else _fetch_http)(url, offset)


def _fetch_http(url: str, offset: int) -> _Reply:
    try:
        response = urllib.request.urlopen(_request(url, offset), timeout=_TIMEOUT_SECONDS)
    except urllib.error.HTTPError as error:
        error.close()
        cause = f"the server answered {error.code} {error.reason}"
        if error.code in _PASSING_STATUSES:
            raise _InterruptedError(cause) from None
        raise _failure(url, cause, "Check the address.") from None
    except (ValueError, http.client.InvalidURL):  # whose message may quote a password
        raise _failure(url, "it is not a valid address", "Check its spelling.") from None
    except (OSError, http.client.HTTPException) as error:
        raise _InterruptedError(str(getattr(error, "reason", error))) from None
    headers = response.headers
    start, size = "0", headers.get("Content-Length", "")
    if response.status == http.HTTPStatus.PARTIAL_CONTENT:  # Content-Range: bytes 5-9/10
        span, _, size = headers.get("Content-Range", "").removeprefix("bytes ").partition("/")
        start = span.partition("-")[0]
    if not start.isdecimal() or int(start) > offset:
        response.close()
        raise _failure(url, "the server sent the wrong range", "Download the file first.")
    stamp = headers.get("ETag") or headers.get("Last-Modified") or ""
    return _Reply(response, int(start), int(size) if size.isdecimal() else None, stamp)


def _request(url: str, offset: int) -> urllib.request.Request:
    parts = urllib.parse.urlsplit(url)
    credentials, _, host = parts.netloc.rpartition("@")
    path = urllib.parse.quote(parts.path, safe="%/:@!$&'()*+,;=")
    address = parts._replace(netloc=host, path=path).geturl()
    request = urllib.request.Request(address, headers={"User-Agent": "plymill"})
    if credentials:  # never passed on to the target of a redirect
        token = base64.b64encode(urllib.parse.unquote_to_bytes(credentials)).decode()
        request.add_unredirected_header("Authorization", f"Basic {token}")
    if offset:
        request.add_header("Range", f"bytes={offset}-")
    return request


def _fetch_s3(url: str, offset: int) -> _Reply:
    from plymill.pipeline.lake.s3 import s3_client, split_url

    client = s3_client()
    from botocore.exceptions import BotoCoreError, ClientError

    bucket, key = split_url(url)
    wanted = {"Range": f"bytes={offset}-"} if offset else {}
    try:
        reply = client.get_object(Bucket=bucket, Key=key, **wanted)
    except ClientError as error:
        cause = f"the store answered {error.response['Error']['Code']}"
        if error.response["ResponseMetadata"]["HTTPStatusCode"] in _PASSING_STATUSES:
            raise _InterruptedError(cause) from None
        raise _failure(url, cause, "Check the bucket, the key and the credentials.") from None
    except BotoCoreError as error:
        raise _InterruptedError(without_secrets(str(error))) from None
    return _Reply(reply["Body"], offset, offset + reply["ContentLength"], reply["ETag"])
