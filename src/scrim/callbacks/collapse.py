"""Watches the metrics for a run that has gone wrong, and says how to go back."""

import math
from collections import defaultdict, deque
from collections.abc import Callable, Mapping
from typing import NamedTuple

from scrim.callbacks.loggers.jsonl import last_line
from scrim.errors import ScrimError, quoted
from scrim.games.reward_guard import OUTLIER
from scrim.storage.changes import ChangeLog
from scrim.storage.folders import RunFolder
from scrim.training.learner import Learner
from scrim.training.trainer import Trainer, TrainerCallback
from scrim.training.update import Update

WINDOW = 50  # updates, over which a fall in entropy counts as sudden
ENTROPY_LEFT = 0.05  # of the window's highest
LEAST_ENTROPY = 0.1  # below this, a policy had little to lose
LARGEST_KL = 2.0  # of one update; about 0.01 is usual
MOST_SKIPPED = 5  # updates in a row that learned nothing


class _Point(NamedTuple):
    run_steps: int
    steps: int  # the learner's own
    entropy: float


class CollapseCallback(TrainerCallback):
    def __init__(self, folder: RunFolder, changes: ChangeLog, log: Callable[[str], None]) -> None:
        self._folder = folder
        self._changes = changes
        self._log = log
        self._sound = defaultdict[str, deque[_Point]](lambda: deque(maxlen=WINDOW))
        self._skipped = defaultdict[str, int](int)
        self._outliers: dict[str, float] = {}  # the largest that was reported, by term
        self._reports: dict[str, str] = {}  # by learner

    def on_start(self, trainer: Trainer) -> None:
        for name, learner in trainer.learners.items():
            entropy = last_line(learner.folder.metrics).get("entropy", math.nan)
            self._sound[name].append(_Point(trainer.steps, learner.steps, entropy))

    def on_update(self, update: Update) -> None:
        learner, metrics = update.trained, update.values
        self._report_outliers(metrics)
        self._require_learning(learner, metrics)
        if learner.name in self._reports or "kl" not in metrics:  # a student is meant to move fast
            return
        sound, entropy = self._sound[learner.name], metrics["entropy"]
        known = [point for point in sound if math.isfinite(point.entropy)]
        highest = max((point.entropy for point in known), default=0.0)
        discrete = not learner.game.actions.floats  # a density's entropy has no floor at 0
        if discrete and highest > LEAST_ENTROPY and entropy < ENTROPY_LEFT * highest:
            last = [point for point in known if point.entropy > highest / 2][-1]
            # An update's entropy is measured as it begins, so the harm may have been its own.
            before = sound[max(sound.index(last) - 1, 0)]
            sign = f"its entropy fell from {highest:.2f} to {entropy:.2f}"
            self._report(learner, sign, before, last, metrics)
        elif metrics["kl"] > LARGEST_KL:
            sign = f"one update moved it by a KL of {metrics['kl']:.3g}"
            self._report(learner, sign, sound[-1], sound[-1], metrics)
        sound.append(_Point(update.run_steps, learner.steps, entropy))

    def on_stop(self, trainer: Trainer) -> None:
        for report in self._reports.values():  # the first may have scrolled away in the night
            self._log(report)

    def _report(
        self, learner: Learner, sign: str, sound: _Point, last: _Point, metrics: Mapping[str, float]
    ) -> None:
        """It was surely `sound` at the one point, and perhaps still at the `last`."""
        run, since = quoted(self._folder.path), self._sound[learner.name][0].run_steps
        recent = [
            c for c in self._changes.changes if since <= sum(c.steps.values()) <= last.run_steps
        ]
        if recent:  # going on from after the change would end the same way
            steps, cause = (
                sum(recent[-1].steps.values()),
                f"That was soon after {recent[-1].cause}.",
            )
            lower = ""
        else:
            learner.checkpoints.keep_for_good(sound.steps)
            steps, cause = sound.run_steps, "The usual cause is a learning rate that is too high."
            lower = f" --set ppo.actor_lr={metrics.get('actor_lr', 0) / 4:.2g}"
        self._reports[learner.name] = (
            f"Warning: the policy of {learner.name} seems to have collapsed: {sign}. {cause} To go "
            f"back, stop training and run:\n  scrim rollback {run} --to {steps}\n"
            f"  scrim train --out {run}{lower}"
        )
        self._log(self._reports[learner.name])

    def _report_outliers(self, metrics: Mapping[str, float]) -> None:
        for name, value in metrics.items():
            if name.startswith(OUTLIER) and name.endswith("_max"):
                term = name.removeprefix(OUTLIER).removesuffix("_max")
                if value > 10 * self._outliers.get(term, 0):
                    self._outliers[term] = value
                    self._log(
                        f"Warning: the reward {term} reached {value:.3g} in one step, which is "
                        "over a thousand times the usual rewards. Check it for a bug."
                    )

    def _require_learning(self, learner: Learner, metrics: Mapping[str, float]) -> None:
        learned = not metrics["skipped_batches"] or metrics.get("critic_update_size")
        self._skipped[learner.name] = 0 if learned else self._skipped[learner.name] + 1
        if self._skipped[learner.name] < MOST_SKIPPED:
            return
        means = {n.removeprefix("reward/"): abs(v) for n, v in metrics.items() if "reward/" in n}
        rewards = means | self._outliers  # a mean hides a term whose two sides cancel
        largest = max(rewards, key=rewards.__getitem__, default="none")
        raise ScrimError(
            f"The loss was not finite in {MOST_SKIPPED} updates in a row, so training has stopped. "
            f"Check the learning rates, the observation, and the largest reward, {largest}. "
            f"`scrim rollback {quoted(self._folder.path)} --list` shows where you can go back to."
        )
