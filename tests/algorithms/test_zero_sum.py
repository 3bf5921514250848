from dataclasses import replace

import numpy as np
import pytest
import torch
from pytest import approx

from scrim.algorithms.batch import make_batch
from scrim.algorithms.ppo import PPO
from scrim.algorithms.zero_sum import balanced, zero_sum_matches
from tests.toy import Rota, Toy, mixed_endings, toy_collector, toy_learner

DUEL = Toy(lambda matches: matches.actions - matches.actions[:, ::-1])


def played(*lineups):
    return toy_collector(DUEL, mixed_endings, lineups=Rota(*lineups)).collect(0)["bot"]


def estimates(segment):
    learner = toy_learner()
    torch.nn.init.ones_(learner.critic.output.bias)  # an error that both seats share
    batch = make_batch([segment], segment.rewards, learner.critic, learner.device, 0.9, 0.9)
    return torch.stack([batch.advantages, batch.targets])


def test_a_seats_estimates_are_the_mean_of_its_own_and_its_opponents():
    segment = played(("bot", "bot"))
    apart = estimates(segment).reshape(2, -1, 2)
    together = estimates(replace(segment, zero_sum_seats=2)).reshape(2, -1, 2)
    assert apart.sum(dim=-1).abs().max() > 0.5
    assert together.numpy() == approx((apart - apart.flip(-1)).numpy() / 2, abs=1e-5)


def test_a_match_against_another_player_is_left_alone():
    segment = played(("bot", "bot"), ("bot", "other"), ("other", "bot"))
    whole = segment.valid.reshape(16, -1, 2).all(axis=2).repeat(2, axis=1)[segment.valid]
    changed = (estimates(segment) != estimates(replace(segment, zero_sum_seats=2))).any(dim=0)
    assert 0 < whole.mean() < 1
    assert changed.tolist() == whole.tolist()


def test_segments_of_several_modes_are_each_balanced_by_their_own_matches():
    segments = [replace(played(("bot", "bot")), zero_sum_seats=seats) for seats in (2, 0, 4)]
    before = np.random.default_rng(0).normal(size=(3, 256))
    after = balanced(torch.tensor(before.ravel()), torch.tensor(zero_sum_matches(segments)))
    pairs, untouched, fours = after.numpy().reshape(3, -1)
    assert untouched.tolist() == before[1].tolist()
    for found, given, seats in ((pairs, before[0], 2), (fours, before[2], 4)):
        matches = given.reshape(-1, seats)
        assert found == approx((matches - matches.mean(axis=1, keepdims=True)).ravel())


@pytest.mark.parametrize(
    ("change", "seats"),
    [
        ("game.zero_sum=1", 2),
        ("game.modes={2v2=1}", 4),
        ("game.modes={2v1=1}", 0),
        ("game.zero_sum=0.5", 0),
        ("game.rewards.speed={weight=1,zero_sum=false}", 0),
    ],
)
def test_a_run_balances_exactly_the_matches_whose_rewards_add_up_to_zero(
    change, seats, cli, run, monkeypatch
):
    seen, update = [], PPO.update
    monkeypatch.setattr(PPO, "update", lambda *given: seen.extend(given[1]) or update(*given))
    small = ["ppo.iteration_steps=512", "league.points=0", "league.yardsticks=[]", change]
    options = [word for setting in small for word in ("--set", setting)]
    cli("train", "starter", "--out", run, "--steps", 512, "--workers", 0, *options)
    (segment,) = seen
    assert segment.zero_sum_seats == seats
    assert (abs(segment.rewards.sum()) < 1e-3) == bool(seats)
