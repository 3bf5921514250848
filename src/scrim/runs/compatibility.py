"""Compares today's settings with those that something was saved under."""

import contextlib
import operator
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np

from scrim.config.loading import assigned, read
from scrim.config.schema import Config, LearnerConfig
from scrim.config.tables import Table, differences, flat
from scrim.config.validation import check
from scrim.config.writing import as_value
from scrim.errors import UserError
from scrim.games.registry import game_settings, open_game
from scrim.models.actor_critic import ActorCritic
from scrim.models.weights import require_same_shapes
from scrim.storage.bundle import Bundle

Changes: TypeAlias = dict[str, tuple[Any, Any]]  # by dotted key, the value then and now

TEAM_SIZE = "game.observation.team_size"
MIRROR = "game.observation.mirror"
CRITIC_KEYS = ("policy.critic", "game.critic_extras")
# What the networks of these presets have been in earlier releases.
CHANGED_PRESETS = ("starter", "strong", "student", "league")
FORMER_WIDTHS: list[object] = [
    [128] * 3,
    [256, 128, 128],
    [256, 192, 128],
    [256] * 2,
    [256] * 3,
    [512, 512, 256],
]
FORMER_NETWORKS: dict[str, list[object]] = {
    "game.observation.mirror": [False],
    "game.observation.extended": [False],
    "game.observation_extras": [["timers"]],
    "game.action_masks": [False],
    "policy.actor": FORMER_WIDTHS,
    "policy.critic": FORMER_WIDTHS,
    "policy.layer_norm": [False],
}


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
        raise UserError(
            f"The settings do not fit the network in {where}:{listed(changes)}\n"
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


def with_former_network(
    table: Table, before: Table, log: Callable[[str], None], growing: bool = False
) -> Table:
    """So that a command which began a run under an earlier preset still resumes it.

    A network that is `growing` into a new run keeps only what it cannot outgrow and play the same.
    """
    presets, now, then = [flat(read(name)) for name in CHANGED_PRESETS], flat(table), flat(before)
    changes = {
        key: (was, now.get(key))
        for key, formers in FORMER_NETWORKS.items()
        if (was := then.get(key, False)) in formers
        and was != now.get(key, False)
        and any(now.get(key) == preset.get(key) for preset in presets)
    }
    kept = {
        key: was
        for key, (was, _) in changes.items()
        if not growing or key == MIRROR or not can_grow(key, changes, before)
    }
    for key, former in kept.items():
        log(f"{key} stays {as_value(former)}, as this network was trained.")
    return assigned(table, kept.items())


def with_trained_team_size(table: Table, before: Table) -> Table:
    """A team size that is left to fit the modes never shrinks, as a network cannot lose inputs."""
    then = flat(before)
    if TEAM_SIZE in then and TEAM_SIZE not in flat(table):
        with contextlib.suppress(UserError):  # the caller's own check names any mistake
            seen = check(table, "").game.model_dump(mode="json").get("observation")
            if isinstance(seen, dict) and seen["name"] == then["game.observation.name"]:
                seen["team_size"] = max(seen.get("team_size", 1), then[TEAM_SIZE])
                check(kept := assigned(table, [("game.observation", seen)]), "")
                return kept
    return table


def tell_changes(saved: Table, config: Config, log: Callable[[str], None]) -> None:
    old = check(saved, "The checkpoint's settings").model_dump(mode="json")
    tell_differences(old, config.model_dump(mode="json"), log)


def tell_unseen_cars(config: Config, log: Callable[[str], None]) -> None:
    """A resumed network keeps the observation that it had, whatever the modes."""
    for own in config.each_learner().values():
        size = own.game.seen_team_size or 0
        game = open_game(own.game) if size else None
        if game and (modes := [m for m in game.modes if np.bincount(game.teams(m)).max() > size]):
            unseen = "its team-mates" if size == 1 else "the farthest cars"
            log(
                f"Warning: game.observation.team_size is {size}, so in {', '.join(modes)} the bot "
                f"cannot see {unseen}. To grow its network, start a new run with --from this "
                f"one, and a larger {TEAM_SIZE}."
            )


def tell_differences(old: Table, new: Table, log: Callable[[str], None]) -> None:
    for key, (was, now) in differences(old, new).items():
        log(f"Changed {key}: {as_value(was)} -> {as_value(now)}")
