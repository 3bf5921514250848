from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from pytest import approx
from torch import distributions

import scrim
from scrim.algorithms.optimisers import orthogonalised
from scrim.games.rocket.game import RocketLeague
from scrim.games.rocket.settings import RocketSettings
from scrim.games.spaces import ActionSpace
from scrim.models.actor_critic import ModelSpec
from scrim.models.distributions import NEVER, Gaussian, teacher_kl
from scrim.models.settings import PolicySettings
from scrim.players.policy_player import PolicyPlayer
from scrim.players.resolve import resolve_player
from scrim.rollouts.teachers import Teacher
from tests.models.quiz import Quiz
from tests.running import UPDATE, flags, metrics, newest, train

QUIZ = """\
game.env = "tests.models.quiz:Quiz"
policy = { actor = [32], critic = [32] }
workers = { count = 0, segment_steps = 2 }
[ppo]
iteration_steps = 512
batch_steps = 128
threads = 1
actor_lr = 0.005
critic_lr = 0.005
entropy = 0
"""
MUON = {"ppo.optimiser": "muon", "ppo.actor_lr": 0.05}


def random(*shape):
    return torch.randn(*shape, generator=torch.Generator().manual_seed(sum(shape)))


def test_the_divergence_is_the_kl_for_choices_and_for_floats():
    theirs, ours = random(2, 5, 6)
    choices, floats = ActionSpace.of([4, 2]), ActionSpace(floats=3)
    axes = zip(theirs.split([4, 2], 1), ours.split([4, 2], 1), strict=True)
    expected = sum(
        distributions.kl_divergence(*(distributions.Categorical(logits=x) for x in pair))
        for pair in axes
    )
    teacher_probs = torch.from_numpy(choices.probabilities(theirs.numpy()))
    assert teacher_kl(choices, ours, teacher_probs) == approx(expected, abs=1e-5)
    normals = [
        distributions.Normal(m, s.exp()) for m, s in map(Gaussian().parameters, (theirs, ours))
    ]
    teacher_probs = torch.from_numpy(floats.probabilities(theirs.numpy()))
    expected = distributions.kl_divergence(*normals).sum(dim=1)
    assert teacher_kl(floats, ours, teacher_probs) == approx(expected, rel=1e-3)


def test_a_teachers_probability_for_a_masked_choice_is_left_aside():
    outputs, teacher_probs = torch.tensor([[0, 0, NEVER]]), torch.tensor([[0.1, 0.1, 0.8]])
    assert float(teacher_kl(ActionSpace.of(3), outputs, teacher_probs)) == approx(0, abs=1e-6)


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_muon_steps_equally_far_in_every_direction(dtype):
    assert torch.linalg.svdvals(orthogonalised(random(40, 12), dtype)) == approx(1, abs=0.35)


@pytest.mark.parametrize("ours", ["table90", "table373", "multi_discrete", "continuous"])
@pytest.mark.parametrize(
    ("theirs", "outputs"),
    [
        ("keyboard", [0, 0, 99, 0, 99, 0, 99, 0, 0, 99, 99, 0]),
        ("continuous", [9, 0, 9, 0, 0, -9, 9, -9, *[-9] * 8]),
    ],
)
def test_an_action_stands_for_the_students_nearest(theirs, outputs, ours):
    game, student = (RocketLeague(RocketSettings(actions=name)) for name in (theirs, ours))
    actor, _ = ModelSpec.of(PolicySettings(actor=[]), game).networks(0)
    actor.output.bias.data[:] = torch.tensor(outputs)
    teacher = Teacher(PolicyPlayer(actor, game, 0, 0), student)
    teacher_probs = teacher.probabilities(student.episodes("1v1", 1, 0, 0), np.array([0]))
    action = (
        teacher_probs[:, :8] if ours == "continuous" else student.actions.highest(teacher_probs)
    )
    assert student.meanings(action)[0] == approx([1, 0, 1, 0, 0, -1, 1, -1], abs=0.05)


def accuracy(run):
    quiz = Quiz(200, np.random.default_rng(1))
    quiz.reset(None)
    return scrim.load_policy(run).probabilities(quiz.observe())[range(200), 0, quiz.cue].mean()


@pytest.fixture
def expert():
    Path("quiz.toml").write_text(QUIZ)
    scrim.train("quiz.toml", "expert", steps=6000, settings=MUON)
    assert accuracy("expert") > 0.95


def test_a_student_with_another_network_learns_from_a_teacher_and_trains_on(cli, run, expert):
    changes = ["--set", "policy.network=attention", "--set", "policy.attention.width=8"]
    cli("distill", "expert", "--out", run, "--steps", 14_000, *changes)
    assert newest(run).metadata["inherited_steps"] == 6144
    assert metrics(run)[-1]["teacher_kl"] < metrics(run)[0]["teacher_kl"] / 5
    assert metrics(run)[-1]["critic_update_size"] > 0
    assert accuracy(run) > 0.95
    cli("train", "--out", run, "--steps", 15_000)
    assert metrics(run)[-1]["teacher_weight"] == approx(0.1, rel=1e-3)
    assert accuracy(run) > 0.95


def test_a_student_that_moves_fast_has_not_collapsed(cli, run, expert, monkeypatch):
    monkeypatch.setattr("scrim.callbacks.collapse.LARGEST_KL", 0)
    said = cli("distill", "expert", "--out", run, "--steps", 2000)
    assert "collapsed" not in said.out
    assert "collapsed" in cli("train", "--out", run, "--steps", 3000).out


def test_teachers_pull_by_their_weights(run, expert):
    scrim.train("quiz.toml", "novice", steps=0)
    teachers = {"ppo.teachers": {"expert": 30, "novice": 90}, "ppo.teacher_share": 0.5}
    scrim.train("quiz.toml", run, steps=8000, settings=teachers)
    assert accuracy(run) == approx(0.25 * 1 + 0.75 / 3, abs=0.05)


def test_a_weight_fades_from_when_it_was_added_across_a_resume_and_then_stops(run, shared):
    nexto = f"nexto:{shared / 'opponents' / 'nexto.safetensors'}"
    teachers = {"ppo.teachers": {nexto: {"weight": 1, "half_life_steps": UPDATE / 2}}}
    for updates, settings in ((1, {}), (3, teachers), (8, teachers)):
        train(run, updates, settings | {"ppo.teacher_share": 1})
    lines = metrics(run)
    assert [line.get("teacher_weight") for line in lines[:6]] == [None, 1, 1 / 4, 1 / 16, 1 / 64, 0]
    assert ["teacher_kl" in line for line in lines] == [False, *[True] * 4, *[False] * 3]
    assert newest(run).metadata["taught"] == {nexto: 4 * UPDATE}


def test_necto_teaches_in_every_mode_at_another_tick_skip(cli, run, shared):
    necto = f"necto:{shared / 'opponents' / 'necto.safetensors'}"
    changes = flags({"game.modes.2v2": 1, "game.tick_skip": 6})
    cli("distill", necto, "--out", run, "--steps", 3 * UPDATE, *changes)
    assert all(line["teacher_kl"] > 0 for line in metrics(run))
    assert resolve_player(f"{run}@necto").bot == "necto"
    heir = run.parent / "heir"
    cli("distill", run, "--out", heir, "--steps", 1, *changes)
    assert resolve_player(str(heir)).policy.taught_by == {"necto"}, "an export needs the licence"


def test_a_player_with_no_probabilities_is_refused(cli, run):
    assert "no action probabilities" in cli("distill", "chaser", "--out", run, code=2).err
    assert not run.exists()


@pytest.mark.cuda
@pytest.mark.parametrize("graphs", [[], ["--set", "ppo.cuda_graphs=false"]])
def test_distilling_and_teachers_on_cuda(cli, run, expert, graphs):
    cli("distill", "expert", "--out", run, "--steps", 16_000, "--set", "ppo.device=cuda", *graphs)
    cli("train", "--out", run, "--steps", 17_000)
    cli("train", "--out", run, "--steps", 18_000)
    assert accuracy(run) > 0.95


@pytest.mark.parametrize(("delay", "ticks_seen"), [(1, 10), (7, 16), (8, 16)])
def test_a_slow_teacher_sees_the_state_that_it_would_have_answered(delay, ticks_seen):
    student, seen = RocketLeague(RocketSettings(action_delay=delay)), []

    def actor(observations):
        seen.append(observations.copy())
        return np.zeros((len(observations), 90), np.float32)

    network = SimpleNamespace(outputs=actor)
    slow = PolicyPlayer(network, RocketLeague(RocketSettings(action_delay=7)), 0.0, 0)
    teacher, seat, boost = Teacher(slow, student), np.array([0]), np.array([18])
    matches, twin = (student.full_games("1v1", 1, seed=0) for _ in range(2))
    for _ in range(3):
        teacher.probabilities(matches, seat)
        student.control(matches, seat, boost)
        matches.step(8)
    student.control(twin, seat, boost)
    twin.step(ticks_seen)
    assert seen[-1] == approx(student.observe(twin)[seat], abs=1e-6)
    assert seen[-1] != approx(seen[-2], abs=1e-3)
