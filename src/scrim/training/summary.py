"""The figures of a run that are worth a glance."""

from collections.abc import Iterator, Mapping
from typing import Any

from scrim.training.console import duration
from scrim.training.progress import Progress
from scrim.workers.stats import WorkerStats

SMOOTHING = 0.2  # the weight of the newest update in a shown figure
LABELS = {
    "game/touches_per_minute": "touches a minute",
    "game/goals_per_minute": "goals a minute",
    "game/episode_reward": "reward an episode",
    "entropy": "entropy",
    "teacher_kl": "KL to the teacher",
}
MOST_WORKERS = 8


class ConsoleSummary:
    def __init__(
        self, progress: Progress, worker_stats: WorkerStats, several_learners: bool
    ) -> None:
        self._progress = progress
        self._worker_stats = worker_stats
        self._several = several_learners
        self._smoothed: dict[tuple[str, str], float] = {}
        self._shown: dict[str, dict[str, str]] = {}  # by label and learner

    def record(self, learner: str, metrics: Mapping[str, float]) -> None:
        for name in filter(metrics.__contains__, LABELS):
            value = self._smoothed.get((learner, name), metrics[name])
            self._smoothed[learner, name] = value = value + (metrics[name] - value) * SMOOTHING
            self._shown.setdefault(LABELS[name], {})[learner] = f"{value:.2f}"
        for name, value in metrics.items():
            if (mode := name.removeprefix("rating/")) != name:
                rating = f"{value:.1f} ± {metrics[f'uncertainty/{mode}']:.1f}"
                self._shown.setdefault(f"rating {mode}", {})[learner] = rating
            elif (mode := name.removeprefix("elo/")) != name:
                self._shown.setdefault(f"Elo {mode}", {})[learner] = f"{value:,.0f}"

    def rows(self) -> Iterator[tuple[str, str]]:
        progress = self._progress
        goal = "" if progress.limits.steps is None else f" of {progress.limits.steps:,}"
        yield "steps", f"{progress.steps:,}{goal}"
        if progress.speed:
            yield "speed", f"{progress.speed:,.0f} steps/s"
        yield "trained for", duration(progress.seconds)
        if progress.seconds_left is not None:
            yield "time left", duration(progress.seconds_left)
        for label, values in self._shown.items():
            yield label, ", ".join(f"{n} " * self._several + values[n] for n in sorted(values))
        workers = sorted(
            self._worker_stats.connected().items(), key=lambda w: -w[1]["steps_per_second"]
        )
        for name, row in workers[:MOST_WORKERS]:
            yield f"worker {name}", describe_worker(row)
        if len(workers) > MOST_WORKERS:
            yield "other workers", str(len(workers) - MOST_WORKERS)


def describe_worker(row: Mapping[str, Any]) -> str:
    text = (
        f"{row['steps_per_second']:,} steps/s, lag {row['lag']}, {row['dropped_share']:.0%} dropped"
    )
    return text + f", {row['refused']:,} refused" * bool(row["refused"])
