"""`scrim watch`"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from scrim.cli.common import Assignments, Engine, Mode, Seed, changes_from, warn
from scrim.cli.pages import Browser, Host, Port, RLViser, Shown, ShownTemperature
from scrim.errors import UserError

REPLAY = ".replay"


def watch(
    a: Shown,
    b: Annotated[
        str | None,
        Argument(
            help="Orange, against A. After settings, it drives every car. After a .replay, "
            "the page shows what it would do."
        ),
    ] = None,
    drive: Annotated[
        bool, Option("--drive", help="Drive the first car of a run's or settings' episodes.")
    ] = False,
    drill: Annotated[
        str | None, Option(metavar="NAME", help="Show one player's attempts at this drill.")
    ] = None,
    assignments: Assignments = None,
    mode: Mode = None,
    engine: Engine = "auto",
    temperature: ShownTemperature = None,
    seed: Seed = 0,
    rlviser: RLViser = False,
    host: Host = "127.0.0.1",
    port: Port = None,
    browser: Browser = True,
) -> None:
    """Watch two players in the browser, a run as it trains, the starts of settings or a replay."""
    from scrim.config.tables import tidy_key
    from scrim.viewer.live.lineup import Lineup
    from scrim.viewer.live.scenarios import Subject
    from scrim.viewer.live.viewer import Viewer

    if b and b.strip().lower().endswith(REPLAY):
        a, b = b, a
    if a.strip().lower().endswith(REPLAY):
        if drive or drill or assignments or mode or temperature is not None:
            raise UserError(
                "A replay is shown as it was played, so it takes no --drive, --drill, --set, "
                "--mode or --temperature."
            )
        viewer = Viewer(warn, None, engine, 0.0, seed, rlviser, host, port, browser)
        viewer.show_replay(Path(a.strip()).expanduser(), b)
        return
    subject = Subject(a, b, changes_from(assignments), drive, tidy_key(drill or "", ()))
    temperature = float(b is None) if temperature is None else temperature
    viewer = Viewer(warn, mode, engine, temperature, seed, rlviser, host, port, browser)
    if not subject.is_match:
        viewer.show_episodes(subject)
    elif drill:
        raise UserError("--drill goes with one run, policy or settings, and not with two players.")
    elif drive:
        raise UserError("--drive goes with one run, or settings. For a full game, use scrim play.")
    else:
        viewer.show(Lineup(([a], [str(b)])))
