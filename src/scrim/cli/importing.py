"""`scrim import`"""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from scrim.cli.common import Assignments, changes_from
from scrim.errors import UserError, printable


def import_checkpoint(
    folder: Annotated[Path, Argument(help="A checkpoint's folder, or one above for the newest.")],
    config: Annotated[str, Option(metavar="PRESET|FILE", help="The game that it was trained on.")],
    out: Annotated[Path, Option(metavar="DIR", help="The new run's folder.")],
    assignments: Assignments = None,
) -> None:
    """Make a run of a checkpoint of rlgym-ppo, rlgym-learn or rocket-learn."""
    from scrim.importers.converting import as_checkpoint, policy_settings
    from scrim.importers.trainers import read_newest
    from scrim.training.request import Request
    from scrim.training.setup import open_run

    def log(message: str) -> None:
        print(printable(message))

    source, found = read_newest(folder.expanduser())
    changes = [*changes_from(assignments), *policy_settings(found).items()]
    request = Request(config, out, changes, start_from=source)
    if request.folder.config.exists():
        raise UserError(f"{out} already holds a run. Choose another --out.")
    own = next(iter(request.settle(None, None, log).each_learner().values()))
    with open_run(replace(request, imported=as_checkpoint(found, own, log)), log) as run:
        log(f"Imported from {found.trainer} at {run.steps:,} steps, with {own.policy.activation}.")
    log(f"To train on: scrim train --out {out}")
