"""`scrim population`"""

import contextlib
import json
import sys
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from scrim.cli.common import (
    Assignments,
    Json,
    Minutes,
    NewPreset,
    changes_from,
    count,
    print_table,
    warn,
)
from scrim.errors import ScrimError, printable
from scrim.storage.folders import PopulationFolder


def population(
    config: Annotated[
        str | None,
        Argument(
            metavar="[PRESET|FILE]",
            help="By default an existing population's saved settings, and for a new one, starter.",
        ),
    ] = None,
    out: Annotated[
        Path | None, Option(metavar="DIR", help="Its folder. By default, runs/NAME-population.")
    ] = None,
    assignments: Assignments = None,
    rounds: Annotated[
        int | None, Option(parser=count, metavar="N", help="Stop when it has this many rounds.")
    ] = None,
    minutes: Minutes = None,
    seed: Annotated[str | None, Option(metavar="N", help="Sets seed.")] = None,
    workers: Annotated[
        str | None, Option(metavar="N", help="Sets workers.count. 0 is one process.")
    ] = None,
    report: Annotated[bool, Option("--report", help="Only report, and train nothing.")] = False,
    plot: Annotated[
        Path | None,
        Option(metavar="FILE", help="For the lineage: .png, .svg or .pdf. By default, in DIR."),
    ] = None,
    new_preset: NewPreset = False,
    as_json: Json = False,
) -> None:
    """Train a population whose losers give way to mutated winners. Run it again to resume."""
    from scrim.config import loading
    from scrim.league.chart import require_room_for_picture
    from scrim.population.report import read_report

    name = loading.find(config).stem if config else loading.DEFAULT_PRESET
    folder = PopulationFolder((out or Path("runs", f"{name}-population")).expanduser())
    if plot:
        require_room_for_picture(plot.expanduser())
    if not report:
        from scrim.population.loop import evolve
        from scrim.runs.request import Request

        changes = changes_from(assignments, seed, workers)
        request = Request(config, folder.path, changes, new_preset=new_preset)
        with contextlib.redirect_stdout(sys.stderr if as_json else sys.stdout):
            evolve(request, rounds, minutes)
    found = read_report(folder)
    found["picture"] = _draw(found, folder, plot and plot.expanduser())
    if as_json:
        print(json.dumps(found))
    else:
        _print(found)


def _draw(found: dict[str, Any], folder: PopulationFolder, plot: Path | None) -> str | None:
    from scrim.population.lineage import draw_lineage

    try:
        draw_lineage(found, plot or folder.picture)
    except ScrimError as error:
        if plot:
            raise
        warn(f"The lineage was not drawn. {error}")
        return None
    return str(plot or folder.picture)


def _print(found: dict[str, Any]) -> None:
    from scrim.population.report import other_settings, ppo_columns, shown

    if not (standings := found["standings"]):
        print("No round has finished yet.")
        return
    columns = {key: shown(values) for key, values in ppo_columns(standings).items()}
    wins = found["wins"]
    names = [f"{rank:2}  {row['name']}" for rank, row in enumerate(standings, 1)]
    print(f"\nStandings after round {found['round']}. The best is {found['best']}.")
    rows = [
        {"    member": names[rank] + f" ({row['role']})" * (row["role"] != "member")}
        | {"parent": row["parent"] or "", "elo": f"{row['elo']:.0f}"}
        | {key: str(row[key]) for key in ("wins", "draws", "losses")}
        | {"age": str(found["round"] - row["born"])}
        | {key: texts[rank] for key, texts in columns.items()}
        for rank, row in enumerate(standings)
    ]
    print_table(rows, text_columns=2)
    for row in standings:
        if others := other_settings(row):
            print(printable(f"{row['name']} has {others}"))
    games = wins[0][1] + found["draws"][0][1] + wins[1][0]
    print(f"\nWins of row over column, in {games} games of {found['mode']} a pair")
    matrix = [
        {"    member": name} | {f"{b + 1:3}": "-" if a == b else str(n) for b, n in enumerate(row)}
        for a, (name, row) in enumerate(zip(names, wins, strict=True))
    ]
    print_table(matrix, text_columns=1)
    print()
    if gone := [f"{r['name']} by {r['replaced_by']}" for r in standings if r["replaced_by"]]:
        print(f"Replaced after these games: {', '.join(gone)}.")
    if found["picture"]:
        print(printable(f"The lineage is drawn in {found['picture']}."))
