"""A run's learner in a person's match: what happens in its own seats goes to the run."""

import secrets

import numpy as np

from scrim.arrays import Flags, Ints
from scrim.games.protocol import Dones, Matches
from scrim.rollouts.behaviour import BehaviourPolicy
from scrim.rollouts.buffer import RolloutBuffer
from scrim.viewer.live.inspector import PolicyInspector
from scrim.viewer.live.seated import SeatedPlayer
from scrim.workers.following import SettingsFollower
from scrim.workers.messages import RolloutResult
from scrim.workers.packing import pack
from scrim.workers.redis.client import RedisClient
from scrim.workers.worker import discount

# Real time is slow, and a segment grows stale while it is played.
LONGEST_SEGMENT = 32  # decisions


class SeatedLearner(SeatedPlayer):
    """It is its own `Player`, and samples its actions as on any worker."""

    def __init__(
        self,
        learner: str,
        seats: list[int],
        behaviour: BehaviourPolicy,
        client: RedisClient,
        mode: str,
        length: int,
        follower: SettingsFollower,
    ) -> None:
        super().__init__(learner, np.array(seats), self, behaviour.game, behaviour.game)
        self.inspector = PolicyInspector(behaviour.actor)
        self.tick_skip = behaviour.game.tick_skip
        self._behaviour = behaviour
        self._client = client
        self._follower = follower
        self._mode = mode
        self._length = min(length, LONGEST_SEGMENT)
        self._begin_segment()

    def sit(self, matches: Matches) -> None:
        super().sit(matches)
        rng = np.random.default_rng()  # or a second evening's play would pass for a duplicate
        self._buffer = RolloutBuffer(self._behaviour, matches, self._length, rng)

    def act(self, matches: Matches, seats: Ints) -> None:
        # Not as soon as it is full: the reset that may follow its last step comes first.
        if self._decisions == self._length:
            self._send()
            self._begin_segment()
        if not self._decisions:
            self._follow_settings()
        self._buffer.observe()
        self._buffer.decide(np.isin(np.arange(len(matches.teams)), seats)[None])()

    def after_step(self, matches: Matches, dones: Dones | None, steps: int) -> None:
        super().after_step(matches, dones, steps)
        self._buffer.record(dones, steps)
        self._decisions += 1

    def after_reset(self, which: Flags) -> None:
        super().after_reset(which)
        self._buffer.reset(which)

    def _begin_segment(self) -> None:
        """A segment is played by one version throughout."""
        request = self._client.request
        assert request is not None
        weights = request.weights[self.name]
        self._behaviour.load_weights(weights.version, weights.arrays)
        self._client.weights_used.set()
        self.steps, self._decisions = request.steps, 0

    def _follow_settings(self) -> None:
        if (request := self._client.request) and (config := self._follower.news(request)):
            own = config.each_learner()[self.name]
            self._behaviour.gamma = discount(own, self._behaviour.game)
            self._buffer.configure(own.game)

    def _send(self) -> None:
        """It takes no credit: a person cannot wait for one, and makes too few steps to matter."""
        segment = self._buffer.take_segment()
        segment.stats.count(f"mode_steps/{self._mode}", segment.steps)
        if self._client.uploader.reserve(timeout=0):
            self._client.send(
                secrets.token_bytes(8), pack(RolloutResult(self._mode, {self.name: segment}))
            )
