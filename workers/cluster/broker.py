"""Reaching Redis: its URL, its errors, and the time limits that follow from one heartbeat."""

import contextlib
import math
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, quote, unquote, urlencode, urlsplit

import redis
from redis.backoff import NoBackoff
from redis.retry import Retry

from plymill.base.errors import PlymillError, UsageError
from plymill.base.retry import OutageError

# Without these, a frozen Redis would freeze its clients.
TIMEOUTS: dict[str, Any] = {"socket_timeout": 3.0, "socket_connect_timeout": 3.0}
_TLS_FILES = ("ssl_ca_certs", "ssl_certfile", "ssl_keyfile")
_URL = re.compile(r"rediss?://([^/?#]*@)?([\w.%-]+|\[[\w:.%]+\])(:\d*)?(/\d{0,9}/?)?(\?[^@#]*)?")


class Broker:
    """Prints without its password. The client connects when it is first used."""

    def __init__(self, url: str) -> None:
        self.url = _normalised(url.strip())
        self.client: Any = redis.Redis.from_url(self.url, retry=Retry(NoBackoff(), 0), **TIMEOUTS)
        heartbeat = self.heartbeat = _heartbeat_seconds()
        self.expiry = 4 * heartbeat  # of a heartbeat's key
        self.grace = 3 * heartbeat  # enough for heartbeats to return to an emptied Redis

    def __str__(self) -> str:
        return re.sub(r"(?<=//).*@|\?.*", "", self.url)

    def __reduce__(self) -> tuple[object, ...]:
        return Broker, (self.url,)  # another process needs connections of its own

    def check(self) -> None:
        with self.explained():
            self.client.ping()

    @contextlib.contextmanager
    def explained(self) -> Iterator[None]:
        """Turn redis-py's errors into a message that says what to do."""
        try:
            yield
        except (redis.RedisError, OSError, UnicodeError) as error:
            raise self._explain(error) from None

    def _explain(self, error: Exception) -> PlymillError:
        said, password = str(error).rstrip("."), unquote(urlsplit(self.url).password or "")
        if isinstance(error, redis.AuthenticationError):
            wrong = "refuses this password" if password else "needs a password"
            return PlymillError(
                f"The broker at {self} {wrong}. Put `:PASSWORD@` before the host in its URL."
            )
        if "CERTIFICATE_VERIFY_FAILED" in said:
            return PlymillError(
                f"The certificate of the broker at {self} cannot be verified ({said}). Use the "
                "host name that it was made for, and name a private authority with "
                "?ssl_ca_certs=FILE."
            )
        if isinstance(error, redis.exceptions.OutOfMemoryError) or "maxmemory" in said:
            return OutageError(f"The broker at {self} is full. Raise its maxmemory.")
        if isinstance(error, redis.ResponseError):  # its text may quote a command, AUTH included
            said = said.replace(password, "***") if password else said
            return PlymillError(
                f"The broker at {self} answers: {said}. It must be writable, and Redis 6 or later."
            )
        return OutageError(
            f"Cannot reach the broker at {self} ({said}). Start Redis there, or correct --broker."
        )


def _normalised(url: str) -> str:
    """The URL in full, since Celery would cut it at a `;` and by default checks no certificate."""
    try:
        parts = urlsplit(url if _URL.fullmatch(url) else "")
        address = parts.netloc.rpartition("@")[2].rstrip(":")
        if parts.port is None:
            address += ":6379"
    except ValueError:
        parts = urlsplit("")
    if not parts.scheme or (parts.query and parts.scheme == "redis"):
        raise UsageError(
            "Write the broker as redis://:PASSWORD@HOST:6379/0, with any of / ? # [ ] % in the "
            "password percent-encoded. Only rediss://, for TLS, takes options after `?`."
        )
    options = {"ssl_cert_reqs": "required"} if parts.scheme == "rediss" else {}
    for name, value in parse_qsl(parts.query, keep_blank_values=True):
        if name in _TLS_FILES and Path(value).is_file():
            options[name] = value
        elif (name, value.lower().removeprefix("cert_")) != ("ssl_cert_reqs", "required"):
            raise UsageError(
                f"A rediss:// broker takes only the options {', '.join(_TLS_FILES)}, each naming a "
                "file that exists. Its certificate is always verified."
            )
    login = ":".join(quote(unquote(each or ""), "") for each in (parts.username, parts.password))
    login = f"{login}@" if login != ":" else ""
    query = f"?{urlencode(options)}" if options else ""
    return f"{parts.scheme}://{login}{address}/{parts.path.strip('/') or 0}{query}"


def _heartbeat_seconds() -> float:
    text, seconds = os.environ.get("PLYMILL_HEARTBEAT_SECONDS", "").strip(), math.nan
    with contextlib.suppress(ValueError):
        seconds = float(text or 3)
    if not 0.1 <= seconds <= 600:
        raise UsageError(f"PLYMILL_HEARTBEAT_SECONDS must be from 0.1 to 600, not {text!r}.")
    return seconds
