"""Which seats each learner claims."""

from collections.abc import Mapping, Sequence
from typing import Literal

from pydantic import field_validator

from scrim.settings import Settings, as_key


class Role(Settings):
    side: Literal["any", "blue", "orange"] = "any"
    """The seats that this learner may take: "blue", "orange" or "any"."""
    exploits: str = ""
    """Another learner's name, to play only against that one's newest policy."""

    @field_validator("exploits")
    @classmethod
    def _spelled_as_a_key(cls, name: str) -> str:
        return as_key(name)

    def may_play(self, team: int) -> bool:
        return self.side in ("any", ("blue", "orange")[team])


def claims(roles: Mapping[str, Role], teams: Sequence[int]) -> dict[str, list[int]]:
    """Each learner that has a seat in a mode, with the sides that it may take."""

    def may_take(role: Role, side: int) -> bool:
        if role.exploits and not (1 - side in teams and roles[role.exploits].may_play(1 - side)):
            return False
        return side in teams and role.may_play(side)

    sides = {
        name: [side for side in (0, 1) if may_take(role, side)] for name, role in roles.items()
    }
    return {name: own for name, own in sides.items() if own}
