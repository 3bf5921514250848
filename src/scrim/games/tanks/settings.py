"""The `game` table for tanks."""

from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import Field, field_validator

from scrim.errors import suggestion
from scrim.games.settings import BaseGameSettings
from scrim.games.tanks.level_files import BUILT_IN, is_inline, level_text
from scrim.settings import Number, Whole

TIME_REWARD = -0.003
Reward = Annotated[Number, Field(ge=-1e6, le=1e6)]


class TankSettings(BaseGameSettings):
    NETWORK_KEYS: ClassVar[tuple[str, ...]] = ("name", "observation", "pixels_per_tile")
    LEARNER_KEYS: ClassVar[tuple[str, ...]] = (
        "observation",
        "pixels_per_tile",
        "win_reward",
        "loss_reward",
        "time_reward",
    )

    name: Literal["tanks"] = "tanks"
    """The game."""
    level: str = "open"
    """The arena: "open", "pillars", "bunkers", or a JSON file of your own."""
    observation: Literal["vector", "image"] = "vector"
    """What a tank sees: a "vector" of 52 floats, or an "image" of the arena."""
    pixels_per_tile: Annotated[Whole, Field(ge=1, le=32)] = 3
    """The image's pixels along the side of a tile."""
    win_reward: Reward = 1.0
    """The reward for a win."""
    loss_reward: Reward = -1.0
    """The reward for a loss."""
    time_reward: Reward = TIME_REWARD
    """The reward for each step: below 0 to hurry, above 0 to last."""

    @field_validator("level")
    @classmethod
    def _built_in_or_a_file(cls, text: str) -> str:
        if (text := text.strip()).lower() in BUILT_IN:
            return text.lower()
        if not (is_inline(text) or Path(text).suffix):
            raise ValueError(
                f"{text!r} is no level, nor a .json file. {suggestion(text, BUILT_IN)}"
            )
        return text

    @cached_property
    def level_json(self) -> str:
        """Read once, so that a run is not troubled by a file that changes under it."""
        return level_text(self.level)

    @property
    def files(self) -> list[str]:
        return [] if self.level in BUILT_IN or is_inline(self.level) else [self.level]

    @property
    def rules(self) -> str:
        return "Tanks"

    def portable(self) -> Self:
        """With a user's level written out in place of its path, for a policy file."""
        level = " ".join(self.level_json.split()) if self.files else self.level
        return self.model_validate(self.model_dump() | {"level": level})

    def for_survival(self) -> dict[str, Any]:
        return {"win_reward": 0.0, "loss_reward": -1.0, "time_reward": -TIME_REWARD}
