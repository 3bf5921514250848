"""A few steps of a segment with their states, from which a learner works out the rewards again."""

from typing import Any

import numpy as np

from scrim.arrays import Flags, Floats, Ints
from scrim.errors import UserError
from scrim.games.protocol import Dones, Game, ReplayableRewards
from scrim.rollouts.segment import Segment

SAMPLES = 16  # half have the largest rewards, so that a rare one is checked too
TOLERANCE = 1e-3  # of the largest reward among them. CPUs round differently


class RewardSampler:
    def __init__(self, game: ReplayableRewards, matches: Any) -> None:
        self._game = game
        self._matches = matches
        self._found: list[tuple[float, list[int], Floats]] = []  # two for each decision

    def before_step(self) -> None:
        self._before = self._game.states(self._matches).copy()

    def after_step(self, row: int, rewards: Floats, dones: Dones | None, steps: int) -> None:
        """`rewards` are (matches, seats)."""
        sizes, after = abs(rewards).max(axis=1), self._game.states(self._matches)
        for match in (int(sizes.argmax()), row * 7919 % len(sizes)):
            over, ended = (dones.over[match], dones.terminated[match]) if dones else (0, 0)
            place = [row, match, int(over), int(ended), steps]
            self._found.append((sizes[match], place, np.stack([self._before[match], after[match]])))

    def take(self) -> tuple[Floats, Ints]:
        """A segment's `sample_states` and `sample_places`."""
        largest, others = self._found[::2], self._found[1::2]
        chosen = sorted(largest, key=lambda own: -own[0])[: SAMPLES // 2]
        chosen += others[:: max(len(others) // (SAMPLES // 2), 1)][: SAMPLES // 2]
        self._found = []
        unique = {tuple(place): states for _, place, states in chosen}
        return np.stack(list(unique.values())), np.array(list(unique), np.int64)


def reproducible(game: Game[Any], mode: str, segment: Segment) -> bool:
    """Whether its samples are worth sending. With a memory or with chance in a reward, they would
    make an honest volunteer look wrong."""
    try:
        return wrong_samples(game, mode, segment) == 0
    except UserError:  # it kept something of another batch
        return False


def wrong_samples(game: Game[Any], mode: str, segment: Segment) -> int | None:
    """How many samples were paid other rewards than `game` gives. None if that cannot be told."""
    states, places = segment.sample_states, segment.sample_places
    if states is None or places is None or not isinstance(game, ReplayableRewards):
        return None
    rows, matches, over, ended, steps = places.T
    dones = Dones(
        ended > 0, over > ended, np.zeros(len(places), bool), np.zeros((len(places), 2), int)
    )
    due = game.rewards_between(mode, states[:, 0], states[:, 1], dones, int(steps[0]))
    if due is None:
        return None
    paid = np.zeros(segment.valid.shape, np.float32)
    paid[segment.valid] = segment.rewards
    shape = (len(paid), -1, due.shape[1])
    paid, valid = paid.reshape(shape)[rows, matches], segment.valid.reshape(shape)[rows, matches]
    close: Flags = abs(paid - due) <= TOLERANCE * abs(paid).max() + 1e-6
    return int((valid & ~close).any(axis=1).sum())
