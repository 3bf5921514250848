"""Rewards and statistics for one learner."""

import numpy as np

from scrim.arrays import Flags, Floats
from scrim.games.protocol import Dones
from scrim.games.tanks.matches import TankMatches
from scrim.games.tanks.rules import TICK_SKIP
from scrim.games.tanks.settings import TankSettings
from scrim.metrics import MetricsAccumulator


class TankRewardManager:
    def __init__(self, settings: TankSettings, matches: TankMatches) -> None:
        self._settings = settings
        self._matches = matches
        self._returns = np.zeros((matches.count, 2), np.float32)

    def configure(self, settings: TankSettings) -> None:
        self._settings = settings

    def compute(
        self, seats: Flags, dones: Dones | None, steps: int, stats: MetricsAccumulator
    ) -> Floats:
        settings, dead = self._settings, self._matches.dead
        won = dead[:, ::-1] & ~dead
        lost = won[:, ::-1]
        rewards, count = np.zeros_like(self._returns), np.count_nonzero(seats)
        for name, happened, weight in (
            ("win", won, settings.win_reward),
            ("loss", lost, settings.loss_reward),
            ("time", np.ones_like(won), settings.time_reward),
        ):
            term = happened * np.float32(weight)
            stats.add(f"reward/{name}", term[seats].sum(), count)
            rewards += term
        self._returns += rewards
        if dones is not None and (over := seats & dones.over[:, None]).any():
            stats.add_spread("game/episode_reward", self._returns[over])
            for name, values in {
                "episode_steps": np.ceil(self._matches.age / TICK_SKIP)[:, None],
                "shots": self._matches.guns.shots,
                "wins": won,
                "losses": lost,
                "draws": ~(won | lost),
            }.items():
                stats.add(f"game/{name}", (values * over).sum(), np.count_nonzero(over))
        return rewards

    def reset(self, which: Flags) -> None:
        self._returns[which] = 0
