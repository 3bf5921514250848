"""Whether a volunteer's rewards are the run's. One with an edited reward would spoil it for all.

Where a reward follows from two states, the learner works out a sample again. A reward that has a
memory does not, so its size is compared with what the others are paid.
"""

import statistics
from collections import OrderedDict, defaultdict, deque
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from scrim.config.schema import Config
from scrim.errors import UserError
from scrim.games.protocol import Game
from scrim.games.registry import open_game
from scrim.games.reward_guard import largest_weight
from scrim.rollouts.reward_samples import wrong_samples
from scrim.rollouts.segment import Segment
from scrim.workers.messages import RolloutResult
from scrim.workers.packing import Refused
from scrim.workers.stats import MAX_ACCOUNTS

FEWEST_WRONG = 2  # samples. One may lie on a threshold, where rounding decides
PROBATION = 20  # sound uploads in a row, after which a volunteer is trained on again
FACTOR = 10  # over the others' mean size. The stage of the episodes can explain a few times
LEAST_SIZE = 0.01  # of the largest weight; the others may have been paid nothing yet
KEPT_SIZES = 64  # of each contributor
FAULT = "rewards that are not the run's"


class WrongRewards(Refused):
    pass


class _Size(NamedTuple):
    """The range that the mean size of a reward lies in, all but surely."""

    low: float
    high: float

    @classmethod
    def of(cls, segment: Segment) -> "_Size":
        sizes = np.zeros(segment.valid.shape)
        sizes[segment.valid] = abs(segment.rewards)
        counts = segment.valid.sum(axis=0)
        # By seat, since the steps of one seat share their luck.
        means = sizes.sum(axis=0)[counts > 0] / counts[counts > 0]
        if len(means) < 4:  # a person's match
            return cls(float(abs(segment.rewards).min()), float(means.max()))
        error = 3 * means.std() / len(means) ** 0.5
        return cls(means.mean() - error, means.mean() + error)


class RewardCheck:
    def __init__(self, config: Config, has_workers: bool) -> None:
        self._has_workers = has_workers
        # The newest first. Play under the earlier settings is still on its way.
        self._games = defaultdict[str, list[tuple[object, Game[Any]]]](list)
        self._least = 0.0
        self._own = defaultdict[tuple[str, str], deque[float]](lambda: deque(maxlen=KEPT_SIZES))
        self._others = OrderedDict[tuple[str, str, str], float]()
        self._probation = OrderedDict[str, int]()
        self.configure(config)

    def configure(self, config: Config) -> None:
        kept = 2 * config.remote.max_lag + 8  # a callback may change a reward at every update
        for name, own in config.each_learner().items():
            if not (games := self._games[name]) or games[0][0] != own.game:
                self._games[name] = [(own.game, open_game(own.game)), *games][:kept]
            self._least = max(
                self._least, LEAST_SIZE * (largest_weight(own.game.reward_terms) or 1)
            )

    def note_local(self, results: Sequence[RolloutResult]) -> None:
        """What this machine's own workers were paid."""
        for result in results:
            for learner, segment in result.segments.items():
                if segment.steps:
                    self._own[learner, result.mode].append(_Size.of(segment).high)

    def admits(self, worker: str, results: Sequence[RolloutResult]) -> bool:
        """False where there is nothing to compare with yet. Raises Refused."""
        admitted = True
        for result in results:
            for learner, segment in result.segments.items():
                wrong = self._wrong_samples(learner, result.mode, segment)
                if wrong is None and segment.steps:
                    admitted &= self._compare(worker, learner, result.mode, _Size.of(segment))
                elif wrong and wrong >= FEWEST_WRONG:
                    _remember(self._probation, worker, PROBATION)
                    raise WrongRewards(FAULT)
        # An edit to a rare reward shows in only some uploads.
        if left := self._probation.pop(worker, 0):
            self._probation[worker] = left - 1
            raise WrongRewards(FAULT)
        return admitted

    def _wrong_samples(self, learner: str, mode: str, segment: Segment) -> int | None:
        counts = []
        for _, game in self._games[learner]:
            try:
                with np.errstate(all="ignore"):
                    count = wrong_samples(game, mode, segment)
            except UserError as error:  # the volunteer's own copy of the reward could read them
                raise Refused("states that a reward cannot read") from error
            if count is None or count < FEWEST_WRONG:
                return count
            counts.append(count)
        return min(counts)

    def _compare(self, worker: str, learner: str, mode: str, size: _Size) -> bool:
        _remember(self._others, (learner, mode, worker), size.high)
        if self._has_workers:
            usual = max(list(self._own[learner, mode]), default=None)
            if usual is None:
                return False
        else:
            peers = self._others.items()
            sizes = [high for key, high in peers if key[:2] == (learner, mode) and key[2] != worker]
            usual = statistics.median_low(sizes or [np.inf])
        if size.low > FACTOR * max(usual, self._least):
            raise WrongRewards("rewards far larger than the others'")
        return True


def _remember(table: OrderedDict[Any, Any], key: object, value: object) -> None:
    table.pop(key, None)
    table[key] = value
    if len(table) > MAX_ACCOUNTS:
        table.popitem(last=False)
