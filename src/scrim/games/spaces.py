"""What a policy sees and what it chooses."""

import math
from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Protocol, TypeVar

import numpy as np
from pydantic import BaseModel, Field

from scrim.arrays import Array, Floats

Values = TypeVar("Values", bound=Any)  # a NumPy array or a tensor

PLAIN = "observation"  # the name of an observation that is one array
MASK = "action_mask"
CRITIC = "critic/"  # begins the name of an array that the actor does not see
MAX_SIZE = 1 << 20
MAX_CHOICES = 30_000


class Reflection(BaseModel, frozen=True):
    """When left and right change places, a vector becomes `vector[order] * signs`."""

    order: tuple[int, ...]
    signs: tuple[int, ...]

    @classmethod
    def of(
        cls, order: Sequence[int] = (), signs: Sequence[int] = (), size: int = 0
    ) -> "Reflection":
        """The numbers that `order` or `signs` do not reach stay as they are."""
        size = max(len(order), len(signs), size)
        rest = (1,) * (size - len(signs))
        return cls(order=(*order, *range(len(order), size)), signs=(*signs, *rest))


class Mirror(BaseModel, frozen=True):
    """A game's symmetry."""

    inputs: Reflection  # of what an actor sees
    critic_inputs: Reflection = Reflection.of()  # of what only a critic sees
    outputs: Reflection  # of an actor
    side: int  # the input whose sign tells an observation from its mirror image


class ObservationSpace(BaseModel, frozen=True):
    """An observation's named arrays. They travel end to end as one vector: the actor's inputs,
    any that are the critic's alone, and any mask."""

    shapes: dict[str, tuple[int, ...]]
    pixels: bool = False  # all are bytes, and stay so until a network reads 255 as 1
    mirror: Mirror | None = None  # where the networks are to make use of it

    @classmethod
    def of(cls, arrays: Mapping[str, Array], lead: int) -> "ObservationSpace":
        """From arrays whose first `lead` axes are matches or seats."""
        names = sorted(arrays, key=lambda name: (name == MASK, name.startswith(CRITIC)))
        space = cls(
            shapes={name: arrays[name].shape[lead:] or (1,) for name in names},
            pixels=all(array.dtype == np.uint8 for array in arrays.values()),
        )
        if not 0 < space.size <= MAX_SIZE:
            raise ValueError(f"an observation has 1 to {MAX_SIZE:,} numbers, not {space.size:,}")
        return space

    @property
    def size(self) -> int:
        return sum(map(math.prod, self.shapes.values()))

    @property
    def dtype(self) -> type[np.uint8] | type[np.float32]:
        return np.uint8 if self.pixels else np.float32

    @property
    def inputs(self) -> "ObservationSpace":
        """What the actor sees."""
        hidden = (MASK, *self.critic_inputs.shapes)
        shapes = {name: shape for name, shape in self.shapes.items() if name not in hidden}
        return self.model_copy(update={"shapes": shapes})

    @property
    def critic_inputs(self) -> "ObservationSpace":
        """What the critic sees besides."""
        shapes = {name: shape for name, shape in self.shapes.items() if name.startswith(CRITIC)}
        return self.model_copy(update={"shapes": shapes})

    def join(self, arrays: Mapping[str, Array], lead: int) -> Array:
        if (found := {name: a.shape[lead:] or (1,) for name, a in arrays.items()}) != self.shapes:
            raise ValueError(f"the observation's shape varies: {self.shapes}, then {found}")
        parts = [arrays[name] for name in self.shapes]
        flat = [part.reshape(*part.shape[:lead], -1) for part in parts]
        if len(flat) == 1:
            return np.ascontiguousarray(flat[0], self.dtype)
        rows = np.empty((*flat[0].shape[:-1], self.size), self.dtype)  # however parts are laid out
        return np.concatenate(flat, axis=-1, out=rows, casting="unsafe")

    def split(self, vectors: Values) -> dict[str, Values]:
        parts, at = {}, 0
        for name, shape in self.shapes.items():
            size = math.prod(shape)
            parts[name] = vectors[..., at : at + size].reshape(*vectors.shape[:-1], *shape)
            at += size
        return parts


def named(observation: Any) -> dict[str, Array]:
    """One array, or several in a dict or a tuple, as named arrays of floats.

    Images of bytes stay as they are where nothing else comes with them.
    """
    if isinstance(observation, tuple) and isinstance(observation[0], np.ndarray):
        observation = dict(enumerate(observation))
    parts = observation if isinstance(observation, Mapping) else {PLAIN: observation}
    arrays = {str(name): np.asarray(part) for name, part in parts.items()}
    images = {name for name, a in arrays.items() if a.dtype == np.uint8 and a.ndim >= 3} - {MASK}
    if images == arrays.keys():
        return arrays
    return {
        name: array / np.float32(255) if name in images else np.asarray(array, np.float32)
        for name, array in arrays.items()
    }


class ActionSpace(BaseModel, frozen=True, extra="forbid"):
    """One choice among `choices[0]`, one on each of several axes, or `floats` from −1 to 1."""

    choices: tuple[Annotated[int, Field(ge=1, le=MAX_CHOICES)], ...] = Field((), max_length=256)
    floats: int = Field(0, ge=0, le=4096)

    @classmethod
    def of(cls, value: Any) -> "ActionSpace":
        """From 5, [3, 3, 2] or {"floats": 2}."""
        table = value if isinstance(value, Mapping) else {"choices": np.ravel(value).tolist()}
        actions = cls(**table)
        if bool(actions.choices) == bool(actions.floats):
            raise ValueError("actions are a count, a list of counts, or { floats = N }")
        return actions

    @property
    def shape(self) -> tuple[int, ...]:
        """Of one seat's action."""
        return () if len(self.choices) == 1 else (self.floats or len(self.choices),)

    @property
    def dtype(self) -> type[np.float32] | type[np.int16]:
        return np.float32 if self.floats else np.int16

    @property
    def outputs(self) -> int:
        """Of an actor: a logit for each choice, or a mean and a deviation for each float."""
        return sum(self.choices) + 2 * self.floats

    def axes(self, outputs: Array) -> list[Array]:
        """A number for each choice, cut along the last axis into those of each axis of choices."""
        return np.split(outputs, np.cumsum(self.choices)[:-1], axis=-1)

    def highest(self, outputs: Array) -> Array:
        """Each row's likeliest action: the choices with the highest numbers, or the means."""
        if self.floats:
            return _gaussian(outputs)[0]
        best = np.stack([axis.argmax(axis=1) for axis in self.axes(outputs)], axis=1)
        return np.reshape(best, (len(outputs), *self.shape))

    def probabilities(self, outputs: Floats) -> Floats:
        """(rows, outputs) numbers that can be averaged over actions and over teachers.

        For choices they are each one's probability. For floats, the means and the mean squares.
        """
        if self.floats:
            mean, deviation = _gaussian(outputs)
            return np.concatenate([mean, mean**2 + deviation**2], axis=1)
        return np.concatenate([_softmax(axis) for axis in self.axes(outputs)], axis=1)

    def certain(self, actions: Array) -> Floats:
        """The `probabilities` of a player that takes just these actions."""
        if self.floats:
            return np.concatenate([actions, actions**2], axis=1, dtype=np.float32)
        axes = zip(actions.reshape(len(actions), -1).T, self.choices, strict=True)
        return np.concatenate([a[:, None] == np.arange(n) for a, n in axes], 1, dtype=np.float32)

    def choose(self, outputs: Floats, temperature: float, rng: np.random.Generator) -> Array:
        """The likeliest action of each row at temperature 0, and a drawn one above it."""
        if temperature < 1e-6:
            return self.highest(outputs)
        if self.floats:
            mean, deviation = _gaussian(outputs)
            return np.asarray(mean + self.noise(len(mean), rng) * deviation * temperature**0.5)
        drawn = []
        for axis, noise in zip(self.axes(outputs), self.noise(len(outputs), rng).T, strict=True):
            edges = _softmax(axis / np.float32(temperature)).cumsum(axis=1)
            drawn.append((edges[:, :-1] <= noise[:, None] * edges[:, -1:]).sum(axis=1))
        return np.reshape(np.stack(drawn, axis=1), (len(outputs), *self.shape))

    def noise(self, rows: int, rng: np.random.Generator) -> Array:
        """The random numbers that it takes to draw an action for each row."""
        if self.floats:
            return rng.standard_normal((rows, self.floats), np.float32)
        return rng.random((rows, len(self.choices)), np.float32)

    def allows(self, actions: Array) -> bool:
        return bool(self.floats or ((actions >= 0) & (actions < self.choices)).all())


class InferenceModel(Protocol):
    """A player's network, wherever it is computed."""

    def outputs(self, inputs: Array) -> Floats:
        """(rows, outputs) from (rows, size)."""


def _softmax(logits: Floats) -> Floats:
    powers = np.exp(logits - logits.max(axis=1, keepdims=True))
    return np.asarray(powers / powers.sum(axis=1, keepdims=True))


def _gaussian(outputs: Floats) -> tuple[Floats, Floats]:
    """The means and deviations, as `models.distributions.Gaussian` has them in PyTorch."""
    mean, spread = np.split(outputs, 2, axis=1)
    return np.tanh(mean), np.exp(-1.5 * (1 - np.tanh((spread + 1.6) / 2)))
