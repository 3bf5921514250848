"""An upload travels as small chunks, over several connections at once.

One TCP connection carries under 200 kB/s at 100 ms and 1% loss, however wide the link. Chunks of
one size also make the stream's length a bound on its bytes.
"""

import math
import socket
import struct
import time
from dataclasses import dataclass, field
from itertools import islice

from scrim.errors import UserError
from scrim.workers.packing import Refused as Refused
from scrim.workers.stats import LOCAL

CHUNK_BYTES = 32_000
HEADER = struct.Struct("<8s8sHH")  # the launch, the upload's id, this part, all parts
MAX_NAME = 32
TIMEOUT_SECONDS = 60.0  # for the rest of an upload
MOST_UNFINISHED = 4096


def worker_name(text: str | None) -> str:
    """With none given, this machine's."""
    name = (socket.gethostname()[:MAX_NAME] if text is None else text).strip()
    if not (0 < len(name) <= MAX_NAME and name.isprintable()) or name.lower() == LOCAL:
        raise UserError(
            f"A worker's name is 1 to {MAX_NAME} printable characters, and not {LOCAL}."
        )
    return name


def split(launch: bytes, upload_id: bytes, data: bytes) -> list[bytes]:
    parts = math.ceil(len(data) / CHUNK_BYTES)
    return [
        HEADER.pack(launch, upload_id, part, parts) + data[part * CHUNK_BYTES :][:CHUNK_BYTES]
        for part in range(parts)
    ]


@dataclass
class _Unfinished:
    begun: float = field(default_factory=time.monotonic)
    parts: dict[int, bytes] = field(default_factory=dict)


class Reassembler:
    """Puts uploads together again, within a bound on memory."""

    def __init__(self, launch: bytes, upload_bytes: int, total_bytes: int) -> None:
        self._launch = launch
        self.upload_bytes = upload_bytes  # the most in one
        self._room = max(total_bytes // CHUNK_BYTES, math.ceil(upload_bytes / CHUNK_BYTES))
        self._unfinished: dict[tuple[str, bytes, int], _Unfinished] = {}

    def add(self, worker: str, chunk: bytes) -> tuple[bytes, bytes] | None:
        """The id and the data of the upload that this chunk completes."""
        if not HEADER.size < len(chunk) <= HEADER.size + CHUNK_BYTES:
            raise Refused("a chunk of the wrong size")
        launch, upload_id, part, parts = HEADER.unpack_from(chunk)
        if launch != self._launch:
            return None  # played for a learner that has since stopped
        if not part < parts <= math.ceil(self.upload_bytes / CHUNK_BYTES):
            raise Refused("too large")
        upload = self._unfinished.setdefault(key := (worker, upload_id, parts), _Unfinished())
        self._room -= part not in upload.parts
        upload.parts[part] = chunk[HEADER.size :]
        if len(upload.parts) == parts:
            self._forget(key)
            return upload_id, b"".join(upload.parts[part] for part in range(parts))
        for key, oldest in list(islice(self._unfinished.items(), 8)):
            crowded = self._room < 0 or len(self._unfinished) > MOST_UNFINISHED
            if crowded or time.monotonic() - oldest.begun > TIMEOUT_SECONDS:
                self._forget(key)
        return None

    def _forget(self, key: tuple[str, bytes, int]) -> None:
        self._room += len(self._unfinished.pop(key).parts)
