"""What the `game` table of every game can answer. The defaults suit a simple game."""

from collections.abc import Mapping
from typing import Any, ClassVar, Self

from scrim.settings import Settings
from scrim.usercode.parts import Weighted

DRILL_EXTRA = "drill"  # what a critic sees of drills, among its extras


class BaseGameSettings(Settings):
    NETWORK_KEYS: ClassVar[tuple[str, ...]]  # what a trained network depends on
    LEARNER_KEYS: ClassVar[tuple[str, ...]] = ()  # what learners in one match may differ in

    @property
    def rules(self) -> str:
        """Players can meet where this is the same."""
        raise NotImplementedError

    @property
    def playing_code(self) -> list[str]:
        """Each `module:name` that a policy needs in order to play."""
        return []

    @property
    def code(self) -> list[str]:
        """Each `module:name` that training needs."""
        return self.playing_code

    @property
    def files(self) -> list[str]:
        """The data that volunteers need too."""
        return []

    @property
    def chosen_modes(self) -> list[str]:
        """Empty for a game whose modes are not a setting."""
        return []

    @property
    def reward_terms(self) -> Mapping[str, Weighted]:
        return {}

    @property
    def start_shares(self) -> Mapping[str, Weighted]:
        return {}

    @property
    def drill_shares(self) -> Mapping[str, Weighted]:
        return {}

    @property
    def part_tables(self) -> list[Mapping[str, Weighted]]:
        """Those whose entries may give options to a part."""
        return [self.reward_terms, self.start_shares, self.drill_shares]

    @property
    def seen_team_size(self) -> int | None:
        """The most of each side that the observation shows, where it has such a limit."""
        return None

    def implied_by_code(self) -> dict[str, Any]:
        """Settings that were left out, and follow from the user's parts. It imports those."""
        return {}

    def on_engine(self, engine: str) -> Self:
        return self

    def portable(self) -> Self:
        """As a policy file holds them, to play on any machine."""
        return self

    def for_training(self) -> Self:
        """With a critic that sees the drills, or it would expect their rewards in matches too."""
        return self

    def for_playing(self) -> Self:
        """Without what only a critic sees. An actor is the same with it or without."""
        return self

    def for_survival(self) -> dict[str, Any]:
        """The changes under which a learner is rewarded for lasting, and not for winning."""
        return {}
