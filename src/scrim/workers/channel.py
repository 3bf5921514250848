"""A two-way channel to a process, with the bulk in shared memory.

The two ends take turns, so one buffer serves both and needs no lock that a killed process could
hold. The buffer has no name: the system frees it with its last user, however that one ends.
"""

import ctypes
from dataclasses import dataclass
from multiprocessing.context import SpawnContext
from typing import Any

IN_BUFFER, IN_PIPE, FAILURE = b"b", b"p", b"f"


class PeerFailed(Exception):
    """The other end's account of what went wrong."""


@dataclass
class ShmChannel:
    pipe: Any  # its class differs on Windows
    buffer: "ctypes.Array[ctypes.c_char]"

    @classmethod
    def pair(cls, context: SpawnContext, size: int) -> tuple["ShmChannel", "ShmChannel"]:
        buffer = context.RawArray(ctypes.c_char, size)
        near, far = context.Pipe()
        return cls(near, buffer), cls(far, buffer)

    def send(self, data: bytes) -> None:
        if len(data) > len(self.buffer):
            self.pipe.send_bytes(IN_PIPE + data)
        else:
            ctypes.memmove(self.buffer, data, len(data))
            self.pipe.send_bytes(IN_BUFFER + str(len(data)).encode())

    def send_failure(self, account: str) -> None:
        self.pipe.send_bytes(FAILURE + account.encode(errors="replace"))

    def receive(self) -> bytes:
        """Raises EOFError or OSError if the other end has gone."""
        message: bytes = self.pipe.recv_bytes()
        kind, body = message[:1], message[1:]
        if kind == FAILURE:
            raise PeerFailed(body.decode())
        return ctypes.string_at(self.buffer, int(body)) if kind == IN_BUFFER else body
