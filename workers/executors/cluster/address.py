"""A broker's URL, read once so that redis-py and Celery agree on it and neither can print it."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self
from urllib.parse import parse_qsl, unquote, urlsplit

from plymill.base.errors import UsageError

_TLS_FILES = ("ssl_ca_certs", "ssl_certfile", "ssl_keyfile")
# The password is kept out of the example, where the logs would redact it like a real one.
_FORM = (
    "Write the broker as redis://HOST:6379/0, or rediss://... for TLS. A password goes before "
    "the host, as `:PASSWORD@`, with any of / ? # [ ] % in it percent-encoded."
)


@dataclass(frozen=True)
class Address:
    host: str
    port: int
    database: int
    username: str | None
    password: str | None = field(repr=False)
    tls: dict[str, str | bool]  # as redis-py's arguments; empty without TLS

    @classmethod
    def parse(cls, url: str) -> Self:
        try:
            parts = urlsplit(url.strip())
            port = parts.port
        except ValueError:
            raise UsageError(_FORM) from None
        database = re.fullmatch(r"/?([0-9]{0,9})/?", parts.path)
        host = parts.hostname or ""
        known = parts.scheme in ("redis", "rediss") and re.fullmatch(r"[\w.:%-]{1,253}", host)
        if not (known and database) or parts.fragment or "@" in parts.query:
            raise UsageError(_FORM)
        if parts.query and parts.scheme == "redis":
            raise UsageError("A redis:// broker takes no options after `?`. TLS needs rediss://.")
        return cls(
            host=host,
            port=6379 if port is None else port,
            database=int(database[1] or 0),
            username=unquote(parts.username or "") or None,
            password=unquote(parts.password or "") or None,
            tls=_tls_arguments(parts.query) if parts.scheme == "rediss" else {},
        )

    def __str__(self) -> str:
        host = f"[{self.host}]" if ":" in self.host else self.host
        return f"{'rediss' if self.tls else 'redis'}://{host}:{self.port}/{self.database}"


def _tls_arguments(query: str) -> dict[str, str | bool]:
    arguments: dict[str, str | bool] = {"ssl_cert_reqs": "required", "ssl_check_hostname": True}
    for name, value in parse_qsl(query, keep_blank_values=True):
        if name in _TLS_FILES:
            if not Path(value).is_file():
                raise UsageError(f"The broker's {name} is not a file: '{value}'.")
            arguments[name] = value
        # Celery's users write this one by habit.
        elif (name, value.lower().removeprefix("cert_")) != ("ssl_cert_reqs", "required"):
            raise UsageError(
                f"A rediss:// broker takes only the options {', '.join(_TLS_FILES)}. Its "
                "certificate is always verified; name a private authority with ssl_ca_certs."
            )
    return arguments
