"""`scrim tournament`"""

import json
import math
from typing import Annotated

import typer

from scrim.cli import common
from scrim.cli.common import Engine, Games, Json, Mode, Seed, Temperature
from scrim.errors import printable


def tournament(
    players: Annotated[list[str], typer.Argument(help=f"Two or more. {common.PLAYER}")],
    mode: Mode = None,
    games: Games = 20,
    engine: Engine = "auto",
    temperature: Temperature = 0.0,
    seed: Seed = 0,
    as_json: Json = False,
) -> None:
    """Play every player against every other, and rate them. The first is held at 0."""
    from scrim.league.tournament import play_tournament, require_a_field
    from scrim.players.match import Venue
    from scrim.players.resolve import find_entrant

    require_a_field([spec.strip() for spec in players])
    entrants = [find_entrant(spec) for spec in players]
    venue = Venue.choose(entrants, mode, games, engine, temperature)
    with common.games_bar(games * math.comb(len(entrants), 2)) as advance:
        result = play_tournament(entrants, venue, seed, advance)
    if as_json:
        print(json.dumps(result))
        return
    ratings, wins = result["ratings"], result["wins"]
    order = sorted(range(len(entrants)), key=lambda player: -ratings[player]["rating"])
    print(printable(f"Wins of row over column, in {games} games of {venue.mode} a pair"))
    rows = [
        {"player": f"{rank}  {entrants[a].spec}"}
        | {str(column): "-" if a == b else str(wins[a][b]) for column, b in enumerate(order, 1)}
        | common.rating_cells(ratings[a])
        for rank, a in enumerate(order, 1)
    ]
    common.print_table(rows, text_columns=1)
