"""Compares today's settings with those that something was saved under."""

import operator
from collections.abc import Callable
from typing import Any, TypeAlias

from scrim.config.schema import Config, LearnerConfig
from scrim.config.tables import Table, differences
from scrim.config.validation import check
from scrim.config.writing import as_value, tell_differences
from scrim.errors import UserError
from scrim.games.registry import game_settings
from scrim.games.settings import DRILL_EXTRA
from scrim.models.actor_critic import ActorCritic
from scrim.models.weights import require_same_shapes
from scrim.storage.bundle import Bundle

Changes: TypeAlias = dict[str, tuple[Any, Any]]  # by dotted key, the value then and now

TEAM_SIZE = "game.observation.team_size"
MIRROR = "game.observation.mirror"
ORDER = "game.observation.order"
CRITIC_KEYS = ("policy.critic", "game.critic_extras")


def network_changes(own: LearnerConfig, saved: Bundle) -> Changes:
    """The settings that would change the shape of the saved networks, or what they mean."""
    then = {
        "game": game_settings(saved.metadata["game"]),
        "policy": type(own.policy).model_validate(saved.metadata["policy"]),
    }
    keys: dict[str, Any] = {"game": set(own.game.NETWORK_KEYS), "policy": None}
    old = {part: then[part].model_dump(mode="json", include=keys[part]) for part in keys}
    new = {part: getattr(own, part).model_dump(mode="json", include=keys[part]) for part in keys}
    return differences(old, new)


def can_grow(key: str, changes: Changes, before: Table) -> bool:
    """Whether a network that was trained with `before` can follow this change."""
    was, now = changes[key]
    if key in (TEAM_SIZE, MIRROR, "game.observation.extended"):
        return isinstance(was, int) and isinstance(now, int) and was <= now
    if key == ORDER:
        return was is not None and now is not None
    if key in ("game.observation_extras", "game.critic_extras"):
        return set(was or ()) <= set(now or ())
    if key not in ("policy.trunk", "policy.actor", "policy.critic") or now is None:
        return False
    policy = before["policy"]
    # A layer can be added only where it can pass its inputs on unchanged.
    if was and policy["activation"] == "relu" and not policy.get("layer_norm"):
        was = was + was[-1:] * (len(now) - len(was))
    return len(was) == len(now) and all(map(operator.le, was, now))


def blocking(changes: Changes, before: Table) -> Changes:
    """Those that an actor cannot follow. A critic that cannot follow is replaced."""
    keys = (key for key in changes if key not in CRITIC_KEYS)
    return {key: changes[key] for key in keys if not can_grow(key, changes, before)}


def keeps_critic(own: LearnerConfig, saved: Bundle) -> bool:
    """Whether a bot has a trained critic, and it can grow to fit."""
    changes = network_changes(own, saved)
    grows = all(can_grow(key, changes, saved.metadata) for key in CRITIC_KEYS if key in changes)
    return grows and bool(saved.under("critic")) and bool(saved.under("returns").get("count"))


def gains_drills(own: LearnerConfig, saved: Bundle) -> bool:
    """Whether all that changes is that the critic is to see drills, which a resume allows."""
    was = saved.metadata["game"].get("critic_extras", [])
    return network_changes(own, saved) == {"game.critic_extras": (was, [*was, DRILL_EXTRA])}


def listed(changes: Changes) -> str:
    return "".join(
        f"\n  {key} is {as_value(now)}, but it was trained with {as_value(was)}"
        for key, (was, now) in changes.items()
        if was is not None and now is not None
    )


def distil_instead(where: str) -> str:
    return f"Or let it teach a new network: give `scrim distill {where} --out NEW` these settings."


def require_compatible(own: LearnerConfig, model: ActorCritic, saved: Bundle, where: str) -> None:
    """Refuses to resume with other networks than those of a checkpoint."""
    if changes := network_changes(own, saved):
        way = (
            f"Or grow it in a new run: give `scrim train --from {where} --out NEW` these settings."
        )
        teams = "\nThe bot needs more inputs to see larger teams." * (TEAM_SIZE in changes)
        raise UserError(
            f"The settings do not fit the network in {where}:{listed(changes)}{teams}\n"
            f"Put them back. {distil_instead(where) if blocking(changes, saved.metadata) else way}"
        )
    try:
        require_same_shapes(model.actor, saved.under("actor"))
        require_same_shapes(model.critic, saved.under("critic"))
    except ValueError as error:
        raise UserError(
            f"Your own observation, actions or network no longer fit the network in {where}: "
            f"{error}. Put them back. {distil_instead(where)}"
        ) from error


def tell_changes(saved: Table, config: Config, log: Callable[[str], None]) -> None:
    old = check(saved, "The checkpoint's settings").model_dump(mode="json")
    tell_differences(old, config.model_dump(mode="json"), log)
