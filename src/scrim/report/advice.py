"""The settings that train a weakness away, made to fit the player's own.

Each has moved its weakness in a bot that had it.
"""

from collections.abc import Mapping

from scrim.games.rocket.drills.pay import reward_scale
from scrim.games.rocket.settings import RocketSettings
from scrim.models.policy import Policy
from scrim.settings import levels, value_at
from scrim.usercode.parts import Weighted, weight_of

RAISE = 1.5  # for a weight that is already as high as the one below
MOST_IN_DRILLS = 0.75  # of the steps. The bot must still play matches

# A drill's share of the steps, a start's of the episodes, or a reward's weight with a goal of 10.
TRAINING: dict[str, dict[str, float]] = {
    "reach": {
        "starts.near_ball": 0.6,
        "rewards.speed_toward_ball": 0.1,
        "rewards.touch_strength": 2,
    },
    "boost": {"rewards.speed": 0.1, "rewards.boost_spent": 1, "rewards.boost_kept": 0},
    "kickoff": {"drills.kickoffs": 0.15},
    "position": {"drills.saves": 0.15, "rewards.ball_toward_goal": 0.3},
    "empty_tank": {"rewards.boost_gained": 1.2, "rewards.boost_kept": 0.1},
    "saves": {"drills.saves": 0.25},
    "shots": {"drills.shots": 0.25},
    "aerials": {"drills.aerials": 0.25},
    "walls": {"drills.walls": 0.25},
    "recovery": {"drills.recovery": 0.25},
    "double_commits": {"rewards.spacing": 0.2},
    "spacing": {"rewards.spacing": 0.2},
    "nobody_back": {"rewards.spacing": 0.2, "rewards.alignment": 0.05},
}
ENTROPY = 0.03  # for a bot that never tries boost, and so cannot be paid for it


def settings_for(weakness: str, policy: Policy | None) -> dict[str, float]:
    """Dotted keys, as `--set` takes them. A weight is 0, or above the policy's own."""
    game = policy.game if policy and isinstance(policy.game, RocketSettings) else None
    steps, settings = policy.steps if policy else 0, {}
    for key, wanted in TRAINING.get(weakness, {}).items():
        table, name = key.split(".")
        entries: Mapping[str, Weighted] = getattr(game, table, {})
        now = {own: value_at(weight_of(entry), steps) for own, entry in entries.items()}
        scale = {"starts": sum(now.values()) or 1, "rewards": reward_scale(entries, steps)}
        if not (wanted or now.get(name)):
            continue
        weight = wanted and max(wanted * scale.get(table, 1), RAISE * now.get(name, 0))
        changes = _with_room(entries, name, weight) if table == "drills" else {name: weight}
        for own, level in changes.items():
            has_options = isinstance(entries.get(own), dict)
            settings[f"game.{table}.{own}" + ".weight" * has_options] = float(f"{level:.2g}")
    return settings | ({"ppo.entropy": ENTROPY} if weakness == "boost" else {})


def _with_room(drills: Mapping[str, Weighted], name: str, share: float) -> dict[str, float]:
    """This share for a drill, and smaller ones for the others if matches would have too little."""
    share = min(share, MOST_IN_DRILLS)
    others = {own: max(levels(weight_of(entry))) for own, entry in drills.items() if own != name}
    if (total := sum(others.values())) <= (room := MOST_IN_DRILLS - share):
        return {name: share}
    return {name: share} | {own: level * room / total for own, level in others.items()}
