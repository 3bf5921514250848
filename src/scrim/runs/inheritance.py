"""What a new run takes over from the bot that it starts from, beside the weights."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from scrim.config import loading
from scrim.config.layers import TEAM_SIZE, with_open_team_size
from scrim.config.schedules import Clock, Followed, all_advanced, schedules_in
from scrim.config.schema import LearnerConfig
from scrim.config.tables import Table, merged, patched, value_in
from scrim.config.validation import check
from scrim.games.registry import DEFAULT_GAME, game_settings, is_code
from scrim.models.policy import INHERITED_STEPS, TRAINING
from scrim.models.settings import PolicySettings
from scrim.settings import Points, as_key, value_at
from scrim.storage.bundle import Bundle
from scrim.usercode.parts import weight_of

# The keys of `game` that say what a bot sees, does and drives.
PLAYING = (
    *("observation", "observation_extras", "critic_extras", "pixels_per_tile", "shared_info"),
    *("actions", "action_masks", "tick_skip", "action_delay", "hitbox"),
)
# The keys of `ppo` that go with a task or a machine. A bot learns at its own pace in the others.
NOT_THE_PACE = (
    *("gamma", "half_life_seconds", "teachers", "teacher_share", "input_lr_factors"),
    *("average_steps", "device", "precision", "cuda_graphs", "threads", "slice_steps"),
)
# A policy that does not say how it was trained may be strong, however few its steps. It learns as
# its game's preset does at this age.
GROWN_UP = 340_000_000

# A new critic trains alone for this long, and the actor then leans on it less for a while.
WARM_UP_UPDATES, WARM_UP_STEPS, YOUNG_STEPS = 40, 1_300_000, 20_000_000
WARM_UP_RATES, WARM_UP_LAMBDA = {"muon": 1.5e-3, "adam": 5e-4}, 0.96

# Rewards whose weights change by this share of their size wear away what a bot knew, so its actor
# begins at a share of its rate. Training the critic alone first does not help there.
OTHER_REWARDS, GENTLE_RATE = 0.5, 0.4
NO_MATCHES = 0.9  # with this share in drills, their rewards are all but the only ones


@dataclass(frozen=True)
class Bot:
    """What `--from` or a teacher names."""

    name: str
    age: int
    settings: Table  # checked, with the new run's step 0 where the bot stands
    network: Table  # its own `game` and `policy`, which a learner's may differ from the run's in
    followed: list[Followed]
    pace: Table  # its `ppo`, for use with a preset

    @classmethod
    def of(cls, name: str, learners: Sequence[Bundle]) -> "Bot":
        saved = learners[0].metadata
        steps, training = sum(own.metadata["steps"] for own in learners), saved.get(TRAINING, {})
        age = sum(map(age_of, learners))
        followed = Clock(followed=training.get("followed", [])).after(steps)
        game, grown = saved["game"]["name"], max(age, GROWN_UP)
        preset = loading.read(game if game in loading.PRESETS else loading.DEFAULT_PRESET)
        own = {key: saved[key] for key in ("game", "policy")}
        if stored := saved.get("config") or (training and training["config"] | own):
            if "layers" not in saved:  # these were defaults that nobody chose, and they are slow
                stored = patched(
                    stored, {("ppo", "cuda_graphs"): None, ("workers", "inference"): None}
                )
            table = check(stored, f"The settings of {name}").table()
            followed += schedules_in(table, steps)
            table = all_advanced(table, steps)
        else:
            followed += schedules_in(own, steps) + schedules_in({"ppo": preset["ppo"]}, grown)
            table = merged(all_advanced(preset, grown), own) | all_advanced(own, steps)
            table = check(table, f"The settings of {name}").table()
        frozen = table["ppo"]["freeze_policy"] - saved.get("freeze", {}).get("done", math.inf)
        table = patched(table, {("ppo", "freeze_policy"): max(frozen, 0)})
        # Settings that it has never been trained with, as after an import, say nothing of it.
        ppo = table["ppo"] if steps else check(all_advanced(preset, grown), "").table()["ppo"]
        ppo |= {"scale_rewards": table["ppo"]["scale_rewards"]}  # which its critic depends on
        pace = {key: value for key, value in ppo.items() if age and key not in NOT_THE_PACE}
        return cls(name, age, table, network_of(table if learners[1:] else saved), followed, pace)

    @property
    def team_size(self) -> int:
        size = value_in(self.network, TEAM_SIZE)
        return size if isinstance(size, int) else 0

    @property
    def begun(self) -> list[str]:
        return [name for name, stage in self.settings["stages"].items() if stage["begun"]]

    def whole(self, log: Callable[[str], None]) -> Table:
        """All its settings. What its stages changed is in them already."""
        table = with_open_team_size(self.settings)
        league = dict(table["league"])
        # A checkpoint may be a stranger's, and must not choose what is imported.
        for key in ("opponents", "yardsticks", "rivals"):
            for spec in filter(is_code, players := league[key]):
                log(f"Left out the player {spec}. To keep it, name it in a file or with --set.")
            kept = [spec for spec in players if not is_code(spec)]
            league[key] = {s: players[s] for s in kept} if isinstance(players, dict) else kept
        past = {name: {"when": table["stages"][name]["when"]} for name in self.begun}
        return table | {"league": league, "stages": table["stages"] | past}

    def over(self, asked: Table) -> Table:
        """What a preset gives way to: its network, what it sees and does, and its pace."""
        return kept_network(self.network, asked) | {"ppo": self.pace}

    def is_for(self, written: Table) -> bool:
        """Whether the user's settings can be changes to this bot's, and are not another game's."""
        own, game = self.settings["game"], written.get("game", {})
        if "env" in own and isinstance(game, dict):
            return game.keys() <= type(game_settings(own)).model_fields.keys()
        return True


def age_of(saved: Bundle) -> int:
    return int(saved.metadata["steps"] + saved.metadata.get(INHERITED_STEPS, 0))


def network_of(saved: Table) -> Table:
    """From settings, or from a policy's metadata."""
    return {
        "game": game_settings(saved["game"]).model_dump(mode="json"),
        "policy": PolicySettings.model_validate(saved["policy"]).model_dump(mode="json"),
    }


def kept_network(network: Table, asked: Table) -> Table:
    """The settings that keep a network playing as it does, in the game that is `asked` for."""
    game = network["game"] if game_name(asked) == network["game"]["name"] != "outside" else {}
    kept = {"game": {key: game[key] for key in PLAYING if key in game}, "policy": network["policy"]}
    own_code = ":" in str(value_in(kept, ("game", "observation", "name")))
    return kept if own_code else patched(kept, {TEAM_SIZE: None})


def game_name(table: Table) -> str:
    if value_in(table, ("game", "env")):
        return "outside"
    return as_key(str(value_in(table, ("game", "name")) or DEFAULT_GAME.name))


def same_horizon(gamma: Points, tick_skip_before: int, tick_skip: int) -> Any:
    """The discount that looks as many seconds ahead."""
    power = tick_skip / tick_skip_before
    if isinstance(gamma, list):
        return [[step, round(level**power, 9)] for step, level in gamma]
    return round(gamma**power, 9)


def has_other_rewards(own: LearnerConfig, saved: Bundle) -> bool:
    """Whether they are so unlike those of a trained bot that it has much to relearn."""
    games = (game_settings(saved.metadata["game"]), saved.metadata["steps"]), (own.game, 0)
    old, new = (
        {name: value_at(weight_of(entry), steps) for name, entry in game.reward_terms.items()}
        for game, steps in games
    )
    change = math.hypot(*(new.get(name, 0) - old.get(name, 0) for name in old | new))
    drilled_before, drilled = (
        sum(value_at(weight_of(entry), steps) for entry in game.drill_shares.values())
        for game, steps in games
    )
    unlike = change > OTHER_REWARDS * math.hypot(*old.values())
    return age_of(saved) >= WARM_UP_STEPS and (unlike or drilled > NO_MATCHES > drilled_before)


def warm_up(own: LearnerConfig) -> Table:
    """The changes to `ppo` under which a new critic does not pull a trained actor down."""
    ppo = own.ppo
    updates = min(WARM_UP_UPDATES, math.ceil(WARM_UP_STEPS / ppo.iteration_at(0)))
    return {
        "freeze_policy": max(updates, ppo.freeze_policy),
        "critic_lr": _at_first(
            max(WARM_UP_RATES[ppo.optimiser], value_at(ppo.critic_lr, 0)), ppo.critic_lr
        ),
        "gae_lambda": _at_first(max(WARM_UP_LAMBDA, value_at(ppo.gae_lambda, 0)), ppo.gae_lambda),
    }


def gentle_start(own: LearnerConfig) -> Table:
    """The change to `ppo` for a bot that meets very different rewards."""
    rate = own.ppo.actor_lr
    return {"actor_lr": _at_first(float(f"{GENTLE_RATE * value_at(rate, 0):.7g}"), rate)}


def _at_first(value: float, schedule: Points) -> Any:
    if value == value_at(schedule, 0):
        return [list(point) for point in schedule] if isinstance(schedule, list) else schedule
    later = [list(p) for p in schedule if p[0] > YOUNG_STEPS] if isinstance(schedule, list) else []
    then = float(f"{value_at(schedule, YOUNG_STEPS):.7g}")
    return [[YOUNG_STEPS // 2, value], [YOUNG_STEPS, then], *later]
