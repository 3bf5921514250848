"""`scrim match`"""

import json
from collections.abc import Mapping, Sequence
from typing import Annotated

import typer

from scrim.cli import common
from scrim.cli.common import Engine, Games, Json, Mode, Points, Seed, Starts, Temperature
from scrim.errors import printable

BOX_FORMS = {
    "speed": ",.0f",
    "boost": ".0f",
    "empty_tank": ".0%",
    "on_ground": ".0%",
    "air_touches_per_minute": ".2f",
}


def match(
    a: Annotated[str, typer.Argument(help=common.PLAYER)],
    b: Annotated[str, typer.Argument(help="Its opponent.")],
    mode: Mode = None,
    games: Games = None,
    starts: Starts = None,
    points: Points = None,
    engine: Engine = "auto",
    temperature: Temperature = 0.0,
    seed: Seed = 0,
    as_json: Json = False,
) -> None:
    """Play full games or points between two players, sides alternating."""
    from scrim.players.match import MatchConfig, play_match
    from scrim.players.resolve import resolve_player

    players = first, second = resolve_player(a, typed=True), resolve_player(b, typed=True)
    config = MatchConfig.choose(players, mode, games, engine, temperature, starts, points)
    with common.games_bar(config.games) as advance:
        result = play_match(first, second, config, seed, advance)
    if as_json:
        print(json.dumps(result))
        return
    wins, goals = result["wins"], result["goals"]
    print(printable(f"{a} against {b}: {config}, {result['engine']} engine"))
    if config.starts:
        print(f"goals  {goals[0]} - {goals[1]}, and {result['draws']} points with no goal")
    else:
        print(f"wins   {wins[0]} - {wins[1]}, {result['draws']} drawn")
        print(f"score  {_with_interval(result['score'], *result['interval'])}")
        print(f"goals  {goals[0]} - {goals[1]}")
    if sum(goals):
        print(f"share  {_with_interval(result['share'], *result['share_interval'])}")
    if result["box"][0]:
        print()
        _print_box(result["players"], result["box"])


def _with_interval(value: float, low: float, high: float) -> str:
    return f"{value:.0%}, and {low:.0%} to {high:.0%} with 95% confidence"


def _print_box(players: Sequence[str], box: Sequence[Mapping[str, float]]) -> None:
    first, second = players if players[0] != players[1] else ("first", "second")
    rows = [
        {"": key.replace("_", " ")}
        | {
            printable(name): format(side[key], BOX_FORMS.get(key, ","))
            for name, side in zip((first, second), box, strict=True)
        }
        for key in box[0]
        if key != "seconds"
    ]
    common.print_table(rows, text_columns=1)
