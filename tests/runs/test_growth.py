"""`--from` into larger networks."""

import numpy as np
import pytest
import torch
from pytest import approx

import scrim
from scrim import UserError
from scrim.games.registry import game_settings, open_game
from scrim.runs.request import Request
from scrim.runs.restore import prepare
from tests.running import SMALL, UPDATE, newest, train

TEAMS = {"game.modes": {"2v2": 1}}
PLAIN = {"game.observation": {"mirror": True}, "policy.actor": [16, 12], "policy.critic": [8]}
WIDER = {"policy.actor": [21, 30], "policy.critic": [19]}
TIMERS = {"game.observation_extras": ["timers"]}
RIVAL = {"game.critic_extras": ["opponent"]}
MORE = {"game.observation_extras": ["scoreboard", "timers"]}
CASES = {
    "everything": (
        PLAIN | TIMERS | RIVAL | {"policy.normalise_observations": True},
        TEAMS
        | MORE
        | WIDER
        | {
            "game.critic_extras": ["pads", "opponent"],
            "game.observation.extended": True,
            "policy.critic": [9, 8, 20],
        },
    ),
    "layer norm and a shared trunk": (
        PLAIN | {"policy.layer_norm": True, "policy.trunk": [10], "policy.shared": True},
        TEAMS | WIDER | RIVAL | {"policy.trunk": [25]},
    ),
    "layer norm and tanh": (
        PLAIN | {"policy.layer_norm": True, "policy.activation": "tanh"},
        WIDER,
    ),
    "attention": (
        PLAIN | TIMERS | {"game.observation": "entities", "policy.network": "attention"},
        TEAMS | MORE | WIDER,
    ),
}


def learner_from(source, settings=None, log=print):
    """As a new run would begin. Nothing is written."""
    request = Request(None, "new", list((settings or {}).items()), source)
    return next(iter(prepare(request, log)[1].values()))


def answers(learner, mode):
    """Its logits and values in the same random states."""
    states = open_game(learner.game.settings.model_copy(update={"starts": {"random": 1}}))
    state = states.episodes(mode, 8, 0, 0).state
    state.cars.jump_time, state.score = 0.3, (2, 1)
    seen = torch.from_numpy(learner.game.observe_states(mode, state.data))
    with torch.no_grad():
        return torch.cat([learner.ppo.actor(seen), learner.ppo.critic(seen)], dim=1).numpy()


@pytest.mark.parametrize("case", CASES)
def test_both_networks_answer_as_they_did_and_then_every_weight_learns(run, case):
    before, after = CASES[case]
    train(run, 2, before)
    old, new = learner_from(run), learner_from(run, after)
    for mode in ("1v1", "2v2"):
        assert answers(new, mode) == approx(answers(old, mode), abs=1e-5)
    scrim.train(out="grown", steps=3 * UPDATE, settings=after, start_from=run)
    trained = newest(run.parent / "grown").arrays
    for name in ("actor", "critic"):
        for key, weight in getattr(new.ppo, name).named_parameters():
            if "linears" in key:  # a dead ReLU, or an input that stays 0, leaves some as they are
                assert np.mean(trained[f"{name}/{key}"] != weight.detach().numpy()) > 0.5, key
    last = trained["actor/hidden.linears.1.weight"][12:]
    assert len(np.unique(last, axis=0)) == len(last), "no new unit is another's twin"


@pytest.mark.parametrize("name", ["default", "rlgym1_default", "rlgym1_advanced", "rlgym1_padded"])
def test_rlgyms_observations_keep_their_first_opponent(name):

    duel, teams = (
        open_game(game_settings({"observation": name, "modes": {mode: 1}, "starts": {"random": 1}}))
        for mode in ("1v1", "2v2")
    )
    state, pair = teams.episodes("2v2", 2, 0, 0).state, duel.episodes("1v1", 2, 0, 0).state
    state.cars.data[:, [0, 2]], state.data[:, :9] = pair.cars.data, pair.data[:, :9]
    seen = teams.observe_states("2v2", state.data)[0, teams.places_of(duel.settings)]
    due = duel.observe_states("1v1", pair.data)[0]
    assert len(seen) == len(due)
    assert seen[due != 0] == approx(due[due != 0])  # a padded one shows the other cars too


def test_the_optimisers_and_the_normaliser_carry_over(run):
    train(run, 2, PLAIN | {"policy.normalise_observations": True, "ppo.optimiser": "adam"})
    old = newest(run).arrays
    grown = learner_from(run, MORE | RIVAL | {"policy.actor": [20, 12, 12]})
    new = grown.ppo.bundle().arrays
    assert new["adam/actor/0/exp_avg"][:16, :79] == approx(old["adam/actor/0/exp_avg"])
    assert new["adam/actor/0/exp_avg_sq"][:, 79:].min() > 0
    assert new["adam/actor/6/exp_avg"] == approx(old["adam/actor/4/exp_avg"])  # the output layer
    assert (new["adam/actor/0/step"], new["adam/actor/4/step"]) == (old["adam/actor/0/step"], 0)
    scrim.train(out="grown", steps=UPDATE, settings=MORE, start_from=run)
    saved = newest(run.parent / "grown").arrays
    assert saved["inputs/count"][[0, 79]].tolist() == [3 * UPDATE, UPDATE]
    assert saved["actor/trunk.normaliser.mean"][80] == approx(1, abs=0.01)  # the time left


def test_adam_does_not_take_over_muons_momentum_alone(run):
    train(run, 1, {"ppo.optimiser": "muon"})
    new = learner_from(run, {"ppo.optimiser": "adam"}).ppo.bundle().arrays
    assert newest(run).arrays["adam/actor/0/exp_avg"].any()
    assert not new["adam/actor/0/exp_avg"].any()


def test_ace_grows_into_a_larger_team_says_so_and_the_same_command_resumes(cli):
    command = ["train", "--from", "ace", "--out", "team", "--steps", 0]
    command += ["--set", "game.modes={4v4=1}", "--set", "policy.actor=[400,300,300]"]
    said = cli(*command).out
    assert "grows, from 208 inputs to 250" in said
    assert "game.observation.team_size: 3 -> 4" in said
    assert "cannot see" not in said
    grown = answers(learner_from("team"), "2v2")
    assert grown == approx(answers(learner_from("ace"), "2v2"), abs=1e-3)
    assert "grows" not in cli(*command).out


def test_masks_only_rule_out_and_the_mirror_keeps_one_half(run):
    train(run, 1, {"game.observation": "relative"})
    old, said = answers(learner_from(run), "1v1"), []
    masked = answers(learner_from(run, {"game.action_masks": True}), "1v1")
    assert (masked < -1000).any()
    assert masked[masked > -1000] == approx(old[masked > -1000], abs=1e-6)
    mirrored = answers(learner_from(run, {"game.observation.mirror": True}, said.append), "1v1")
    assert 0 < np.isclose(mirrored, old, atol=1e-6).all(axis=1).mean() < 1
    assert "on one half of the field" in said[-1]


def test_another_order_of_the_cars_changes_only_team_games(run):
    train(run, 1, {"game.observation.order": "car"})
    said = []
    old, new = learner_from(run), learner_from(run, {"game.observation.order": "ball"}, said.append)
    assert answers(new, "1v1") == approx(answers(old, "1v1"))
    assert answers(new, "2v2") != approx(answers(old, "2v2"))
    assert "except in team games" in said[-1]


def test_a_team_bot_keeps_its_team_size_in_a_smaller_mode(run):
    train(run, 0, TEAMS)
    for _ in range(2):
        train("duel", 0, start_from=run)
    assert scrim.load_policy("duel").game.observation.team_size == 2


def test_a_critic_that_cannot_grow_starts_anew(run):
    train(run, 1)
    said = []
    new = answers(learner_from(run, {"policy.critic": [4]}, said.append), "1v1")
    assert new[:, :-1] == approx(answers(learner_from(run), "1v1")[:, :-1])
    assert said == ["The critic is new, so it trains alone for 40 updates."]


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("policy.actor", [64, 64, 64]),
        ("policy.actor", [1024]),
        ("policy.activation", "tanh"),
        ("game.actions", "keyboard"),
        ("game.observation.extended", False),
        ("game.observation.mirror", False),
        ("game.observation.name", "default"),
    ],
)
def test_what_cannot_grow_is_refused_with_the_way_round(run, key, value):
    with pytest.raises(UserError, match=f"(?s){key} is .*scrim distill ace"):
        scrim.train(out=run, settings={key: value}, start_from="ace")
    assert not run.exists()


def test_a_resumed_run_does_not_grow_but_says_how_to(run):
    train(run, 0)
    with pytest.raises(UserError, match="scrim train --from"):
        scrim.train("starter", run, settings=SMALL | MORE)
