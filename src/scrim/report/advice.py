"""The starts and rewards that train a skill, as settings that fit the player's own."""

from collections.abc import Mapping

from scrim.games.rocket.settings import RocketSettings
from scrim.models.policy import Policy
from scrim.settings import value_at
from scrim.usercode.parts import Weighted, weight_of

GOAL_WEIGHT = 10  # that the rewards below are sized for
RAISE = 1.5  # for a weight that is already as high as the one below

# By weakness: each start's share of the episodes, and each reward's weight.
TRAINING: dict[str, tuple[dict[str, float], dict[str, float]]] = {
    "reach": ({"near_ball": 0.6}, {"speed_toward_ball": 0.1, "touch_strength": 2}),
    "boost": ({"kickoff": 0.3}, {"speed_toward_ball": 0.05, "boost_spent": 0.3}),
    "kickoff": ({"kickoff": 0.3}, {"kickoff_speed": 0.9}),
    "jump": ({"aerial": 0.1}, {"air": 0.006, "aerial_touch": 3}),
    "after_kickoff": ({"kickoff": 0.3}, {}),
    "challenges": ({"near_ball": 0.4}, {"touch_strength": 1}),
    "position": ({"random": 0.25}, {"alignment": 0.02}),
    "empty_tank": ({}, {"boost_gained": 1.2, "boost_kept": 0.025}),
    "own_goals": ({"goalie": 0.12}, {"ball_toward_goal": 0.3}),
    "saves": ({"goalie": 0.12}, {"save": 2}),
    "shots": ({"shot": 0.12}, {"shot": 1}),
    "aerials": ({"aerial": 0.1}, {"aerial_touch": 3}),
    "walls": ({"wall": 0.08}, {}),
    "recovery": ({"tumbling": 0.08}, {"speed_toward_ball": 0.03}),
    "double_commits": ({}, {"spacing": 0.02}),
    "spacing": ({}, {"spacing": 0.02}),
    "nobody_back": ({}, {"alignment": 0.02}),
    "passes": ({}, {"pass": 1}),
}


def settings_for(weakness: str, policy: Policy | None) -> dict[str, float]:
    """Dotted keys, as `--set` takes them. Each is above the weight that the policy trains with."""
    game = policy.game if policy and isinstance(policy.game, RocketSettings) else None
    tables: Mapping[str, Mapping[str, Weighted]] = (
        {"starts": game.starts, "rewards": game.rewards} if game else {"starts": {}, "rewards": {}}
    )
    steps = policy.steps if policy else 0
    now = {
        table: {name: value_at(weight_of(entry), steps) for name, entry in entries.items()}
        for table, entries in tables.items()
    }
    scales = sum(now["starts"].values()), max(now["rewards"].get("goal", 0), 0) / GOAL_WEIGHT
    settings = {}
    for table, scale, wanted in zip(tables, scales, TRAINING[weakness], strict=True):
        for name, weight in wanted.items():
            weight = max(weight * (scale or 1), RAISE * now[table].get(name, 0))
            has_options = isinstance(tables[table].get(name), dict)
            settings[f"game.{table}.{name}" + ".weight" * has_options] = float(f"{weight:.2g}")
    return settings


def as_toml(settings: Mapping[str, float]) -> str:
    tables: dict[str, list[str]] = {}
    for key, weight in settings.items():
        game, table, name = key.split(".", 2)
        tables.setdefault(f"[{game}.{table}]", []).append(f"{name} = {weight:g}")
    return "\n".join(line for header, lines in tables.items() for line in (header, *lines))
