"""One game, saved as arrays and as videos."""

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
from scrim.viewer.recording.options import RecordOptions

FRAMES_PER_SECOND = 27  # about: a frame is a whole number of ticks
LINGER_SECONDS = 1.5  # on the last frame of a video


def record_game(
    options: RecordOptions,
    players: Sequence[LoadedPlayer],
    paths: Sequence[Path],
    width: int,
    advance: Callable[[int], None],
) -> list[int]:
    """Gives the players' points. `advance` is told of the seconds played."""
    config, renderer = options.match_config, options.renderer
    by_side = slice(None, None, -1 if options.side else 1)
    seed, *seeds = np.random.default_rng(options.seed).integers(2**63, size=3).tolist()
    first, second = (
        loaded.player(config.game, config.temperature, own)
        for loaded, own in zip(players, seeds, strict=True)
    )
    games = renderer.full_games(config.mode, 1, seed)
    series = Series(games, first, second, np.array([options.side or 0]))
    ticks = max(round(config.game.ticks_per_second / FRAMES_PER_SECOND), 1)
    rate = Fraction(config.game.ticks_per_second).limit_denominator(1000) / ticks
    names = [loaded.spec for loaded in players[by_side]]
    videos = [path for path in paths if path.suffix.lower() != ".npz"]
    frames = defaultdict[str, list[Array]](list)
    with contextlib.ExitStack() as files:
        archives = [
            files.enter_context(open_archive(path, "recording"))
            for path in paths
            if path not in videos
        ]
        show = _open_videos(files, options, videos, names, width, rate) if videos else None
        for frame in itertools.count():
            for name, array in (renderer.arrays(games) | {"score": series.points}).items():
                frames[name].append(array[0].copy())
            last = series.over[0] or frame * ticks >= (options.ticks or np.inf)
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


def _open_videos(
    files: contextlib.ExitStack,
    options: RecordOptions,
    paths: Sequence[Path],
    names: Sequence[str],
    width: int,
    rate: Fraction,
) -> Callable[[Series, int], None]:
    """Gives a function that adds the game's picture to each video, for some number of frames."""
    for module in ("PIL", "av"):
        require(module, "video")
    from scrim.viewer.recording.painter import Painter
    from scrim.viewer.recording.video import open_video

    painter = Painter(options.renderer, names, width)
    videos = [files.enter_context(open_video(path, painter.size, rate)) for path in paths]

    def show(series: Series, frames: int) -> None:
        picture = painter.paint(series.games, series.points[0].tolist())
        for video in videos:
            video.add(picture, frames)

    return show
