"""Reads a policy's file, tells which trainer wrote it, and gathers what was saved with it."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from scrim.arrays import Array
from scrim.errors import UserError
from scrim.importers.files import Archive, read_json, read_saved
from scrim.importers.sb3 import is_sb3, read_sb3
from scrim.importers.stacks import Stack


class Trainer(NamedTuple):
    name: str
    preset: str  # of its default settings
    activation: str | None  # None where its users choose
    observations: tuple[str, ...]  # the built-in ones that its bots may have


RLGYM_1 = ("rlgym1_default", "rlgym1_advanced", "rlgym1_padded")
PYTHON = ("default", *RLGYM_1, "rlgym_sim_example")
CPP = ("gigalearn_advanced", "gigalearn_default")
RLGYM_PPO = Trainer("rlgym-ppo", "rlgym-ppo", "relu", PYTHON)
RLGYM_LEARN = Trainer("rlgym-learn", "rlgym-learn", "relu", PYTHON)
ROCKET_LEARN = Trainer("rocket-learn", "rocket-learn", None, ("default", *RLGYM_1))
GIGALEARN = Trainer("GigaLearn", "gigalearn", None, CPP)
RLGYM_PPO_CPP = Trainer("RLGymPPO_CPP", "rlgym-ppo", "relu", CPP)
SB3 = Trainer("Stable-Baselines3", "rlgym-ppo", "tanh", RLGYM_1)
EITHER = RLGYM_PPO._replace(name="rlgym-ppo or rlgym-learn")  # their policies are alike
UNKNOWN = Trainer("PyTorch", "rlgym-learn", None, (*PYTHON, *CPP))

# The trainers' own names for a policy's file, and the notes that they keep with it.
LEARN_NOTES = ("../ppo_agent.json", "../experience_buffer/trajectory_processor.json")
POLICY_FILES = {
    "ppo_policy.pt": ("BOOK_KEEPING_VARS.json",),
    "actor.pt": LEARN_NOTES,
    "actor_critic.pt": LEARN_NOTES,
    "checkpoint.pt": (),
    "policy.lt": ("RUNNING_STATS.json",),
    "ppo_policy.lt": ("RUNNING_STATS.json",),
}
ACTOR, CRITIC = "actor|policy", "critic|value"  # in the name of a file, or of an entry in one
STEPS = ("cumulative_timesteps", "total_timesteps", "total_steps")
RETURNS = ("reward_running_stats", "return_running_stats", "return_stat")
# GigaLearn's default limits on the statistics that it standardises observations by.
MOST_MEAN, LEAST_DEVIATION = 3.0, 0.1


@dataclass(frozen=True)
class Statistics:
    count: float
    mean: Array
    variance: Array

    @classmethod
    def of(cls, count: Any, mean: Any, squares: Any) -> "Statistics":
        """The trainers keep a sum of squared deviations, in which 0 stands for a variance of 1."""
        count, mean, squares = float(count), *(np.ravel(a).astype(float) for a in (mean, squares))
        if not (len(mean) == len(squares) > 0 and np.isfinite([count, *mean, *squares]).all()):
            raise ValueError("the running statistics are not numbers")
        known = (squares > 0) & (count > 1)
        return cls(count, mean, np.where(known, squares / max(count - 1, 1), 1.0))


@dataclass
class Foreign:
    """A checkpoint of another trainer. What it lacks is None."""

    trainer: Trainer
    actor: Stack
    critic: Stack | None
    trunk: Stack | None  # before both of them
    steps: int | None = None
    returns: Statistics | None = None
    inputs: Statistics | None = None  # rlgym-ppo's, which scales every input by the first one's
    remarks: list[str] = field(default_factory=list)

    @property
    def input_size(self) -> int:
        return (self.trunk or self.actor).sizes[0]


def read_checkpoint(file: Path) -> Foreign:
    """Other files count only if their names say that they belong with this one."""
    try:
        return _read_zip(file) if is_sb3(file) else _read(file)
    except (LookupError, AttributeError, TypeError, ValueError, RecursionError) as error:
        raise UserError(
            f"{file} or a file beside it is not laid out as its trainer does it: {error!r:.200}."
        ) from error


def _read_zip(file: Path) -> Foreign:
    model = read_sb3(file)
    found = Foreign(
        SB3._replace(activation=model.activation), model.actor, model.critic, model.trunk
    )
    found.remarks += model.remarks
    _add_notes(found, {STEPS[0]: model.steps})
    return found


def _read(file: Path) -> Foreign:
    saved = read_saved(file)
    notes = {key: saved[key] for key in STEPS if key in saved}
    for name in POLICY_FILES.get(file.name.lower(), ()):
        notes |= read_json(file.parent / name)
    own = _network(saved, ACTOR) or _network(saved, "model|state_dict") or saved
    if "param_groups" in saved or "pytorch_version" in saved:
        raise UserError(f"{file} is an optimiser. Name the policy's file, or its folder.")
    if "shared_head" in file.name.lower():
        raise UserError(f"{file} is a shared trunk. Name the policy's file, or its folder.")
    actor = _stack(file, own, saved)
    if actor.sizes[-1] == 1:
        raise UserError(f"{file} is a critic. Name the policy's file, or its folder.")
    trunk = _trunk(file, actor) if isinstance(saved, Archive) else None
    found = Foreign(_trainer(file, saved, own, actor, trunk), actor, None, trunk)
    if inside := _network(saved, CRITIC):
        _add_critic(found, file, inside, saved)
    elif other := _beside(file, ACTOR, "critic|value_net|value"):
        _add_critic(found, other, weights := read_saved(other), weights)
    _add_notes(found, notes)
    return found


def _network(saved: Mapping[str, Any], names: str) -> Mapping[str, Any] | None:
    """The entry of such a name, or the weights whose names begin with one."""
    for key, value in saved.items():
        if isinstance(value, Mapping) and re.search(names, str(key)) and "optim" not in str(key):
            return value
    return {key: value for key, value in saved.items() if re.match(rf"({names})\.", str(key))}


def _beside(file: Path, old: str, new: str) -> Path | None:
    """The file whose name has one of the words `new` where this one's has `old`."""
    names = [re.sub(old, word, file.name.lower(), count=1) for word in new.split("|")]
    others = {entry.name.lower(): entry for entry in file.parent.iterdir()}
    return next((others[n] for n in names if n in others and n != file.name.lower()), None)


def _stack(file: Path, weights: Mapping[str, Any], saved: Any, has_output: bool = True) -> Stack:
    """With its optimiser, which is beside the file or in what was `saved` there."""
    stack = Stack.of(weights, f"The network in {file}", has_output)
    apart = _beside(file, r"(?=\.\w+$)", "_optimizer|_optim")
    apart = apart or _beside(file, "actor_critic", "optimizers")
    stack.take_moments(read_saved(apart) if apart and apart.stat().st_size else saved)
    return stack


def _trunk(file: Path, actor: Stack) -> Stack | None:
    """A policy of another name cannot play without the trunk either, so it takes one that fits."""
    paired = _beside(file, "policy", "shared_head")
    if not (path := paired or _beside(file, ".+", "shared_head.lt")):
        return None
    trunk = _stack(path, read_saved(path), None, has_output=False)
    if trunk.sizes[-1] != actor.sizes[0]:
        if paired:
            raise UserError(
                f"{path} gives {trunk.sizes[-1]} numbers, and {file} takes {actor.sizes[0]}. They "
                "are of different bots."
            )
        return None
    if trunk.layer_norm != actor.layer_norm:
        raise UserError(f"Only one of {path} and {file} has layer norm. Scrim needs both or none.")
    return trunk


def _trainer(
    file: Path, saved: Any, weights: Mapping[str, Any], actor: Stack, trunk: Stack | None
) -> Trainer:
    name, first = file.name.lower(), str(next(iter(weights)))
    if isinstance(saved, Archive) and saved.from_cpp:
        # Only the file's name tells the two apart where a network has neither.
        plain = not (trunk or actor.layer_norm)
        return RLGYM_PPO_CPP if plain and name != "policy.lt" else GIGALEARN
    if "actor_state_dict" in saved or any(str(key).startswith("net.") for key in weights):
        return ROCKET_LEARN
    if first.startswith("actor.model."):
        return RLGYM_LEARN
    if first.startswith("model."):
        return {"ppo_policy.pt": RLGYM_PPO, "actor.pt": RLGYM_LEARN}.get(name, EITHER)
    return UNKNOWN


def _add_critic(found: Foreign, file: Path, weights: Mapping[str, Any], saved: Any) -> None:
    """A bot is worth having without a critic that Scrim cannot use."""
    try:
        critic, actor = _stack(file, weights, saved), found.actor
    except UserError as error:
        found.remarks.append(f"The critic is left out. {error}")
        return
    if (critic.sizes[0], critic.sizes[-1]) != (actor.sizes[0], 1):
        found.remarks.append(f"The critic in {file} is left out: its sizes do not fit the actor's.")
    elif critic.layer_norm != actor.layer_norm:
        found.remarks.append("The critic is left out: only one of the networks has layer norm.")
    else:
        found.critic = critic


def _add_notes(found: Foreign, notes: Mapping[str, Any]) -> None:
    steps, returns = (
        next((notes[k] for k in keys if k in notes), None) for keys in (STEPS, RETURNS)
    )
    if steps is not None:
        if not 0 <= float(steps) < 2**63:
            raise ValueError(f"{steps} is no count of steps")
        found.steps = int(steps)
    if returns:
        found.returns = Statistics.of(returns["count"], returns["mean"], returns["var"])
    if seen := notes.get("obs_running_stats"):
        found.inputs = Statistics.of(seen["count"], seen["mean"], seen["var"])
    if seen := notes.get("obs_stat"):
        own = Statistics.of(seen["count"], seen["means"], seen["vars"])
        scaling = own.mean.clip(-MOST_MEAN, MOST_MEAN), np.sqrt(own.variance).clip(LEAST_DEVIATION)
        for stack in [found.trunk] if found.trunk else filter(None, (found.actor, found.critic)):
            stack.scale_inputs(*scaling)
        found.remarks.append("The scaling of standardizeObs is now a part of the first layer.")
