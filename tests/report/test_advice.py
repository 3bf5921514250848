"""The settings that a report suggests."""

from pathlib import Path

import pytest

import scrim
from scrim.config import loading
from scrim.config.validation import check
from scrim.report.advice import TRAINING, as_toml, settings_for
from scrim.report.weaknesses import BASICS, SKILLS
from tests.running import train


@pytest.mark.parametrize("weakness", [*BASICS, *SKILLS])
def test_advice_can_be_pasted_into_a_file_or_given_as_flags(weakness):
    settings = settings_for(weakness, None)
    Path("bot.toml").write_text(f'extends = "starter"\n{as_toml(settings)}')
    pasted = check(loading.read("bot.toml"), "bot.toml")
    flags = [loading.assignment(f"{key}={weight}") for key, weight in settings.items()]
    assert check(loading.assigned(loading.read("starter"), flags), "flags") == pasted
    starts, rewards = TRAINING[weakness]
    assert starts or rewards
    assert starts.items() <= pasted.game.starts.items()
    assert rewards.items() <= pasted.game.rewards.items()


def test_advice_is_scaled_to_the_policys_own_settings_and_never_lowers_one(run):
    rewards = {"goal": 1, "aerial_touch": {"weight": 4, "min_height": 300}}
    train(run, 1, {"game.rewards": rewards, "game.starts": {"kickoff": 15, "random": 5}})
    settings = settings_for("jump", scrim.load_policy(run))
    assert settings == {
        "game.starts.aerial": 2,
        "game.rewards.air": 0.0006,
        "game.rewards.aerial_touch.weight": 6,
    }
    train(run, 2, {"game.rewards": rewards} | settings)
    entry = scrim.load_policy(run).game.rewards["aerial_touch"]
    assert entry == {"weight": 6, "min_height": 300}
