"""A round's tournament. Each pair's result is kept as it comes, so a resume plays only the rest."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from scrim.arrays import Ints
from scrim.games.registry import open_game
from scrim.players.loaded import LoadedPlayer
from scrim.players.match import MatchConfig
from scrim.population.config import PopulationConfig
from scrim.storage.folders import PopulationFolder
from scrim.storage.jsonl import JsonlLog
from scrim.workers.jobs import Advance, JobRunner


@dataclass(frozen=True)
class MatchJob:
    config: PopulationConfig
    folder: PopulationFolder
    mode: str
    steps: dict[str, int]  # of its two members

    @property
    def terms(self) -> str:
        """A kept result counts only while these are the same."""
        rules = self.config.population
        players = " against ".join(f"{name} at {steps}" for name, steps in self.steps.items())
        return f"{players}, {rules.games} games of {self.mode} at {rules.temperature}"

    def __call__(self, advance: Advance) -> list[int]:
        """The first member's wins, draws and losses."""
        config, rules = self.config, self.config.population
        config.load_code()
        a, b = (LoadedPlayer.load(self.folder.member(name).policy, name) for name in self.steps)
        match = MatchConfig(open_game(config.game), self.mode, rules.games, rules.temperature)
        seed = int(config.rng(self.terms).integers(2**63))
        scores = match.play(a, b, seed, advance).scores
        lead = np.sign(scores[:, 0] - scores[:, 1])
        return [int((lead == sign).sum()) for sign in (1, 0, -1)]


def play_pairs(
    config: PopulationConfig,
    folder: PopulationFolder,
    number: int,
    mode: str,
    steps: Mapping[str, int],
    runner: JobRunner,
    advance: Advance,
) -> tuple[Ints, Ints]:
    """The wins of each row over each column, and their draws, in the order of `steps`."""
    names, log = list(steps), JsonlLog(folder.games(number), "pairs")
    pairs = {
        (a, b): MatchJob(config, folder, mode, {name: steps[name] for name in (names[a], names[b])})
        for a, b in combinations(range(len(names)), 2)
    }
    results = {record["terms"]: record["result"] for record in log.read()}
    left = [pair for pair in pairs.values() if pair.terms not in results]
    advance((len(pairs) - len(left)) * config.population.games)
    for index, result in runner.run(left, advance):
        results[left[index].terms] = result
        log.write({"terms": left[index].terms, "result": result})
    wins, draws = np.zeros((2, len(names), len(names)), np.int64)
    for (a, b), pair in pairs.items():
        wins[a, b], draws[a, b], wins[b, a] = results[pair.terms]
    return wins, draws + draws.T
