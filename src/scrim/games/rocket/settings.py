"""The `game` table for Rocket League."""

import contextlib
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import (
    Field,
    TypeAdapter,
    ValidationError,
    ValidationInfo,
    field_validator,
    model_validator,
)

from scrim.games.rocket.actions import OTHERS, TABLES
from scrim.games.rocket.adapters.batch import playing_origins
from scrim.games.rocket.drills.settings import MOST_DRILLS, checked_drills, drill_options
from scrim.games.rocket.endings import Endings
from scrim.games.rocket.field import REAL_DELAY
from scrim.games.rocket.modes import team_sizes
from scrim.games.rocket.observations import SIZED, Observation
from scrim.games.rocket.observations.extras import EXTRAS
from scrim.games.rocket.observations.relative import RelativeObservation
from scrim.games.rocket.rewards import TERMS
from scrim.games.rocket.starts import STARTS
from scrim.games.rocket.starts.files import is_file
from scrim.games.settings import DRILL_EXTRA, BaseGameSettings
from scrim.settings import (
    BadKey,
    Schedule,
    Share,
    Whole,
    Words,
    as_key,
    at_most,
    choice,
    in_use,
    require_a_weight,
)
from scrim.usercode.imports import is_reference
from scrim.usercode.parts import Weighted, name_and_options, part_name, weight_of


class RocketSettings(BaseGameSettings):
    NETWORK_KEYS: ClassVar[tuple[str, ...]] = (
        "name",
        "observation",
        "observation_extras",
        "critic_extras",
        "actions",
    )
    LEARNER_KEYS: ClassVar[tuple[str, ...]] = (
        "tick_skip",
        "action_delay",
        "observation",
        "observation_extras",
        "critic_extras",
        "actions",
        "shared_info",
        "action_masks",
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
    action_delay: Whole = REAL_DELAY
    """Ticks until an action takes hold, at most tick_skip. The real game has 1, and RLGym 1 had
    7. true is 1, and false is 0."""
    hitbox: Literal["octane", "dominus", "plank", "breakout", "hybrid", "merc"] = "octane"
    """The body of every car: octane, dominus, plank, breakout, hybrid or merc."""
    actions: str | dict[str, Any] = "table90"
    """"table90" (RLGym's lookup table), "table373", "multi_discrete", "keyboard", "continuous", or
    your own table or RLGym action parser as "module:name". A table with `name` gives options."""
    shared_info: str | dict[str, Any] | None = None
    """An RLGym SharedInfoProvider, as "module:name". A table with `name` gives options."""
    action_masks: bool | Literal["gigalearn"] = False
    """Whether to rule out actions that can do nothing, such as boosting with an empty tank. "auto"
    does so unless you change the observation or the actions from "relative" and "table90".
    "gigalearn" is that trainer's own mask."""
    observation_extras: Words = []
    """What to add to the observation: "timers", "scoreboard", "ball_prediction", "pads",
    "refuelling", "previous_actions", "opponent", or your own as "module:name"."""
    critic_extras: Words = []
    """More of those, which only the critic sees. The bot plays without them."""
    mid_game: bool = False
    """Whether episodes start at a random score and time, and end when the game is won."""
    team_spirit: Annotated[Schedule, at_most(1)] = 0.0
    """The share of a car's reward that is its team's mean, 0 to 1. May be a schedule."""
    zero_sum: Share = 0.0
    """How much of the opponents' mean reward is taken off a car's, 0 to 1. At 1 it is zero-sum."""
    statistics: bool = True
    """Whether to log all the statistics of play, and not only touches and goals a minute."""
    own_statistics: Words = []
    """Your own figures to log, each as "module:name"."""
    success: str = ""
    """A reward term, built in or "module:name". The metric game/success_rate is then the share of
    a car's episodes, drills apart, in which it was ever above 0."""
    modes: dict[str, Schedule] = Field(default={"1v1": 1.0})
    """Each mode's share of the steps, such as 1v1, 3v3, 2v1 or 1v0. May be schedules."""
    observation: Observation = RelativeObservation()
    """What a car sees."""
    starts: dict[str, Weighted] = Field(default={"kickoff": 1.0})
    """Each start's share of the episodes: a built-in, "module:name" or a file. May be schedules."""
    drills: dict[str, Weighted] = Field(default={}, max_length=MOST_DRILLS)
    """Each drill's share of the steps: shots, saves, aerials, walls, recovery, kickoffs, dribbles,
    flicks, air_dribbles, pinches or "module:name". May be schedules."""
    endings: Endings = Endings()
    """A goal ends an episode. These limits cut it off."""
    rewards: dict[str, Weighted] = Field(default={"goal": 1.0})
    """Each reward term's weight; 0 leaves it out. May be schedules. A table gives options too, as
    in "my_rewards:dribble" = { weight = 0.1, max_height = 200 }."""

    @model_validator(mode="before")
    @classmethod
    def _pad_to_the_largest_mode(cls, table: Any) -> Any:
        try:
            observation = table.get("observation", {})
            observation = {"name": observation} if isinstance(observation, str) else observation
            if observation.get("name", "relative").strip().lower() not in SIZED:
                return table
            sizes = [max(team_sizes(mode)) for mode, w in table["modes"].items() if w != 0]
            return table | {"observation": {"team_size": max(sizes)} | observation}
        except (AttributeError, KeyError, TypeError, ValueError):
            return table  # no modes are given, or a field's own check will name the mistake

    @model_validator(mode="before")
    @classmethod
    def _settle_masks(cls, table: Any) -> Any:
        """A file that extends a preset may describe a bot that was trained without masks."""
        if not isinstance(table, dict) or as_key(str(table.get("action_masks"))) != "auto":
            return table
        parts = table.get("observation", "relative"), table.get("actions", "table90")
        names = [p.get("name", "relative") if isinstance(p, dict) else p for p in parts]
        return table | {"action_masks": [as_key(str(n)) for n in names] == ["relative", "table90"]}

    @field_validator("drills")
    @classmethod
    def _sound_drills(cls, entries: dict[str, Weighted]) -> dict[str, Weighted]:
        return checked_drills(entries)

    @field_validator("zero_sum", mode="before")
    @classmethod
    def _true_is_one(cls, value: object) -> object:
        return float(value) if isinstance(value, bool) else value

    @field_validator("action_delay", mode="before")
    @classmethod
    def _true_is_one_tick(cls, value: object) -> object:
        with contextlib.suppress(ValidationError):
            return int(TypeAdapter(bool).validate_python(value))
        return value

    @field_validator("action_masks", mode="before")
    @classmethod
    def _a_switch_or_a_name(cls, value: object) -> object:
        with contextlib.suppress(ValidationError):
            return TypeAdapter(bool).validate_python(value)
        return choice(str(value), ["true", "false", "auto", "gigalearn"])

    @field_validator("actions", "shared_info")
    @classmethod
    def _known_with_options(cls, entry: Any, info: ValidationInfo) -> Any:
        if not entry and info.field_name == "shared_info":
            return None
        name, options = name_and_options(entry)
        if is_reference(name := name.strip()):
            return {"name": name} | options if options else name
        if options or info.field_name == "shared_info":
            raise ValueError(f'expected "module:name", or a table with that as name: {entry!r:.80}')
        return choice(name, [*TABLES, *OTHERS])

    @field_validator("success")
    @classmethod
    def _known_term(cls, name: str) -> str:
        return name.strip() and part_name(name, TERMS)

    @field_validator("observation_extras", "critic_extras", "own_statistics")
    @classmethod
    def _known_parts(cls, names: list[str], info: ValidationInfo) -> list[str]:
        if info.field_name != "own_statistics":
            return [part_name(name, EXTRAS) for name in names]
        if not all(map(is_reference, names)):
            raise ValueError(f'expected a list of "module:name", not {names!r:.80}')
        return names

    @field_validator("modes", "starts", "rewards")
    @classmethod
    def _known_names(cls, entries: dict[str, Any], info: ValidationInfo) -> dict[str, Any]:
        for name in entries:
            if info.field_name == "modes":
                team_sizes(name)
            elif not (info.field_name == "starts" and is_file(name)):
                part_name(name, STARTS if info.field_name == "starts" else TERMS)
        entries = {name: entry for name, entry in entries.items() if in_use(weight_of(entry))}
        if info.field_name != "rewards":
            require_a_weight(map(weight_of, entries.values()))
        elif not entries:
            raise ValueError("at least one term needs a weight other than 0")
        return entries

    @model_validator(mode="after")
    def _coherent(self) -> Self:
        if self.action_masks and self.actions == "continuous":
            raise BadKey("action_masks", "continuous actions have no choices to mask")
        if self.action_masks == "gigalearn" and self.actions != "table90":
            raise BadKey("action_masks", 'GigaLearn\'s mask is for actions = "table90"')
        if DRILL_EXTRA in self.observation_extras:
            raise BadKey("observation_extras", "drill is for the critic alone: a match has none")
        for name in set(self.critic_extras) & set(self.observation_extras):
            raise BadKey("critic_extras", f"{name} is in observation_extras, so the critic sees it")
        if self.action_delay > self.tick_skip:
            raise BadKey(
                "action_delay",
                f"an action must take hold by the next decision, so the most is tick_skip, "
                f"{self.tick_skip}",
            )
        for mode in self.modes:
            self.require_mode(mode)
        return self

    def require_mode(self, mode: str) -> None:
        if not self.observation.fits(*team_sizes(mode)):
            raise ValueError(
                f"game.observation, {self.observation.name} with team_size {self.seen_team_size}, "
                f"leaves no room for the cars of {mode}"
            )

    @property
    def playing_code(self) -> list[str]:
        names = [name_and_options(entry or "")[0] for entry in (self.actions, self.shared_info)]
        names += self.observation_extras
        return list(dict.fromkeys(filter(is_reference, (self.observation.name, *names))))

    @property
    def code(self) -> list[str]:
        endings = self.endings
        names = [*self.rewards, *self.starts, *endings.ends, *endings.cuts, *self.own_statistics]
        names += [
            *self.drills,
            *(k for e in self.drills.values() for k in drill_options(e).rewards),
        ]
        return [
            *self.playing_code,
            *filter(is_reference, [*names, *self.critic_extras, self.success]),
        ]

    @property
    def files(self) -> list[str]:
        drills = [drill_options(entry).start or "" for entry in self.drills.values()]
        return list(filter(is_file, [*self.starts, *drills]))

    @property
    def rules(self) -> str:
        return "Rocket League"

    @property
    def chosen_modes(self) -> list[str]:
        return list(self.modes)

    @property
    def reward_terms(self) -> dict[str, Weighted]:
        return self.rewards

    @property
    def start_shares(self) -> dict[str, Weighted]:
        return self.starts

    @property
    def drill_shares(self) -> dict[str, Weighted]:
        return self.drills

    @property
    def seen_team_size(self) -> int | None:
        return getattr(self.observation, "team_size", None)

    def implied_by_code(self) -> dict[str, Any]:
        older = any(one and one.version == 1 for one in playing_origins(self))
        left_out = "action_delay" not in self.model_fields_set
        return {"action_delay": self.tick_skip - 1} if older and left_out else {}

    def on_engine(self, engine: str) -> Self:
        return self.model_copy(update={"engine": engine})

    def portable(self) -> Self:
        return self.on_engine("auto")

    def for_training(self) -> Self:
        if not self.drills or DRILL_EXTRA in self.critic_extras:
            return self
        return self.model_copy(update={"critic_extras": [*self.critic_extras, DRILL_EXTRA]})

    def for_playing(self) -> Self:
        return self.model_copy(update={"critic_extras": []})

    def for_survival(self) -> dict[str, Any]:
        return {"rewards": dict.fromkeys(self.rewards, 0) | {"time": 1}, "zero_sum": 0}
