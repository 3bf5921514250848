"""With fake tensors on the meta device, which refuse a tensor from the host and any read back."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from torch._subclasses.fake_tensor import FakeTensor, FakeTensorMode

from scrim.algorithms import ppo
from scrim.algorithms.device import DTYPES, Device
from scrim.algorithms.settings import PPOSettings
from scrim.games.rocket.bots.networks import NETWORKS as BOTS
from scrim.games.rocket.game import RocketLeague
from scrim.games.rocket.settings import RocketSettings
from scrim.games.spaces import MASK
from scrim.metrics import MetricsAccumulator
from scrim.models import actor_critic
from scrim.players.resolve import resolve_player
from scrim.rollouts.segment import Segment
from scrim.workers.inference.server import InferenceServer
from tests.algorithms.test_gradients import EACH_KIND, Odd, spec_of

LENGTH, SEATS = 3, 24
SETTINGS = {"device": "cpu", "precision": "float32", "threads": 1, "optimiser": "muon"}
SETTINGS |= {"normalise_by_state": True, "average_steps": 100}
SETTINGS |= {"keep_share": 0.9, "weight_decay": 0.1, "teachers": {"teacher": 1}}


@pytest.fixture
def reads(monkeypatch):
    """Puts learners on the meta device. The list gets each call of `tolist`."""
    reads, start = [], Device.__init__

    def on_meta(self, settings):
        start(self, settings)
        self.torch, self._in_blocks = torch.device("meta"), False

    def upload(self, parts):
        array = np.concatenate(parts)
        return torch.empty(array.shape, dtype=DTYPES[array.dtype.kind], device="meta")

    def fused_adam(*lists, lr, found_inf, **_):  # it has no kernel there
        assert all(x.device.type == "meta" for own in [*lists, [lr, found_inf]] for x in own)

    monkeypatch.setattr(torch, "_fused_adam_", fused_adam)
    monkeypatch.setattr(Device, "__init__", on_meta)
    monkeypatch.setattr(Device, "_upload_joined", upload)
    monkeypatch.setattr(FakeTensor, "tolist", lambda x: reads.append(x) or [0.0] * len(x))
    monkeypatch.setattr(ppo.PPO, "_renormalise", lambda *_: None)  # its statistics are the host's
    monkeypatch.setattr(actor_critic, "load", lambda reference: Odd)
    return reads


def fake_tensors():
    return FakeTensorMode(allow_non_fake_inputs=True)


def stale_segment(spec):
    steps, every = LENGTH * SEATS, np.ones((LENGTH, SEATS), bool)
    seen = np.ones((steps, spec.observation_space.size), spec.observation_space.dtype)
    actions, floats = (
        np.zeros((steps, *spec.actions.shape), spec.actions.dtype),
        np.ones(steps, "f"),
    )
    arrays = seen, actions, floats, floats, floats, seen[:SEATS]
    probs = np.ones((steps, spec.actions.outputs), "f")
    segment = Segment(-2, every, ~every, ~every, *arrays, MetricsAccumulator(), serial=0)
    return replace(segment, has_teacher=every.ravel(), teacher_probs=probs)


def play_and_learn(spec, updates=1):
    learner, segment = ppo.PPO(spec, PPOSettings(**SETTINGS), 15, seed=0), stale_segment(spec)
    server = InferenceServer({"bot": learner.actor}, None, learner.device, 1, 64)
    noise = spec.actions.noise(segment.steps, np.random.default_rng(0))
    with fake_tensors():
        with torch.no_grad():
            inputs = map(learner.device.upload, (segment.observations, noise))
            answer = server._learners["bot"](*inputs)
        assert (answer.device.type, len(answer)) == ("meta", segment.steps)
        for update in range(updates):
            metrics = learner.update([replace(segment, serial=update * SEATS)], 0)
    assert {"teacher_kl", "actor_gradient_norm", "actor_gradient_signal"} <= metrics.keys()


@pytest.mark.parametrize(("network", "head"), EACH_KIND)
def test_inference_and_an_update_stay_on_the_device_but_for_the_metrics(network, head, reads):
    play_and_learn(spec_of(network, head))
    assert len(reads) == 1


def test_so_do_masks_pixels_normalisers_the_critics_extras_and_steps_that_waited(reads):
    spec = spec_of("mlp", "discrete")
    shapes = {"observation": (7,), "critic/more": (2,), MASK: (5,)}
    space = spec.observation_space.model_copy(update={"shapes": shapes, "pixels": True})
    settings = spec.settings.model_copy(update={"normalise_observations": True, "absent_value": 1})
    play_and_learn(spec.model_copy(update={"observation_space": space, "settings": settings}), 2)
    assert len(reads) == 2


@pytest.mark.parametrize(
    ("fault", "error"),
    [
        (lambda ratio: ratio * torch.ones(len(ratio)), "device"),
        (lambda ratio: ratio / float(ratio.detach().max()), "_local_scalar_dense"),
    ],
)
def test_a_tensor_of_the_hosts_or_a_read_back_would_be_noticed(reads, monkeypatch, fault, error):
    monkeypatch.setattr(ppo.losses, "clipped_surrogate", lambda ratio, *_: fault(ratio))
    with pytest.raises(RuntimeError, match=error):
        play_and_learn(spec_of("mlp", "discrete"))


@pytest.mark.parametrize("name", BOTS)
def test_the_communitys_bots_stay_on_the_device(name, shared):
    game, file = (
        RocketLeague(RocketSettings()),
        shared / "opponents" / f"{name.lower()}.safetensors",
    )
    bot = resolve_player(f"{name.lower()}:{file}").player(game, 0.0, seed=0)
    inputs = bot.inputs(game.episodes("2v2", 2, 0, 0).state, np.arange(8))
    network = bot.network_on("meta")
    with fake_tensors():
        assert network(torch.empty(inputs.shape, device="meta")).device.type == "meta"
