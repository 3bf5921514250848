"""The rounds: everyone trains, all pairs play, and the beaten give way."""

import contextlib
import math
import time
from collections.abc import Iterator

from scrim.callbacks.console import StatusPanel, duration
from scrim.callbacks.controls import Controls, listening
from scrim.config.schema import Config
from scrim.games.registry import open_game
from scrim.hardware import machine
from scrim.hardware.machine import one_thread
from scrim.population.member_files import freeze, load_member, prune
from scrim.population.report import round_summary
from scrim.population.selection import exploit_and_explore
from scrim.population.setup import Population, open_population
from scrim.population.tournament import play_pairs
from scrim.population.training import TrainingJob
from scrim.runs.request import Request
from scrim.training.progress import Limits
from scrim.workers.jobs import JobRunner, Stopped
from scrim.workers.sizing import spare_workers


def evolve(request: Request, rounds: int | None, minutes: float | None) -> None:
    """Goes on until the population has `rounds`, the time is up, or the user says stop."""
    limits, panel = Limits(minutes=minutes), StatusPanel(keys="q save and quit")
    with one_thread(), listening() as controls, open_population(request, panel.log) as opened:
        Evolution(opened, rounds, limits, controls, panel).run()


def share_out(config: Config, members: int) -> tuple[int, int]:
    """Worker processes, 0 for this one alone; and the threads for each member's updates."""
    most = max(members, math.comb(members, 2))  # jobs at once
    if config.workers.count != "auto":
        processes = min(config.workers.count, most)
    elif (processes := min(spare_workers(0), most)) == 1:
        processes = 0
    return processes, max(machine.cores() // max(min(processes, members), 1), 1)


class Evolution:
    def __init__(
        self,
        population: Population,
        rounds: int | None,
        limits: Limits,
        controls: Controls,
        panel: StatusPanel,
    ) -> None:
        self._population = population
        self._config = population.config
        self._history = population.history
        self._rounds = math.inf if rounds is None else rounds
        self._started = time.monotonic()
        self._seconds = math.inf if limits.minutes is None else limits.minutes * 60
        self._controls = controls
        self._panel = panel
        self._stage, self._done, self._due = "", 0, 0
        self._took: dict[str, float] = {}  # each family's last turn, in seconds

    def run(self) -> None:
        folder, config = self._population.folder, self._config
        prune(folder, self._history, config.population.keep_replaced)
        if self._history.last.number >= self._rounds:
            return
        members = len(self._history.last.living)
        processes, threads = share_out(config, members)
        self._introduce(members, processes)
        runner = JobRunner(processes, config.workers.timeout_seconds, self._panel.log)
        with contextlib.suppress(Stopped), self._panel.running(), runner:
            while self._history.last.number < self._rounds:
                self._play_round(runner, threads)
        self._panel.log(f"Saved {folder.path} after round {self._history.last.number}.")

    def _play_round(self, runner: JobRunner, threads: int) -> None:
        folder, mode = self._population.folder, self._population.mode
        config, rules, last = self._config, self._config.population, self._history.last
        self._begin("steps", len(last.living) * rules.round_steps)
        freeze(folder, last)
        # The slowest first, so that no process is left to finish alone.
        members = sorted(last.living, key=lambda member: -self._took.get(member.family, 0))
        turns = [TrainingJob(config, folder, last, member, threads) for member in members]
        steps = {member.name: 0 for member in last.living}
        for index, result in runner.run(turns, self._advance):
            steps[members[index].name], self._took[members[index].family] = result
        self._begin("games", math.comb(len(members), 2) * rules.games)
        results = play_pairs(config, folder, last.number + 1, mode, steps, runner, self._advance)
        ended = exploit_and_explore(config, self._history, steps, mode, *results)
        self._history.add(ended)
        for member in ended.newcomers:
            load_member(member, config.of(member), folder, ended, self._panel.log).save(0.0)
        prune(folder, self._history, rules.keep_replaced)
        self._panel.log(round_summary(ended))

    def _begin(self, stage: str, due: int) -> None:
        self._stage, self._done, self._due = stage, 0, due
        self._advance(0)

    def _advance(self, amount: int) -> None:
        self._done += amount
        self._controls.poll()
        self._controls.paused = False  # a population has no such key
        self._panel.show(str(self._population.folder.path), self._rows(), self._controls)
        if self._controls.quit or time.monotonic() - self._started >= self._seconds:
            raise Stopped

    def _rows(self) -> Iterator[tuple[str, str]]:
        last = self._history.last
        yield "round", f"{last.number + 1}" + f" of {self._rounds}" * math.isfinite(self._rounds)
        yield self._stage, f"{min(self._done, self._due):,} of {self._due:,}"
        if last.standings:
            yield "best", f"{last.living[0].name}, Elo {last.living[0].elo:.0f}"
        yield "running for", duration(time.monotonic() - self._started)

    def _introduce(self, members: int, processes: int) -> None:
        config, log = self._config, self._panel.log
        where = f"{processes} worker{'s' * (processes > 1)}" if processes else "this process"
        log(open_game(config.game).describe())
        log(
            f"{members} members in {where}. A round is {config.population.round_steps:,} steps "
            f"each, then {config.population.games} games of {self._population.mode} a pair."
        )
