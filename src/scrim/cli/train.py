"""`scrim train`"""

import contextlib
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from scrim.cli.common import Assignments, Minutes, NewPreset, Steps, changes_from


def train(
    config: Annotated[
        str | None,
        Argument(
            metavar="[PRESET|FILE]",
            help="By default an existing run's saved settings, and for a new run, starter.",
        ),
    ] = None,
    out: Annotated[
        Path | None, Option(metavar="DIR", help="The run folder. By default, runs/NAME.")
    ] = None,
    assignments: Assignments = None,
    steps: Steps = None,
    minutes: Minutes = None,
    seed: Annotated[str | None, Option(metavar="N", help="Sets seed.")] = None,
    workers: Annotated[
        str | None,
        Option(metavar="N", help="Sets workers.count. 0 is one process, or volunteers alone."),
    ] = None,
    redis: Annotated[
        str | None, Option(metavar="URL", help="Take volunteers' steps through this server too.")
    ] = None,
    start_from: Annotated[
        str | None,
        Option("--from", metavar="CHECKPOINT|PLAYER", help="Start a new run from this bot."),
    ] = None,
    reset_steps: Annotated[
        bool,
        Option("--reset-steps", help="With --from: begin your own schedules and stages again."),
    ] = False,
    new_preset: NewPreset = False,
    dashboard: Annotated[
        bool, Option("--dashboard", help="Open live charts in a browser, for as long as it trains.")
    ] = False,
) -> None:
    """Train a bot. Run the same command again to resume."""
    from scrim.runs import launch
    from scrim.runs.request import Request
    from scrim.training.progress import Limits
    from scrim.viewer.dashboard.server import dashboard_server
    from scrim.workers.redis.address import Server

    changes = changes_from(assignments, seed, workers)
    server = None if redis is None else Server.parse(redis)
    request = Request(config, out, changes, start_from, reset_steps, server, new_preset=new_preset)
    with contextlib.ExitStack() as stack:

        def opened() -> None:
            if dashboard:
                stack.enter_context(dashboard_server([request.folder.path])).announce(browser=True)

        launch.train(request, Limits(steps, minutes), opened)
