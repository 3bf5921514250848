"""What the exported forms of a policy share: outputs, metadata, and the check of the file."""

import copy
import io
import json
import logging
import os
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from dataclasses import dataclass, replace
from pathlib import Path
from textwrap import shorten
from typing import Any, TypeVar

import numpy as np
import torch
from torch import Tensor, nn

from scrim.arrays import Array
from scrim.errors import UserError
from scrim.games.registry import open_game
from scrim.models.actor_critic import ModelSpec, Network
from scrim.models.attention import Attention
from scrim.models.distributions import Gaussian
from scrim.models.policy import Policy
from scrim.models.stateless import require_stateless
from scrim.players.critic import Critic
from scrim.players.policy_player import PolicyPlayer
from scrim.players.series import Series
from scrim.storage.formats import FORMATS
from scrim.storage.private import by_name, hidden
from scrim.usercode.imports import unpinned

GAMES, DECISIONS = 3, 24  # of play, for the observations that a file is checked on
N = TypeVar("N", bound=Network)
TOLERANCE = 1e-3  # rounding stays far below it, and a network that was misread goes far above


class Portable(nn.Module):
    """(batch, size) raw observations in."""

    def __init__(self, policy: Policy) -> None:
        super().__init__()
        self.actor = _traceable(policy.actor)
        self._space = policy.actor.model_spec.actions
        self.names = ["logits", "action", "deviation" if self._space.floats else "probabilities"]
        self.eval()

    def forward(self, observation: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        logits = self.actor(observation)
        if self._space.floats:
            mean, log_deviation = Gaussian().parameters(logits)
            return logits, mean, log_deviation.exp()
        axes = logits.split(list(self._space.choices), dim=1)
        best = [axis.argmax(dim=1) for axis in axes]
        action = torch.stack(best, dim=1) if self._space.shape else best[0]
        return logits, action, torch.cat([axis.softmax(dim=1) for axis in axes], dim=1)


class PortableCritic(nn.Module):
    """(batch, size) raw observations in, and values out, as a search counts them."""

    names = ("value",)

    def __init__(self, critic: Critic) -> None:
        super().__init__()
        self.network = _traceable(critic.network)
        self._scale = critic.unit / critic.deviation
        self.eval()

    def forward(self, observation: Tensor) -> tuple[Tensor]:
        return (self.network(observation) * self._scale,)


def _traceable(network: N) -> N:
    network = copy.deepcopy(network).requires_grad_(False)
    if isinstance(network.trunk.encoder, Attention):
        network.trunk.encoder.trims = False
    return network


@dataclass(frozen=True)
class Exported:
    data: bytes
    gap: float  # the largest difference from the policy in a probability, or a continuous action


Write = Callable[[Any, Tensor, str], bytes]  # from a network, an example and the metadata
Run = Callable[[Array], Sequence[Array]]


def convert(
    policy: Policy, writers: Sequence[Write], read: Callable[[bytes], Run], critic: bool = False
) -> Exported:
    """The file of the first writer whose result loads, runs and agrees with the actor or critic."""
    require_stateless(policy.actor)
    network = PortableCritic(Critic.of(policy, for_search=True)) if critic else Portable(policy)
    policy = replace(policy, game=policy.critics_game if critic else policy.game, critic=None)
    observations, causes = sample_observations(policy), []
    for write in writers:
        try:
            with _quiet():
                data = write(network, torch.from_numpy(observations[:2].copy()), _metadata(policy))
                gap = _gap(network, read(data), observations)
        except UserError:
            raise
        except Exception as error:  # of many kinds, and often pages long
            causes.append(_root_cause(error))
            continue
        if gap <= TOLERANCE:
            return Exported(data, gap)
        causes.append(f"The file's answers differ from the policy's by {gap:.2g}.")
    hint = (
        " Your network must run the same operations for every input: no `if` on a tensor's "
        "values, no NumPy, and x.shape[0] in place of len(x)."
    )
    name = unpinned(policy.settings.network)
    raise UserError(
        f"PyTorch {torch.__version__} cannot export the network {name}."
        + hint * bool(policy.settings.code)
        + "".join(f"\n  {shorten(cause, 300)}" for cause in causes)
    )


def sample_observations(policy: Policy) -> Array:
    """From a little of the policy's own play, in each of its modes."""
    game, seen = open_game(policy.game), []
    player = PolicyPlayer(policy.actor, game, 1.0, seed=0)
    for mode in game.modes:
        series = Series(game.full_games(mode, GAMES, seed=0), player, player)
        for _ in range(DECISIONS):
            seen.append(game.observe(series.games).copy())
            series.step()
    return np.concatenate(seen)


def _metadata(policy: Policy) -> str:
    model_spec = ModelSpec.of(policy.settings, open_game(policy.game))
    spaces = {
        # The mirror is inside the network, and no concern of a caller's.
        "layout": model_spec.observation_space.model_dump(mode="json", exclude={"mirror"}),
        "actions": model_spec.actions.model_dump(mode="json"),
    }
    return json.dumps(
        by_name(hidden(policy.bundle().metadata)) | spaces | {"format": FORMATS["export"]}
    )


def _gap(network: nn.Module, run: Run, observations: Array) -> float:
    gaps = []
    for batch in (observations, observations[-1:]):  # neither has the example's size
        ours, theirs = network(torch.from_numpy(batch)), run(batch)
        for due, found in zip(ours[-2:], theirs[-2:], strict=True):  # but not logits
            if due.shape != found.shape:
                raise ValueError(f"the file gave shape {found.shape} for a batch of {len(batch)}")
            if due.is_floating_point():  # a near tie may fall either way
                gaps.append(abs(due.numpy() - found).max())
    return float(np.max(gaps))


def _root_cause(error: BaseException) -> str:
    while error.__cause__:
        error = error.__cause__
    return f"{type(error).__name__}: {str(error).strip()}".splitlines()[0]


@contextmanager
def _quiet() -> Iterator[None]:
    """The exporters warn of their own age and of what might go wrong, which is checked here.

    One that fails prints its whole graph, from C++.
    """
    logging.disable(logging.ERROR)
    stdout = os.dup(1)
    try:
        with warnings.catch_warnings(action="ignore"), Path(os.devnull).open("wb") as nowhere:
            os.dup2(nowhere.fileno(), 1)
            with redirect_stdout(io.StringIO()):
                yield
    finally:
        os.dup2(stdout, 1)
        os.close(stdout)
        logging.disable(logging.NOTSET)
