"""`scrim rollback`"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from scrim.cli.common import count, print_table
from scrim.errors import UserError, printable
from scrim.storage.folders import RunFolder


def rollback(
    run: Annotated[Path, Argument(help="A run folder.")],
    to: Annotated[
        int | None,
        Option(
            parser=count,
            metavar="STEPS",
            help="The newest checkpoint with at most this many steps. By default, the one from "
            "before the last change of settings or code.",
        ),
    ] = None,
    only_list: Annotated[
        bool, Option("--list", help="Show the checkpoints, and change nothing.")
    ] = False,
) -> None:
    """Take a run back to an earlier checkpoint and its settings. Nothing is deleted."""
    from scrim.callbacks.console import duration
    from scrim.runs.rollback import roll_back, saves_of

    folder = RunFolder(run.expanduser())
    if not only_list:
        roll_back(folder, to, lambda line: print(printable(line)))
        return
    if to is not None:
        raise UserError("--list changes nothing, so it does not go with --to.")
    saves = saves_of(folder)
    rows = [
        {
            "steps": f"{save.steps:,}",
            "trained for": duration(save.metadata["seconds"]),
            "changed after it": ", ".join(save.changes_until(later)),
        }
        for save, later in zip(saves, [*saves[1:], saves[-1]], strict=True)
    ]
    print_table(rows, text_columns=3)
