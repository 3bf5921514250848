"""`--from`: what a new run takes from the bot, from a preset and from the user."""

import json
from pathlib import Path

import pytest
from pytest import approx

import scrim
from scrim import UserError
from scrim.config import loading
from scrim.players.loaded import SHIPPED
from scrim.runs.request import Request
from scrim.runs.restore import prepare
from scrim.settings import value_at
from scrim.storage.bundle import Bundle
from tests.callbacks.steering import column, saving
from tests.running import SMALL, UPDATE, flags, metrics, newest, train

ACE_STEPS, ACE_RATE = scrim.load_policy("ace").age, approx(2.5e-4, rel=0.01)


def begun(config=None, settings=None, start_from="ace", **options):
    """The settings of a new run. Nothing is written."""
    request = Request(config, "new", list((settings or {}).items()), start_from, **options)
    return prepare(request, print).config


def without_a_critic(steps=ACE_STEPS):
    ace = Bundle.load(SHIPPED["ace"], "policy")
    actor = {name: array for name, array in ace.arrays.items() if name.startswith("actor/")}
    Bundle(ace.metadata | {"steps": steps}, actor).save(path := Path("bare.safetensors"), "policy")
    return path


def test_a_run_counts_its_own_steps_and_so_does_what_was_written_for_it(cli, run):
    text = "game.rewards.time = [[0, 1], [256, 0], [1e6, 0], [2e6, 1]]"
    saving(text + '\n[stages.late]\nwhen = "steps > 200"\nppo.entropy = 0.02')(None)
    command = ["train", "mine.toml", "--from", "ace", "--out", run, *flags()[4:]]
    cli(*command, "--steps", 3 * UPDATE)
    lines = metrics(run)
    assert column(lines, "steps") == [128, 256, 384]
    assert column(lines, "reward/time")[:2] == [1, 0.5]
    assert column(lines, "stage") == [0, 0, 1]
    assert lines[0]["actor_lr"] == ACE_RATE
    assert "has reached --steps 256" in cli(*command, "--steps", 256).out

    status = json.loads(cli("status", run, "--settings", "--json").out)
    assert (status["steps"], status["age"]) == (384, ACE_STEPS + 384)
    rows = {row["setting"]: (row["value"], row["from"]) for row in status["settings"]}
    assert rows["game.rewards.time"] == (0, "mine.toml")
    assert rows["game.rewards.goal"] == (10, "the preset starter")
    assert rows["ppo.actor_lr"] == (ACE_RATE, "the bot ace")
    assert rows["ppo.entropy"] == (0.02, "the stage late")
    assert rows["workers.seats"] == (16, "--set")
    assert "ppo.clip" not in rows
    assert "mine.toml, on a schedule" in cli("status", run, "--settings").out


@pytest.mark.parametrize("reset", [False, True])
def test_the_rates_never_begin_again_even_from_a_copy_of_the_preset(cli, reset):
    Path("copy.toml").write_text(cli("init").out, "utf-8")
    for config in (None, "starter", "copy.toml"):
        ppo = begun(config, reset_steps=reset).ppo
        # Begun again, starter's rewards are unlike ace's own, so it starts gently.
        assert value_at(ppo.actor_lr, 0) in [ACE_RATE, *[approx(1e-4)] * reset]
        assert value_at(ppo.actor_lr, 30_000_000) == ACE_RATE
        assert (ppo.gamma, ppo.gae_lambda) == (0.995, 0.88)


def test_a_schedule_that_the_bot_has_followed_goes_on_for_generations(run):
    saving("game.rewards.time = [[0, 1], [512, 0]]")(None)
    train("a", 1, config="mine.toml")
    train("b", 1, config="mine.toml", start_from="a")
    for source in ("b", "b/policy.safetensors"):
        for config in ("mine.toml", None):
            assert begun(config, SMALL, source).game.rewards["time"] == [(0, 0.5), (256, 0)]
    again = begun("mine.toml", SMALL, "b", reset_steps=True)
    assert again.game.rewards["time"] == [(0, 1), (512, 0)]


@pytest.mark.parametrize("preset", [name for name in loading.PRESETS if "tanks" not in name])
def test_a_preset_gives_way_to_the_bots_network_and_pace(preset):
    ace, config = scrim.load_policy("ace"), begun(preset)
    assert config.policy == ace.settings
    for key in ("actions", "action_masks", "tick_skip", "observation_extras"):
        assert getattr(config.game, key) == getattr(ace.game, key)
    assert value_at(config.ppo.actor_lr, 0) < 3e-4
    assert (
        config.game.rewards.keys()
        == loading.read(preset)["game"].get("rewards", {"goal": 1}).keys()
    )


def test_a_file_without_a_preset_changes_the_bots_own_settings(run):
    train(run, 0, {"game.rewards": {"goal": 3}, "league.yardsticks": ["idle"]})
    Path("more.toml").write_text("game.rewards.air = 0.1")
    config = begun("more.toml", start_from=run)
    assert config.game.rewards == {"goal": 3, "air": 0.1}
    assert config.league.yardsticks == ["idle"]


def test_the_horizon_stays_in_seconds_unless_the_user_gives_gamma(run):
    faster = {"game.tick_skip": 4}
    for config in (None, "starter"):
        assert begun(config, faster).ppo.gamma == approx(0.995**0.5)
    assert begun(None, faster | {"ppo.gamma": 0.995}).ppo.gamma == 0.995
    train(run, 0)
    train(run, 0, faster)
    assert newest(run).metadata["config"]["ppo"]["gamma"][0][1] == approx(0.99**0.5)
    assert value_at(begun("starter", SMALL, run).ppo.gamma, 0) == approx(0.99**0.5)


def test_what_the_user_wrote_is_obeyed_or_refused_even_if_a_preset_says_the_same(run):
    train(run, 0, {"game.observation.mirror": False, "game.tick_skip": 6})
    kept = begun("starter", start_from=run).game
    assert (kept.observation.mirror, kept.tick_skip) == (False, 6)
    saving("game.observation.mirror = true\ngame.tick_skip = 8")(None)
    written = begun("mine.toml", start_from=run).game
    assert (written.observation.mirror, written.tick_skip) == (True, 8)
    with pytest.raises(UserError, match=r"policy\.actor is \[384, 256, 256\]"):
        scrim.train("starter", run, settings={"policy.actor": [384, 256, 256]})


@pytest.mark.parametrize(("steps", "rate"), [(ACE_STEPS, 2.5e-4), (1000, 2.9e-4)])
def test_a_new_critic_is_warmed_up_unless_the_user_says_otherwise(cli, steps, rate):
    bare = without_a_critic(steps)
    Path("copy.toml").write_text(cli("init").out, "utf-8")
    for config in (None, "league", "copy.toml"):
        ppo = begun(config, start_from=bare).ppo
        rates = (value_at(own, 0) for own in (ppo.actor_lr, ppo.critic_lr, ppo.gae_lambda))
        assert (ppo.freeze_policy, *rates) == (40, approx(rate, rel=0.01), 1.5e-3, 0.96)
        assert value_at(ppo.critic_lr, 30_000_000) < 4e-4
    assert begun(None, {"ppo.freeze_policy": 0}, bare).ppo.freeze_policy == 0


def test_very_different_rewards_begin_at_a_lower_rate():
    rates = [begun(preset).ppo.actor_lr for preset in ("league", "aerial", "gigalearn")]
    assert [value_at(own, 0) / value_at(rates[0], 0) for own in rates] == approx([1, 0.4, 0.4])
    assert value_at(rates[1], 30_000_000) == approx(value_at(rates[0], 30_000_000))


def test_the_best_policy_keeps_its_critic_and_its_settings(run):
    measured = {"league.points": 2, "league.points_every_seconds": 0, "league.yardsticks": ["idle"]}
    train(run, 1, measured | {"ppo.entropy": 0.03})
    scrim.train(out="fork", steps=0, start_from=f"{run}@best")
    fork, source = newest(Path("fork")), newest(run)
    config = fork.metadata["config"]
    assert (config["ppo"]["entropy"], config["ppo"]["freeze_policy"]) == (0.03, 0)
    assert config["league"]["yardsticks"] == ["idle"]
    for name in ("critic/output.weight", "returns/variance"):
        assert (fork.arrays[name] == source.arrays[name]).all()
