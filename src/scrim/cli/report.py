"""`scrim report`"""

import json
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from scrim.cli.common import PLAYER, Engine, Json, Mode, Seed, count, games_bar, warn
from scrim.errors import UserError, printable


def report(
    player: Annotated[str, Argument(help=PLAYER)],
    against: Annotated[
        str | None, Option(metavar="PLAYER", help="By default, the strongest player at hand.")
    ] = None,
    mode: Mode = None,
    out: Annotated[Path | None, Option(metavar="FILE.html", help="The page to write.")] = None,
    points: Annotated[
        int | None,
        Option(parser=count, metavar="N", help="Of open play; kickoffs and drills grow with it."),
    ] = None,
    engine: Engine = "auto",
    seed: Seed = 0,
    as_json: Json = False,
) -> None:
    """Find out why a player loses, and what to train."""
    if not (out or as_json):
        raise UserError("Name the page to write, as in --out report.html, or add --json.")

    from scrim.report.page import render, require_room
    from scrim.report.scouting import Scout
    from scrim.storage.files import replacing

    if out:
        require_room(out := out.expanduser())
    scout = Scout(player, against, mode, points, engine)
    # Opened first, so that a folder that cannot be written to does not cost a minute.
    with replacing(out) if out else nullcontext() as file:
        warn(f"Scouting {scout.players[0].spec} against {scout.players[1].spec}.")
        result = scout.report(seed, _progress)
        if file:
            file.write(render(result).encode())
    if as_json:
        print(json.dumps(result.summary))
    else:
        _print_summary(result.summary)
        print(printable(f"Wrote {out}. Open it in a browser."))


def _progress(stage: str, length: int) -> AbstractContextManager[Callable[[int], None]]:
    warn(f"Playing {stage}...")
    return games_bar(length)


def _print_summary(summary: dict[str, Any]) -> None:
    from scrim.players.share import Share

    for label, result in (("open play", summary["open"]), ("kickoffs", summary["kickoff"])):
        scored, conceded = result["goals"]
        share = (
            f", {Share(result['share'], *result['share_interval'])}" if scored + conceded else ""
        )
        print(f"{label:10} {scored} - {conceded}{share}")
    if search := summary["search"]:
        print(f"{'search':10} {search['goals'][0]} - {search['goals'][1]}. {search['finding']}")
    for number, weakness in enumerate(summary["weaknesses"], 1):
        doubt = "" if weakness["clear"] else " (but not clearly worse than the opponent)"
        print(f"{number}. {weakness['title']}{doubt}.")
