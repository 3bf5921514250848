"""The `game` table for Rocket League."""

from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import Field, ValidationInfo, field_validator, model_validator

from scrim.base.settings import (
    Number,
    Points,
    Schedule,
    Settings,
    Share,
    SignedSchedule,
    Whole,
    choice,
    in_use,
    levels,
    require_a_weight,
)
from scrim.games.rocket.modes import team_sizes
from scrim.games.rocket.observations import Observation
from scrim.games.rocket.observations.relative import RelativeObservation
from scrim.games.rocket.rewards.terms import TERMS
from scrim.games.rocket.starts import STARTS

Seconds = Annotated[Number, Field(ge=0, le=86_400)]


class Endings(Settings):
    no_touch_seconds: Seconds = 30.0
    """Cut the episode off after this long with no touch; 0 for never."""
    time_limit_seconds: Seconds = 300.0
    """Cut the episode off at this length; 0 for never."""


class RocketSettings(Settings):
    # What a trained network depends on.
    NETWORK_KEYS: ClassVar[tuple[str, ...]] = ("name", "observation", "actions")
    # What learners in one match may differ in.
    LEARNER_KEYS: ClassVar[tuple[str, ...]] = (
        "tick_skip",
        "observation",
        "actions",
        "rewards",
        "team_spirit",
        "zero_sum",
    )

    name: Literal["rocket"] = "rocket"
    """The game."""
    engine: Literal["auto", "native", "python"] = "auto"
    """The physics: "native" (RocketSim 3), "python" (RocketSim 2), or the faster one at hand."""
    tick_skip: Annotated[Whole, Field(ge=1, le=120)] = 8
    """Ticks from one decision to the next, at 120 ticks a second."""
    action_delay: bool = True
    """Whether an action takes hold one tick late, as in the real game."""
    hitbox: Literal["octane", "dominus", "plank", "breakout", "hybrid", "merc"] = "octane"
    """The body of every car: octane, dominus, plank, breakout, hybrid or merc."""
    actions: Literal["table90"] = "table90"
    """The actions to choose among: "table90" is RLGym's lookup table."""
    team_spirit: Schedule = 0.0
    """The share of a car's reward that is its team's mean, 0 to 1. May be a schedule."""
    zero_sum: Share = 0.0
    """How much of the opponents' mean reward is taken off a car's, 0 to 1. At 1 it is zero-sum."""
    statistics: bool = True
    """Whether to log all the statistics of play, and not only touches and goals a minute."""
    modes: dict[str, Schedule] = Field(default={"1v1": 1.0})
    """Each mode's share of the steps, such as 1v1, 3v3, 2v1 or 1v0. May be schedules."""
    observation: Observation = RelativeObservation()
    """What a car sees."""
    starts: dict[str, Schedule] = Field(default={"kickoff": 1.0})
    """Each start's share of the episodes: kickoff, random, near_ball. May be schedules."""
    endings: Endings = Endings()
    """A goal ends an episode. These limits cut it off."""
    rewards: dict[str, SignedSchedule] = Field(default={"goal": 1.0})
    """Each reward term's weight; 0 leaves it out. May be schedules."""

    @model_validator(mode="before")
    @classmethod
    def _pad_to_the_largest_mode(cls, table: Any) -> Any:
        try:
            observation = table.get("observation", {})
            observation = {"name": observation} if isinstance(observation, str) else observation
            sizes = [max(team_sizes(mode)) for mode, w in table["modes"].items() if w != 0]
            return table | {"observation": {"team_size": max(sizes)} | observation}
        except (AttributeError, KeyError, TypeError, ValueError):
            return table  # no modes are given, or a field's own check will name the mistake

    @field_validator("zero_sum", mode="before")
    @classmethod
    def _true_is_one(cls, value: object) -> object:
        return float(value) if isinstance(value, bool) else value

    @field_validator("team_spirit")
    @classmethod
    def _at_most_one(cls, value: Points) -> Points:
        if max(levels(value)) > 1:
            raise ValueError("must be from 0 to 1")
        return value

    @field_validator("modes", "starts", "rewards")
    @classmethod
    def _known_names(cls, weights: dict[str, Points], info: ValidationInfo) -> dict[str, Points]:
        for name in weights:
            if info.field_name == "modes":
                team_sizes(name)
            else:
                choice(name, STARTS if info.field_name == "starts" else TERMS)
        weights = {name: weight for name, weight in weights.items() if in_use(weight)}
        if info.field_name != "rewards":
            require_a_weight(weights.values())
        elif not weights:
            raise ValueError("at least one term needs a weight other than 0")
        return weights

    @model_validator(mode="after")
    def _observation_has_room(self) -> Self:
        for mode in self.modes:
            self.require_mode(mode)
        return self

    def require_mode(self, mode: str) -> None:
        if not self.observation.fits(max(team_sizes(mode))):
            raise ValueError(
                f"game.observation.team_size is {self.observation.team_size}, which leaves no "
                f"room for the cars of {mode}"
            )
