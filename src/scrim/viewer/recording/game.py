"""One game, or one episode after another, saved as arrays and as videos."""

import contextlib
import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from fractions import Fraction
from pathlib import Path
from typing import Any

import numpy as np

from scrim.arrays import Array, Ints
from scrim.errors import UserError
from scrim.extras import require
from scrim.games.protocol import Game, Matches
from scrim.players.loaded import LoadedPlayer
from scrim.players.series import Series
from scrim.players.stepper import Stepper
from scrim.viewer.live.episodes import Episode, EpisodeSampler
from scrim.viewer.recording.archive import open_archive
from scrim.viewer.recording.options import RecordOptions
from scrim.viewer.renderers.registry import frame_renderer

FRAMES_PER_SECOND = 27  # about: a frame is a whole number of ticks
LINGER_SECONDS, END_SECONDS = 1.5, 0.4  # on the last frame of a video, and of each episode in it


class Recording:
    """Takes frame after frame, for each of its files. They are whole once `files` is closed."""

    def __init__(
        self,
        files: contextlib.ExitStack,
        game: Game[Any],
        paths: Sequence[Path],
        width: int,
        advance: Callable[[int], None],  # is told of the seconds played
    ) -> None:
        self.ticks = max(round(game.ticks_per_second / FRAMES_PER_SECOND), 1)  # of a frame
        self.frames = 0
        self._rate = rate = Fraction(game.ticks_per_second).limit_denominator(1000) / self.ticks
        self._renderer = frame_renderer(game)
        self._advance = advance
        self._arrays = defaultdict[str, list[Array]](list)
        arrays = [path for path in paths if path.suffix.lower() == ".npz"]
        self.archives = [files.enter_context(open_archive(path, "recording")) for path in arrays]
        self._videos = []
        if videos := [path for path in paths if path not in arrays]:
            for module in ("PIL", "av"):
                require(module, "video")
            from scrim.viewer.recording.painter import Painter
            from scrim.viewer.recording.video import open_video

            self._painter = painter = Painter(self._renderer, width)
            self._videos = [files.enter_context(open_video(p, painter.size, rate)) for p in videos]

    def label(self, names: Sequence[str], title: str = "") -> None:
        if self._videos:
            self._painter.label(names, title)

    def add(self, matches: Matches, score: Ints, clock: str, linger: float = 0.0) -> None:
        if self.archives:
            for name, array in (self._renderer.arrays(matches) | {"score": score[None]}).items():
                self._arrays[name].append(array[0].copy())
        if self._videos:
            picture = self._painter.paint(matches, score.tolist(), clock)
            for video in self._videos:
                video.add(picture, max(round(linger * self._rate), 1))
        self.frames += 1
        self._advance(self.frames // self._rate - (self.frames - 1) // self._rate)

    def finish(self, **arrays: Any) -> None:
        for archive in self.archives:
            seconds = np.arange(self.frames) / float(self._rate)
            archive.add(**self._arrays, **arrays, seconds=seconds)


def record_game(
    options: RecordOptions,
    players: Sequence[LoadedPlayer],
    paths: Sequence[Path],
    width: int,
    advance: Callable[[int], None],
) -> list[int]:
    """Gives the players' points."""
    config, renderer = options.match_config, options.renderer
    seed, *seeds = np.random.default_rng(options.seed).integers(2**63, size=3).tolist()
    first, second = (
        loaded.player(config.game, config.temperature, own)
        for loaded, own in zip(players, seeds, strict=True)
    )
    games = renderer.full_games(config.mode, 1, seed)
    series = Series(games, first, second, np.array([options.side or 0]))
    names = [loaded.spec for loaded in players[:: -1 if options.side else 1]]
    with contextlib.ExitStack() as files:
        recording = Recording(files, config.game, paths, width, advance)
        recording.label(names)
        while not series.over[0] and recording.frames * recording.ticks < (options.ticks or np.inf):
            recording.add(games, series.points[0], renderer.clock(games))
            series.step(recording.ticks)
        recording.add(games, series.points[0], renderer.clock(games), LINGER_SECONDS)
        recording.finish(players=names, teams=games.teams)
    return [int(points) for points in series.scores[0]]


def record_episodes(
    sampler: EpisodeSampler,
    paths: Sequence[Path],
    seconds: float,
    width: int,
    advance: Callable[[int], None],
) -> int:
    """Gives the number of episodes that it shows."""
    score, lengths, starts, lineups = np.zeros(2, np.int64), [], [], []
    with contextlib.ExitStack() as files:
        recording = Recording(files, sampler.game, paths, width, advance)
        if recording.archives and len(sampler.modes) > 1:
            raise UserError(f"Arrays hold one mode. Add --mode {' or '.join(sampler.modes)}.")
        last = math.ceil(seconds * sampler.game.ticks_per_second / recording.ticks)
        while (first := recording.frames) <= last:
            _record_episode(recording, episode := sampler.next(), score, last)
            lengths.append(recording.frames - first)
            starts.append(episode.start)
            lineups.append([own.files.name for own in episode.lineup])
        recording.finish(
            episode=np.repeat(np.arange(len(lengths)), lengths),
            starts=starts,
            lineups=lineups,
            teams=episode.matches.teams,
        )
    return len(lengths)


def _record_episode(recording: Recording, episode: Episode, score: Ints, last: int) -> None:
    """Until it is over, or up to the `last` frame. Adds its points to `score`."""
    matches, skip, ticks = episode.matches, episode.game.tick_skip, 0
    players = {str(id(own)): player for own, player in episode.players.items()}
    (stepper := Stepper(matches)).seat(0, [str(id(own)) for own in episode.lineup])
    recording.label([_side(episode, team) for team in (0, 1)], episode.title)
    while True:
        if ticks % recording.ticks == 0:
            final = recording.frames == last
            recording.add(matches, score, episode.clock(ticks), LINGER_SECONDS * final)
            if final:
                return
        stepper.play(players, stride := math.gcd(skip, recording.ticks))
        ticks += stride
        if ticks % skip == 0 and (dones := episode.check_done(ticks)).over[0]:
            score += dones.score[0]
            recording.add(matches, score, episode.clock(ticks), END_SECONDS)
            return


def _side(episode: Episode, team: int) -> str:
    names = []
    for own, side in zip(episode.lineup, episode.matches.teams, strict=True):
        if side == team:
            row = episode.ratings[own]
            names.append(own.files.name + (f" ({row['rating']:.1f})" if row else ""))
    return " + ".join(dict.fromkeys(names))
