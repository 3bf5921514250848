"""`scrim import`"""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from scrim.cli.common import Assignments, changes_from, count
from scrim.errors import UserError, printable


def import_checkpoint(
    path: Annotated[
        Path, Argument(help="A policy's file, its folder, or a folder above for the newest.")
    ],
    out: Annotated[Path, Option(metavar="DIR", help="The new run's folder.")],
    config: Annotated[
        str | None,
        Option(metavar="PRESET|FILE", help="Its game and settings. By default, its trainer's."),
    ] = None,
    assignments: Assignments = None,
    points: Annotated[
        int,
        Option(parser=count, metavar="N", help="Points to play against chaser; 0 for none."),
    ] = 32,
) -> None:
    """Make a run of a checkpoint of rlgym-ppo, rlgym-learn, rocket-learn, GigaLearn or SB3."""
    from scrim.importers.converting import as_checkpoint
    from scrim.importers.finding import policy_file
    from scrim.importers.fitting import Fitting, assumptions
    from scrim.importers.trainers import read_checkpoint
    from scrim.importers.trial import trial
    from scrim.players.match import require_points
    from scrim.runs.request import Request
    from scrim.runs.setup import open_run

    def log(message: str) -> None:
        print(printable(message))

    if points:
        require_points(points)
    found = read_checkpoint(file := policy_file(path.expanduser()))
    request = Request(config or found.trainer.preset, out, changes_from(assignments), file)
    if request.folder.config.exists():
        raise UserError(f"{out} already holds a run. Choose another --out.")
    fitting = Fitting(found, request, log)
    for remark in found.remarks:
        log(remark)
    own = fitting.own
    with open_run(replace(fitting.request, imported=as_checkpoint(found, own, log)), log) as run:
        log(f"Imported from {found.trainer.name}.")
        policy = run.folder.learner(next(iter(run.learners))).policy
    lines = assumptions(own) + (trial(policy, points, run.config.check_import) if points else [])
    if config is None:
        lines.append(f"Its only reward is for goals. Add yours to {run.folder.config}.")
    for line in [*lines, f"To train on: scrim train --out {out}"]:
        log(line)
