"""The `population` table."""

from itertools import product
from string import ascii_lowercase
from typing import Annotated, Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from scrim.config.learners import NAME
from scrim.config.tables import tidy_key
from scrim.errors import suggestion
from scrim.players.match import MAX_GAMES
from scrim.population.mutation import MUTABLE
from scrim.settings import BadKey, Number, Settings, Whole, Words, choice
from scrim.storage.folders import ONLY_LEARNER

MAX_SIZE = 32
Factor = Annotated[Number, Field(ge=1, le=100)]


class FounderSettings(Settings):
    role: Literal["member", "nemesis", "survivor"] = "member"
    """A "nemesis" trains to beat one member, and a "survivor" to last against it."""
    target: str = ""
    """That member, and after it whoever takes its place. With none, the best of each round."""
    game: dict[str, Any] = {}
    """Changes to the game table: what it sees, does and is rewarded for."""
    policy: dict[str, Any] = {}
    """Changes to the policy table."""
    ppo: dict[str, Any] = {}
    """Changes to the ppo table."""

    @field_validator("target")
    @classmethod
    def _spelled_as_a_key(cls, name: str) -> str:
        return tidy_key(name, ())


class PopulationSettings(Settings):
    size: Annotated[Whole, Field(ge=1, le=MAX_SIZE)] = 8
    """How many members compete. A nemesis or a survivor comes on top."""
    round_steps: Annotated[Whole, Field(ge=2, le=10**10)] = 100_000
    """Steps that each member trains in a round."""
    games: Annotated[Whole, Field(ge=1, le=MAX_GAMES)] = 50
    """Games for each pair in a round's tournament."""
    mode: str = ""
    """The tournament's mode. With none, the game's first with even sides."""
    temperature: Annotated[Number, Field(ge=0)] = 1.0
    """In the tournament: at 1 a member samples as in training; at 0 it takes its best action."""
    min_age: Annotated[Whole, Field(ge=1)] = 2
    """Rounds that a member plays before it can be replaced."""
    threshold: Annotated[Number, Field(ge=0.5, le=1)] = 0.7
    """A member is replaced by a copy of one that beats it above this, by Elo and head to head."""
    mutate: Words = list(MUTABLE[:6])
    """The PPO settings that mutate. These may also include epochs and batch_steps."""
    mutation: Factor = 1.5
    """In a copy, each of them is up to this many times larger or smaller."""
    spread: Factor = 2.0
    """The same at the start, for members without a table below. The first is left as it is."""
    keep_replaced: Whole = 8
    """How many of the members that were replaced last keep their files."""
    members: Annotated[dict[str, FounderSettings], Field(max_length=MAX_SIZE)] = {}
    """Members that differ from the rest, a table each. The others are named a, b, c and so on."""

    @field_validator("mutate")
    @classmethod
    def _mutable(cls, keys: list[str]) -> list[str]:
        keys = [tidy_key(key, ()).removeprefix("ppo.") for key in keys]
        keys = ["gamma" if key == "half_life_seconds" else key for key in keys]
        return list(dict.fromkeys(choice(key, MUTABLE) for key in keys))

    @model_validator(mode="after")
    def _sound_members(self) -> Self:
        founders = self.founders
        rivals = [name for name, own in founders.items() if own.role == "member"]
        if len(rivals) > self.size:
            raise BadKey("size", f"it is {self.size}, but {len(rivals)} members have a table")
        if len(founders) < 2:
            raise BadKey("size", "one member has nobody to play. Add another, or a nemesis")
        for name, own in self.members.items():
            if not NAME.fullmatch(name) or name == ONLY_LEARNER:
                raise BadKey(
                    f"members.{name}",
                    "a name is up to 32 letters, digits and _, from a letter on, and neither "
                    f"{ONLY_LEARNER} nor one that Windows keeps, such as con",
                )
            if own.target and own.role == "member":
                raise BadKey(f"members.{name}.target", "only a nemesis or a survivor has one")
            if own.target and own.target not in rivals:
                hint = suggestion(own.target, rivals)
                raise BadKey(f"members.{name}.target", f"name a member without a role. {hint}")
        return self

    @property
    def founders(self) -> dict[str, FounderSettings]:
        """The first members: those with a table, and enough others."""
        lacking = self.size - sum(own.role == "member" for own in self.members.values())
        names = ("".join(letters) for letters in product(["", "a", "b"], ascii_lowercase))
        free = [name for name in names if name not in self.members][: max(lacking, 0)]
        founders = self.members | dict.fromkeys(free, FounderSettings())
        return dict(sorted(founders.items(), key=lambda entry: entry[1].role != "member"))
