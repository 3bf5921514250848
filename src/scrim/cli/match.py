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
    mates: Annotated[
        list[str] | None,
        typer.Option("--with", metavar="PLAYER", help="A team-mate for A. Repeat it for another."),
    ] = None,
    opponent_mates: Annotated[
        list[str] | None,
        typer.Option("--opponent-with", metavar="PLAYER", help="The same for B."),
    ] = None,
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
    ours, theirs = (
        [resolve_player(spec, typed=True) for spec in specs or ()]
        for specs in (mates, opponent_mates)
    )
    config = MatchConfig.choose(
        players, mode, games, engine, temperature, starts, points, (ours, theirs)
    )
    with common.games_bar(config.games) as advance:
        result = play_match(first, second, config, seed, advance)
    if as_json:
        print(json.dumps(result))
        return
    wins, goals = result["wins"], result["goals"]
    teams = [" & ".join(team) for team in result.get("lineups", ())] or result["players"]
    print(printable(f"{teams[0]} against {teams[1]}: {config}, {result['engine']} engine"))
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
        _print_box(teams, result["box"])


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
