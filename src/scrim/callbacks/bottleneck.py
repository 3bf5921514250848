"""What holds a run back, and which setting would help."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from scrim.training.trainer import Bottleneck, Trainer, TrainerCallback
from scrim.training.update import Update
from scrim.workers.sizing import Sizes

WINDOW_SECONDS = 20.0
BUSY = 0.75  # of its time: a learner that works for more than this is what the workers wait for
OWN_SHARE = 0.3  # of the workers' time, for one of the user's parts to be named


@dataclass
class BottleneckCallback(TrainerCallback):
    sizes: Sizes
    log: Callable[[str], None]
    _seconds: defaultdict[str, float] = field(default_factory=lambda: defaultdict(float))
    _told: set[str] = field(default_factory=set)

    def on_start(self, trainer: Trainer) -> None:
        self._trainer = trainer

    def on_update(self, update: Update) -> None:
        learner, metrics = update.trained, update.values
        for name, seconds in metrics.items():
            if "seconds/" in name:
                self._seconds[name] += seconds
        if sum(_under("seconds/", self._seconds).values()) < WINDOW_SECONDS:
            return
        found = diagnose(self._seconds, self.sizes, learner.ppo.device.cuda, learner.game.engine)
        self._trainer.bottleneck = found
        self._seconds.clear()
        if found.cause not in self._told:
            self._told.add(found.cause)
            self.log(f"Speed is held back by {found.cause}. {found.advice}")


def diagnose(seconds: Mapping[str, float], sizes: Sizes, cuda: bool, engine: str) -> Bottleneck:
    """From the sums of the metrics `seconds/`, `worker_seconds/` and `part_seconds/`."""
    learner, workers = _under("seconds/", seconds), _under("worker_seconds/", seconds)
    playing, inference = sum(workers.values()), workers.get("inference", 0)
    busy = 1 - learner.get("waiting", 0) / sum(learner.values())
    smaller_actor = "Make policy.actor smaller" + ("." if cuda else ", or use a GPU.")
    if busy > (BUSY if sizes.workers else 0.5):  # with no workers, it plays while it waits
        longest = max(("learning", "saving", "distilling"), key=lambda job: learner.get(job, 0))
        if longest == "saving":
            return Bottleneck("saving", "Raise checkpoints.every_seconds.")
        if longest == "distilling":
            return Bottleneck("distilling", smaller_actor)
        faster = "raise ppo.batch_steps" if cuda else "use a GPU"
        advice = f"Lower ppo.epochs, make policy.actor or policy.critic smaller, or {faster}."
        return Bottleneck("learning", advice)
    parts = _under("part_seconds/", seconds)
    if parts and max(parts.values()) > OWN_SHARE * playing:
        slowest = max(parts, key=parts.__getitem__)
        return Bottleneck(f"your {slowest}", "`scrim check` shows what each part costs.")
    if inference > playing / 2:
        if sizes.learner_inference:
            advice = "Lower workers.segment_steps, so that each batch of matches is larger."
        elif cuda and sizes.workers:
            advice = 'Set workers.inference = "learner", so that the GPU does it.'
        else:
            advice = smaller_actor
        return Bottleneck("inference", advice)
    if engine == "python":
        return Bottleneck("physics", "The native engine is faster: see `scrim doctor`.")
    return Bottleneck("physics", "Raise workers.count if cores are idle, or add volunteers.")


def _under(prefix: str, seconds: Mapping[str, float]) -> dict[str, float]:
    return {k.removeprefix(prefix): v for k, v in seconds.items() if k.startswith(prefix)}
