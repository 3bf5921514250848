"""One game, saved as arrays and as films."""

import contextlib
import itertools
from collections import defaultdict
from collections.abc import Callable, Sequence
from fractions import Fraction
from pathlib import Path

import numpy as np

from scrim.arrays import Array
from scrim.extras import require
from scrim.players.loaded import LoadedPlayer
from scrim.players.series import Series
from scrim.viewer.recording.archive import open_archive
from scrim.viewer.recording.shoot import RecordOptions

FRAMES_PER_SECOND = 27  # about: a frame is a whole number of ticks
LINGER_SECONDS = 1.5  # on the last frame of a film


def record_game(
    shoot: RecordOptions,
    players: Sequence[LoadedPlayer],
    paths: Sequence[Path],
    width: int,
    advance: Callable[[int], None],
) -> list[int]:
    """Gives the players' points. `advance` is told of the seconds played."""
    match_config, camera = shoot.match_config, shoot.camera
    by_side = slice(None, None, -1 if shoot.side else 1)
    seed, *seeds = np.random.default_rng(shoot.seed).integers(2**63, size=3).tolist()
    first, second = (
        loaded.player(match_config.game, match_config.temperature, own)
        for loaded, own in zip(players, seeds, strict=True)
    )
    games = camera.full_games(match_config.mode, 1, seed)
    series = Series(games, first, second, np.array([shoot.side or 0]))
    ticks = max(round(match_config.game.ticks_per_second / FRAMES_PER_SECOND), 1)
    rate = Fraction(match_config.game.ticks_per_second).limit_denominator(1000) / ticks
    names = [loaded.spec for loaded in players[by_side]]
    films = [path for path in paths if path.suffix.lower() != ".npz"]
    frames = defaultdict[str, list[Array]](list)
    with contextlib.ExitStack() as files:
        archives = [
            files.enter_context(open_archive(path, "recording"))
            for path in paths
            if path not in films
        ]
        show = _filming(files, shoot, films, names, width, rate) if films else None
        for frame in itertools.count():
            for name, array in (camera.arrays(games) | {"score": series.points}).items():
                frames[name].append(array[0].copy())
            last = series.over[0] or frame * ticks >= (shoot.ticks or np.inf)
            if show:
                show(series, round(LINGER_SECONDS * rate) if last else 1)
            if last:
                break
            series.step(ticks)
            advance((frame + 1) // rate - frame // rate)
        for archive in archives:
            archive.add(**frames, seconds=np.arange(frame + 1) / float(rate))
            archive.add(players=names, teams=games.teams)
    return [int(points) for points in series.scores[0]]


def _filming(
    files: contextlib.ExitStack,
    shoot: RecordOptions,
    paths: Sequence[Path],
    names: Sequence[str],
    width: int,
    rate: Fraction,
) -> Callable[[Series, int], None]:
    """What shows the game in each film, for so many frames."""
    for module in ("PIL", "av"):
        require(module, "video")
    from scrim.viewer.recording.film import open_film
    from scrim.viewer.recording.painter import Painter

    painter = Painter(shoot.camera, names, width)
    films = [files.enter_context(open_film(path, painter.size, rate)) for path in paths]

    def show(series: Series, frames: int) -> None:
        picture = painter.paint(series.games, series.points[0].tolist())
        for film in films:
            film.add(picture, frames)

    return show
