"""A real Redis or Valkey server of one's own, for the benchmarks and the tests."""

import os
import shutil
import socket
import subprocess
import time
from collections.abc import Sequence
from pathlib import Path

LINKS = Path(__file__).resolve().parents[1] / ".venv" / "servers"
NAMES = ("redis-server", "valkey-server", "debian-redis-server")  # the last is the oldest
PLAIN = 'bind 127.0.0.1\nport {port}\nsave ""\n'


def programs() -> list[str]:
    path = os.pathsep.join([str(LINKS), *os.get_exec_path()])
    found = (shutil.which(name, path=path) for name in NAMES)
    return [program for program in found if program] or ["redis-server"]


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


class OwnServer:
    def __init__(
        self, folder: Path, text: str = PLAIN, program: str = "", prefix: Sequence[str] = ()
    ) -> None:
        """`text` is its configuration, and `prefix` a command to run it under."""
        self.port = free_port()
        self.url = f"redis://127.0.0.1:{self.port}"
        self._log = folder / f"{self.port}.server.log"
        (file := folder / f"{self.port}.conf").write_text(text.format(port=self.port), "utf-8")
        self._command = [*prefix, program or programs()[0], str(file), "--dir", str(folder)]
        self.start()

    def start(self) -> None:
        with self._log.open("wb") as log:
            self._process = subprocess.Popen(self._command, stdout=log, stderr=subprocess.STDOUT)
        while b"Ready to accept" not in self._log.read_bytes():
            if self._process.poll() is not None:
                raise RuntimeError(self._log.read_text("utf-8"))
            time.sleep(0.02)

    def close(self) -> None:
        self._process.kill()
        self._process.wait()
