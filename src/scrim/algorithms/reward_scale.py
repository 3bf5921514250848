"""Divides rewards by the running deviation of returns, which one wild reward must not spoil."""

from collections.abc import Sequence

import numpy as np

from scrim.arrays import Floats
from scrim.models.normalisation import RunningMeanStd
from scrim.rollouts.segment import Segment

# These are in deviations of the returns.
WILD = 300.0  # a reward this large is taken for a slip
TAME = 10.0  # what it then counts as, and the largest return that is trusted after it
# And these in updates.
BELIEVED_AFTER = 10  # with wild rewards, which then are the game's new scale
FORGOTTEN_AFTER = 500  # without any. Until then the slip may linger in its episode's returns


class RewardScale:
    def __init__(self, enabled: bool) -> None:
        self._enabled = enabled
        self.reset()

    def reset(self) -> None:
        self.returns = RunningMeanStd()
        self._wild_updates = 0
        self._calm_updates = 0

    @property
    def unit(self) -> float:
        """The reward that a critic's output of 1 stands for."""
        return float(self.returns.deviation(1e-4)) if self._enabled else 1.0

    def scaled(self, segments: Sequence[Segment]) -> Floats:
        """The rewards of all their steps in units, once their returns have been taken in."""
        rewards = np.concatenate([segment.rewards for segment in segments])
        returns = np.concatenate([segment.returns for segment in segments])
        usual = self._usual_size(returns)
        wild = bool(usual and abs(rewards).max() > WILD * usual)
        self._calm_updates = 0 if wild else self._calm_updates + 1
        self._wild_updates = (self._wild_updates + wild) * (self._calm_updates < FORGOTTEN_AFTER)
        if self._wild_updates >= BELIEVED_AFTER:
            self.reset()
        elif self._wild_updates and usual:
            returns = returns[abs(returns) <= TAME * usual]
            if wild and self._enabled:
                rewards = rewards.clip(-TAME * usual, TAME * usual)
        self.returns.update(returns)
        return rewards * np.float32(1 / self.unit)

    def _usual_size(self, returns: Floats) -> float:
        """0 where rewards have been too rare to tell."""
        if not self.returns.count:
            return 3 * float(np.median(abs(returns)))
        return float(np.hypot(self.returns.mean, np.sqrt(self.returns.variance)))
