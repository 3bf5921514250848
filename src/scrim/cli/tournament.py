"""`scrim tournament`"""

import json
import math
from typing import Annotated

import typer

from scrim.cli import common
from scrim.cli.common import Engine, Games, Json, Mode, Points, Seed, Starts, Temperature
from scrim.errors import printable


def tournament(
    players: Annotated[
        list[str], typer.Argument(help=f"Two or more, or RUN@checkpoints. {common.PLAYER}")
    ],
    mode: Mode = None,
    games: Games = None,
    starts: Starts = None,
    points: Points = None,
    engine: Engine = "auto",
    temperature: Temperature = 0.0,
    seed: Seed = 0,
    as_json: Json = False,
) -> None:
    """Play every player against every other, and rate them. The first is held at 0."""
    from scrim.league.tournament import play_tournament, require_a_field
    from scrim.players.match import MatchConfig
    from scrim.players.resolve import resolve_player, with_checkpoints

    require_a_field(players := with_checkpoints(players))
    loaded = [resolve_player(spec, typed=True) for spec in players]
    config = MatchConfig.choose(loaded, mode, games, engine, temperature, starts, points)
    with common.games_bar(config.games * math.comb(len(players), 2)) as advance:
        result = play_tournament(loaded, config, seed, advance)
    if as_json:
        print(json.dumps(result))
        return
    ratings, wins = result["ratings"], result["wins"]
    order = sorted(range(len(players)), key=lambda player: -ratings[player]["rating"])
    print(printable(f"Wins of row over column, in {config} a pair"))
    rows = [
        {"player": f"{rank}  {loaded[a].spec}"}
        | {str(column): "-" if a == b else str(wins[a][b]) for column, b in enumerate(order, 1)}
        | common.rating_cells(ratings[a])
        for rank, a in enumerate(order, 1)
    ]
    common.print_table(rows, text_columns=1)
