"""`scrim report`"""

import json
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from scrim.cli.common import PLAYER, Engine, Json, Mode, Seed, count, games_bar, print_table, warn
from scrim.errors import UserError, printable


def report(
    player: Annotated[str, Argument(help=PLAYER)],
    against: Annotated[
        str | None, Option(metavar="PLAYER", help="By default, the strongest player at hand.")
    ] = None,
    since: Annotated[
        str | None,
        Option(metavar="PLAYER|REPORT", help="Show what changed since this bot, or this report."),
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
    if not (out or as_json or since):
        raise UserError("Name the page to write, as in --out report.html, or add --json.")

    from scrim.report.page import render, require_room
    from scrim.report.scouting import Scout
    from scrim.storage.files import replacing

    if out:
        require_room(out := out.expanduser())
    scout = Scout(player, against, mode, points, engine, since)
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
        if out:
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
    if summary["team_play"]:
        _print_team_play(summary["team_play"])
    if summary["since"]:
        _print_changes(summary["since"])
    print()
    for number, weakness in enumerate(summary["weaknesses"], 1):
        doubt = "" if weakness["clear"] else " (but not clearly worse than the opponent)"
        print(f"{number}. {weakness['title']}{doubt}.")
        flags = " ".join(f"--set {key}={weight:g}" for key, weight in weakness["settings"].items())
        for line in filter(None, [weakness["note"], weakness["command"] or flags]):
            print(f"   {printable(line)}")


def _print_team_play(measures: list[dict[str, Any]]) -> None:
    from scrim.report.estimates import Estimate, number_form

    rows = []
    for own in measures:
        form = number_form(max(value["high"] for value in own["values"]), own["unit"])
        ours, theirs = (Estimate(**value).text(form) for value in own["values"])
        rows.append({"Team play": own["label"], "its team": ours, "the opponent": theirs})
    print()
    print_table(rows, text_columns=1)


def _print_changes(since: dict[str, Any]) -> None:
    from scrim.report.changes import GROUPS
    from scrim.report.estimates import Estimate, number_form

    title = printable(f"Since {since['player']}")
    columns = (title, "before", "now", "change (95% interval)", "beyond noise")
    rows: list[list[str]] = []
    for group, changes in groupby(since["changes"], itemgetter("group")):
        rows.append([GROUPS[group], "", "", "", ""])
        for own in changes:
            values = own["before"]["value"], own["now"]["value"]
            form = number_form(max(values), own["unit"])
            before, now = (format(value, form) for value in values)
            change = Estimate(**own["change"]).text(f"+{form}")
            rows.append([f"  {own['label']}", before, now, change, own["verdict"] or ""])
    print()
    print_table([dict(zip(columns, row, strict=True)) for row in rows], text_columns=1)
