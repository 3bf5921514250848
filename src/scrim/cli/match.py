"""`scrim match`"""

import json
from typing import Annotated

import typer

from scrim.cli.common import PLAYER, Engine, Games, Json, Mode, Seed, Temperature, games_bar
from scrim.errors import printable


def match(
    a: Annotated[str, typer.Argument(help=PLAYER)],
    b: Annotated[str, typer.Argument(help="Its opponent.")],
    mode: Mode = None,
    games: Games = 20,
    engine: Engine = "auto",
    temperature: Temperature = 0.0,
    seed: Seed = 0,
    as_json: Json = False,
) -> None:
    """Play full games between two players, sides alternating."""
    from scrim.players.match import MatchConfig, play_match
    from scrim.players.resolve import resolve_player

    first, second = resolve_player(a), resolve_player(b)
    match_config = MatchConfig.choose([first, second], mode, games, engine, temperature)
    with games_bar(games) as advance:
        result = play_match(first, second, match_config, seed, advance)
    if as_json:
        print(json.dumps(result))
        return
    wins, goals = result["wins"], result["goals"]
    print(
        printable(
            f"{a} against {b}: {games} games of {match_config.mode}, {result['engine']} engine"
        )
    )
    print(f"wins   {wins[0]} - {wins[1]}, {result['draws']} drawn")
    share = f", {goals[0] / sum(goals):.0%}" if sum(goals) else ""
    print(f"goals  {goals[0]} - {goals[1]}{share}")
    low, high = result["interval"]
    print(f"score  {result['score']:.0%}, and {low:.0%} to {high:.0%} with 95% confidence")
