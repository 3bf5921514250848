"""The `ppo` table."""

from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import BeforeValidator, Field, field_validator, model_validator

from scrim.settings import (
    AutoCount,
    BadKey,
    Number,
    Points,
    Schedule,
    Settings,
    Share,
    Whole,
    at_most,
    levels,
    schedule,
    value_at,
    whole_number,
)

MOST_STEPS = 100_000_000


def _counts(value: object) -> object:
    points: Any = schedule(value)
    counts = [whole_number(level) for level in levels(points)]
    if not 2 <= min(counts) <= max(counts) <= MOST_STEPS:
        raise ValueError(f"should be from 2 to {MOST_STEPS:,}, not {value!r:.60}")
    return points if isinstance(points, list) else counts[0]


Steps = Annotated[int | list[tuple[int, int]], BeforeValidator(_counts)]


class TeacherSettings(Settings):
    weight: Annotated[Number, Field(ge=0)] = 0.1
    """Of KL(teacher ‖ policy) in the loss."""
    half_life_steps: Whole = 0
    """The weight halves over this many of the learner's steps with this teacher; 0 for never."""

    @model_validator(mode="before")
    @classmethod
    def _a_weight_alone(cls, value: Any) -> Any:
        return value if isinstance(value, dict | cls) else {"weight": value}

    def weight_after(self, steps: int) -> float:
        """It is 0 once it is too small to be worth the teacher's cost."""
        left = 0.5 ** (steps / self.half_life_steps) if self.half_life_steps else 1.0
        return self.weight * left if left > 2**-8 else 0.0


class PPOSettings(Settings):
    # What a running learner cannot change.
    FIXED: ClassVar[tuple[str, ...]] = (
        *("optimiser", "scale_rewards", "slice_steps", "input_lr_factors"),
        *("device", "precision", "cuda_graphs", "threads"),
    )

    iteration_steps: Steps = 50_000
    """New steps in each update. It is rounded up to whole segments. May be a schedule."""
    batch_steps: Steps = 50_000
    """Steps in each gradient step. An epoch is cut into equal batches of about this size. May be
    a schedule."""
    slice_steps: AutoCount = "auto"
    """The most steps to pass through a network at once. It changes speed and memory only."""
    epochs: Annotated[Whole, Field(ge=1, le=1000)] = 1
    """Passes over the data in each update. Each sees every step once."""
    gradient_steps: Annotated[Whole, Field(le=10_000)] = 0
    """In place of epochs: this many gradient steps an update, each on batch_steps random steps."""
    reuse: Annotated[Whole, Field(le=100)] = 0
    """How many earlier iterations to train on again, beside the new one."""
    keep_share: Schedule = 1.0
    """The share of each batch that is trained on. Steps with large advantages are kept, and a
    sample stands for the rest. May be a schedule."""
    optimiser: Literal["adam", "muon"] = "adam"
    """"muon" learns more from each step than "adam", and takes longer over each batch."""
    actor_lr: Schedule = 3e-4
    """The actor's learning rate. May be a schedule."""
    input_lr_factors: Annotated[
        dict[str, Annotated[Schedule, at_most(100)]], Field(max_length=64)
    ] = {}
    """How many times faster the actor learns to use an extra, as in { refuelling = 6 }. It is for
    one that a trained bot has just gained. Each may be a schedule."""
    critic_lr: Schedule = 3e-4
    """The critic's learning rate. May be a schedule."""
    weight_decay: Annotated[Number, Field(ge=0, le=1)] = 0.0
    """Each gradient step shrinks the hidden layers' matrices by this times the learning rate."""
    average_steps: Whole = 0
    """The policy that is saved and rated is a moving average of the actor, over about this many
    steps, and at most a tenth of the run. At 0 it is the newest actor."""
    gamma: Schedule | None = None
    """The discount per step. Give this or half_life_seconds. May be a schedule."""
    half_life_seconds: Annotated[Number, Field(gt=0, le=86_400)] | None = None
    """The game time after which a reward is worth half. Give this or gamma."""
    gae_lambda: Annotated[Schedule, at_most(1)] = 0.95
    """How far advantages rely on rewards (1) rather than on the critic (0). May be a schedule."""
    lookahead: Annotated[Whole, Field(le=100)] = 4
    """The most updates that a step waits for the play that follows its segment, so that its
    advantage looks as far ahead as gae_lambda says. At 0, a segment's end cuts it short."""
    clip: Schedule = 0.2
    """How far an action's probability ratio may move from 1. May be a schedule."""
    entropy: Schedule = 0.01
    """The weight of the entropy bonus. May be a schedule."""
    value_weight: Annotated[Number, Field(gt=0)] = 1.0
    """The weight of the critic's loss. It says how much of a shared trunk the critic shapes."""
    max_gradient_norm: Annotated[Number, Field(ge=0)] = 0.5
    """Each network's gradient is scaled down to this length; 0 for no limit."""
    scale_rewards: bool = True
    """Whether to divide rewards by the running deviation of returns."""
    normalise_advantages: bool = True
    """Whether each batch's advantages are given a mean of 0 and a deviation of 1."""
    normalise_by_state: bool = False
    """Whether each advantage is first divided by the usual size of advantages in its state. Calm
    play is then not drowned by the luck of challenges and shots."""
    freeze_policy: Whole = 0
    """Train the critic alone for this many updates, counted from when this is set or changed."""
    device: Literal["auto", "cpu", "cuda"] = "auto"
    """Where the learner trains: "cpu", "cuda", or CUDA if there is one."""
    precision: Literal["float32", "bf16", "auto"] = "auto"
    """"bf16" runs the learner's networks in bfloat16. "auto" does so where that is faster: on
    NVIDIA's cards from the RTX 30 series on, and on AMD's CPUs from Zen 4 on."""
    cuda_graphs: bool = True
    """Whether a GPU replays recorded work, which spares most of Python's time."""
    threads: AutoCount = "auto"
    """Threads that the learner uses on a CPU."""
    teacher_share: Annotated[Share, Field(gt=0)] = 0.1
    """The share of the steps that teachers are asked about. Nexto is costly to ask."""
    teachers: Annotated[dict[str, TeacherSettings], Field(max_length=64)] = {}
    """Players to stay close to, as in nexto = { weight = 0.1, half_life_steps = 20e6 }."""

    @model_validator(mode="before")
    @classmethod
    def _one_discount(cls, table: Any) -> Any:
        if not isinstance(table, dict):
            return table
        given = [key for key in ("gamma", "half_life_seconds") if table.get(key) is not None]
        if len(given) == 2:
            raise ValueError("give gamma or half_life_seconds, not both")
        return table if given else table | {"gamma": 0.99}

    @model_validator(mode="after")
    def _one_length(self) -> Self:
        if self.gradient_steps and self.epochs != 1:
            raise BadKey("epochs", "it has no effect unless gradient_steps is 0")
        return self

    @field_validator("gamma")
    @classmethod
    def _below_one(cls, gamma: Points | None) -> Points | None:
        if gamma is not None and max(levels(gamma)) >= 1:
            raise ValueError(f"should be less than 1, not {max(levels(gamma)):g}")
        return gamma

    @field_validator("keep_share")
    @classmethod
    def _a_usable_share(cls, share: Points) -> Points:
        if wrong := [level for level in levels(share) if not 0.05 <= level <= 1]:
            raise ValueError(f"should be from 0.05 to 1, not {wrong[0]:g}")
        return share

    def iteration_at(self, steps: int) -> int:
        return round(value_at(self.iteration_steps, steps))

    def batch_at(self, steps: int) -> int:
        return round(value_at(self.batch_steps, steps))

    def discount(self, steps_per_second: float, steps: int = 0) -> float:
        """γ, for a learner that decides this often, once the run has this many steps."""
        if self.half_life_seconds is None:
            return value_at(self.gamma or 0.0, steps)
        return float(0.5 ** (1 / (steps_per_second * self.half_life_seconds)))
