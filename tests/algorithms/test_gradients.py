"""An update, against plain autograd and PyTorch's own optimisers."""

import copy

import numpy as np
import pytest
import torch
from torch import distributions, nn

from scrim.algorithms.ppo import PPO
from scrim.algorithms.settings import PPOSettings
from scrim.games.spaces import ActionSpace, Mirror, ObservationSpace, Reflection
from scrim.metrics import MetricsAccumulator
from scrim.models import actor_critic
from scrim.models.actor_critic import ModelSpec
from scrim.models.settings import PolicySettings
from scrim.rollouts.segment import Segment

STEPS, RATE = 96, 1e-3
VECTOR, IMAGE = {"observation": (7,)}, {"observation": (8, 6, 3)}
ENTITIES = {"self": (3,), "entities": (4, 5), "present": (4,)}
NETWORKS = {
    "mlp": (VECTOR, {}),
    "mirrored": (VECTOR, {}),
    "shared": (VECTOR, {"trunk": [12], "shared": True, "layer_norm": True, "activation": "gelu"}),
    "conv": (IMAGE, {"network": "conv", "conv": {"channels": [4, 6], "strides": [2, 1]}}),
    "attention": (ENTITIES, {"network": "attention", "attention": {"width": 8}}),
    "own": (IMAGE, {"network": "mine:Odd"}),
}
HEADS = {"discrete": 5, "multi_discrete": [3, 2], "continuous": {"floats": 2}}
EACH_KIND = list(zip(NETWORKS, [*HEADS] * 2, strict=True))


class Odd(nn.Module):
    """Its weights and gradients lie in memory in every way that a user's might."""

    def __init__(self, shapes):
        super().__init__()
        self.plain = nn.Conv2d(3, 4, 3)
        self.channels_last = nn.Conv2d(4, 4, 3).to(memory_format=torch.channels_last)
        self.transposed = nn.Parameter(torch.randn(6, 32).T / 4)
        self.twins = nn.ParameterList([torch.randn(6), torch.randn(6)])  # one gradient for both
        self.scalar = nn.Parameter(torch.tensor(0.5))
        self.unused = nn.Parameter(torch.ones(3))
        self.fixed = nn.Parameter(torch.ones(6), requires_grad=False)

    def forward(self, parts):
        x = self.plain(parts["observation"].permute(0, 3, 1, 2)).tanh().contiguous()
        x = self.channels_last(x).flatten(1) @ self.transposed
        return x * self.scalar * self.fixed + (self.twins[0] + self.twins[1])


def spec_of(network, head):
    shapes, policy = NETWORKS[network]
    actions, mirror = ActionSpace.of(HEADS[head]), None
    if network == "mirrored":
        outputs = Reflection.of([1, 0], size=actions.outputs)
        mirror = Mirror(inputs=Reflection.of(signs=[-1, -1], size=7), outputs=outputs, side=0)
    return ModelSpec(
        settings=PolicySettings(actor=[16, 8], critic=[16, 8], **policy),
        observation_space=ObservationSpace(shapes=shapes, mirror=mirror),
        actions=actions,
    )


def distribution(actor, observations):
    outputs, actions = actor(observations), actor.model_spec.actions
    if actions.floats:
        mean, log_deviation = actor.head.parameters(outputs)
        return distributions.Independent(distributions.Normal(mean, log_deviation.exp()), 1)
    axes = [axis.T for axis in outputs.split(actions.choices, dim=1)]
    logits = nn.utils.rnn.pad_sequence(axes, padding_value=-1e9).permute(2, 1, 0)
    axes = distributions.Categorical(logits=logits if actions.shape else logits[:, 0])
    return distributions.Independent(axes, len(actions.shape))


def one_step_episodes(actor):
    observations = torch.randn(STEPS, actor.model_spec.observation_space.size)
    with torch.no_grad():
        actions = (policy := distribution(actor, observations)).sample()
        log_probs = policy.log_prob(actions) + torch.randn(STEPS) / 5  # so that some are clipped
    rewards, every = torch.randn(STEPS), np.ones((1, STEPS), bool)
    arrays = [t.numpy() for t in (observations, actions, log_probs, rewards, rewards)]
    return Segment(0, every, every, ~every, *arrays, arrays[0][:0], MetricsAccumulator())


def plain_update(actor, critic, segment, optimiser):
    names = ("observations", "actions", "log_probs", "rewards")
    seen, actions, old, rewards = (torch.from_numpy(getattr(segment, name)) for name in names)
    with torch.no_grad():
        advantages = rewards - critic(seen)[:, 0]
        advantages = (advantages - advantages.mean()) / advantages.std(correction=0)
    own = [w for w in critic.parameters() if w not in set(actor.parameters())]
    groups = [[w for w in group if w.requires_grad] for group in (actor.parameters(), own)]
    matrices = [w for group in groups for w in group[:-2] if w.ndim == 2 and optimiser == "muon"]
    rest = [w for group in groups for w in group if w not in set(matrices)]
    optimisers = [torch.optim.Adam(rest, RATE, foreach=False)]
    if matrices:
        options = {"weight_decay": 0, "momentum": 0.9, "adjust_lr_fn": "match_rms_adamw"}
        optimisers.append(torch.optim.Muon(matrices, RATE, **options))
    for _ in range(3):
        policy = distribution(actor, seen)
        ratio = (policy.log_prob(actions) - old).exp()
        gain = torch.minimum(ratio * advantages, ratio.clamp(0.8, 1.2) * advantages)
        loss = (critic(seen)[:, 0] - rewards).square() - gain - 0.01 * policy.entropy()
        loss.mean().backward()
        for group in groups:
            nn.utils.clip_grad_norm_(group, 0.5)
        for each in optimisers:
            each.step()
            each.zero_grad()


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=pytest.mark.cuda)])
@pytest.mark.parametrize("optimiser", ["adam", "muon"])
@pytest.mark.parametrize("head", HEADS)
@pytest.mark.parametrize("network", NETWORKS)
def test_every_weight_follows_its_gradient(network, head, optimiser, device, monkeypatch):
    monkeypatch.setattr(torch.backends.cudnn, "allow_tf32", False)
    monkeypatch.setattr(actor_critic, "load", lambda reference: Odd)
    torch.manual_seed(0)
    spec = spec_of(network, head)
    fixed = {"precision": "float32", "scale_rewards": False, "epochs": 3, "slice_steps": 40}
    rates = {"actor_lr": RATE, "critic_lr": RATE}
    ppo = PPO(spec, PPOSettings(optimiser=optimiser, device=device, **fixed, **rates), 15, seed=0)
    plain = nn.ModuleList(spec.networks(seed=0))
    before, segment = copy.deepcopy(plain.state_dict()), one_step_episodes(plain[0])
    ppo.update([segment], 0)
    monkeypatch.setattr("scrim.hardware.dense.RECENT_AMD", False)
    monkeypatch.setattr(torch, "bfloat16", torch.float32)  # PyTorch's Muon rounds to it
    monkeypatch.setattr(torch.Tensor, "bfloat16", torch.clone)
    plain_update(*plain, segment, optimiser)
    ours = nn.ModuleList([ppo.actor, ppo.critic]).state_dict()
    for name, expected in plain.state_dict().items():
        error, step = (ours[name].cpu() - expected).norm(), (expected - before[name]).norm()
        assert error <= 0.05 * step + 1e-6, name
