"""`scrim ban`"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from scrim.errors import UserError, printable
from scrim.storage.folders import RunFolder


def ban(
    run: Annotated[Path, Argument(help="A run folder.")],
    name: Annotated[str, Argument(help="A volunteer's name.")],
    lift: Annotated[bool, Option("--lift", help="Take the ban off.")] = False,
) -> None:
    """Refuse a volunteer's uploads. A running learner takes it up within seconds."""
    from scrim.workers.redis.bans import read_bans, write_bans
    from scrim.workers.redis.chunks import worker_name

    folder = RunFolder(run.expanduser())
    if not folder.config.is_file():
        raise UserError(f"{run} is not a run folder.")
    names, one = read_bans(folder.bans), {worker_name(name).casefold()}
    write_bans(folder.bans, names := names - one if lift else names | one)
    print(printable(f"Banned: {', '.join(sorted(names)) or 'nobody'}."))
