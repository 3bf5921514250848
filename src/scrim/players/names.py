"""Tells a player's name from the modifiers after it."""

import contextlib
from pathlib import Path

from scrim.players.modifiers import PLUS, Modifiers


def split(spec: str, config_dir: Path = Path()) -> tuple[str, Modifiers]:
    """The longest name that is a path wins, since a path may have a `+` in it."""
    spec = spec.strip()
    cuts = [found.start() for found in PLUS.finditer(spec)]
    if not cuts:
        return spec, Modifiers()
    paths = (cut for cut in reversed([*cuts, len(spec)]) if _is_path(spec[:cut], config_dir))
    last_folder = max(spec.rfind("/"), spec.rfind("\\"), 0)
    cut = next(paths, next((cut for cut in cuts if cut > last_folder), len(spec)))
    return spec[:cut].strip(), Modifiers.parse(spec[cut:])


def possible_runs(name: str) -> list[str]:
    """What could be the folder of `RUN@NAME`, since a path may have an `@` in it too."""
    return [name[:at] for at, sign in enumerate(name) if sign == "@" and at]


def _is_path(name: str, config_dir: Path) -> bool:
    """Also where it is `RUN@NAME` or `nexto:FILE`."""
    runs = [run for run in possible_runs(name) if "+" not in name[len(run) :]]
    for text in filter(None, [name, name.partition(":")[2], *runs]):
        with contextlib.suppress(OSError, RuntimeError):  # too long, or nobody's home
            if (path := Path(text).expanduser()).exists() or (config_dir / path).exists():
                return True
    return False
