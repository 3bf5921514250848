"""Runs a sweep: train every run for a stage, measure them all, and leave out the clear losers."""

import contextlib
from collections.abc import Callable, Sequence
from itertools import permutations
from typing import Any

from scrim.callbacks.controls import Controls, listening
from scrim.storage.jsonl import JsonlLog
from scrim.sweep.jobs import Match, Training
from scrim.sweep.plan import OTHERS, STAGES, Plan, SweepRequest, Trial
from scrim.sweep.setup import open_sweep
from scrim.sweep.standings import MEAN, Standings
from scrim.sweep.untried import why_the_same
from scrim.sweep.variants import BASE
from scrim.workers.jobs import JobRunner, Stopped

HUNG_SECONDS = 300.0


def sweep(request: SweepRequest, log: Callable[[str], None]) -> dict[str, Any]:
    """Begins or resumes it, and gives its report. Whatever is done already is not done again."""
    with (
        open_sweep(request) as plan,
        listening() as controls,
        JobRunner(plan.jobs if plan.jobs > 1 else 0, HUNG_SECONDS, log) as runner,
    ):
        work, finished = _Sweep(request, plan, runner, controls, log), False
        log(
            f"{len(request.trials)} runs in {request.folder.runs}, {plan.jobs} at a time, "
            f"in {STAGES} stages."
        )
        with contextlib.suppress(Stopped):
            for stage in range(1, STAGES + 1):
                work.stage(stage)
            finished = True
            work.name_the_untried()
        return {
            "finished": finished,
            "failures": work.failures,
            **{key: getattr(plan, key) for key in ("mode", "points", "seeds", "steps", "minutes")},
            "variants": work.standings().rows(work.endings),
        }


class _Sweep:
    def __init__(
        self,
        request: SweepRequest,
        plan: Plan,
        runner: JobRunner,
        controls: Controls,
        log: Callable[[str], None],
    ) -> None:
        self.endings: dict[str, str] = {}  # why each variant that has stopped did so
        self.failures: dict[str, str] = {}  # by run
        self._request = request
        self._plan = plan
        self._runner = runner
        self._controls = controls
        self._log = log
        self._results = JsonlLog(request.folder.results, "sweep")

    def standings(self) -> Standings:
        return Standings(self._plan, self._results.read())

    def stage(self, stage: int) -> None:
        if self._unplayed(stage):
            self._log(f"Stage {stage} of {STAGES}: training {len(self._trials())} runs.")
            self._train(stage)
            for _, record in self._runner.run(self._unplayed(stage), self._advance):
                self._results.write(record)
        standings = self.standings()
        shares = [f"{variant} {own[MEAN]}" for variant, own in standings.at(stage).items()]
        self._log(f"Stage {stage} of {STAGES}: {', '.join(shares) or 'nothing to measure'}.")
        for variant in standings.losers(stage) if self._request.stop_losers else ():
            if variant not in self.endings:
                self.endings[variant] = "stopped early"
                self._log(f"Stopped {variant}, which is clearly behind.")

    def name_the_untried(self) -> None:
        request = self._request
        for variant in self._plan.variants:
            if variant == BASE or self.endings.get(variant) == "failed":
                continue
            pairs = [
                [request.folder.run(Trial(v, s)) for v in (BASE, variant)] for s in request.seeds
            ]
            if all(causes := [why_the_same(*pair) for pair in pairs]):
                self.endings[variant] = "never differed"
                self._log(f"{variant} never differed from the base: {causes[0]}.")

    def _trials(self) -> list[Trial]:
        return [trial for trial in self._request.trials if trial.variant not in self.endings]

    def _train(self, stage: int) -> None:
        jobs = [Training(self._request.folder, self._plan, t, stage) for t in self._trials()]
        for index, failure in self._runner.run(jobs, self._advance):
            if failure:
                trial = jobs[index].trial
                self.endings[trial.variant], self.failures[trial.name] = "failed", failure
                self._log(f"{trial.name} failed, and the others go on. {failure}")

    def _unplayed(self, stage: int) -> Sequence[Match]:
        folder, plan, trials = self._request.folder, self._plan, self._trials()
        matches = [Match(folder, plan, t, stage, y, False) for t in trials for y in plan.yardsticks]
        if OTHERS in plan.opponents(stage):
            matches += [
                Match(folder, plan, a, stage, b.variant, True)
                for a, b in permutations(trials, 2)
                if a.seed == b.seed and a.variant < b.variant
            ]
        records = list(self._results.read())
        return [m for m in matches if not any(m.key.items() <= r.items() for r in records)]

    def _advance(self, work: int) -> None:
        self._controls.poll()
        if self._controls.quit:
            raise Stopped
