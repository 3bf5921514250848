"""Names a player without this machine's folders, since a page is for sharing."""

import hashlib
from pathlib import Path

from scrim.errors import printable
from scrim.models.weights import weights_of
from scrim.players.loaded import LoadedPlayer


def short_name(player: LoadedPlayer) -> str:
    return printable(f"{bare_name(player)}{player.modifiers}")


def bare_name(player: LoadedPlayer) -> str:
    if player.bot_toml:
        return player.bot_toml.resolve().parent.name
    if not player.policy:
        return player.bot or player.name.rpartition(":")[2]
    path = Path(player.name).expanduser().resolve()
    name = path.parent.name if path.name == "policy.safetensors" else path.name
    return name.removesuffix(".safetensors")


def fingerprint(player: LoadedPlayer) -> str:
    """Tells players apart. A policy goes by its weights, since a run changes under one name."""
    if not player.policy:
        return short_name(player)
    weights = b"".join(array.tobytes() for array in weights_of(player.policy.actor).values())
    return f"{hashlib.sha256(weights).hexdigest()[:16]}{player.modifiers}"
