from pathlib import Path

import pytest

from scrim.callbacks import bottleneck
from scrim.callbacks.bottleneck import diagnose
from scrim.workers.sizing import Sizes
from tests.running import train

WAITING = {"seconds/waiting": 8, "seconds/learning": 2, "worker_seconds/physics_and_opponents": 20}


@pytest.mark.parametrize(
    ("seconds", "light", "cause", "setting"),
    [
        ({}, False, "physics", "workers.count"),
        ({"seconds/learning": 50}, False, "learning", "ppo.epochs"),
        ({"seconds/distilling": 50, "seconds/saving": 3}, False, "distilling", "policy.actor"),
        ({"seconds/saving": 50}, False, "saving", "checkpoints.every_seconds"),
        ({"worker_seconds/inference": 30}, False, "inference", "workers.inference"),
        ({"worker_seconds/inference": 30}, True, "inference", "workers.segment_steps"),
    ],
)
def test_the_largest_cost_is_named_with_a_setting(seconds, light, cause, setting):
    found = diagnose(WAITING | seconds, Sizes(4, 1, 1, 1, light), cuda=True, engine="native")
    assert found.cause == cause
    assert setting in found.advice


def test_a_users_slow_part_is_named_once(run, monkeypatch, capsys):
    def with_fixed_times(seconds, *rest):
        """The run's own names, so that the result does not depend on this machine's speed."""
        assert seconds["part_seconds/reward mine:slow"] > 0
        slow = ("part_seconds/reward mine:slow", "seconds/waiting")
        return diagnose({name: 100 if name in slow else 1 for name in seconds}, *rest)

    Path("mine.py").write_text("def slow(state):\n    return state.cars.boost\n")
    monkeypatch.setattr(bottleneck, "WINDOW_SECONDS", 0)
    monkeypatch.setattr(bottleneck, "diagnose", with_fixed_times)
    status = train(run, 3, {"game.rewards": {"mine:slow": 1}})
    assert status["bottleneck"]["cause"] == "your reward mine:slow"
    assert capsys.readouterr().out.count("Speed is held back by your reward mine:slow.") == 1
