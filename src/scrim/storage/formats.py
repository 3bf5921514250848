"""The version of each kind of file that Scrim stores. `tests/formats` has a sample of each."""

from pathlib import Path

from scrim.errors import UserError

FORMATS = {
    "config": 1,
    "policy": 1,
    "checkpoint": 1,
    "layers": 1,
    "metrics": 1,
    "status": 1,
    "changes": 1,
    "bot": 1,
    "members": 1,
    "results": 1,
    "standings": 1,
    "states": 2,
    "beside": 1,
    "paths": 1,
    "wandb": 1,
    "rounds": 1,
    "pairs": 1,
    "sweep": 1,
    "export": 1,
    "recording": 1,
    "trajectories": 1,
}


def require_known_format(path: Path | str, kind: str, found: int) -> None:
    if found > FORMATS[kind]:
        raise UserError(
            f"{path} is in format {found}, and this Scrim reads up to {FORMATS[kind]}. "
            "Upgrade Scrim."
        )
