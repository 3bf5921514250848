"""The difficulty of each drill, which follows the learner so that half of its attempts succeed."""

from collections.abc import Mapping

from scrim.metrics import DIFFICULTY, DRILL_SUCCESS, MetricsAccumulator

TARGET = 0.5
ATTEMPTS = 100  # that a success rate is taken over, at least
GAIN = 0.2  # the change of difficulty, for a success rate that is 1 off the target


class Curriculum:
    def __init__(self, difficulties: Mapping[str, float] | None = None) -> None:
        self.difficulties = dict(difficulties or {})  # a new drill begins at 0
        self._held = MetricsAccumulator()

    def update(self, stats: MetricsAccumulator, with_mean: bool) -> dict[str, float]:
        """Takes the drills' counts out of an update's statistics, and gives their metrics.

        Attempts that begin together fail together, when time runs out. An update between two such
        moments would see only successes, so they are held until there are enough.
        """
        for key in [key for key in stats.sums if key.startswith((DRILL_SUCCESS, DIFFICULTY))]:
            self._held.add(key, *stats.sums.pop(key))
        held, metrics = self._held.sums, {}
        for key in [key for key in held if key.startswith(DRILL_SUCCESS)]:
            if held[key][1] < ATTEMPTS:
                continue
            name, (successes, attempts) = key.removeprefix(DRILL_SUCCESS), held.pop(key)
            metrics[key] = rate = min(max(successes / attempts, 0), 1)
            fixed, count = held.pop(DIFFICULTY + name, (0, 0))  # a worker says so where it is
            level = fixed / count if count > 0 else self.difficulties.get(name, 0.0)
            metrics[DIFFICULTY + name] = level
            level += 0 if count > 0 else GAIN * (rate - TARGET)
            self.difficulties[name] = min(max(level, 0), 1)
        rates = [rate for key, rate in metrics.items() if key.startswith(DRILL_SUCCESS)]
        if rates and with_mean:
            metrics["game/success_rate"] = sum(rates) / len(rates)
        return metrics
