"""The address of a run on a server, and its keys there."""

import os
import re
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit

import redis
from redis.backoff import NoBackoff
from redis.retry import Retry

from scrim.errors import UserError

PASSWORD_VARIABLE = "SCRIM_REDIS_PASSWORD"
TLS_OPTIONS = ("ssl_ca_certs", "ssl_certfile", "ssl_keyfile")
MOST_CONNECTIONS = 64
CONNECT_SECONDS = 5
SILENCE_SECONDS = 15
URL_FORM = (
    "It looks like redis://USER@HOST:6379/0?run=NAME, where all but the host may be left out."
)


@dataclass(frozen=True)
class Server:
    label: str  # the URL without its password
    run: str
    options: dict[str, Any] = field(repr=False)

    @classmethod
    def parse(cls, url: str) -> "Server":
        # No message may quote the URL, as a mistyped one shows its password in any part.
        try:
            parts = urlsplit(url.strip() if "://" in url else f"redis://{url.strip()}")
            port, database = parts.port or 6379, int(parts.path.strip("/") or 0)
            if parts.scheme not in ("redis", "rediss") or not parts.hostname or parts.fragment:
                raise ValueError
        except ValueError:
            raise UserError(
                f"That is not a Redis URL. {URL_FORM} Put a password with / ? or # in "
                f"{PASSWORD_VARIABLE}."
            ) from None
        query, secure = dict(parse_qsl(parts.query)), parts.scheme == "rediss"
        run = query.pop("run", "default").strip().lower()
        if not re.fullmatch(r"[\w.-]{1,64}", run):
            raise UserError("In the URL, run= takes up to 64 letters, digits, dots, - and _.")
        if query.keys() - set(TLS_OPTIONS if secure else ()):
            raise UserError(
                f"After ?, a URL takes run, and with rediss://, {', '.join(TLS_OPTIONS)}."
            )
        options = {
            "host": parts.hostname,
            "port": port,
            "db": database,
            "username": unquote(parts.username or "") or None,
            "password": unquote(parts.password or "") or os.environ.get(PASSWORD_VARIABLE) or None,
            **({"ssl": True, "ssl_check_hostname": True, **query} if secure else {}),
        }
        host = parts.netloc.rpartition("@")[2]
        return cls(f"{parts.scheme}://{host}/{database}?run={run}", run, options)

    def connect(self) -> Any:
        """A client that threads may share. Each command in flight takes a connection of its own."""
        return redis.Redis(
            **self.options,
            protocol=2,
            max_connections=MOST_CONNECTIONS,
            socket_connect_timeout=CONNECT_SECONDS,
            socket_timeout=SILENCE_SECONDS,
            retry=Retry(NoBackoff(), 0),
        )

    def down(self, name: str) -> str:
        """A key that the learner writes and volunteers read."""
        return f"scrim:down:{self.run}:{name}"

    @property
    def uploads(self) -> str:
        return f"scrim:up:{self.run}"

    @property
    def credits(self) -> str:
        """Hardened servers grant access to this key by its name, so the name must stay."""
        return f"scrim:tickets:{self.run}"

    def refusal(self, error: redis.RedisError) -> UserError | None:
        """The user's mistake behind an error, where trying again cannot help."""
        if isinstance(error, redis.AuthenticationError):
            hint = f"Name the user in the URL, and put the password in {PASSWORD_VARIABLE}."
            return UserError(f"{self.label} refused the user or the password. {hint}")
        if isinstance(error, redis.exceptions.NoPermissionError):
            return UserError(f"{self.label} does not allow this user to do that: {error}.")
        if "CERTIFICATE_VERIFY_FAILED" in str(error):
            hint = "For a certificate of your own, add ssl_ca_certs=FILE to the URL."
            return UserError(f"The certificate of {self.label} is not trusted. {hint} {error}")
        if "DB index" in str(error):
            return UserError(f"{self.label}: the server has no database of that number.")
        return None
