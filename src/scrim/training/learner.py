"""One learner of a run, with its counters and its files."""

from collections import Counter
from typing import Any

import torch

from scrim.algorithms.algorithm import Algorithm
from scrim.algorithms.distillation import Distillation
from scrim.algorithms.ppo import PPO
from scrim.config.schema import Config
from scrim.config.tables import Table
from scrim.games.registry import open_game, pretrained_among
from scrim.league.plan import Teaching
from scrim.metrics import MetricsAccumulator
from scrim.models.actor_critic import ModelSpec
from scrim.models.critic import SavedCritic
from scrim.models.policy import INHERITED_STEPS, TAUGHT_BY, Policy
from scrim.models.weights import weights_of
from scrim.storage.bundle import Bundle
from scrim.storage.checkpoints import Checkpoints
from scrim.storage.folders import LearnerFolder
from scrim.training.curriculum import Curriculum
from scrim.training.history import History
from scrim.workers.messages import Weights
from scrim.workers.queue import Rollouts

MAX_CONTRIBUTORS = 5000  # a checkpoint holds their names
DIFFICULTIES = "difficulties"  # in a checkpoint's metadata


class Learner:
    def __init__(self, name: str, config: Config, folder: LearnerFolder) -> None:
        self.name = name
        self.folder = folder
        self.checkpoints = Checkpoints(folder.checkpoints)
        self.steps = 0  # in this run
        self.inherited_steps = 0  # before it
        self.taught_by = set[str]()  # the community's bots, also through an ancestor or a teacher
        self.seconds = 0.0  # of training, when it was last saved
        self.contributors = Counter[str]()
        self.origin: str | None = None  # what the run was started from
        self.history: History | None = None  # a population's member has none
        self.curriculum = Curriculum()
        self._distilling_from: str | None = None
        self._config = config
        self._own = own = config.each_learner()[name]
        self._saved_steps: int | None = None
        self._configured = False  # since it was last saved
        self.game = game = open_game(own.game)
        seed = (config.seed + list(config.each_learner()).index(name)) % 2**63
        steps_per_second = game.ticks_per_second / game.tick_skip
        self.ppo: Algorithm = PPO(ModelSpec.of(own.policy, game), own.ppo, steps_per_second, seed)

    def resume(self, saved: Bundle) -> None:
        self.ppo.restore(saved)
        self.steps = self._saved_steps = saved.metadata["steps"]
        self.seconds = saved.metadata["seconds"]
        self.contributors.update(saved.metadata["contributors"])
        self.origin = saved.metadata["origin"]
        self.inherited_steps = saved.metadata.get(INHERITED_STEPS, 0)
        self.taught_by = set(saved.metadata.get(TAUGHT_BY, ()))
        self.curriculum = Curriculum(saved.metadata.get(DIFFICULTIES))

    def branch(self, source: Bundle, origin: str, age: int) -> None:
        """Starts from another run's checkpoint."""
        self.ppo.restore(source)
        self.ppo.updates = self.ppo.frozen_updates = 0
        self.ppo.taught.clear()
        self.inherited_steps = age
        self.taught_by = set(source.metadata.get(TAUGHT_BY, ()))
        self.curriculum = Curriculum(source.metadata.get(DIFFICULTIES))
        self.origin = origin

    def configure(self, config: Config) -> None:
        own = config.each_learner()[self.name]
        if own.ppo != self._own.ppo:
            self.ppo.configure(own.ppo)
        self._config, self._own, self._configured = config, own, True

    def distil(self, teacher: str) -> None:
        """For this launch, the actor learns from that teacher alone."""
        self._distilling_from = teacher
        self.ppo = Distillation.continuing(self.ppo)

    def teaching(self) -> Teaching:
        """By the teachers' names in the settings."""
        if self._distilling_from:
            return Teaching({self._distilling_from: 1.0}, share=1.0)
        return Teaching(self.ppo.teacher_weights, self._own.ppo.teacher_share)

    def weights(self, with_arrays: bool = True) -> Weights:
        return Weights(self.ppo.updates, weights_of(self.ppo.actor) if with_arrays else {})

    def policy(self, with_critic: bool = False) -> Policy:
        scale, own, critic = self.ppo.reward_scale, self._own, None
        if with_critic:
            weights, extras = weights_of(self.ppo.critic), getattr(own.game, "critic_extras", ())
            critic = SavedCritic(weights, scale.returns.arrays(), scale.unit, extras)
        return Policy(
            own.game,
            own.policy,
            self.ppo.saved_actor,
            self.steps,
            critic=critic,
            inherited_steps=self.inherited_steps,
            training=self._training if self.history else None,
            taught_by=frozenset(self.taught_by),
        )

    def _training(self) -> Table:
        """What a run that starts from the policy goes on with."""
        followed = self.history.layers.clock.followed if self.history else []
        return {"config": self._config.for_a_policy(self.name), "followed": followed}

    def update(self, rollouts: Rollouts, run_steps: int) -> dict[str, float]:
        self.taught_by |= pretrained_among(self.teaching().weights)
        try:
            metrics = self.ppo.update(rollouts.segments, run_steps)
        except torch.OutOfMemoryError:  # another program may have taken the card's memory
            self.ppo.device.free_memory()
            self.ppo.updates += 1
            metrics = {"skipped_batches": 1}
        self.steps += rollouts.steps
        for worker, steps in rollouts.credits.items():
            crowded = worker not in self.contributors and len(self.contributors) >= MAX_CONTRIBUTORS
            self.contributors["others" if crowded else worker] += steps
        stats = MetricsAccumulator()
        for segment in rollouts.segments:
            stats.merge(segment.stats)
        metrics |= self.curriculum.update(
            stats, with_mean=not getattr(self._own.game, "success", "")
        )
        return metrics | {"lag": rollouts.lag, "dropped_steps": rollouts.dropped} | stats.summary()

    def counters(self, seconds: float) -> dict[str, Any]:
        return {
            "steps": self.steps,
            **({INHERITED_STEPS: self.inherited_steps} if self.inherited_steps else {}),
            "updates": self.ppo.updates,
            "seconds": seconds,
            "contributors": self.contributors,
            "engine": self.game.engine,
        }

    @property
    def at_milestone(self) -> bool:
        every = self._config.checkpoints.milestone_steps
        saved = self.steps if self._saved_steps is None else self._saved_steps
        return bool(every) and self.steps // every > saved // every

    def save(self, seconds: float) -> None:
        """Writes a checkpoint, unless the last one holds the same, and the policy file."""
        policy = self.policy(with_critic=True).bundle()
        if self.steps != self._saved_steps or self._configured:
            learner = self.ppo.bundle()
            config = self._config.table()
            metadata = self.counters(seconds) | {"config": config, "origin": self.origin}
            metadata |= {DIFFICULTIES: self.curriculum.difficulties}
            metadata |= self.history.metadata(self._config) if self.history else {}
            whole = Bundle(
                policy.metadata | learner.metadata | metadata, policy.arrays | learner.arrays
            )
            keep = self._config.checkpoints.keep
            self.checkpoints.save(whole, milestone=self.at_milestone, keep=keep)
            self._saved_steps, self.seconds, self._configured = self.steps, seconds, False
        policy.save(self.folder.policy, "policy")
