"""Reading a dump over http(s) or from S3, carrying on where a broken connection stopped."""

import base64
import contextlib
import datetime
import email.utils
import functools
import http.client
import io
import os
import re
import ssl
import urllib.error
import urllib.parse
import urllib.request
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, BinaryIO

import xxhash

from plymill.base.errors import PlymillError, UsageError
from plymill.base.plaintext import printable, shown_url
from plymill.base.retry import BusyError, OutageError, Patience
from plymill.pipeline.pgn.limits import MIB

# How long a web server may be silent: as long as the patience, within these limits.
MIN_TIMEOUT_SECONDS = 3.0
_MAX_TIMEOUT_SECONDS = 60.0
# After a 429 without Retry-After. Lichess asks its clients for a minute.
_RATE_LIMIT_SECONDS = 60.0
_TEMPORARY_CLIENT_STATUSES = (408, 429)
# Every other 5xx may pass, including those that a proxy makes up, such as Cloudflare's 522.
_LASTING_SERVER_STATUSES = (501, 505)
# A bucket that serves a web site answers 403 for a file that it does not have.
_MISSING_STATUSES = (403, 404, 410)


class MissingError(PlymillError):
    """The web server has no such file, or will not give it."""


@dataclass(frozen=True)
class Remote:
    url: str = field(repr=False)
    name: str
    size: int | None
    stamp: str  # stays the same only while every byte does; empty if the server gives none
    patience: Patience = field(repr=False, compare=False)


@dataclass(frozen=True)
class _Reply:
    body: BinaryIO
    offset: int  # of the body's first byte: 0 if the server does not serve ranges
    end: int | None  # the offset after its last byte, if it is a range
    size: int | None  # of the whole file
    stamp: str


def is_remote(source: str) -> bool:
    return source.startswith("s3://") or source.lower().startswith(("http://", "https://"))


def probe(url: str, head_bytes: int, patience: Patience) -> tuple[Remote, bytes]:
    """What is at `url`, and its first bytes. Only those are asked for."""

    def attempt() -> tuple[_Reply, bytes]:
        reply = _fetch(url, patience, 0, head_bytes)
        with contextlib.closing(reply.body):
            head, wanted = b"", head_bytes if reply.size is None else min(head_bytes, reply.size)
            while len(head) < wanted and (more := _receive(url, reply, wanted - len(head))):
                head += more
        if len(head) < min(wanted, reply.end or 0):
            raise _closed_early(url)
        return reply, head

    reply, head = patience.call(server_of(url), attempt)
    return Remote(url, name_in(url) or "download", reply.size, reply.stamp, patience), head


def name_in(url: str) -> str:
    return urllib.parse.unquote(urllib.parse.urlsplit(url).path).rstrip("/").rpartition("/")[2]


class Download(io.RawIOBase):
    """The bytes of a remote file from `offset` on, which must be 0 if the file has no stamp.

    Only a stamp shows that two replies are parts of one file. Without it, a broken download
    starts again, and goes on only if it gets the same bytes as before.
    """

    def __init__(self, remote: Remote, offset: int) -> None:
        self._remote = remote
        self._size = remote.size  # any reply may be the first to give it
        self._stamp = remote.stamp
        self._start = self._offset = offset
        self._delivered = xxhash.xxh3_128()  # of the bytes from `_start` to `_offset`
        self._reply: _Reply | None = None

    def readable(self) -> bool:
        return True

    def close(self) -> None:
        self._hang_up()
        super().close()

    def readinto(self, buffer: Any) -> int:
        # A reply without a size is read to its end, in case it is longer than expected.
        if self._offset == self._size and not (self._reply and self._reply.size is None):
            return 0
        read = functools.partial(self._read, len(buffer))
        data = self._remote.patience.call(server_of(self._remote.url), read)
        buffer[: len(data)] = data
        self._offset += len(data)
        self._delivered.update(data)
        return len(data)

    def _read(self, size: int) -> bytes:
        url = self._remote.url
        try:
            if self._reply is None:
                offset = self._offset if self._stamp else 0
                self._reply = _fetch(url, self._remote.patience, offset)
                self._catch_up(self._reply)
            data = _receive(url, self._reply, size)
            if self._size is not None and self._offset + len(data) > self._size:
                raise _changed(url)
            if not data and self._offset < (self._size or self._reply.end or 0):
                raise _closed_early(url)
            return data
        except OutageError:
            self._hang_up()
            raise

    def _catch_up(self, reply: _Reply) -> None:
        """Read a new reply up to where the last one broke, and check that it is the same file."""
        url = self._remote.url
        if self._size is None:
            self._size = reply.size
        if not (reply.stamp or reply.offset or self._start):
            self._stamp = ""  # from now on the bytes themselves are compared
        if reply.size not in (None, self._size) or self._stamp not in ("", reply.stamp):
            raise _changed(url)
        skipped, unwanted = xxhash.xxh3_128(), self._offset - reply.offset
        while unwanted > 0:
            if not (data := _receive(url, reply, min(unwanted, MIB))):
                raise _changed(url)
            skipped.update(data)
            unwanted -= len(data)
        if reply.offset == self._start and skipped.digest() != self._delivered.digest():
            raise _changed(url)

    def _hang_up(self) -> None:
        if self._reply:
            self._reply.body.close()
            self._reply = None


def _receive(url: str, reply: _Reply, size: int) -> bytes:
    """Some bytes. If the file's size is known, the caller asks only while there are more."""
    try:
        data = reply.body.read(size)
    except Exception as error:  # sockets, TLS, http.client and botocore share no base class
        raise _outage(url, f"the connection broke ({type(error).__name__})") from error
    if reply.size is not None and not data:
        raise _closed_early(url)
    return data


def server_of(url: str) -> str:
    return shown_url(url).replace("***@", "").split("/")[2]


def _failure(url: str, cause: str, cure: str) -> PlymillError:
    return PlymillError(f"Cannot download {shown_url(url)} - {printable(cause)}. {cure}")


def _outage(url: str, cause: str) -> OutageError:
    return OutageError(str(_failure(url, cause, "Check the address and the network.")))


def _closed_early(url: str) -> OutageError:
    return _outage(url, "the connection closed early")


def _changed(url: str) -> PlymillError:
    return _failure(url, "the file changed while it was being read", "Run the same command again.")


def _fetch(url: str, patience: Patience, offset: int, length: int | None = None) -> _Reply:
    last = offset + length - 1 if length else ""
    span = f"bytes={offset}-{last}" if offset or length else None
    timeout = min(max(patience.seconds, MIN_TIMEOUT_SECONDS), _MAX_TIMEOUT_SECONDS)
    reply = _fetch_s3(url, span) if url.startswith("s3://") else _fetch_http(url, span, timeout)
    if reply.offset > offset:
        reply.body.close()
        raise _failure(url, "the server sent the wrong range", "Download the file first.")
    return reply


def _reply(body: BinaryIO, headers: Mapping[str, str]) -> _Reply:
    """Read from a reply's headers which bytes its body holds.

    The headers' names are in lower case.
    """
    start, end, size = 0, None, headers.get("content-length", "")
    if ranged := re.fullmatch(r"bytes (\d+)-(\d+)/(.*)", headers.get("content-range", "")):
        start, end, size = int(ranged[1]), int(ranged[2]) + 1, ranged[3]
    return _Reply(body, start, end, int(size) if size.isdecimal() else None, _stamp(headers))


def _stamp(headers: Mapping[str, str]) -> str:
    """Returns a strong validator, as RFC 9110 defines it, or else empty text.

    A weak ETag says that the bytes may differ. A file that changed in the second of the reply
    may change again in that second, or may be made anew for each request.
    """
    if etag := headers.get("etag"):
        return "" if etag.upper().startswith("W/") else etag
    modified = headers.get("last-modified", "")
    changed, sent = _parse_date(modified), _parse_date(headers.get("date", ""))
    return modified if changed and changed < (sent or datetime.datetime.now(datetime.UTC)) else ""


def _fetch_http(url: str, span: str | None, timeout: float) -> _Reply:
    try:
        response = urllib.request.urlopen(_request(url, span), timeout=timeout)
    except urllib.error.HTTPError as error:
        error.close()
        if span and error.code == http.HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE:
            return _fetch_http(url, None, timeout)  # an empty file has no range
        raise _refusal(url, error.code, error.headers.get("Retry-After", "")) from None
    except (ValueError, http.client.InvalidURL):  # whose message may quote a password
        cure = "Check its spelling, and percent-encode any of / ? # [ ] in a password."
        raise _failure(url, "it is not a valid address", cure) from None
    except (OSError, http.client.HTTPException) as error:
        reason = getattr(error, "reason", error)
        if isinstance(reason, ssl.SSLCertVerificationError | str):
            raise _failure(url, str(reason), "Check the address.") from None
        if isinstance(reason, TimeoutError):
            raise _outage(url, f"the server did not answer for {timeout:.2g} s") from None
        raise _outage(url, getattr(reason, "strerror", "") or type(reason).__name__) from None
    return _reply(response, {name.lower(): value for name, value in response.headers.items()})


def _is_passing_status(status: int) -> bool:
    """Returns whether the same request may succeed later."""
    if status >= http.HTTPStatus.INTERNAL_SERVER_ERROR:
        return status not in _LASTING_SERVER_STATUSES
    return status in _TEMPORARY_CLIENT_STATUSES


def _refusal(url: str, status: int, retry_after: str) -> PlymillError:
    # Not the server's own words, which may quote the address.
    cause = f"the server answered {status} {http.client.responses.get(status, '')}".strip()
    if _is_passing_status(status):
        seconds = _seconds_to_wait(retry_after)
        if seconds is None and status == http.HTTPStatus.TOO_MANY_REQUESTS:
            seconds = _RATE_LIMIT_SECONDS
        if not seconds:
            return BusyError(str(_outage(url, cause)))
        cure = f"It may be asked again in {seconds:,.0f} s; plymill waits if --patience allows."
        return BusyError(str(_failure(url, cause, cure)), seconds)
    cure = "Check the address."
    if status == http.HTTPStatus.FORBIDDEN:
        cure += " Some sites also want a contact address, which goes in PLYMILL_CONTACT."
    failure = _failure(url, cause, cure)
    return MissingError(str(failure)) if status in _MISSING_STATUSES else failure


def _seconds_to_wait(retry_after: str) -> float | None:
    """The header holds either seconds or a date. None if it holds neither."""
    if re.fullmatch(r"\d{1,12}(\.\d+)?", retry_after.strip()):
        return float(retry_after)
    date = _parse_date(retry_after)
    return max((date - datetime.datetime.now(datetime.UTC)).total_seconds(), 0.0) if date else None


def _parse_date(header: str) -> datetime.datetime | None:
    try:
        date = email.utils.parsedate_to_datetime(header)
    except (ValueError, OverflowError):
        return None
    return date.replace(tzinfo=date.tzinfo or datetime.UTC)


def _user_agent() -> str:
    contact = os.environ.get("PLYMILL_CONTACT", "").strip()
    if not (contact.isascii() and contact.isprintable()):
        raise UsageError("PLYMILL_CONTACT must be one line of ASCII, such as ops@example.org.")
    return f"plymill ({contact})" if contact else "plymill"


def _request(url: str, span: str | None) -> urllib.request.Request:
    parts = urllib.parse.urlsplit(url)
    credentials, _, host = parts.netloc.rpartition("@")
    path, query = (urllib.parse.quote(p, "%/:@!$&'()*+,;=?") for p in (parts.path, parts.query))
    address = parts._replace(netloc=host, path=path, query=query).geturl()
    request = urllib.request.Request(address, headers={"User-Agent": _user_agent()})
    if credentials:  # never passed on to the target of a redirect
        token = base64.b64encode(urllib.parse.unquote_to_bytes(credentials)).decode()
        request.add_unredirected_header("Authorization", f"Basic {token}")
    if span:
        request.add_header("Range", span)
    return request


def _fetch_s3(url: str, span: str | None) -> _Reply:
    from plymill.pipeline.lake.s3 import open_object

    try:
        return _reply(*open_object(url, span))
    except OSError as error:
        cure = "Check the bucket, the key and the credentials."
        raise _failure(url, str(error.strerror), cure) from None
