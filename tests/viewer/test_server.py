import http.client
import json
import socket
import webbrowser

import pytest

from scrim.errors import UserError
from scrim.viewer import server as serving
from scrim.viewer.guard import refusal
from scrim.viewer.server import Site, WebServer
from tests.running import wait_for

JSON = {"Content-Type": "application/json"}


@pytest.fixture
def posted():
    return []


@pytest.fixture
def server(tmp_path, posted):
    folder = tmp_path / "site"
    folder.mkdir()
    (folder / "index.html").write_text('<link rel="icon" href="data:,"><p>hello</p>')
    (folder / "notes.py").write_text("secret")
    (tmp_path / "outside.js").write_text("secret")
    routes = {"/double": lambda query: 2 * int(query.get("n", ""))}
    site = Site(serving.files_under(folder, "/own"), routes, {"/note": posted.append})
    with WebServer(site) as server:
        yield server


def ask(server, path, headers=None, body=None):
    connection = http.client.HTTPConnection("127.0.0.1", server.port, timeout=60)
    connection.request("GET" if body is None else "POST", path, body, headers or {})
    reply = connection.getresponse()
    answer = reply.status, reply.read().decode()
    connection.close()
    return answer


def test_files_and_routes_are_served_on_loopback(server, posted):
    assert server.url == f"http://127.0.0.1:{server.port}/"
    assert ask(server, "/double?n=21") == (200, "42")
    assert ask(server, "/double?n=x")[0] == 400
    assert ask(server, "/note", JSON | {"Origin": server.url[:-1]}, '{"a": 1}')[0] == 200
    assert posted == [{"a": 1}]


def test_a_browser_shows_a_page_and_its_errors_are_noticed(server, page):
    page.goto(server.url + "own/index.html")
    assert page.inner_text("p") == "hello"
    with page.expect_console_message():
        page.evaluate("() => console.error('broken')")
    assert page.problems.pop().startswith("broken")


@pytest.mark.parametrize(
    "path",
    [
        "/own/../outside.js",
        "/own/%2e%2e/outside.js",
        "/own/..\\outside.js",
        "/own/notes.py",
        "/own/",
    ],
)
def test_nothing_but_its_own_files_is_served(server, path):
    assert ask(server, path) == (404, "There is no such page.")


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "other.example"},
        {"Host": "127.0.0.1.other.example"},
        {"Host": "other.example@127.0.0.1"},
        {"Host": ""},
        {"Origin": "http://other.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "script"},
    ],
)
def test_another_host_or_origin_is_refused(server, posted, headers):
    assert ask(server, "/own/index.html", headers)[0] == 403
    assert ask(server, "/double?n=1", headers)[0] == 403
    assert ask(server, "/note", JSON | headers, "{}")[0] == 403
    assert not posted


def test_a_tunnel_and_a_link_from_another_site_work(server):
    link = {"Host": "localhost:9000", "Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"}
    assert ask(server, "/own/index.html", link)[0] == 200


def test_a_server_open_to_the_network_answers_to_addresses_and_its_own_name():
    def refused(host, bound):
        headers = http.client.HTTPMessage()
        headers["Host"] = host
        return refusal(headers, bound) is not None

    assert not refused("192.0.2.7:8000", "0.0.0.0")
    assert not refused(f"{socket.gethostname()}:8000", "0.0.0.0")
    assert refused("other.example:8000", "0.0.0.0")
    assert refused("192.0.2.7:8000", "127.0.0.1")


@pytest.mark.parametrize(
    ("headers", "body"),
    [
        ({"Content-Type": "text/plain"}, "{}"),
        (JSON, "[]"),
        (JSON, "{"),
        (JSON, "[" * 4000),
        (JSON, json.dumps({"a": "x" * 5000})),
    ],
    ids=["text", "list", "cut", "deep", "large"],
)
def test_a_bad_body_is_refused(server, posted, headers, body):
    assert ask(server, "/note", headers, body)[0] == 400
    assert not posted


def test_a_busy_port_is_an_error_only_when_it_was_asked_for(server):
    with pytest.raises(UserError, match=f"Port {server.port} is in use"):
        WebServer(Site({}), port=server.port)
    with WebServer(Site({}), usual_port=server.port) as second:
        assert second.port != server.port
    with pytest.raises(UserError, match="--port must be"):
        WebServer(Site({}), port=70000)


def test_a_closed_server_stops_answering_on_open_connections():
    with WebServer(Site({}, {"/one": lambda query: 1})) as server:
        connection = http.client.HTTPConnection("127.0.0.1", server.port, timeout=60)
        connection.request("GET", "/one")
        assert connection.getresponse().read() == b"1"
    assert connection.sock.recv(1) == b""
    connection.close()


def test_the_browser_opens_unless_told_not_to(server, monkeypatch, capsys):
    opened = []
    monkeypatch.setenv("BROWSER", "any")
    monkeypatch.setattr(webbrowser, "open", opened.append)
    server.announce(browser=False)
    assert server.url in capsys.readouterr().out
    server.announce(browser=True)
    assert wait_for(lambda: opened) == [server.url]
