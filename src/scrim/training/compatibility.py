"""Compares today's settings with those that something was saved under."""

from collections.abc import Callable
from typing import Any

import numpy as np

from scrim.config.loading import assigned, read
from scrim.config.schema import Config, LearnerConfig
from scrim.config.tables import Table, differences, flat
from scrim.config.validation import check
from scrim.config.writing import as_value
from scrim.errors import UserError
from scrim.games.registry import game_settings, open_game
from scrim.models.actor_critic import Actor
from scrim.models.weights import require_same_shapes
from scrim.storage.bundle import Bundle

# What the networks of these presets have been in earlier releases.
CHANGED_PRESETS = ("starter", "strong", "student")
FORMER_NETWORKS: dict[str, list[object]] = {
    "game.observation.mirror": [False],
    "game.observation.extended": [False],
    "game.observation_extras": [["timers"]],
    "policy.actor": [[128, 128, 128], [256, 128, 128], [512, 512, 256]],
    "policy.critic": [[128, 128, 128], [512, 512, 256]],
    "policy.layer_norm": [False],
}


def require_compatible(own: LearnerConfig, actor: Actor, saved: Bundle, where: str) -> None:
    """Refuses settings that would change the shape of the saved networks, or what they mean."""
    then = {
        "game": game_settings(saved.metadata["game"]),
        "policy": type(own.policy).model_validate(saved.metadata["policy"]),
    }
    keys: dict[str, Any] = {"game": set(own.game.NETWORK_KEYS), "policy": None}
    old = {part: then[part].model_dump(mode="json", include=keys[part]) for part in keys}
    new = {part: getattr(own, part).model_dump(mode="json", include=keys[part]) for part in keys}
    changed = differences(old, new)
    if saved.metadata["kind"] == "policy":
        changed.pop("policy.critic", None)
    if changed:
        lines = [
            f"\n  {key} is {as_value(now)}, but it was trained with {as_value(was)}"
            for key, (was, now) in changed.items()
            if was is not None and now is not None
        ]
        raise UserError(
            f"The settings do not fit the network in {where}:{''.join(lines)}\n"
            "Put them back, or train a new network in another --out."
        )
    try:
        require_same_shapes(actor, saved.under("actor"))
    except ValueError as error:
        raise UserError(
            f"Your own observation, actions or network no longer fit the network in {where}: "
            f"{error}. Put them back, or train a new network in another --out."
        ) from error


def with_former_network(table: Table, before: Table, log: Callable[[str], None]) -> Table:
    """So that a command which began a run under an earlier preset still resumes it."""
    presets, now, then = [flat(read(name)) for name in CHANGED_PRESETS], flat(table), flat(before)
    kept = {
        key: was
        for key, formers in FORMER_NETWORKS.items()
        if (was := then.get(key, False)) in formers
        and was != now.get(key, False)
        and any(now.get(key) == preset.get(key) for preset in presets)
    }
    for key, former in kept.items():
        log(f"{key} stays {as_value(former)}, as this network was trained.")
    return assigned(table, kept.items())


def tell_changes(saved: Table, config: Config, log: Callable[[str], None]) -> None:
    old = check(saved, "The checkpoint's settings").model_dump(mode="json")
    tell_differences(old, config.model_dump(mode="json"), log)


def tell_unseen_cars(config: Config, log: Callable[[str], None]) -> None:
    """A network that was trained for smaller teams keeps the observation that it had."""
    for own in config.each_learner().values():
        size = getattr(getattr(own.game, "observation", None), "team_size", None) or 0
        game = open_game(own.game) if size else None
        if game and (modes := [m for m in game.modes if np.bincount(game.teams(m)).max() > size]):
            unseen = "its team-mates" if size == 1 else "the farthest cars"
            log(
                f"Warning: game.observation.team_size is {size}, so in {', '.join(modes)} the bot "
                f"cannot see {unseen}. A larger one needs a new network, which `scrim distill` "
                "can teach from this one."
            )


def tell_differences(old: Table, new: Table, log: Callable[[str], None]) -> None:
    for key, (was, now) in differences(old, new).items():
        log(f"Changed {key}: {as_value(was)} -> {as_value(now)}")
