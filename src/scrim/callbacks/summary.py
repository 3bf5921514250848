"""The console's summary: the metrics of a run that are worth a glance."""

from collections.abc import Iterator, Mapping

from scrim.callbacks.console import StatusPanel, duration
from scrim.callbacks.controls import Controls
from scrim.metrics import DIFFICULTY, DRILL_SUCCESS
from scrim.players.share import Share
from scrim.training.status import describe_worker
from scrim.training.trainer import Trainer, TrainerCallback
from scrim.training.update import Update

SMOOTHING = 0.2  # the weight of the newest update in a shown metric
LABELS = {
    "game/touches_per_minute": "touches a minute",
    "game/goals_per_minute": "goals a minute",
    "game/episode_reward": "reward an episode",
    "entropy": "entropy",
    "teacher_kl": "KL to the teacher",
}
MOST_WORKERS = 8


class ConsoleCallback(TrainerCallback):
    def __init__(self, title: str, panel: StatusPanel, controls: Controls) -> None:
        self._title = title
        self._panel = panel
        self._controls = controls
        self._smoothed: dict[tuple[str, str], float] = {}
        self._shown: dict[str, dict[str, str]] = {}  # by label and learner

    def on_update(self, update: Update) -> None:
        self._record(update.learner, update.values)
        if skipped := update.values["skipped_batches"]:
            self._panel.log(f"Skipped {skipped} batches: the loss was not finite.")

    def on_tick(self, trainer: Trainer) -> None:
        self._panel.show(self._title, self._rows(trainer), self._controls)

    def on_stop(self, trainer: Trainer) -> None:
        self._panel.log_rows(self._rows(trainer))

    def _record(self, learner: str, metrics: Mapping[str, float]) -> None:
        for name in filter(metrics.__contains__, LABELS):
            value = self._smoothed.get((learner, name), metrics[name])
            self._smoothed[learner, name] = value = value + (metrics[name] - value) * SMOOTHING
            self._shown.setdefault(LABELS[name], {})[learner] = f"{value:.2f}"
        for name, value in metrics.items():
            if (mode := name.removeprefix("rating/")) != name:
                rating = f"{value:.1f} ± {metrics[f'uncertainty/{mode}']:.1f}"
                self._shown.setdefault(f"rating {mode}", {})[learner] = rating
            elif (match := name.removeprefix("share/")) != name:
                share = Share(value, metrics[f"share_low/{match}"], metrics[f"share_high/{match}"])
                label = "share against {}, {}".format(*match.split("/"))
                self._shown.setdefault(label, {})[learner] = str(share)
            elif (
                drill := name.removeprefix(DRILL_SUCCESS)
            ) != name and DIFFICULTY + drill in metrics:
                level = f"{value:.0%} at difficulty {metrics[DIFFICULTY + drill]:.2f}"
                self._shown.setdefault(f"drill {drill}", {})[learner] = level
            elif name == "best_steps":
                self._shown.setdefault("best policy", {})[learner] = f"at {value:,.0f} steps"
            elif (mode := name.removeprefix("elo/")) != name:
                self._shown.setdefault(f"Elo {mode}", {})[learner] = f"{value:,.0f}"

    def _rows(self, trainer: Trainer) -> Iterator[tuple[str, str]]:
        progress, several = trainer.progress, len(trainer.learners) > 1
        goal = "" if progress.limits.steps is None else f" of {progress.limits.steps:,}"
        yield "steps", f"{progress.steps:,}{goal}"
        if progress.speed:
            yield "speed", f"{progress.speed:,.0f} steps/s"
        if trainer.bottleneck:
            yield "held back by", trainer.bottleneck.cause
        yield "trained for", duration(progress.seconds)
        if progress.seconds_left is not None:
            yield "time left", duration(progress.seconds_left)
        for label, values in self._shown.items():
            yield label, ", ".join(f"{n} " * several + values[n] for n in sorted(values))
        workers = sorted(
            trainer.sampler.worker_stats.connected().items(),
            key=lambda w: -w[1]["steps_per_second"],
        )
        for name, row in workers[:MOST_WORKERS]:
            yield f"worker {name}", describe_worker(row)
        if len(workers) > MOST_WORKERS:
            yield "other workers", str(len(workers) - MOST_WORKERS)
