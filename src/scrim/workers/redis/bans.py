"""The names that a run does not take uploads from: `banned.txt`, one a line."""

from pathlib import Path

from scrim.storage.files import read_text, write_atomically

MAX_BYTES = 1 << 20


def read_bans(path: Path) -> set[str]:
    """In lower case, as a ban covers every spelling."""
    lines = read_text(path, MAX_BYTES).split("\n") if path.exists() else []
    return {line.strip().casefold() for line in lines if line.strip()}


def write_bans(path: Path, names: set[str]) -> None:
    write_atomically(path, "".join(f"{name}\n" for name in sorted(names)).encode())
