"""The settings that a report suggests."""

import scrim
from scrim.report.advice import TRAINING, settings_for
from scrim.report.weaknesses import BASICS, SKILLS
from tests.running import train


def test_all_advice_is_for_a_weakness_that_the_report_can_name():
    assert TRAINING.keys() <= BASICS.keys() | SKILLS.keys()
    assert settings_for("aerials", None) == {"game.drills.aerials": 0.25}


def test_advice_is_scaled_to_the_policys_own_settings_and_never_lowers_one(run):
    rewards = {
        "goal": 1,
        "touch_strength": 4,
        "speed_toward_ball": {"weight": 0.001, "zero_sum": 0},
    }
    train(run, 1, {"game.rewards": rewards, "game.starts": {"kickoff": 15, "random": 5}})
    settings = settings_for("reach", scrim.load_policy(run))
    assert settings == {
        "game.starts.near_ball": 12,
        "game.rewards.speed_toward_ball.weight": 0.01,
        "game.rewards.touch_strength": 6,
    }
    train(run, 2, {"game.rewards": rewards} | settings)
    entry = scrim.load_policy(run).game.rewards["speed_toward_ball"]
    assert entry == {"weight": 0.01, "zero_sum": 0}


def test_one_more_drill_leaves_room_for_matches(run):
    train(run, 1, {"game.drills": {"saves": 0.6, "shots": {"weight": 0.4, "seconds": 2}}})
    assert settings_for("aerials", scrim.load_policy(run)) == {
        "game.drills.aerials": 0.25,
        "game.drills.saves": 0.3,
        "game.drills.shots.weight": 0.2,
    }
