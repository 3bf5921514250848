"""`scrim play`"""

from typing import Annotated

from typer import Argument, Option

from scrim.cli.common import PLAYER, Engine, Mode, Seed, Temperature, warn
from scrim.cli.pages import Browser, Host, Port, RLViser
from scrim.errors import UserError
from scrim.settings import chosen

SIDES = ("blue", "orange")


def play(
    opponents: Annotated[
        list[str] | None, Argument(metavar="B...", help=f"Your opponents. {PLAYER}")
    ] = None,
    mates: Annotated[
        list[str] | None,
        Option("--with", metavar="PLAYER", help="A team-mate. Repeat it for another."),
    ] = None,
    side: Annotated[str | None, Option(help="Your side: blue or orange.")] = None,
    mode: Mode = None,
    redis: Annotated[
        str | None,
        Option(metavar="URL", help="Play the learner of a run on this server, and train it."),
    ] = None,
    name: Annotated[
        str | None, Option(help="With --redis, who gets the credit. By default, this machine.")
    ] = None,
    config: Annotated[
        str | None,
        Option(metavar="FILE", help="With --redis, your copy of settings that name Python code."),
    ] = None,
    engine: Engine = "auto",
    temperature: Temperature = 0.0,
    seed: Seed = 0,
    rlviser: RLViser = False,
    host: Host = "127.0.0.1",
    port: Port = None,
    browser: Browser = True,
) -> None:
    """Play in the browser, by keyboard or gamepad."""
    from scrim.viewer.live.lineup import Lineup
    from scrim.viewer.live.remote import RemotePlay
    from scrim.viewer.live.viewer import Viewer
    from scrim.workers.redis.address import Server
    from scrim.workers.redis.chunks import worker_name
    from scrim.workers.redis.manifest import LocalConfig

    own_side = None if side is None else SIDES.index(chosen("--side", side, SIDES))
    viewer = Viewer(warn, mode, engine, temperature, seed, rlviser, host, port, browser)
    if redis is not None:
        if engine != "auto":
            raise UserError("With --redis the run chooses the engine. Leave out --engine.")
        name = worker_name(name)
        server, local = Server.parse(redis), LocalConfig(config) if config else None
        RemotePlay(viewer, server, name, local, own_side, mates or [], opponents or []).join()
    elif name or config:
        raise UserError("--name and --config are for joining a run. Add --redis URL.")
    elif not opponents:
        raise UserError("Name an opponent, as in: scrim play chaser")
    else:
        viewer.show(Lineup.around(own_side or 0, mates or [], opponents))
