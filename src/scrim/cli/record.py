"""`scrim record`"""

from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from scrim.cli.common import (
    Assignments,
    Engine,
    Mode,
    Seed,
    changes_from,
    count,
    games_bar,
    require_room,
    warn,
)
from scrim.cli.pages import Shown, ShownTemperature
from scrim.errors import UserError, printable

ENDINGS = (".npz", ".gif", ".mp4", ".webm")
GAMES, EPISODE_SECONDS = 10, 30


def record(
    a: Shown,
    out: Annotated[
        list[Path],
        Option(metavar="FILE", help="Arrays in .npz, or a .gif, .mp4 or .webm. May be repeated."),
    ],
    b: Annotated[
        str | None, Argument(help="Its opponent in one game. After settings, it drives every car.")
    ] = None,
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
    seconds: Annotated[
        float | None, Option(help="Stop after this long. [a whole game, or 30 of episodes]")
    ] = None,
    width: Annotated[int, Option(min=240, max=3840, help="Of a video, in pixels.")] = 960,
    assignments: Assignments = None,
    mode: Mode = None,
    engine: Engine = "auto",
    temperature: ShownTemperature = None,
    seed: Seed = 0,
) -> None:
    """Save a game or a run's episodes as arrays, a GIF or a video, or save a trajectory set."""
    paths = list(dict.fromkeys(path.expanduser().resolve() for path in out))
    if b is not None and against:
        raise UserError("Name a second player or --against, but not both.")
    if games is not None and not against:
        raise UserError("--games goes with --against. For another single game, change --seed.")
    if against and [path.suffix.lower() for path in paths] != [".npz"]:
        raise UserError("A trajectory set goes in one --out file, whose name ends in .npz.")
    require_room(paths, ENDINGS)

    from scrim.hardware.machine import one_thread
    from scrim.players.match import MatchConfig
    from scrim.players.resolve import members_of, resolve_player
    from scrim.viewer.live.episodes import EpisodeSampler
    from scrim.viewer.live.scenarios import Subject
    from scrim.viewer.recording.game import record_episodes, record_game
    from scrim.viewer.recording.options import RecordOptions, require_seconds
    from scrim.viewer.recording.trajectories import TrajectorySet, match_config_for

    subject, games = Subject(a, b, changes_from(assignments)), GAMES if games is None else games
    if against and subject.is_settings:
        raise UserError(f"--against takes a player, and {a} names settings.")
    temperature = float(b is None and not against) if temperature is None else temperature
    choose = partial(
        MatchConfig.choose, mode=mode, games=games, engine=engine, temperature=temperature
    )
    with one_thread():
        if against:
            first = resolve_player(a).in_built_in_game()
            opponents = members_of(against.expanduser())
            options = RecordOptions.of(
                match_config_for(first, opponents, choose), side, seconds, seed
            )
            trajectories = TrajectorySet(options, first, opponents)
            with games_bar(len(opponents) * games) as advance:
                trajectories.save(paths[0], advance)
            print(printable(f"{a} against {len(opponents)} members: traj is {trajectories.shape}."))
        elif subject.is_match:
            players = [resolve_player(spec, typed=True).in_built_in_game() for spec in (a, str(b))]
            options = RecordOptions.of(choose(players), side, seconds, seed)
            with games_bar(options.seconds) as advance:
                score = record_game(options, players, paths, width, advance)
            print(printable(f"{a} {score[0]} - {score[1]} {b}"))
        elif side is not None:
            raise UserError("In episodes the settings choose the sides. Leave out --side.")
        else:
            episodes = EpisodeSampler(subject, mode, engine, temperature, seed, warn)
            seconds = require_seconds(EPISODE_SECONDS if seconds is None else seconds)
            with games_bar(round(seconds)) as advance:
                shown = record_episodes(episodes, paths, seconds, width, advance)
            print(printable(f"{a}: {shown} episode{'s' * (shown > 1)} in {seconds:g} seconds."))
    for path in paths:
        print(printable(f"Wrote {path}, {path.stat().st_size / 1e6:,.2f} MB."))
