"""`scrim dashboard`"""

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
    from scrim.callbacks.controls import listening
    from scrim.viewer.dashboard.server import dashboard_server

    with dashboard_server(runs, host, port) as server, listening() as controls:
        server.announce(browser)
        while not controls.quit:
            time.sleep(0.2)
            controls.poll()
