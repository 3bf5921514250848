"""Gives a policy file a second critic, for search, which predicts goals alone.

A search adds up no shaped rewards, so a critic that expects them misleads it. This one begins as
the training critic, and is fitted to the policy's own best play by TD(λ), as the rate falls to 0.
A search takes the difference of the two sides' values, so that is what is fitted. Each side can
then spend its weights on its own car, which it sees best.
"""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch

import scrim
from scrim.algorithms.device import Device
from scrim.algorithms.gae import gae
from scrim.algorithms.optimisers import Optimiser
from scrim.algorithms.settings import PPOSettings
from scrim.games.registry import open_game
from scrim.models.weights import weights_of
from scrim.players.critic import Critic
from scrim.players.loaded import SHIPPED

MATCHES, DECISIONS, MINIBATCH = 256, 256, 2048
GAMMA, LAMBDA, RATE = 0.995, 0.85, 7e-4
SAMPLED = 0.1  # of the actions, so that it also knows the states that a search tries
ALONE = 0.05  # the weight of the two values' sum, which would otherwise drift
GOAL = 20.0  # as a reward: starter's 10, won by one side and lost by the other


def play(policy, game, matches, rng):
    """Observations (T + 1, matches, 2, size); and blue's goals, ends and cuts, (T, matches)."""
    seen, results, seats = [], [], np.arange(2 * MATCHES)
    for _ in range(DECISIONS):
        seen.append(game.observe(matches).copy())
        outputs = policy.actor.outputs(seen[-1])
        noise = rng.gumbel(size=outputs.shape) * (rng.random((len(seats), 1)) < SAMPLED)
        game.control(matches, seats, game.actions.highest(outputs + noise))
        matches.step(game.tick_skip)
        dones = matches.check_done()
        results.append([dones.score @ [1, -1], dones.terminated, dones.truncated | dones.broken])
        if dones.over.any():
            matches.reset(dones.over, policy.steps)
    seen = np.reshape([*seen, game.observe(matches)], (DECISIONS + 1, MATCHES, 2, -1))
    return torch.from_numpy(seen), *torch.tensor(np.array(results), dtype=torch.float32).unbind(1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path, nargs="?", default=SHIPPED["ace"], help="of a 1v1 bot")
    parser.add_argument("--steps", type=float, default=20e6)
    arguments = parser.parse_args()

    policy, rng = scrim.load_policy(arguments.file), np.random.default_rng(0)
    critic = Critic.of(policy, for_search=True)
    game, network = open_game(policy.critics_game.model_copy(update={"drills": {}})), critic.network
    matches = game.episodes("1v1", MATCHES, 0, policy.steps)
    weights = list(network.parameters())
    optimiser = Optimiser(weights, "muon", Device(PPOSettings(device="cpu")))
    rounds = max(round(arguments.steps / (2 * MATCHES * DECISIONS)), 1)
    for number in range(rounds):
        seen, goals, ended, cut = play(policy, game, matches, rng)
        with torch.no_grad():
            values = torch.stack([network(own.flatten(0, 1)).view(-1, 2) for own in seen])
        values = (values[..., 0] - values[..., 1]) / 2
        deltas = goals * GOAL / critic.unit + GAMMA * (1 - ended) * values[1:] - values[:-1]
        targets = (values[:-1] + gae(deltas * (1 - cut), ended + cut == 0, GAMMA, LAMBDA)).flatten()
        rate, seen = torch.tensor(RATE * (1 - number / rounds)), seen.flatten(0, 1)
        for rows in torch.randperm(len(targets)).split(MINIBATCH):
            blue, orange = network(seen[rows].flatten(0, 1)).view(-1, 2).T
            errors = (blue - orange) / 2 - targets[rows]
            network.zero_grad(set_to_none=False)
            (errors.square() + ALONE * ((blue + orange) / 2).square()).mean().backward()
            optimiser.step(rate, torch.tensor(True))
        print(f"{number + 1} of {rounds}: mean squared TD error {deltas.square().mean():.3f}")
    policy = replace(policy, critic=replace(policy.critic, for_search=weights_of(network)))
    policy.bundle().save(arguments.file, "policy")


if __name__ == "__main__":
    main()
