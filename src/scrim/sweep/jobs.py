"""A sweep's two kinds of work: training a run for a stage, and playing a match."""

import contextlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from scrim.callbacks.basic import JobCallback
from scrim.errors import ScrimError
from scrim.games.adapters.game import MODE
from scrim.games.registry import open_game
from scrim.players.loaded import LoadedPlayer
from scrim.players.match import MatchConfig
from scrim.players.resolve import resolve_player
from scrim.runs.launch import train
from scrim.runs.request import Request
from scrim.storage.folders import RunFolder
from scrim.sweep.plan import STAGES, Plan, SweepFolder, Trial
from scrim.training.progress import Limits
from scrim.training.status import read_status
from scrim.workers.jobs import Advance, Stopped


@dataclass(frozen=True)
class Training:
    folder: SweepFolder
    plan: Plan
    trial: Trial
    stage: int

    def __call__(self, advance: Advance) -> str | None:
        """Trains to the end of the stage. Gives the cause if the run fails."""
        run, plan, part = self.folder.run(self.trial), self.plan, self.stage / STAGES
        job = JobCallback(advance, plan.first_steps)
        try:
            plan.require_same_data()
            if plan.steps:
                limits = Limits(steps=plan.first_steps + round(plan.steps * part))
            else:
                trained = read_status(run, lambda _: None)["seconds"] / 60
                limits = Limits(minutes=max((plan.minutes or 0) * part - trained, 0))
            with (
                (run.path / "console.log").open("a", encoding="utf-8") as log,
                contextlib.redirect_stdout(log),
            ):
                train(Request(out=run.path, same_code=True), limits, callbacks=[job])
        except (ScrimError, OSError) as error:
            return str(error)
        if job.cut_short:
            raise Stopped
        return None


@dataclass(frozen=True)
class Match:
    folder: SweepFolder
    plan: Plan
    trial: Trial
    stage: int
    opponent: str
    among_variants: bool  # the opponent is a variant's run of the same seed, and no yardstick

    @property
    def key(self) -> dict[str, Any]:
        return self.trial._asdict() | {
            "stage": self.stage,
            "opponent": self.opponent,
            "among_variants": self.among_variants,
        }

    def __call__(self, advance: Advance) -> dict[str, Any]:
        """A record for the sweep's results. Every variant of a seed gets the same starts."""
        plan, run = self.plan, self.folder.run(self.trial)
        player = _player(run)
        runs = {self.trial.variant: run}
        if self.among_variants:
            runs[self.opponent] = self.folder.run(self.trial._replace(variant=self.opponent))
            opponent = _player(runs[self.opponent])
        else:
            opponent = resolve_player(self.opponent, Path(plan.config_dir))
        if plan.mode != MODE:  # an environment's policy, against a player from outside it
            player = player.in_built_in_game()
        assert player.policy
        config = MatchConfig.quickest(open_game(player.policy.game), plan.mode, plan.points)
        seed = self.trial.seed * (STAGES + 1) + self.stage
        share = config.play(player, opponent, seed, advance).share
        statuses = {variant: read_status(own, lambda _: None) for variant, own in runs.items()}
        return self.key | {
            "share": [share.or_even, share.low, share.high],
            "trained": {name: [own["steps"], own["seconds"]] for name, own in statuses.items()},
        }


def _player(run: RunFolder) -> LoadedPlayer:
    return resolve_player(f"{run.path}@{run.learners()[0]}")
