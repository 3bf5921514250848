"""Policies to export."""

from pathlib import Path

import torch

from scrim.games.registry import game_settings, open_game
from scrim.models.actor_critic import Actor, ModelSpec
from scrim.models.policy import Policy
from scrim.models.settings import PolicySettings


def saved_policy(game=None, **settings):
    """Writes policy.safetensors. It has strong preferences, and no weight at its starting value."""
    game = game_settings(game or {})
    settings = PolicySettings(**{"actor": [16, 16]} | settings)
    torch.manual_seed(0)
    actor = Actor(ModelSpec.of(settings, open_game(game)))
    for weights in actor.state_dict().values():
        if weights.is_floating_point():
            weights += 0.3 * torch.rand_like(weights) * (weights.ndim == 1)
    actor.output.weight.data *= 8
    policy = Policy(game, settings, actor, 1234)
    policy.bundle().save(Path("policy.safetensors"), "policy")
    return policy


def export(cli, to, out, *flags, code=0):
    return cli("export", "policy.safetensors", "--to", to, "--out", out, *flags, code=code)
