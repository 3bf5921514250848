"""`scrim dashboard`"""

import contextlib
import time
from pathlib import Path
from typing import Annotated

from typer import Argument

from scrim.cli.pages import Browser, Host, Port


def dashboard(
    runs: Annotated[
        list[Path],
        Argument(metavar="RUN...", help="Runs, populations, or folders with runs in them."),
    ],
    host: Host = "127.0.0.1",
    port: Port = None,
    browser: Browser = True,
) -> None:
    """Show live charts of one or more runs, until Ctrl-C."""
    from scrim.viewer.dashboard.board import dashboard_server

    with dashboard_server(runs, host, port) as server, contextlib.suppress(KeyboardInterrupt):
        server.announce(browser)
        while True:
            time.sleep(60)
