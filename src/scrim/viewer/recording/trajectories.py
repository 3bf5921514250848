"""The trajectory set of one player against each of several."""

import math
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import IO

import numpy as np

from scrim.arrays import Ints
from scrim.errors import UserError
from scrim.players.loaded import LoadedPlayer
from scrim.players.match import GAMES_AT_ONCE, MatchConfig
from scrim.players.resolve import resolve_player
from scrim.players.series import Series
from scrim.viewer.recording.archive import open_archive
from scrim.viewer.recording.options import RecordOptions

PADDING = 255
BATCH_BYTES = 64 << 20  # of the games that are played at once
MAX_GAME_BYTES = 1 << 30


def match_config_for(
    player: LoadedPlayer,
    opponents: Sequence[str],
    choose: Callable[[Sequence[LoadedPlayer]], MatchConfig],
) -> MatchConfig:
    """The first policy's game, once each opponent has been tried in it. They load one by one."""
    deciding = [player]
    if not player.policy:
        players = map(resolve_player, opponents)
        first = next((p for p in players if p.policy), None) or resolve_player(opponents[0])
        deciding.append(first.in_built_in_game())
    for spec in opponents:
        choose([*deciding, resolve_player(spec)])
    return choose(deciding)


class TrajectorySet:
    def __init__(
        self, options: RecordOptions, player: LoadedPlayer, opponents: Sequence[str]
    ) -> None:
        config, renderer = options.match_config, options.renderer
        self._options = options
        self._opponents = opponents
        self._rng = np.random.default_rng(options.seed)
        self._player = player.player(config.game, config.temperature, self._seed())
        self._longest = math.ceil(options.longest_ticks / self._player.tick_skip)
        view = renderer.views(renderer.full_games(config.mode, 1, 0), np.zeros(1, np.int64))
        self.shape = (len(opponents), config.games, self._longest + 1, *view.shape[1:])
        if (size := math.prod(self.shape[2:])) > MAX_GAME_BYTES:
            raise UserError(
                f"One game's images would take {size >> 20:,} MB, and the limit is "
                f"{MAX_GAME_BYTES >> 20:,}. Lower --seconds."
            )
        self._at_once = min(max(BATCH_BYTES // size, 1), GAMES_AT_ONCE)

    def save(self, path: Path, advance: Callable[[int], None]) -> None:
        games, side = self._options.match_config.games, self._options.side
        sides = np.arange(games) % 2 if side is None else np.full(games, side)
        lengths = np.zeros(self.shape[:2], np.int64)
        scores = np.zeros((*self.shape[:2], 2), np.int64)
        with open_archive(path, "trajectories") as archive:
            with archive.stream("traj", self.shape) as stream:
                for row, spec in enumerate(self._opponents):
                    opponent = resolve_player(spec)
                    for start in range(0, games, self._at_once):
                        batch = slice(start, start + self._at_once)
                        played = self._play(opponent, sides[batch], stream, advance)
                        lengths[row, batch], scores[row, batch] = played
            archive.add(info=lengths, score=scores, opponents=self._opponents)

    def _play(
        self, opponent: LoadedPlayer, sides: Ints, stream: IO[bytes], advance: Callable[[int], None]
    ) -> tuple[Ints, Ints]:
        """Writes a batch's images. Gives each game's length, and its score, the player's first."""
        config, renderer, count = self._options.match_config, self._options.renderer, len(sides)
        other = opponent.player(config.game, config.temperature, self._seed())
        games = renderer.full_games(config.mode, count, self._seed())
        series = Series(games, self._player, other, sides)
        seats = (games.teams == sides[:, None]).argmax(axis=1)
        images = np.full((count, *self.shape[2:]), PADDING, np.uint8)
        images[:, 0] = renderer.views(games, seats)
        lengths = np.zeros(count, np.int64)
        for step in range(1, self._longest + 1):
            if not (playing := ~series.over).any():
                break
            series.step(self._player.tick_skip)
            images[playing, step] = renderer.views(games, seats)[playing]
            lengths += playing
            advance(int((playing & series.over).sum()))
        advance(int((~series.over).sum()))
        stream.write(images.reshape(-1).data)
        return lengths, series.scores

    def _seed(self) -> int:
        return int(self._rng.integers(2**63))
