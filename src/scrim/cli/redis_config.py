"""`scrim redis-config`"""

import re
import secrets
from pathlib import Path
from typing import Annotated

from typer import Option

from scrim.cli.common import warn
from scrim.errors import UserError


def redis_config(
    bind: Annotated[
        str, Option(metavar="ADDRESS", help="Where to listen; 0.0.0.0 is everywhere.")
    ] = "127.0.0.1",
    port: Annotated[int, Option(min=1, max=65535)] = 6379,
    memory_mb: Annotated[int, Option(min=16, help="The most that the server may use.")] = 1024,
    tls_cert: Annotated[Path | None, Option(metavar="FILE", help="For rediss://.")] = None,
    tls_key: Annotated[Path | None, Option(metavar="FILE", help="That certificate's key.")] = None,
) -> None:
    """Print a hardened Redis or Valkey configuration. Its new passwords go to standard error."""
    from scrim.workers.redis.address import PASSWORD_VARIABLE
    from scrim.workers.redis.hardening import server_configuration

    if bool(tls_cert) != bool(tls_key):
        raise UserError("--tls-cert and --tls-key go together.")
    if not re.fullmatch(r"[\w.:* -]+", bind):
        raise UserError(f"--bind takes addresses with spaces between them, not {bind!r}.")
    passwords = {user: secrets.token_hex(16) for user in ("learner", "worker")}
    tls = (tls_cert, tls_key) if tls_cert and tls_key else None
    print(server_configuration(passwords, bind, port, memory_mb, tls), end="")
    warn(f"These are shown only now. Each goes in {PASSWORD_VARIABLE} on its own machines.")
    for user, password in passwords.items():
        warn(f"{user:8} {password}")
