"""A server configuration in which a volunteer can add uploads and nothing else."""

import hashlib
from pathlib import Path

# Not CLIENT SETINFO, at whose name Redis 7.0 refuses to start. Clients go on without it.
CONNECT = "+ping +select"
LEARNER = f"~scrim:* -@all {CONNECT} +get +set +del +expire +hset +xrange +rpush +llen +multi +exec"
WORKER = (
    f"-@all {CONNECT} (%R~scrim:down:* +get +mget +hmget) (~scrim:up:* +xadd) "
    "(~scrim:tickets:* +blpop)"
)


def server_configuration(
    passwords: dict[str, str], bind: str, port: int, memory_mb: int, tls: tuple[Path, Path] | None
) -> str:
    """For Redis 7 or later, or Valkey. It holds the hashes of the passwords, not the passwords."""
    listening = [f"port {port}"]
    if tls:
        certificate, key = (path.resolve().as_posix() for path in tls)
        listening = [
            "port 0",
            f"tls-port {port}",
            f'tls-cert-file "{certificate}"',
            f'tls-key-file "{key}"',
            "tls-auth-clients no",
        ]
    hashes = {user: hashlib.sha256(word.encode()).hexdigest() for user, word in passwords.items()}
    lines = [
        f"bind {bind}",
        *listening,
        "timeout 300",
        "",
        "# The run folder has everything that matters, so nothing is written to disk.",
        'save ""',
        "appendonly no",
        f"maxmemory {memory_mb}mb",
        "maxmemory-policy noeviction",
        "maxmemory-clients 50%",
        "",
        "user default off",
        f"user learner on #{hashes['learner']} {LEARNER}",
        f"user worker on #{hashes['worker']} {WORKER}",
    ]
    return "\n".join(lines) + "\n"
