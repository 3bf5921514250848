"""The `learners` table: several learners in the same matches."""

import re
from collections.abc import Mapping
from typing import Any

from scrim.errors import suggestion
from scrim.games.registry import GameSettings
from scrim.league.roles import Role
from scrim.settings import BadKey
from scrim.storage.folders import ONLY_LEARNER

MAX_LEARNERS = 16
NAME = re.compile(r"(?!(con|prn|aux|nul|com\d|lpt\d)$)[a-z][a-z0-9_]{0,31}")  # a folder on Windows


class LearnerSettings(Role):
    game: dict[str, Any] = {}
    """Changes to game: what this learner sees, chooses among and is rewarded for, and how often."""
    policy: dict[str, Any] = {}
    """Changes to the policy table."""
    ppo: dict[str, Any] = {}
    """Changes to the ppo table."""


def shared_keys(changes: Mapping[str, Any], game: GameSettings) -> set[str]:
    """Those of a player's changes to `game` that its opponents would have to share."""
    return (changes.keys() & {"env", *type(game).model_fields}) - set(game.LEARNER_KEYS)


def require_shared_matches(learners: Mapping[str, LearnerSettings], game: GameSettings) -> None:
    for name, own in learners.items():
        for key in shared_keys(own.game, game):
            problem = f"learners share their matches, so set this as game.{key}"
            raise BadKey(f"learners.{name}.game.{key}", problem)


def require_sound_learners(learners: Mapping[str, Role]) -> None:
    if len(learners) > MAX_LEARNERS:
        raise ValueError(f"there are {len(learners)}, and the limit is {MAX_LEARNERS}")
    for name, role in learners.items():
        if not NAME.fullmatch(name) or (name == ONLY_LEARNER and len(learners) > 1):
            raise BadKey(
                name,
                "a learner's name is up to 32 letters, digits and _, from a letter on, and "
                f"neither {ONLY_LEARNER} nor a name that Windows keeps, such as con",
            )
        targets = [other for other, its in learners.items() if not its.exploits]
        if role.exploits and role.exploits not in targets:
            hint = suggestion(role.exploits, targets) if targets else "There is none."
            raise BadKey(f"{name}.exploits", f"name a learner that is no exploiter. {hint}")
