"""Which settings can change while a run trains."""

import json

from scrim.algorithms.settings import PPOSettings
from scrim.config.schema import Config
from scrim.config.tables import KeyPath, Table, changes, value_in
from scrim.usercode.parts import options_of

LIVE_TABLES = ("league", "checkpoints", "stages")
LIVE_GAME_KEYS = (
    *(
        "modes",
        "starts",
        "drills",
        "endings",
        "mid_game",
        "statistics",
        "own_statistics",
        "success",
    ),
    *("rewards", "team_spirit", "zero_sum", "win_reward", "loss_reward", "time_reward"),
)


def needing_a_restart(old: Config, new: Config) -> list[KeyPath]:
    """Those of the changes from `old` to `new` that a running trainer cannot make."""
    before = old.table()
    changed = changes(before, new.table())
    if old.game.rules != new.game.rules:
        return list(changed)
    fixed = [path for path in changed if not is_live(path) or _adds_a_teacher(before, path)]
    if ("game", "critic_extras") in fixed:  # the first drill waits for the critic's new inputs
        fixed += [path for path in changed if path[:2] == ("game", "drills")]
    modes = [path for path in changed if path[:2] == ("game", "modes")]
    # The observation was to grow with the teams, so the larger teams wait for it.
    if any(value_in(before, path) is None for path in modes) and _sights(old) != _sights(new):
        return fixed + modes
    return fixed


def is_live(path: KeyPath) -> bool:
    match path:
        case ("learners", _, *inner):
            return is_live(tuple(inner))
        case ("game", key, *_):
            return key in LIVE_GAME_KEYS
        case ("ppo", key, *_):
            return key not in PPOSettings.FIXED
    return "".join(path[:1]) in LIVE_TABLES


def own_parts(config: Config) -> set[tuple[str, str]]:
    """Each of the user's parts and players in any stage, with its options as JSON.

    A volunteer runs only those that its own copy of the settings has.
    """
    options = {
        (name, json.dumps(options_of(entry), sort_keys=True))
        for stage in config.now_and_ahead()
        for own in stage.each_learner().values()
        for table in own.game.part_tables
        for name, entry in table.items()
    }
    code = set(config.code)
    return {part for part in options if part[0] in code} | {(name, "") for name in code}


def _adds_a_teacher(before: Table, path: KeyPath) -> bool:
    """That would make the segments larger."""
    return ("ppo", "teachers") in (path[:2], path[2:4]) and value_in(before, path) is None


def _sights(config: Config) -> list[int | None]:
    return [own.game.seen_team_size for own in config.each_learner().values()]
