"""Which file is imported, and what is worked out about it."""

from pathlib import Path

import pytest
import torch
from torch import nn

import scrim
from scrim.models.distributions import Gaussian
from tests.running import newest


def save(path, inputs=92, outputs=90, value=None, prefix="model."):
    stack = nn.Sequential(nn.Linear(inputs, 4), nn.ReLU(), nn.Linear(4, outputs))
    weights = stack.state_dict(prefix=prefix)
    for weight in weights.values() if value else ():
        weight.fill_(value)
    Path(path).parent.mkdir(exist_ok=True)
    torch.save(weights, path)
    return path


@pytest.fixture
def imported(cli, run):
    return lambda *words, code=0: cli("import", *words, "--out", run, "--points", 0, code=code)


@pytest.mark.parametrize("path", ["both/best.pt", "both/no suffix", "alone"])
def test_the_file_that_is_named_is_the_one_imported(imported, run, path):
    save("both/PPO_POLICY.pt", value=1), save("both/PPO_VALUE_NET.pt", outputs=1)
    save("alone/a.pt", outputs=1)
    for name in ("both/best.pt", "both/no suffix", "alone/best.pt"):
        save(name, value=2)
    assert "critic is new" in imported(path).out
    assert (newest(run).arrays["actor/output.weight"] == 2).all()


def test_continuous_actions_keep_their_means_and_nearly_their_deviations():
    outputs = torch.linspace(-9, 9, 200)[:, None].repeat(1, 2)
    mean, spread = outputs.tanh().chunk(2, dim=1)  # as rlgym-ppo and rlgym-learn read them
    ours, log_deviation = Gaussian().parameters(outputs)
    assert torch.equal(ours, mean)
    assert (log_deviation.exp() - (0.55 + 0.45 * spread)).abs().max() < 0.15


def test_several_policies_in_a_folder_are_listed(imported):
    save("bots/a.pt"), save("bots/b.pth")
    assert "a.pt, b.pth" in imported("bots", code=2).err


@pytest.mark.parametrize(
    ("sizes", "config", "expected"),
    [
        ((172, 90), "reference", ("default", 3, "table90", 1, "1v1")),
        ((237, 21), "starter", ("rlgym1_padded", 1, "multi_discrete", 7, "1v1")),
        ((169, 373), "reference", ("rlgym1_advanced", 2, "table373", 7, "2v2")),
    ],
)
def test_the_only_fit_is_worked_out(imported, run, sizes, config, expected):
    imported(save("bot.pt", *sizes), "--config", config)
    game = scrim.load_policy(run).game
    seen = game.observation
    assert (seen.name, seen.team_size, game.actions, game.action_delay, *game.modes) == expected


def test_several_fits_are_listed_as_flags_that_work(imported, run):
    said = imported(save("bot.pt", inputs=127), code=2).err
    choices = said.split('"')[1::2]
    assert len(choices) == 2 and "rlgym1_default" in choices[0]
    imported("bot.pt", "--set", choices[1])
    seen = scrim.load_policy(run).game.observation
    assert (seen.name, seen.team_size) == ("rlgym_sim_example", 2)


def test_what_the_user_wrote_is_kept(imported, run):
    Path("base.toml").write_text('[game]\naction_delay = 2\n[policy]\nactivation = "ReLU"')
    Path("mine.toml").write_text('extends = "base.toml"\ngame.observation = "rlgym_sim_example"')
    said = imported(save("bot.pt", inputs=165), "--config", "mine.toml").out
    policy = scrim.load_policy(run)
    assert (policy.game.action_delay, policy.settings.activation) == (2, "relu")
    assert policy.game.observation.team_size == 3
    assert "your game.action_delay is 2" in said and "your policy" not in said


@pytest.mark.parametrize(
    "layers",
    [
        [nn.Linear(92, 4), nn.ReLU(), nn.LayerNorm(4), nn.Linear(4, 90)],
        [nn.Linear(92, 4), nn.BatchNorm1d(4), nn.ReLU(), nn.Linear(4, 90)],
        [nn.Linear(92, 4), nn.ReLU(), nn.Linear(5, 90)],
    ],
)
def test_a_network_that_would_compute_something_else_is_refused(imported, layers):
    torch.save({"model_state_dict": nn.Sequential(*layers).state_dict()}, "bot.pt")
    assert "not a plain stack" in imported("bot.pt", code=2).err


def test_a_pointer_of_git_lfs_is_named(imported):
    Path("bot.pt").write_text("version https://git-lfs.github.com/spec/v1\n")
    assert "git lfs pull" in imported("bot.pt", code=2).err


@pytest.mark.parametrize(("shift", "warned"), [(0, False), (1, True)])
def test_a_bot_that_misreads_its_observation_is_warned_of(cli, run, shift, warned):
    """This one steers toward the ball, unless each of its inputs is one place off."""
    weight, bias = torch.zeros(90, 109), torch.zeros(90)
    left, straight, right = 14, 18, 22  # rows of the table
    ahead, beside = 69, 70  # the ball's place, as the car sees it
    weight[[left, straight, right], [beside, ahead, beside]] = torch.tensor([-1, 0.2, 1])
    bias[[left, straight, right]] = 9
    torch.save({"0.weight": weight.roll(shift, 1), "0.bias": bias}, "bot.pt")
    said = cli("import", "bot.pt", "--out", run, "--points", 4).out
    assert "Against chaser, in 4 points" in said
    assert ("plays like a random bot" in said) == warned
