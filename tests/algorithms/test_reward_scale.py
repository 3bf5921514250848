from types import SimpleNamespace

import numpy as np
import pytest
from pytest import approx

from scrim.algorithms.reward_scale import RewardScale


def updates(scale, count, size=1.0, slip=None):
    """The largest scaled reward of each update, for 16 seats whose episodes never end."""
    rng, running = np.random.default_rng(0), np.zeros(16)
    for update in range(count):
        rewards = size * rng.normal(size=(32, 16))
        if slip and update == slip[0]:
            rewards[3, 0] = slip[1]
        returns = [running := 0.99 * running + row for row in rewards]
        segment = SimpleNamespace(rewards=rewards.ravel(), returns=np.ravel(returns))
        yield abs(scale.scaled([segment])).max()


@pytest.mark.parametrize("slip", [(0, 1e9), (30, 1e9), (30, -1e4), (30, 1e30)])
def test_one_wild_reward_spoils_neither_the_scale_nor_its_update(slip):
    clean, slipped = RewardScale(True), RewardScale(True)
    list(updates(clean, 300))
    assert max(updates(slipped, 300, slip=slip)) < 1000
    assert slipped.unit == approx(clean.unit, rel=0.1)


def test_rewards_that_stay_large_become_the_new_scale():
    scale = RewardScale(True)
    list(updates(scale, 50))
    before = scale.unit
    list(updates(scale, 30, size=1e5))
    assert scale.unit == approx(1e5 * before, rel=0.3)
