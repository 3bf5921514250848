"""`scrim watch`"""

from typing import Annotated

from typer import Argument

from scrim.cli.common import PLAYER, Engine, Mode, Seed, Temperature, warn
from scrim.cli.pages import Browser, Host, Port, RLViser


def watch(
    a: Annotated[str, Argument(help=f"Blue. {PLAYER}")],
    b: Annotated[str, Argument(help="Orange.")],
    mode: Mode = None,
    engine: Engine = "auto",
    temperature: Temperature = 0.0,
    seed: Seed = 0,
    rlviser: RLViser = False,
    host: Host = "127.0.0.1",
    port: Port = None,
    browser: Browser = True,
) -> None:
    """Watch two players in the browser, game after game."""
    from scrim.viewer.live.lineup import Lineup
    from scrim.viewer.live.viewer import Viewer

    viewer = Viewer(warn, mode, engine, temperature, seed, rlviser, host, port, browser)
    viewer.show(Lineup(([a], [b])))
