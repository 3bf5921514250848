"""The actor and the critic: each is a trunk, which they may share, and layers of its own."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Protocol

import numpy as np
import torch
from pydantic import BaseModel
from torch import Tensor, nn

from scrim.arrays import Array, Floats
from scrim.errors import UserError
from scrim.games.spaces import MASK, ActionSpace, ObservationSpace
from scrim.hardware.dense import dense, in_numpy
from scrim.models.attention import Attention
from scrim.models.convolution import Convolution
from scrim.models.distributions import NEVER, head_for
from scrim.models.settings import PolicySettings
from scrim.models.symmetry import MirrorSymmetry
from scrim.models.weights import trainable
from scrim.usercode.imports import load, user_code_errors

ACTIVATIONS: dict[str, Callable[[], nn.Module]] = {
    "relu": lambda: nn.ReLU(inplace=True),
    "leaky_relu": lambda: nn.LeakyReLU(inplace=True),
    "tanh": nn.Tanh,
    "silu": nn.SiLU,
    "gelu": nn.GELU,
}
INPUT_LIMIT = 5.0  # deviations


class Normaliser(nn.Module):
    """Standardises observations. The learner keeps the statistics up to date."""

    mean: Tensor
    deviation: Tensor

    def __init__(self, size: int) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(size))
        self.register_buffer("deviation", torch.ones(size))

    def forward(self, observations: Tensor) -> Tensor:
        return (observations - self.mean).div_(self.deviation).clamp_(-INPUT_LIMIT, INPUT_LIMIT)


class Layers(nn.Module):
    """Hidden layers of these sizes, the first being the input's."""

    def __init__(self, sizes: list[int], settings: PolicySettings) -> None:
        super().__init__()
        self.sizes, self.size = sizes, sizes[-1]
        self.linears = nn.ModuleList(_linear(*pair, gain=2**0.5) for pair in pairwise(sizes))
        self.norms = nn.ModuleList(map(nn.LayerNorm, sizes[1:] if settings.layer_norm else ()))
        self.activation = ACTIVATIONS[settings.activation]()
        self._fused = settings.activation == "relu" and not settings.layer_norm

    def forward(self, x: Tensor) -> Tensor:
        for number, linear in enumerate(self.linears):
            x = linear(x, relu=self._fused)
            if not self._fused:
                x = self.activation(self.norms[number](x) if self.norms else x)
        return x


class Trunk(nn.Module):
    """Raw observations in, features out."""

    def __init__(self, space: ObservationSpace, settings: PolicySettings) -> None:
        super().__init__()
        self.space, self._size = space, space.size
        self._absent = settings.absent_value
        self.symmetry = MirrorSymmetry(space.mirror) if space.mirror else None
        self.normaliser = Normaliser(space.size) if settings.normalise_observations else None
        self.encoder, size = _encoder(space, settings)
        self.hidden = Layers([size, *settings.trunk], settings)

    def forward(self, observations: Tensor) -> Tensor:
        x = self.inputs(observations)
        x = x if self.normaliser is None else self.normaliser(x)
        features: Tensor = self.hidden(
            x if self.encoder is None else self.encoder(self.space.split(x))
        )
        return features

    def inputs(self, observations: Tensor) -> Tensor:
        x = observations[:, : self._size]  # the critic's extras and a mask come after
        x = x if self._absent is None else x.masked_fill(x == self._absent, 0)
        x = x if self.symmetry is None else self.symmetry.inputs(x)
        # Dividing the bytes themselves takes several times as long.
        return x.to(torch.float32, copy=True).div_(255) if self.space.pixels else x


class CriticExtras(nn.Module):
    """What only the critic sees. It goes past the trunk, which the actor may share."""

    def __init__(self, space: ObservationSpace, settings: PolicySettings) -> None:
        super().__init__()
        self.size = space.critic_inputs.size
        self._columns = slice(space.inputs.size, space.inputs.size + self.size)
        self._absent = settings.absent_value
        self._symmetry = MirrorSymmetry(space.mirror) if space.mirror else None
        self.normaliser = Normaliser(self.size) if settings.normalise_observations else None

    def forward(self, observations: Tensor) -> Tensor:
        x = self.inputs(observations)
        return x if self.normaliser is None else self.normaliser.forward(x)

    def inputs(self, observations: Tensor) -> Tensor:
        x = observations[:, self._columns].float()
        x = x if self._absent is None else x.masked_fill(x == self._absent, 0)
        return x if self._symmetry is None else self._symmetry.critic_inputs(observations, x)


class Network(nn.Module):
    """(batch, size) raw observations in, and a head's outputs or a value out."""

    def __init__(
        self, trunk: Trunk, hidden: Layers, output: nn.Linear, extras: CriticExtras | None = None
    ) -> None:
        super().__init__()
        self.trunk, self.hidden, self.output, self.extras = trunk, hidden, output, extras
        self.eval()  # play and learning must see the same function, so no dropout

    def forward(self, observations: Tensor, features: Tensor | None = None) -> Tensor:
        """`features` spares running a shared trunk again."""
        return self._from_last_layer(observations, self._last_layer(observations, features))

    def with_last_layer(self, observations: Tensor, most: int) -> Tensor:
        """Its outputs, and after them at most so many numbers of its last hidden layer."""
        x = self._last_layer(observations, None)
        return torch.cat([self._from_last_layer(observations, x), x[:, :most].float()], dim=1)

    def _last_layer(self, observations: Tensor, features: Tensor | None) -> Tensor:
        x = self.trunk(observations) if features is None else features
        x = x if self.extras is None else torch.cat([x, self.extras(observations)], 1)
        hidden: Tensor = self.hidden(x)
        return hidden

    def _from_last_layer(self, observations: Tensor, x: Tensor) -> Tensor:
        if x.is_meta or not torch.is_autocast_enabled(x.device.type):
            return self._finish(observations, x)
        # In bfloat16 a logit of 20 is rounded to an eighth, which is most of PPO's clip.
        with torch.autocast(x.device.type, enabled=False):
            return self._finish(observations, x.float())

    def outputs(self, inputs: Array) -> Floats:
        return in_numpy(self, inputs, self.output.weight.device)

    def inputs(self, observations: Tensor) -> Tensor:
        """All that it reads, as its normalisers receive it."""
        return torch.cat([reader.inputs(observations) for reader in self._readers], dim=1)

    def standardise(self, mean: Floats, deviation: Floats) -> None:
        """Sets its normalisers from the statistics of a critic's `inputs`."""
        start = 0
        for reader in self._readers:
            normaliser = reader.normaliser
            assert normaliser is not None
            own = slice(start, start := start + len(normaliser.mean))
            normaliser.mean.copy_(torch.from_numpy(mean[own]))
            normaliser.deviation.copy_(torch.from_numpy(deviation[own]))

    @property
    def _readers(self) -> list[Trunk | CriticExtras]:
        return [self.trunk] if self.extras is None else [self.trunk, self.extras]

    def _finish(self, observations: Tensor, x: Tensor) -> Tensor:
        outputs: Tensor = self.output(x)
        return outputs


class Actor(Network):
    def __init__(self, model_spec: "ModelSpec") -> None:
        space, settings, outputs = (
            model_spec.observation_space,
            model_spec.settings,
            model_spec.actions.outputs,
        )
        mask = space.shapes.get(MASK)
        if mask and (mask != (outputs,) or model_spec.actions.floats):
            raise UserError(f"{MASK} has shape {mask}, for {model_spec.actions.choices} choices.")
        trunk = Trunk(space.inputs, settings)
        hidden = Layers([trunk.hidden.size, *settings.actor], settings)
        # A small gain starts it near uniform.
        super().__init__(trunk, hidden, _linear(hidden.size, outputs, gain=0.01))
        self._masked = bool(mask)
        self.head = head_for(model_spec.actions)
        self.model_spec = model_spec
        # Whether its work can be recorded as a CUDA graph. A user's network may do anything.
        self.fixed_shapes = not settings.code

    def sample(self, observations: Array, noise: Floats) -> tuple[Array, Floats]:
        """An action for each observation, and its log-probability."""
        outputs = torch.from_numpy(self.outputs(observations))
        actions, log_probs = self.head.sample(outputs, torch.from_numpy(noise))
        return actions.numpy(), log_probs.numpy()

    def _finish(self, observations: Tensor, x: Tensor) -> Tensor:
        x = self.output(x)
        x = x if self.trunk.symmetry is None else self.trunk.symmetry.outputs(observations, x)
        return x.masked_fill(observations[:, -x.shape[1] :] == 0, NEVER) if self._masked else x


@dataclass(frozen=True)
class ActorCritic:
    actor: Actor
    critic: Network

    @property
    def shared(self) -> bool:
        return self.actor.trunk is self.critic.trunk

    @property
    def fixed_shapes(self) -> bool:
        return self.actor.fixed_shapes

    @cached_property
    def trained(self) -> dict[str, list[Tensor]]:
        """Each network's own weights. A shared trunk is the actor's."""
        actor = trainable(self.actor)
        return {
            "critic": [w for w in trainable(self.critic) if w not in set(actor)],
            "actor": actor,
        }

    def weights(self, frozen: bool) -> list[Tensor]:
        """Those that learn, where the actor may be `frozen`."""
        return self.trained["critic"] + ([] if frozen else self.trained["actor"])

    def activation_bytes(self) -> float:
        """What a backward pass keeps for each step."""
        space, rows, kept = self.actor.model_spec.observation_space, 61, []

        def count(tensor: Tensor) -> Tensor:
            if tensor.ndim and len(tensor) % rows == 0:  # and so not a weight
                kept.append(tensor.numel() * tensor.element_size())
            return tensor.detach()  # or the tensor and its graph would keep each other alive

        observations = torch.from_numpy(np.ones((rows, space.size), space.dtype))
        with torch.autograd.graph.saved_tensors_hooks(count, lambda tensor: tensor):
            for network in (self.actor, self.critic):
                network(observations.to(network.output.weight.device))
        return sum(kept) / rows


class Spaces(Protocol):
    observation_space: ObservationSpace
    actions: ActionSpace


class ModelSpec(BaseModel, frozen=True):
    """All that it takes to build a learner's networks."""

    settings: PolicySettings
    observation_space: ObservationSpace
    actions: ActionSpace

    @classmethod
    def of(cls, settings: PolicySettings, game: Spaces) -> "ModelSpec":
        return cls(
            settings=settings, observation_space=game.observation_space, actions=game.actions
        )

    def networks(self, seed: int) -> tuple[Actor, Network]:
        """A new actor and critic."""
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(seed)
            actor, settings, space = Actor(self), self.settings, self.observation_space
            trunk = actor.trunk if settings.shared else Trunk(space.inputs, settings)
            more = space.critic_inputs.size
            hidden = Layers([trunk.hidden.size + more, *settings.critic], settings)
            extras = CriticExtras(space, settings) if more else None
            critic = Network(trunk, hidden, _linear(hidden.size, 1, gain=0.1), extras)
            for module in [*actor.modules(), *critic.modules()]:
                if isinstance(module, _Linear):
                    nn.init.orthogonal_(module.weight, module.gain)
                    nn.init.zeros_(module.bias)
        return actor, critic


class _Linear(nn.Linear):
    gain: float  # of its first weights. Those are slow to make, and a loaded network needs none

    def forward(self, x: Tensor, relu: bool = False) -> Tensor:
        return dense(x, self.weight, self.bias, relu)


def _linear(inputs: int, outputs: int, gain: float) -> nn.Linear:
    layer = _Linear(inputs, outputs)
    layer.gain = gain
    return layer


def _encoder(space: ObservationSpace, settings: PolicySettings) -> tuple[nn.Module | None, int]:
    """What turns the named arrays into one row of features, and the size of that."""
    if settings.network == "mlp":
        return None, space.size
    if settings.network == "attention":
        attention = Attention(space.shapes, settings.attention)
        return attention, attention.size
    if settings.network == "conv":
        convolution = Convolution(space.shapes, settings.conv)
        return convolution, convolution.size
    make = load(settings.network)
    with user_code_errors(f"The network {settings.network}"), torch.no_grad():
        module = make(dict(space.shapes), **settings.options)
        features = module.eval()(space.split(torch.ones(3, space.size)))
        if features.ndim != 2 or len(features) != 3:
            raise ValueError(f"a batch of 3 gave {tuple(features.shape)}, not (3, features)")
        if not features.isfinite().all():
            raise ValueError("it gave NaN or infinity")
    return module, features.shape[1]
