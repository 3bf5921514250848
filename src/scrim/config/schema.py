"""Every setting of a run."""

import contextlib
import re
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, field_validator, model_validator

from scrim.algorithms.settings import PPOSettings
from scrim.config.learners import LearnerSettings, require_shared_matches, require_sound_learners
from scrim.config.stages import MAX_STAGES, StageSettings, with_stage
from scrim.config.tables import KeyPath, Table, merged, patched
from scrim.errors import suggestion
from scrim.games.registry import DEFAULT_GAME, GameSettings, game_settings, is_code
from scrim.games.settings import DRILL_EXTRA
from scrim.league.settings import LeagueSettings
from scrim.models.settings import PolicySettings
from scrim.settings import AutoCount, BadKey, Number, Settings, Whole, Words, whole_number
from scrim.storage.folders import ONLY_LEARNER
from scrim.usercode.imports import is_reference, require_not_installed

MAX_WORKERS = 256


def _worker_count(value: object) -> object:
    if isinstance(value, str) and value.strip().lower() == "auto":
        return "auto"
    if not 0 <= whole_number(value) <= MAX_WORKERS:
        raise ValueError(f'expected "auto" or a number from 0 to {MAX_WORKERS}, not {value!r}')
    return whole_number(value)


class WorkerSettings(Settings):
    count: Annotated[int | Literal["auto"], BeforeValidator(_worker_count)] = "auto"
    """Worker processes. 0 plays in the learner's own process, the same way for the same seed."""
    seats: AutoCount = "auto"
    """Seats that each worker plays at once, in each mode."""
    inference: Literal["auto", "workers", "learner"] = "auto"
    """Who runs the networks during play: the "workers", which is quickest on a CPU, or the
    "learner", for all of them at once. "auto" takes the learner when it has a GPU."""
    segment_steps: Annotated[Whole, Field(ge=1, le=10_000)] = 32
    """Decisions a seat in each segment that a worker hands over."""
    max_lag: Annotated[Whole, Field(le=100)] = 1
    """How many updates old experience may be when it comes. At 0, workers wait for each."""
    timeout_seconds: Annotated[Number, Field(gt=0)] = 60.0
    """A worker that makes no progress for this long is restarted."""

    @model_validator(mode="before")
    @classmethod
    def _as_stored(cls, table: Any) -> Any:
        """Stored runs have a `device`. With "cuda", their inference stays on the GPU."""
        if not isinstance(table, dict) or table.get("device") not in ("cpu", "cuda"):
            return table
        rest = {key: value for key, value in table.items() if key != "device"}
        return rest | {"inference": "auto"} if table["device"] == "cuda" else rest


class RemoteSettings(Settings):
    max_lag: Annotated[Whole, Field(ge=1, le=256)] = 32
    """How many updates old a volunteer's experience may be. The loss corrects for it."""
    queue_mb: Annotated[Whole, Field(ge=4, le=65_536)] = 128
    """The most that this run keeps on the server: once for uploads, and once for pool players."""


class CheckpointSettings(Settings):
    every_seconds: Annotated[Number, Field(ge=0)] = 60.0
    """Training time between checkpoints."""
    keep: Annotated[Whole, Field(ge=1)] = 5
    """How many of the newest checkpoints to keep. Older ones thin out, and milestones stay."""
    milestone_steps: Whole = 100_000_000
    """A checkpoint is kept for good at each multiple of this; 0 for none."""


class MetricsSettings(Settings):
    tensorboard: bool = False
    """Also write the metrics for TensorBoard. It needs the tensorboard extra."""
    wandb: bool = False
    """Also send the metrics and these settings to Weights & Biases. It needs the wandb extra."""
    wandb_project: str = "scrim"
    """The W&B project that the run goes in."""

    @field_validator("wandb_project")
    @classmethod
    def _as_wandb_takes_it(cls, name: str) -> str:
        if not re.fullmatch(r"[^/\\#?%:]{1,128}", name := name.strip()):
            raise ValueError("a project's name is 1 to 128 characters, with none of / \\ # ? % :")
        return name


TrainedGame = Annotated[GameSettings, AfterValidator(lambda game: game.for_training())]


class LearnerConfig(Settings):
    """The settings that one learner trains with."""

    game: TrainedGame
    policy: PolicySettings
    ppo: PPOSettings


def with_drill_inputs(table: Table) -> Table:
    """With a critic that sees drills, though there are none now. Raises ValueError."""
    game = table.get("game", {})
    extras = getattr(game_settings(game), "critic_extras", [DRILL_EXTRA])
    more = {"critic_extras": [*extras, DRILL_EXTRA]}
    return table if DRILL_EXTRA in extras else table | {"game": game | more}


class Config(Settings):
    seed: Whole = 0
    """Seeds the first weights, the starts and the sampling of actions."""
    callbacks: Words = []
    """Your subclasses of scrim.Callback, each as "module:name". They run after each update."""
    game: TrainedGame = DEFAULT_GAME
    policy: PolicySettings = PolicySettings()
    ppo: PPOSettings = PPOSettings()
    workers: WorkerSettings = WorkerSettings()
    remote: RemoteSettings = RemoteSettings()
    checkpoints: CheckpointSettings = CheckpointSettings()
    metrics: MetricsSettings = MetricsSettings()
    league: LeagueSettings = LeagueSettings()
    learners: dict[str, LearnerSettings] = {}
    """Several learners in the same matches, a table each. With none there is one, named bot."""
    stages: Annotated[dict[str, StageSettings], Field(max_length=MAX_STAGES)] = {}
    """Changes that wait for a metric to pass a mark, a table each. They begin in order."""

    @model_validator(mode="before")
    @classmethod
    def _room_for_every_stage(cls, table: Any) -> Any:
        """An observation that is left to fit the modes fits those of the stages too."""
        with contextlib.suppress(AttributeError, KeyError, TypeError, ValueError):
            later = [stage.get("game", {}).get("modes", {}) for stage in table["stages"].values()]
            if modes := {mode: 1 for own in later for mode, weight in own.items() if weight != 0}:
                game = table.get("game", {})
                seen = game_settings(merged(game, {"modes": modes})).model_dump()["observation"]
                return table | {"game": game | {"observation": seen}}
        return table  # or a field's own check names the mistake

    @model_validator(mode="before")
    @classmethod
    def _a_critic_for_every_stage(cls, table: Any) -> Any:
        with contextlib.suppress(AttributeError, KeyError, TypeError, ValueError):
            if any(stage.get("game", {}).get("drills") for stage in table["stages"].values()):
                return with_drill_inputs(table)
        return table

    @field_validator("callbacks")
    @classmethod
    def _references(cls, names: list[str]) -> list[str]:
        if not all(map(is_reference, names)):
            raise ValueError(f'expected a list of "module:name", not {names!r:.80}')
        return names

    @field_validator("learners")
    @classmethod
    def _sound(cls, learners: dict[str, LearnerSettings]) -> dict[str, LearnerSettings]:
        require_sound_learners(learners)
        return learners

    @model_validator(mode="after")
    def _one_game(self) -> Self:
        require_shared_matches(self.learners, self.game)
        for name, stage in self.stages.items():
            if stage.learner and stage.learner not in self.roles:
                problem = f"there is no {stage.learner}. {suggestion(stage.learner, self.roles)}"
                raise BadKey(f"stages.{name}.learner", problem)
        return self

    @property
    def roles(self) -> dict[str, LearnerSettings]:
        return self.learners or {ONLY_LEARNER: LearnerSettings()}

    @property
    def code(self) -> list[str]:
        """Every `module:name` that these settings would import, in any stage."""
        code = list(self.callbacks)
        for stage in self.now_and_ahead():
            parts = [own.game.code + own.policy.code for own in stage.each_learner().values()]
            code += [*stage.game.code, *(name for own in parts for name in own), *stage.league.code]
        return list(dict.fromkeys(code))

    @property
    def files(self) -> list[str]:
        """The data that volunteers need, in any stage."""
        return list(dict.fromkeys(name for own in self.now_and_ahead() for name in own.game.files))

    @property
    def stages_ahead(self) -> list[str]:
        return [name for name, stage in self.stages.items() if not stage.begun]

    def now_and_ahead(self) -> list["Config"]:
        """These settings, and those of each stage that has yet to begin."""
        configs = [self]
        for name in self.stages_ahead:
            configs.append(Config.model_validate(with_stage(configs[-1].table(), name)))
        return configs

    def table(self) -> Table:
        return self.model_dump(mode="json", exclude_none=True)

    def check_import(self, reference: str) -> None:
        """Refuses installed code that a policy's file names, unless these settings name it too."""
        if reference not in self.code:
            require_not_installed(reference)

    def for_volunteers(self) -> Table:
        """Without the paths of players, which travel by hash, and what only the learner runs."""
        table = self.table()
        del table["metrics"], table["callbacks"]
        del table["workers"]["inference"]  # each machine's own choice
        shares = enumerate(self.league.opponents.items())
        table["league"]["opponents"] = {
            s if is_code(s) else str(n): share for n, (s, share) in shares
        }
        rivals = enumerate(self.league.rivals)
        table["league"]["rivals"] = [spec if is_code(spec) else str(n) for n, spec in rivals]
        table["league"]["yardsticks"] = list(filter(is_code, self.league.yardsticks))
        if is_reference(self.league.matchmaking):
            table["league"]["matchmaking"] = "uniform"
        # Of the stages ahead, a volunteer needs to know only which code and files they will name.
        table["stages"] = {
            name: {
                "when": self.stages[name].when,
                "game": self.stages[name].game,
                "league": {"yardsticks": list(filter(is_code, then.league.named))},
                "learners": {n: {"game": own.game} for n, own in then.learners.items()},
            }
            for name, then in zip(self.stages_ahead, self.now_and_ahead()[1:], strict=True)
        }
        for ppo in [table["ppo"], *(own["ppo"] for own in table["learners"].values())]:
            if "teachers" in ppo:
                ppo["teachers"] = {str(n): own for n, own in enumerate(ppo["teachers"].values())}
        return table

    def for_a_policy(self, learner: str) -> Table:
        """That learner's settings, without this machine's choices. The file has its own game."""
        table: Table = self.table() | self.tables_of(learner) | {"learners": {}}
        stages = self.stages.items()
        alone = {name: table["stages"][name] for name, s in stages if not (s.learner or s.learners)}
        left_out: list[KeyPath] = [("game",), ("policy",), ("metrics",)]
        left_out += [("workers", key) for key in ("count", "inference")]
        left_out += [("ppo", key) for key in ("device", "threads", "precision", "cuda_graphs")]
        return patched(table | {"stages": alone}, dict.fromkeys(left_out))

    def tables_of(self, learner: str) -> Table:
        """The shared tables with one learner's changes, not yet checked."""
        parts = set(LearnerConfig.model_fields)
        shared = self.model_dump(mode="json", include=parts, exclude_none=True)
        return merged(shared, self.roles[learner].model_dump(mode="json", include=parts))

    def each_learner(self) -> dict[str, LearnerConfig]:
        if not self.learners:  # checked already, and a change of settings asks many times
            own = LearnerConfig.model_construct(game=self.game, policy=self.policy, ppo=self.ppo)
            return {ONLY_LEARNER: own}
        return {name: LearnerConfig.model_validate(self.tables_of(name)) for name in self.roles}
