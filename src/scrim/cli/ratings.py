"""`scrim ratings`"""

import json
from pathlib import Path
from typing import Annotated

import typer

from scrim.cli.common import Json, print_table, rating_cells, warn
from scrim.errors import UserError
from scrim.storage.folders import RunFolder


def ratings(
    run: Annotated[Path, typer.Argument(help="A run folder.")],
    plot: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Draw rating over steps: .png, .svg or .pdf."),
    ] = None,
    as_json: Json = False,
) -> None:
    """Show the ratings of a run's pool."""
    from scrim.league.chart import draw_ratings
    from scrim.league.ratings import Ratings, load_standings
    from scrim.storage.pool import Pool

    folder = RunFolder(run.expanduser())
    pool = Pool(folder.pool)
    if not pool.members and not folder.config.is_file():
        raise UserError(f"{run} is not a run folder.")
    saved = load_standings(pool, warn)
    rows = Ratings(pool, saved).rows(saved.under("form") if saved else ())
    if plot:
        draw_ratings(rows, plot.expanduser())
    if as_json:
        print(json.dumps(rows))
        return
    played = sorted((r for r in rows if r["games"]), key=lambda r: (r["mode"], -r["rating"]))
    if played:
        cells = [
            {
                "mode": row["mode"],
                "player": row["player"] + " (greedy)" * row["greedy"],
                "steps": "" if row["steps"] is None else f"{row['steps']:,}",
            }
            | rating_cells(row)
            for row in played
        ]
        print_table(cells, text_columns=2)
    if not rows:
        print("This run has no rated pool: it needs league.pool_every above 0, and two sides.")
    elif len(played) < len(rows):
        print(f"{len(rows) - len(played)} of {len(rows)} entries have yet to finish a rated game.")
