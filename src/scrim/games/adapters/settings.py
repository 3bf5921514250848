"""The `game` table for a game from outside."""

from typing import Annotated, Any, ClassVar, Literal

from pydantic import Field, field_validator

from scrim.games.settings import BaseGameSettings
from scrim.games.spaces import ActionSpace
from scrim.settings import Number, Whole
from scrim.usercode.imports import is_reference, unpinned


class AdapterSettings(BaseGameSettings):
    NETWORK_KEYS: ClassVar[tuple[str, ...]] = ("name", "actions")

    name: Literal["outside"] = "outside"
    """A game from outside Scrim."""
    env: str
    """What makes it, as "module:name": an RLGym, rlgym_sim or PettingZoo environment, or a
    batched game."""
    steps_per_second: Annotated[Number, Field(gt=0)] = 15.0
    """Decisions in a second of the game, for ppo.half_life_seconds."""
    team_size: Annotated[Whole, Field(le=256)] = 0
    """The most agents that a side has at once; 0 to find out."""
    sides: int | list[list[str]] | None = None
    """1 if all agents play together, or the names on each side: [["adversary"], ["agent"]]."""
    actions: int | list[int] | dict[str, int] | None = None
    """Where the environment does not say: 90, [3, 3, 2] or { floats = 8 }."""
    options: dict[str, Any] = {}
    """Keyword arguments for env."""

    @field_validator("env")
    @classmethod
    def _a_reference(cls, text: str) -> str:
        if not is_reference(text.strip()):
            raise ValueError(f'expected "module:name", such as "my_env:make_env", not {text!r}')
        return text.strip()

    @field_validator("sides")
    @classmethod
    def _one_or_two(cls, sides: Any) -> Any:
        if sides in (None, 1):
            return sides
        if not (isinstance(sides, list) and len(sides) in (1, 2) and all(sides)):
            raise ValueError('expected 1, or one or two lists of names, as in [["red"], ["blue"]]')
        sides = [[name.strip() for name in side] for side in sides]
        if twice := set(sides[0]).intersection(*sides[1:] or [()]):
            raise ValueError(f"{min(twice)} is on both sides")
        return sides

    @field_validator("actions")
    @classmethod
    def _a_space(cls, value: Any) -> Any:
        return value if value is None or ActionSpace.of(value) else None

    @property
    def playing_code(self) -> list[str]:
        return [self.env]

    @property
    def rules(self) -> str:
        return unpinned(self.env)
