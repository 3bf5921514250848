"""`scrim distill`"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from scrim.cli.common import Assignments, Minutes, Steps, changes_from


def distill(
    teacher: Annotated[
        str, Argument(help="A run folder, a policy file, RUN@NAME, necto or nexto.")
    ],
    out: Annotated[Path, Option(metavar="DIR", help="The student's run folder.")],
    config: Annotated[
        str | None,
        Option(
            metavar="PRESET|FILE",
            help="By default a policy's own settings, and for necto and nexto, student.",
        ),
    ] = None,
    assignments: Assignments = None,
    steps: Steps = None,
    minutes: Minutes = None,
) -> None:
    """Teach a new network to play like another player. `scrim train` goes on from the result."""
    from scrim.runs import launch
    from scrim.runs.request import Request
    from scrim.training.progress import Limits

    changes = changes_from(assignments)
    launch.train(Request(config, out, changes, teacher=teacher.strip()), Limits(steps, minutes))
