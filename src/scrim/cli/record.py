"""`scrim record`"""

from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from scrim.cli.common import PLAYER, Engine, Mode, Seed, Temperature, count, games_bar, require_room
from scrim.errors import UserError, printable

ENDINGS = (".npz", ".gif", ".mp4", ".webm")
GAMES = 10


def record(
    a: Annotated[str, Argument(help=PLAYER)],
    out: Annotated[
        list[Path],
        Option(metavar="FILE", help="Arrays in .npz, or a .gif, .mp4 or .webm. May be repeated."),
    ],
    b: Annotated[str | None, Argument(help="Its opponent in one game.")] = None,
    against: Annotated[
        Path | None,
        Option(metavar="DIR", help="A run or a population: a trajectory set against its members."),
    ] = None,
    games: Annotated[
        int | None,
        Option(parser=count, metavar="N", help=f"Against each member. By default, {GAMES}."),
    ] = None,
    side: Annotated[
        str | None, Option(help="Where A starts: blue or orange, or in tanks left or right.")
    ] = None,
    seconds: Annotated[float | None, Option(help="Cut a game short after this long.")] = None,
    width: Annotated[int, Option(min=240, max=3840, help="Of a video, in pixels.")] = 960,
    mode: Mode = None,
    engine: Engine = "auto",
    temperature: Temperature = 0.0,
    seed: Seed = 0,
) -> None:
    """Save a game as arrays, a GIF or a video, or many games as a trajectory set."""
    paths = list(dict.fromkeys(path.expanduser().resolve() for path in out))
    if (b is None) == (against is None):
        raise UserError("Name a second player for one game, or --against for a trajectory set.")
    if games is not None and not against:
        raise UserError("--games goes with --against. For another single game, change --seed.")
    if against and [path.suffix.lower() for path in paths] != [".npz"]:
        raise UserError("A trajectory set goes in one --out file, whose name ends in .npz.")
    require_room(paths, ENDINGS)

    from scrim.hardware.machine import one_thread
    from scrim.players.match import MatchConfig
    from scrim.players.resolve import members_of, resolve_player
    from scrim.viewer.recording.game import record_game
    from scrim.viewer.recording.options import RecordOptions
    from scrim.viewer.recording.trajectories import TrajectorySet, match_config_for

    first, games = resolve_player(a), GAMES if games is None else games
    choose = partial(
        MatchConfig.choose, mode=mode, games=games, engine=engine, temperature=temperature
    )
    with one_thread():
        if against:
            opponents = members_of(against.expanduser())
            options = RecordOptions.of(
                match_config_for(first, opponents, choose), side, seconds, seed
            )
            trajectories = TrajectorySet(options, first, opponents)
            with games_bar(len(opponents) * games) as advance:
                trajectories.save(paths[0], advance)
            print(printable(f"{a} against {len(opponents)} members: traj is {trajectories.shape}."))
        elif b is not None:
            players = [first, resolve_player(b)]
            options = RecordOptions.of(choose(players), side, seconds, seed)
            with games_bar(options.seconds) as advance:
                score = record_game(options, players, paths, width, advance)
            print(printable(f"{a} {score[0]} - {score[1]} {b}"))
    for path in paths:
        print(printable(f"Wrote {path}, {path.stat().st_size / 1e6:,.2f} MB."))
