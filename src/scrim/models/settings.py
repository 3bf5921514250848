"""The `policy` table."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from scrim.settings import BadKey, Number, Settings, Whole
from scrim.usercode.imports import is_reference
from scrim.usercode.parts import part_name

Widths = Annotated[list[Annotated[Whole, Field(ge=1, le=8192)]], Field(max_length=16)]


class AttentionSettings(Settings):
    width: Annotated[Whole, Field(ge=4, le=1024)] = 64
    """The size of each entity's embedding, for network = "attention"."""
    heads: Annotated[Whole, Field(ge=1, le=16)] = 4
    """How many things the query can look at in one block."""
    blocks: Annotated[Whole, Field(ge=1, le=8)] = 1
    """How many times it looks."""


Sizes = Annotated[list[Annotated[Whole, Field(ge=1, le=32)]], Field(min_length=1, max_length=16)]


class ConvSettings(Settings):
    channels: Annotated[Widths, Field(min_length=1)] = [16, 32]
    """The channels of each convolution, for network = "conv"."""
    kernels: Sizes = [4, 3]
    """The side of each one's window."""
    strides: Sizes = [4, 2]
    """How far each one's window moves at a time."""

    @model_validator(mode="after")
    def _one_of_each(self) -> Self:
        for key in ("kernels", "strides"):
            if len(getattr(self, key)) != len(self.channels):
                raise BadKey(key, f"expected {len(self.channels)} numbers, as in channels")
        return self


class PolicySettings(Settings):
    network: str = "mlp"
    """The trunk: "mlp", "attention" over entities, "conv" for images, or your "module:name"."""
    trunk: Widths = []
    """The widths of hidden layers that end the trunk, before the actor's and the critic's own."""
    shared: bool = False
    """Whether the actor and the critic use one trunk, trained at the actor's rate."""
    actor: Widths = [256, 256, 256]
    """The widths of the actor's hidden layers."""
    critic: Widths = [256, 256, 256]
    """The widths of the critic's hidden layers."""
    activation: Literal["relu", "leaky_relu", "tanh", "silu", "gelu"] = "relu"
    """After each hidden layer: relu, leaky_relu, tanh, silu or gelu."""
    layer_norm: bool = False
    """Whether each hidden layer is normalised before its activation."""
    normalise_observations: bool = False
    """Whether to shift and scale each input by its running mean and deviation."""
    absent_value: Number | None = None
    """What an observation holds where a thing is absent. The network reads it as 0."""
    attention: AttentionSettings = AttentionSettings()
    conv: ConvSettings = ConvSettings()
    options: dict[str, Any] = {}
    """Keyword arguments for your own network."""

    @field_validator("network")
    @classmethod
    def _known(cls, name: str) -> str:
        return part_name(name, ["mlp", "attention", "conv"])

    @model_validator(mode="after")
    def _coherent(self) -> Self:
        if self.shared and self.network == "mlp" and not self.trunk:
            raise BadKey("shared", "there is nothing to share: give policy.trunk some widths")
        if self.normalise_observations and self.network == "attention":
            raise BadKey("normalise_observations", "it would scale each entity's slot differently")
        return self

    @property
    def code(self) -> list[str]:
        return [self.network] if is_reference(self.network) else []
