"""Takes a policy from the user's environment into a run of the built-in game."""

from collections.abc import Callable
from typing import Any

import numpy as np

from scrim.arrays import Array
from scrim.config.loading import PRESETS, assigned, read
from scrim.config.tables import Table, flat
from scrim.config.validation import check
from scrim.games.registry import DEFAULT_GAME, GameSettings, built_in, game_settings, open_game
from scrim.storage.bundle import Bundle
from scrim.usercode.imports import is_reference, require_not_installed

PARTS = "observation", "observation_extras", "actions", "action_masks", "shared_info"
TIMING = "tick_skip", "action_delay"
MATCHES, DECISIONS = 4, 60  # of the play in which two games' parts are compared


def with_env_parts(
    table: Table,
    earlier: Bundle,
    use_code: Callable[[list[str]], None],
    log: Callable[[str], None],
    resuming: bool,
) -> Table:
    """An environment's observation, actions and timing, and the network, replace a preset's.

    A built-in observation and actions that give the same numbers are faster, so they stay.
    """
    now, then = table.get("game", {}), earlier.metadata["game"]
    env = _env_of_parts(then) or (not resuming and then.get("env"))
    if not (env and _is_built_in(now)):
        return table
    chosen = _not_from_a_preset(table)
    if chosen & {"game.observation", "game.actions"}:
        return table
    use_code([env])
    require_not_installed(env)  # the file may be a stranger's
    theirs = built_in(game_settings(then))
    if theirs.rules != DEFAULT_GAME.rules:
        return table
    if not resuming and _same_numbers(theirs, check(table, "Settings").game):
        return table
    log(f"The network stays as it was, with the observation, actions and timing of {env}.")
    game = theirs.model_dump(mode="json")
    kept = {f"game.{key}": game[key] for key in (*PARTS, *TIMING)}
    kept |= {f"policy.{key}": value for key, value in earlier.metadata["policy"].items()}
    return assigned(table, [(key, value) for key, value in kept.items() if key not in chosen])


def as_built_in(source: Bundle, own: GameSettings, log: Callable[[str], None]) -> Bundle:
    """What `--from` names, as if it had been trained in the built-in game, where `own` is that."""
    then = source.metadata["game"]
    if not (env := then.get("env") or _env_of_parts(then)) or own.rules != DEFAULT_GAME.rules:
        return source
    require_not_installed(env)
    if (theirs := built_in(game_settings(then))).rules != own.rules:
        return source
    for key in TIMING:
        if (was := getattr(theirs, key)) != (now := getattr(own, key)):
            log(f"Warning: game.{key} is {now}, and this network was trained with {was}.")
    if _same_numbers(theirs, own):
        theirs = own
    return Bundle(source.metadata | {"game": theirs.model_dump(mode="json")}, source.arrays)


def _not_from_a_preset(table: Table) -> set[str]:
    presets = [{"game": DEFAULT_GAME.model_dump()}, *map(read, PRESETS)]
    return {
        f"{part}.{key}"
        for part in ("game", "policy")
        if isinstance(own := table.get(part), dict)
        for key, value in own.items()
        if all(value != preset.get(part, {}).get(key) for preset in presets)
    }


def _is_built_in(game: Any) -> bool:
    plain = isinstance(game, dict) and "env" not in game
    return plain and str(game.get("name", DEFAULT_GAME.name)).strip().lower() == DEFAULT_GAME.name


def _env_of_parts(game: Table) -> str | None:
    """Only an environment can be named as the observation and as the actions."""
    names = flat(game)
    env = names.get("observation.name", "")
    is_both = is_reference(env) and env in (names.get("actions"), names.get("actions.name"))
    return env if is_both else None


def _same_numbers(theirs: GameSettings, ours: GameSettings) -> bool:
    one, other = open_game(theirs), open_game(ours)
    if (one.observation_space.size, one.actions) != (other.observation_space.size, other.actions):
        return False
    rng, space = np.random.default_rng(0), one.actions

    def drawn(count: int) -> Array:
        return space.choose(np.zeros((count, space.outputs), np.float32), 1.0, rng)

    actions = drawn(2000)
    if not np.allclose(one.meanings(actions), other.meanings(actions)):
        return False
    matches = one.full_games(next(iter(one.modes)), MATCHES, seed=0)
    seats = np.arange(MATCHES * len(matches.teams))
    for _ in range(DECISIONS):
        if not np.allclose(one.observe(matches), other.observe(matches), atol=1e-4):
            return False
        one.control(matches, seats, drawn(len(seats)))
        matches.step(one.tick_skip)
        matches.check_done()
    return True
