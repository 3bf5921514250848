"""`metrics.jsonl`: a line for each update."""

import contextlib
import json
import math
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import BinaryIO

from scrim.storage.files import Held, append, patiently, write_failure
from scrim.storage.formats import FORMATS

BLOCK = 1 << 16


class JsonlLogger:
    def __init__(self, path: Path, steps: int) -> None:
        """Opens the file of a learner that goes on from `steps`.

        Lines past that point move to `metrics.undone.jsonl`, so that steps keep rising.
        """
        self._path = path
        self._waiting = b""
        if not path.exists():
            return
        try:
            with patiently(lambda: path.open("r+b")) as file:
                end = next((at for at, line in _backwards(file) if _steps(line) <= steps), 0)
                file.seek(end)
                if undone := file.read():
                    append(path.with_suffix(".undone.jsonl"), undone.rstrip(b"\n") + b"\n")
                    file.truncate(end)
        except OSError as error:
            raise write_failure(path, error) from error

    def write(self, line: Mapping[str, float]) -> None:
        """While another program holds the file, lines wait for a later call."""
        self._waiting += json.dumps({**line, "format": FORMATS["metrics"]}).encode() + b"\n"
        self.flush(wait=False)

    def flush(self, wait: bool = True) -> None:
        lines, self._waiting = self._waiting, b""
        try:
            if lines:
                append(self._path, lines, wait=wait)
        except Held:
            if wait:
                raise
            self._waiting = lines


def last_line(path: Path) -> dict[str, float]:
    with contextlib.suppress(OSError, ValueError, TypeError), path.open("rb") as file:
        return dict(json.loads(next(_backwards(file), (0, b""))[1]))
    return {}


def _steps(line: bytes) -> float:
    try:
        return float(json.loads(line)["steps"]) if line.endswith(b"\n") else math.inf
    except (ValueError, LookupError, TypeError):
        return math.inf  # cut short by a crash


def _backwards(file: BinaryIO) -> Iterator[tuple[int, bytes]]:
    """Each line from the last, with the offset of its end. The file may be very long."""
    start = end = file.seek(0, 2)
    text = b""
    while end:
        cut = text.rfind(b"\n", 0, -1) + 1
        if cut or not start:
            yield end, text[cut:]
            end, text = start + cut, text[:cut]
        else:
            size = min(BLOCK, start)
            start = file.seek(start - size)
            text = file.read(size) + text
