"""`scrim check`"""

import math
from typing import Annotated

from typer import Argument, Option

from scrim.cli.common import Assignments, changes_from, print_table
from scrim.errors import UserError, printable


def check(
    config: Annotated[str, Argument(metavar="PRESET|FILE")],
    assignments: Assignments = None,
    seconds: Annotated[float, Option(help="How long to play.")] = 3.0,
) -> None:
    """Play for a few seconds, and rank the parts by cost, with their ranges. It writes nothing."""
    from scrim.games.registry import open_game, part_by_part
    from scrim.hardware.machine import one_thread
    from scrim.runs.dry_run import dry_run
    from scrim.runs.layering import settings_for
    from scrim.runs.league_setup import find_newcomers
    from scrim.runs.own_code import tell_code
    from scrim.runs.request import Request
    from scrim.storage.pool import Pool

    if not 0 <= seconds <= 3600:
        raise UserError(f"--seconds must be from 0 to 3600, not {seconds}.")
    request = Request(config, assignments=changes_from(assignments))
    settings = settings_for(request)
    with one_thread():
        played = dry_run(settings, seats=256, length=32, seconds=seconds)
        find_newcomers(settings, Pool(request.folder.path / "no pool"), request.config_dir)
        try:  # an environment's parts can be told apart only outside it
            game = part_by_part(settings.game)
            apart = settings.model_copy(update={"game": game, "learners": {}})
            parts = played if game is settings.game else dry_run(apart, 64, 32, seconds)
            note = ""
        except UserError as error:
            parts, note = played, f"Could not time the parts one by one. {error}"
    tell_code(request.folder, {}, lambda line: print(printable(line)))
    print(printable(open_game(settings.game).describe()))
    print(f"{played.steps:,} steps by an untrained policy. Rewards are before their weights.\n")

    def cost(seconds: float, steps: int = played.steps) -> str:
        return f"{seconds / steps * 1e6:.2f}"

    rows = [
        {"part": label}
        | {
            name: f"{value:.4g}" if math.isfinite(own.low) else ""
            for name, value in (
                ("lowest", own.low),
                ("mean", own.total / max(own.count, 1)),
                ("highest", own.high),
            )
        }
        | {"µs a step": cost(own.seconds, parts.steps)}
        for label, own in sorted(parts.parts.items(), key=lambda item: -item[1].seconds)
    ]
    if rows:  # a game may have no parts
        print_table(rows, text_columns=1)
        print()
    stages = {k.partition("/")[2]: v for k, v in played.metrics.items() if "worker_seconds/" in k}
    print_table(
        [{"in all": k.replace("_", " "), "µs a step": cost(v)} for k, v in stages.items()], 1
    )
    if note:
        print(printable(f"\n{note}"))
