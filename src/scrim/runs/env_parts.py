"""Takes a policy from the user's environment into a run of the built-in game."""

import numpy as np

from scrim.arrays import Array
from scrim.config.tables import Table, flat
from scrim.config.validation import check
from scrim.games.registry import DEFAULT_GAME, GameSettings, built_in, game_settings, open_game
from scrim.runs.inheritance import game_name
from scrim.runs.request import Request
from scrim.storage.bundle import Bundle
from scrim.usercode.imports import is_reference, require_not_installed

PARTS = "observation", "observation_extras", "actions", "action_masks", "shared_info"
TIMING = "tick_skip", "action_delay"
MATCHES, DECISIONS = 4, 60  # of the play in which two games' parts are compared


def env_parts(source: Bundle, asked: Table, request: Request) -> Table:
    """An environment's observation, actions and timing, as keys of the built-in `game`.

    Built-in parts that are `asked` for and give the same numbers are faster, so they stay.
    """
    if not ((env := source.metadata["game"].get("env")) and game_name(asked) == DEFAULT_GAME.name):
        return {}
    request.use_code([env], source)
    require_not_installed(env)  # the file may be a stranger's
    theirs = built_in(game_settings(source.metadata["game"]))
    if theirs.rules != DEFAULT_GAME.rules:
        return {}
    same = _same_numbers(theirs, check(asked, request.label).game)
    return theirs.model_dump(mode="json", include={*TIMING, *(() if same else PARTS)})


def as_built_in(source: Bundle, own: GameSettings) -> Bundle:
    """What `--from` names, as if it had been trained in the built-in game, where `own` is that."""
    then = source.metadata["game"]
    if not (env := then.get("env") or _env_of_parts(then)) or own.rules != DEFAULT_GAME.rules:
        return source
    require_not_installed(env)
    if (theirs := built_in(game_settings(then))).rules != own.rules:
        return source
    if _same_numbers(theirs, own):
        theirs = own
    return Bundle(source.metadata | {"game": theirs.model_dump(mode="json")}, source.arrays)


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
