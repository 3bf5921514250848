import copy
from dataclasses import replace

import numpy as np
import pytest
import torch
from pytest import approx
from torch.nn.utils import parameters_to_vector

from scrim.algorithms.batch import decouple, make_batch
from scrim.algorithms.distillation import Distillation
from scrim.algorithms.ppo import PPO
from scrim.algorithms.settings import PPOSettings
from scrim.errors import UserError
from scrim.models.weights import load_weights, weights_of
from scrim.storage.bundle import Bundle, prefixed
from tests.toy import Toy, mixed_endings, toy_collector, toy_learner, watch_minibatches

CUDA = pytest.mark.cuda
FOLLOW_THE_CUE = Toy(lambda matches: matches.actions == matches.answered, sight=(0, 0, 0, 1))


def train(learner, game, ending, updates):
    actor = copy.deepcopy(learner.actor).cpu()
    collector = toy_collector(game, ending, actor)
    for _ in range(updates):
        segment = replace(collector.collect(0)["bot"], version=learner.updates)
        metrics = learner.update([segment], 0)
        load_weights(actor, weights_of(learner.actor))
    return segment, metrics


def some_segment():
    """That none follows."""
    return replace(toy_collector(FOLLOW_THE_CUE, mixed_endings).collect(0)["bot"], serial=None)


def flat(network):
    return parameters_to_vector(network.parameters()).detach().cpu()


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"normalise": True, "reuse": 2, "threads": 2},
        {"precision": "bf16"},
        {"precision": "auto"},
        {"keep_share": 0.4},
        pytest.param({"device": "cuda", "normalise": True, "reuse": 2}, marks=CUDA),
        pytest.param({"device": "cuda", "precision": "bf16"}, marks=CUDA),
    ],
)
def test_it_learns_to_follow_a_cue(settings):
    learner = toy_learner(gamma=0, actor_lr=0.01, critic_lr=0.01, epochs=4, **settings)
    segment, _ = train(learner, FOLLOW_THE_CUE, mixed_endings, updates=60)
    assert segment.rewards.mean() > 0.95


@pytest.mark.parametrize(("kind", "value"), [("cut", 1 / (1 - 0.9)), ("end", 1)])
def test_the_value_of_a_reward_of_one_a_step(kind, value):
    learner = toy_learner(critic_lr=0.05, scale_rewards=False, epochs=8, max_gradient_norm=0)
    train(learner, Toy(lambda matches: 1, sight=(0, 0, 0, 0)), lambda serial, age: kind, 100)
    assert learner.critic(torch.zeros(1, 4)).item() == approx(value, rel=0.03)


def batch_of(segment, learner):
    return make_batch([segment], segment.rewards, learner.critic, learner.device, 0.9, 0.9)


def gradient_with(**settings):
    learner = toy_learner(**settings)
    device, data = learner.device, batch_of(some_segment(), learner)
    deviation, mean = torch.std_mean(data.advantages)
    coefficients = torch.tensor([len(data), mean, deviation, 0.2, 0.01, 0, 1], device=device.torch)
    rows = torch.arange(len(data), device=device.torch)
    found = learner.descent.gradients(data, rows, coefficients, frozen=False)
    return found[0].cpu()


@pytest.mark.parametrize(
    "settings",
    [
        {"slice_steps": 1},
        {"slice_steps": 100},
        {"slice_steps": 37, "threads": 2},
        pytest.param({"slice_steps": 100, "device": "cuda"}, marks=CUDA),
    ],
)
def test_the_gradient_does_not_depend_on_the_slicing(settings):
    whole = gradient_with(slice_steps=10_000)
    torch.testing.assert_close(gradient_with(**settings), whole, atol=1e-5, rtol=1e-4)
    assert whole.abs().max() > 0.1


@pytest.fixture
def batches(monkeypatch):
    """The rows of each gradient step."""
    return watch_minibatches(monkeypatch)


def test_an_epoch_sees_every_step_once(batches):
    toy_learner(epochs=2, batch_steps=90).update([some_segment()], 0)
    first, second = np.concatenate(batches[:3]), np.concatenate(batches[3:])
    assert sorted(first) == sorted(second) == list(range(256))
    assert first.tolist() != second.tolist()


def test_reuse_trains_on_the_last_few_iterations_too(batches):
    train(toy_learner(reuse=2, lookahead=0), FOLLOW_THE_CUE, mixed_endings, updates=4)
    assert list(map(len, batches)) == [256, 512, 768, 768]


@pytest.mark.parametrize(("lag", "epochs", "clipped"), [(1, 1, 1), (2, 1, 0), (1, 2, 0), (0, 2, 1)])
def test_stale_steps_are_clipped_from_the_policy_as_it_is_now(lag, epochs, clipped):
    segment = some_segment()
    stale = replace(segment, version=-lag, log_probs=segment.log_probs - 0.4)
    assert toy_learner(epochs=epochs).update([stale], 0)["clip_share"] == clipped


def test_stale_steps_are_weighed_by_a_bounded_ratio():
    learner, segment = toy_learner(), some_segment()
    data = batch_of(segment, learner)
    data.log_probs[:3] -= torch.tensor([0.5, 1.5, 9]).log()
    decouple(data, learner.actor, learner.device)
    assert data.importance[:4].tolist() == approx([0.5, 1.5, 2, 1])


def test_one_gradient_step_on_stale_steps_needs_no_pass_of_its_own():
    segment, found = some_segment(), []
    noise = np.random.default_rng(0).normal(size=segment.steps).astype(np.float32)
    for reuse in (0, 1):  # with it, steps are decoupled beforehand
        learner = toy_learner(reuse=reuse, max_gradient_norm=0)
        learner.update([replace(segment, version=-2, log_probs=segment.log_probs + noise)], 0)
        found.append([weight.grad for weight in learner.actor.parameters()])
    torch.testing.assert_close(*found)


def test_a_frozen_policy_waits_while_the_critic_learns():
    learner = toy_learner(freeze_policy=2)
    updates = [learner.update([some_segment()], 0) for _ in range(3)]
    assert [metrics["actor_update_size"] > 0 for metrics in updates] == [False, False, True]
    assert all(metrics["critic_update_size"] > 0 for metrics in updates)


def test_each_network_moves_at_its_own_scheduled_rate():
    learner = toy_learner(actor_lr=[[0, 0.1], [100, 0]], critic_lr=0.001)
    actor, critic = flat(learner.actor), flat(learner.critic)
    learner.update([some_segment()], steps=90)
    # Adam's first step is its learning rate.
    assert (flat(learner.actor) - actor).abs().max() == approx(0.01, rel=0.01)
    assert (flat(learner.critic) - critic).abs().max() == approx(0.001, rel=0.01)


def test_gradients_are_clipped():
    learner = toy_learner(max_gradient_norm=0.001)
    learner.update([some_segment()], 0)
    gradient = parameters_to_vector(weight.grad for weight in learner.critic.parameters())
    assert gradient.norm() == approx(0.001, rel=0.01)


def test_rewards_are_scaled_by_the_deviation_of_returns():
    segment = some_segment()
    assert toy_learner().update([segment], 0)["reward_scale"] == approx(1 / segment.returns.std())


def test_a_loss_that_is_not_finite_skips_the_update():
    learner, segment = toy_learner(reuse=1), some_segment()
    before = flat(learner.critic)
    poisoned = replace(segment, rewards=segment.rewards * np.nan, returns=segment.returns * np.nan)
    assert learner.update([poisoned], 0)["skipped_batches"] == 1
    assert torch.equal(flat(learner.critic), before)
    assert learner.update([segment], 0)["skipped_batches"] == 0


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=CUDA)])
def test_a_restored_learner_makes_the_same_next_update(device):
    original = toy_learner(normalise=True, batch_steps=64, lookahead=0, device=device)
    segment, _ = train(original, FOLLOW_THE_CUE, mixed_endings, updates=3)
    saved = original.bundle()
    saved.arrays |= prefixed("actor", weights_of(original.actor))
    restored = toy_learner(normalise=True, batch_steps=64, lookahead=0)
    restored.restore(Bundle.decode(saved.encode()))
    for learner in (original, restored):
        learner.update([segment], 0)
    torch.testing.assert_close(weights_of(restored.actor), weights_of(original.actor))
    torch.testing.assert_close(weights_of(restored.critic), weights_of(original.critic))


def test_asking_for_cuda_without_it_is_refused(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    with pytest.raises(UserError, match="finds no CUDA device"):
        toy_learner(device="cuda")


def test_in_bf16_the_outputs_are_not_rounded():
    learner = toy_learner(precision="bf16")
    with torch.no_grad():
        learner.actor.output.bias += 20.03  # between two numbers of bfloat16
    seen = torch.from_numpy(some_segment().observations[:45])
    torch.testing.assert_close(
        learner.device.run(learner.actor, seen), learner.actor(seen), atol=0.005, rtol=0
    )


def test_training_the_critic_alone_does_not_use_up_a_freeze():
    student = Distillation.continuing(toy_learner(freeze_policy=1))
    assert student.update([some_segment()], 0)["critic_update_size"] > 0
    learner = PPO.continuing(student)
    moved = [learner.update([some_segment()], 0)["actor_update_size"] > 0 for _ in range(2)]
    assert moved == [False, True]


def test_a_resumed_student_keeps_the_mean_of_its_long_run():
    plain, moved = some_segment(), []
    probs = np.tile(np.float32([0, 1]), (plain.steps, 1))
    taught = replace(plain, has_teacher=np.ones(plain.steps, bool), teacher_probs=probs)
    for updates in (0, 10_000):
        stopped = toy_learner()
        stopped.updates = updates
        student = Distillation.continuing(stopped)
        student.update([taught], 0)
        moved.append((flat(student.actor) - flat(stopped.actor)).norm())
    assert 0 < moved[1] < moved[0] / 100


@pytest.mark.parametrize("asked_at_first", [True, False])
def test_teachers_count_beside_reused_steps_from_a_freeze(asked_at_first):
    learner, plain = toy_learner(freeze_policy=1, reuse=1, teachers={"t": 5}), some_segment()
    probs = np.tile(np.float32([0, 1]), (plain.steps, 1))
    taught = replace(plain, has_teacher=np.ones(plain.steps, bool), teacher_probs=probs)
    learner.update([taught if asked_at_first else plain], 0)
    assert learner.update([taught], 0)["teacher_kl"] == approx(np.log(2), abs=0.01)


def test_running_out_of_memory_halves_the_slice_and_changes_nothing_else(monkeypatch):
    roomy, cramped, said = toy_learner(), toy_learner(), []
    cramped.device.warn, run = said.append, cramped.device.run

    def run_in_little_memory(network, observations, *more):
        if len(observations) > 50:
            raise torch.OutOfMemoryError
        return run(network, observations, *more)

    monkeypatch.setattr(cramped.device, "run", run_in_little_memory)
    segment = some_segment()
    losses = [learner.update([segment], 0)["value_loss"] for learner in (roomy, cramped)]
    assert losses[0] == approx(losses[1], rel=1e-5)
    assert 25 <= cramped.device.slice_steps <= 50
    assert said[-1].endswith(f"Slices are now {cramped.device.slice_steps} steps.")


def test_the_memory_of_a_step_grows_with_the_network():
    # Inputs for each of two networks, and each one's 16 activations at least.
    assert 2 * (4 + 16) * 4 <= toy_learner().model.activation_bytes() <= 6 * (4 + 16) * 4


@CUDA
@pytest.mark.parametrize("optimiser", ["adam", "muon"])
def test_cuda_graphs_make_the_updates_that_the_cpu_makes(optimiser):
    settings = {"optimiser": optimiser, "batch_steps": 50, "slice_steps": 30, "epochs": 2}
    cpu, cuda = toy_learner(**settings), toy_learner(device="cuda", cuda_graphs=True, **settings)
    segment = some_segment()
    poisoned = replace(segment, rewards=segment.rewards * np.nan)
    for given in (segment, segment, poisoned, segment):
        ours, theirs = (learner.update([given], 0) for learner in (cpu, cuda))
        assert ours["skipped_batches"] == theirs["skipped_batches"]
    assert theirs["value_loss"] == approx(ours["value_loss"], rel=1e-3)
    torch.testing.assert_close(flat(cuda.actor), flat(cpu.actor), atol=2e-4, rtol=0)


@CUDA
@pytest.mark.parametrize("settings", [{}, {"keep_share": 0.5, "normalise_by_state": True}])
def test_an_update_reads_back_from_the_gpu_only_once(settings):
    learner = toy_learner(device="cuda", cuda_graphs=True, batch_steps=64, **settings)
    segment, _ = train(learner, FOLLOW_THE_CUE, mixed_endings, updates=3)
    torch.cuda.set_sync_debug_mode("warn")
    try:
        with pytest.warns(UserWarning, match="synchronizing") as waits:
            learner.update([segment], 0)
    finally:
        torch.cuda.set_sync_debug_mode("default")
    assert len(waits) == 1


def test_the_batch_and_lambda_follow_their_schedules():
    segment = some_segment()
    schedules = {"batch_steps": [[0, 16], [100, 64]], "gae_lambda": [[0, 0.5], [100, 1]]}
    for steps, plain in ((0, (16, 0.5)), (100, (64, 1))):
        scheduled, fixed = (
            toy_learner(**schedules),
            toy_learner(**dict(zip(schedules, plain, strict=True))),
        )
        scheduled.update([segment], steps)
        fixed.update([segment], steps)
        assert torch.equal(flat(scheduled.actor), flat(fixed.actor))


def test_the_value_weight_scales_the_critics_gradient_alone():
    segment = some_segment()
    once, thrice = (toy_learner(value_weight=w).update([segment], 0) for w in (1, 3))
    assert thrice["critic_gradient_norm"] == approx(3 * once["critic_gradient_norm"])
    assert thrice["actor_gradient_norm"] == approx(once["actor_gradient_norm"])


def test_new_settings_take_hold_at_the_next_update():
    learner, segment = toy_learner(), some_segment()
    assert learner.update([segment], 0)["actor_update_size"] > 0
    learner.configure(PPOSettings(actor_lr=0))
    assert learner.update([segment], 0)["actor_update_size"] == 0


@pytest.mark.parametrize("optimiser", ["muon", "adam"])
def test_weight_decay_shrinks_the_hidden_matrices_alone(optimiser):
    segment, before = some_segment(), weights_of(toy_learner().actor)
    plain, decayed = (
        toy_learner(optimiser=optimiser, actor_lr=0.1, weight_decay=decay) for decay in (0, 0.5)
    )
    for learner in (plain, decayed):
        learner.update([segment], 0)
    for name, weight in weights_of(decayed.actor).items():
        shrunk = 0.1 * 0.5 * before[name] * (name == "hidden.linears.0.weight")
        assert weights_of(plain.actor)[name] - weight == approx(shrunk, abs=1e-6)
