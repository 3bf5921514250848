"""A real headless Chromium, with no GPU and no way out of this machine."""

import shutil
import sys
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect, sync_playwright

PATIENCE = 60_000  # milliseconds
FLAGS = ["--disable-gpu", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]


def chromium_program():
    if sys.platform == "win32":
        return None  # Playwright's own, which tasks.py installs
    linked = Path(sys.prefix, "browser", "chromium")
    names = (linked, "chromium", "chromium-browser", "google-chrome")
    found = next(filter(None, map(shutil.which, names)), None)
    assert found, "The tests need Chromium. Run: .ci/browser .venv/browser"
    return found


@pytest.fixture(scope="session")
def chromium():
    expect.set_options(timeout=PATIENCE)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium_program(), args=FLAGS)
        yield browser
        browser.close()


@pytest.fixture
def page(chromium):
    """A Playwright page. A console error, an exception or a request to another host fails the test.

    Name it after the fixture that holds the server, so that it closes first: a page that loses
    its server logs an error. A test that means to cause one takes it out of `page.problems`.
    """
    # The pages forbid `eval`, which `wait_for_function` needs for a bare expression. Give it a
    # function, "() => ...", rather than switching their policy off.
    page = chromium.new_page(viewport={"width": 1100, "height": 700})
    page.set_default_timeout(PATIENCE)
    page.problems = problems = []

    def on_console(message):
        if message.type == "error":
            problems.append(f"{message.text} ({message.location['url']})")

    def on_request(request):
        if urlsplit(request.url).hostname not in ("127.0.0.1", None):
            problems.append(f"asked for {request.url}")

    page.on("console", on_console)
    page.on("request", on_request)
    page.on("pageerror", lambda error: problems.append(error.stack or error.message))
    yield page
    page.close()
    assert not problems
