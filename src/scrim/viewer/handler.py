"""Answers one connection: a listed file, or a route's JSON."""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl

from scrim.errors import ScrimError
from scrim.viewer.guard import refusal

# Not `mimetypes`, which on Windows reads a registry that may call a script plain text.
TYPES = {
    ".html": "text/html; charset=utf-8",
    ".css": "text/css; charset=utf-8",
    ".js": "text/javascript; charset=utf-8",
    ".svg": "image/svg+xml",
}
HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": (
        "default-src 'self'; img-src 'self' data: blob:; style-src 'self' 'unsafe-inline'; "
        "base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
MAX_BODY = 4096  # bytes

# From the query of a GET or the JSON object of a POST, to what JSON can hold, or to JSON already
# encoded as bytes. A ValueError or a ScrimError is answered with 400 and its message.
Route = Callable[[dict[str, Any]], Any]


@dataclass(frozen=True)
class Site:
    """All that a server answers, by exact path. No request is ever turned into a file's name."""

    files: Mapping[str, Path]
    get: Mapping[str, Route] = field(default_factory=dict)
    post: Mapping[str, Route] = field(default_factory=dict)


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    timeout = 120  # seconds of silence before a connection is dropped

    def __init__(self, site: Site, bound: str, *connection: Any) -> None:
        self._site, self._bound = site, bound
        super().__init__(*connection)

    def do_GET(self) -> None:
        path, _, query = self.path.partition("?")
        if reason := refusal(self.headers, self._bound):
            self._refuse(HTTPStatus.FORBIDDEN, reason)
        elif route := self._site.get.get(path):
            self._answer(lambda: route(dict(parse_qsl(query, max_num_fields=64))))
        elif file := self._site.files.get(path):
            self._send(HTTPStatus.OK, TYPES[file.suffix], file.read_bytes())
        else:
            self._refuse(HTTPStatus.NOT_FOUND, "There is no such page.")

    def do_POST(self) -> None:
        if reason := refusal(self.headers, self._bound):
            self._refuse(HTTPStatus.FORBIDDEN, reason)
        elif route := self._site.post.get(self.path):
            self._answer(lambda: route(self._body()))
        else:
            self._refuse(HTTPStatus.NOT_FOUND, "There is no such page.")

    def log_message(self, format: str, *args: Any) -> None:
        """Requests are not logged: a page makes dozens a second."""

    def _body(self) -> dict[str, Any]:
        size = int(self.headers.get("Content-Length", 0))
        if self.headers.get_content_type() == "application/json" and 0 < size <= MAX_BODY:
            body = json.loads(self.rfile.read(size))
            if isinstance(body, dict):
                return body
        raise ValueError(f"Expected a JSON object of at most {MAX_BODY} bytes.")

    def _answer(self, make: Callable[[], Any]) -> None:
        try:
            answer = make()
        except (ValueError, RecursionError, ScrimError) as error:
            self._refuse(HTTPStatus.BAD_REQUEST, str(error))
            return
        if not isinstance(answer, bytes):
            answer = json.dumps(answer, allow_nan=False, separators=(",", ":")).encode()
        self._send(HTTPStatus.OK, "application/json", answer)

    def _refuse(self, status: HTTPStatus, reason: str) -> None:
        self.close_connection = True  # an unread body must not pass for the next request
        self._send(status, "text/plain; charset=utf-8", reason.encode(errors="replace"))

    def _send(self, status: HTTPStatus, kind: str, body: bytes) -> None:
        self.send_response(status)
        for name, value in {**HEADERS, "Content-Type": kind, "Content-Length": len(body)}.items():
            self.send_header(name, str(value))
        if self.close_connection:
            self.send_header("Connection", "close")
        self.end_headers()
        self.wfile.write(body)
