"""A small web server for Scrim's pages, which runs beside whatever they show.

site = Site(page("dashboard.html"), get={"/api/runs": lambda query: ["starter"]})
with WebServer(site, usual_port=8650) as server:
    server.announce(browser=True)
"""

import contextlib
import errno
import os
import socket
import socketserver
import sys
import threading
import webbrowser
from functools import partial
from pathlib import Path
from typing import Any, Self

from scrim.errors import UserError, printable
from scrim.viewer.guard import is_loopback
from scrim.viewer.handler import TYPES, Handler, Site

__all__ = ["LOOPBACK", "Site", "WebServer", "files_under", "page"]

LOOPBACK = "127.0.0.1"
STATIC = Path(__file__).parent / "static"


def files_under(folder: Path, prefix: str) -> dict[str, Path]:
    """A folder's pages, styles and scripts, by the path that they are served at."""
    found = (file for file in folder.rglob("*") if file.suffix in TYPES)
    return {f"{prefix}/{file.relative_to(folder).as_posix()}": file for file in found}


def page(name: str) -> dict[str, Path]:
    """The viewer's own files under /static, with one of them at /."""
    return {"/": STATIC / name, **files_under(STATIC, "/static")}


class WebServer:
    """Takes its port when made, and answers from its own threads inside a `with` block.

    With no `port` it takes the usual one, or any that is free if that one is not.
    """

    def __init__(
        self, site: Site, host: str = LOOPBACK, port: int | None = None, usual_port: int = 0
    ) -> None:
        if port is not None and not 0 <= port <= 65535:
            raise UserError(f"--port must be from 0 to 65535, not {port}.")
        if not host.strip():
            raise UserError(f"--host must be an address of this machine, such as {LOOPBACK}.")
        self._host = host = host.strip().strip("[]")
        try:
            self._listener = _listen(site, host, usual_port if port is None else port)
        except UserError:
            if port is not None:
                raise
            self._listener = _listen(site, host, 0)
        self.port: int = self._listener.socket.getsockname()[1]
        shown = {"0.0.0.0": LOOPBACK, "::": "::1"}.get(host, host)
        self.url = f"http://{f'[{shown}]' if ':' in shown else shown}:{self.port}/"

    def __enter__(self) -> Self:
        threading.Thread(target=self._listener.serve_forever, args=(0.1,), daemon=True).start()
        return self

    def __exit__(self, *error: object) -> None:
        self._listener.shutdown()
        self._listener.server_close()

    def announce(self, browser: bool) -> None:
        """Prints the address, and opens it if asked to."""
        print(f"Open {self.url}", flush=True)
        if not is_loopback(self._host):
            print("The page has no password: whoever reaches this port can use it.", flush=True)
        if browser and _has_desktop():
            threading.Thread(target=webbrowser.open, args=(self.url,), daemon=True).start()


class _Listener(socketserver.ThreadingTCPServer):
    daemon_threads = True
    request_queue_size = 64
    allow_reuse_address = sys.platform != "win32"  # there it would share a port that is in use

    def __init__(self, site: Site, host: str, port: int) -> None:
        self.address_family = socket.AF_INET6 if ":" in host else socket.AF_INET
        self._open: set[socket.socket] = set()
        super().__init__((host, port), partial(Handler, site, host))

    def process_request(self, request: Any, client_address: Any) -> None:
        self._open.add(request)
        super().process_request(request, client_address)

    def close_request(self, request: Any) -> None:
        self._open.discard(request)
        super().close_request(request)

    def server_close(self) -> None:
        """Also ends the connections that pages keep open, which would go on being answered."""
        super().server_close()
        for connection in self._open.copy():
            with contextlib.suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)

    def handle_error(self, request: Any, client_address: Any) -> None:
        if not isinstance(sys.exception(), ConnectionError):  # a tab that closed is no news
            super().handle_error(request, client_address)


def _listen(site: Site, host: str, port: int) -> _Listener:
    try:
        return _Listener(site, host, port)
    except (OSError, TypeError) as error:  # TypeError: a name that cannot be encoded
        if isinstance(error, OSError) and error.errno == errno.EADDRINUSE:
            raise UserError(f"Port {port} is in use. Choose another with --port.") from error
        raise UserError(
            printable(f"Cannot listen on {host}, port {port}: {error}. Check --host and --port.")
        ) from error


def _has_desktop() -> bool:
    """Without one, `webbrowser` would start a text browser in the user's terminal."""
    names = ("DISPLAY", "WAYLAND_DISPLAY", "BROWSER")
    return sys.platform in ("win32", "darwin") or any(map(os.environ.get, names))
