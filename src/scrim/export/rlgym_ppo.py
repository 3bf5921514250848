"""A policy as a checkpoint that rlgym-ppo resumes from."""

import io
import json
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import nn

from scrim.algorithms.optimisers import MOMENTS
from scrim.arrays import Array
from scrim.errors import UserError
from scrim.games.spaces import MASK
from scrim.models.actor_critic import INPUT_LIMIT, ActorCritic, Network
from scrim.models.policy import TRAINING, Policy
from scrim.models.weights import load_weights
from scrim.runs.inheritance import age_of
from scrim.storage.bundle import Bundle
from scrim.storage.files import UNFINISHED, write_failure

ITS_AXES = (3, 3, 3, 3, 3, 2, 2, 2)  # the only multi-discrete actions that it has
RETURNS_SHARE = 150 / 50_000  # of an update's returns that it takes into its statistics


def to_rlgym_ppo(policy: Policy, saved: Bundle, out: Path) -> tuple[float, list[str]]:
    """`saved` is the policy's checkpoint, if it has one, and else its own file.

    Gives the largest difference between the two policies' probabilities, and what to tell the user.
    """
    _require_plain(policy)
    model = ActorCritic(*policy.actor.model_spec.networks(seed=0))
    load_weights(model.actor, saved.under("actor"))
    if has_critic := bool(saved.under("critic")) and not saved.metadata["game"].get(
        "critic_extras"
    ):
        load_weights(model.critic, saved.under("critic"))
    files: dict[str, Any] = {}
    stacks = {}
    for name, stem in (("actor", "PPO_POLICY"), ("critic", "PPO_VALUE_NET")):
        linears = _linears(getattr(model, name))
        moments = saved.under(f"adam/{name}") if has_critic else {}
        stacks[name] = stack = _stack(linears)
        files[f"{stem}.pt"] = stack.state_dict(prefix="model.")
        files[f"{stem}_OPTIMIZER.pt"] = _optimiser(model.trained[name], linears, moments)
    _write(out, files, _book_keeping(model, saved))
    arguments = {
        "checkpoint_load_folder": out.as_posix(),
        "policy_layer_sizes": [*policy.settings.trunk, *policy.settings.actor],
        "critic_layer_sizes": [*policy.settings.trunk, *policy.settings.critic],
        "standardize_obs": policy.settings.normalise_observations,
    }
    config = saved.metadata.get("config") or saved.metadata.get(TRAINING, {}).get("config")
    if has_critic and config and not config["ppo"]["scale_rewards"]:
        arguments["standardize_returns"] = False
    space = policy.actor.model_spec.observation_space
    lines = [f"Give rlgym-ppo's Learner an environment with the same {space.size} inputs, and:"]
    lines += [f"  {key}={value!r}," for key, value in arguments.items()]
    if not has_critic:
        lines.append("Its critic is new: this file has none, or one with extras that cannot go.")
    return _gap(model, stacks["actor"]), lines


def _require_plain(policy: Policy) -> None:
    settings, spec = policy.settings, policy.actor.model_spec
    space, choices = spec.observation_space, spec.actions.choices
    scaling = policy.actor.trunk.normaliser
    unlike = {
        f'policy.network = "{settings.network}"': settings.network != "mlp",
        f'policy.activation = "{settings.activation}"': settings.activation != "relu",
        "layer norm": settings.layer_norm,
        "policy.absent_value": settings.absent_value is not None,
        "no hidden layer": not (settings.trunk or (settings.actor and settings.critic)),
        "a scale of its own for each input": scaling is not None
        and any(not torch.allclose(a, a[0]) for a in (scaling.mean, scaling.deviation)),
        "a mirrored observation": space.mirror is not None,
        "images for inputs": space.pixels,
        "an action mask": MASK in space.shapes,
        "continuous actions": not choices,
        f"actions on the axes {choices}": len(choices) > 1 and choices != ITS_AXES,
    }
    if found := [what for what, has in unlike.items() if has]:
        raise UserError(
            f"rlgym-ppo cannot run a policy with {', '.join(found)}. It has plain ReLU layers "
            "only. `scrim distill` can teach such a network from this one."
        )


def _linears(network: Network) -> list[Any]:
    """A shared trunk becomes the first layers of both networks."""
    return [*network.trunk.hidden.linears, *network.hidden.linears, network.output]


def _stack(linears: list[nn.Linear]) -> nn.Sequential:
    stack = nn.Sequential()
    for ours in linears:
        theirs = nn.Linear(ours.in_features, ours.out_features)
        theirs.load_state_dict(ours.state_dict())
        stack.extend([theirs, nn.ReLU()])
    return nn.Sequential(*list(stack)[:-1])


def _optimiser(
    trained: list[torch.Tensor], linears: list[nn.Linear], moments: Mapping[str, Array]
) -> dict[str, Any]:
    """A weight with none of Adam's moments, as under Muon, starts anew."""
    weights = [weight for linear in linears for weight in (linear.weight, linear.bias)]
    optimiser = torch.optim.Adam(weights)  # rlgym-ppo sets its own learning rate
    for index, weight in enumerate(trained):
        if all(f"{index}/{key}" in moments for key in MOMENTS):
            optimiser.state[weight] = {k: torch.tensor(moments[f"{index}/{k}"]) for k in MOMENTS}
    return optimiser.state_dict()


def _book_keeping(model: ActorCritic, saved: Bundle) -> dict[str, Any]:
    steps = age_of(saved)
    returns = saved.under("returns") or {"count": np.zeros(1)}
    notes = {
        "cumulative_timesteps": steps,
        "cumulative_model_updates": int(saved.arrays.get("adam/critic/1/step", 0)),
        "policy_average_reward": None,
        "epoch": saved.metadata.get("updates", 0),
        "ts_since_last_save": 0,
        "reward_running_stats": _statistics(
            returns["count"].item() * RETURNS_SHARE,
            returns.get("mean", np.zeros(1)),
            returns.get("variance", np.ones(1)),
        ),
    }
    if scaling := model.actor.trunk.normaliser:
        mean, deviation = scaling.mean.numpy(), scaling.deviation.numpy()
        notes["obs_running_stats"] = _statistics(steps, mean, deviation**2)
    return notes


def _statistics(count: float, mean: Array, variance: Array) -> dict[str, Any]:
    """Its `var` is a sum of squared deviations."""
    count = max(round(count), 2)
    squares = np.ravel(variance).astype(float) * (count - 1)
    numbers = {"mean": np.ravel(mean).tolist(), "var": squares.tolist()}
    return numbers | {"shape": [len(squares)], "count": count}


@torch.no_grad()
def _gap(model: ActorCritic, stack: nn.Sequential) -> float:
    spec = model.actor.model_spec
    seen = np.random.default_rng(0).normal(size=(256, spec.observation_space.size))
    inputs = scaled = torch.tensor(seen, dtype=torch.float32)
    if scaling := model.actor.trunk.normaliser:
        scaled = ((inputs - scaling.mean[0]) / scaling.deviation[0]).clip(-INPUT_LIMIT, INPUT_LIMIT)
    ours, theirs = (
        spec.actions.probabilities(x.numpy()) for x in (model.actor(inputs), stack(scaled))
    )
    return float(abs(ours - theirs).max())


def _write(out: Path, files: Mapping[str, Any], notes: Mapping[str, Any]) -> None:
    """Whole or not at all."""
    try:
        out.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(UNFINISHED, ".", out.parent) as scratch:
            (folder := Path(scratch, "checkpoint")).mkdir()
            for name, content in files.items():
                torch.save(content, buffer := io.BytesIO())
                (folder / name).write_bytes(buffer.getvalue())
            (folder / "BOOK_KEEPING_VARS.json").write_text(json.dumps(notes, indent=4), "utf-8")
            folder.rename(out)
    except OSError as error:
        raise write_failure(out, error) from error
