"""A game with known answers, to show that collecting and learning need no particular one.

A seat sees [episode's serial number, steps into it, seat, cue] / 100.
"""

from dataclasses import dataclass

import numpy as np

from scrim.algorithms.descent import Descent
from scrim.algorithms.ppo import PPO
from scrim.algorithms.settings import PPOSettings
from scrim.games.protocol import Dones
from scrim.games.spaces import ActionSpace, ObservationSpace
from scrim.models.actor_critic import ModelSpec
from scrim.models.settings import PolicySettings
from scrim.rollouts.behaviour import BehaviourPolicy
from scrim.rollouts.collector import Collector


class ToyMatches:
    teams = np.array([0, 1])
    present = None

    def __init__(self, count, ending):
        self.count, self.ending = count, ending
        self.rng = np.random.default_rng(0)
        self.age, self.serial = np.zeros(count, int), np.arange(count)
        self.actions, self.cues, self.answered = np.zeros((3, count, 2), int)

    def step(self, ticks):
        self.age += ticks
        self.answered, self.cues = self.cues, self.rng.integers(2, size=self.cues.shape)

    def check_done(self):
        kinds = np.array([self.ending(*match) for match in zip(self.serial, self.age, strict=True)])
        score = np.tile([1, 0], (self.count, 1)) * (kinds == "end")[:, None]
        return Dones(kinds == "end", kinds == "cut", kinds == "nan", score)

    def reset(self, which, steps):
        self.age[which] = 0
        self.serial[which] = self.serial.max() + 1 + np.arange(which.sum())


@dataclass
class Toy:
    reward: object  # a function of the matches
    sight: tuple = (0.01, 0.01, 0.01, 0.01)
    tick_skip: int = 1
    observation_space = ObservationSpace(shapes={"observation": (4,)})
    actions = ActionSpace.of(2)

    def observe(self, matches, which=None):
        parts = matches.serial[:, None], matches.age[:, None], matches.teams, matches.cues
        seen = np.stack(np.broadcast_arrays(*parts), axis=-1) * self.sight
        return (seen if which is None else seen[which]).reshape(-1, 4).astype(np.float32)

    def control(self, matches, seats, actions):
        matches.actions.flat[seats] = actions

    def reward_manager(self, matches):
        return ToyRewardManager(self, matches)


@dataclass
class ToyRewardManager:
    game: Toy
    matches: ToyMatches

    def compute(self, seats, dones, steps, stats):
        return np.broadcast_to(self.game.reward(self.matches), seats.shape).astype(np.float32)

    def reset(self, which):
        pass


class Rota:
    """Lineups in turn. Whoever is no learner always takes action 0."""

    tick_skip = 1

    def __init__(self, *lineups):
        self.lineups, self.drawn, self.results = lineups, 0, []

    def draw(self, seated):
        self.drawn += 1
        return self.lineups[self.drawn % len(self.lineups)]

    def player(self, name):
        return self

    def act(self, matches, seats):
        matches.actions.flat[seats] = 0

    def finished(self, lineup, score):
        self.results.append((lineup, score))


def toy_learner(gamma=0.9, normalise=False, **ppo):
    settings = PolicySettings(actor=[16], critic=[16], normalise_observations=normalise)
    ppo = PPOSettings(
        **{"device": "cpu", "threads": 1, "precision": "float32", "gamma": gamma} | ppo
    )
    return PPO(ModelSpec.of(settings, Toy(None)), ppo, 1, seed=0)


def toy_collector(game, ending, actor=None, lineups=None, count=8, length=16, matches=None):
    behaviours = {
        "bot": BehaviourPolicy(
            game=game, actor=actor or toy_learner().actor, gamma=lambda steps: 0.9
        )
    }
    lineups = lineups or Rota(("bot", "bot"))
    matches = matches or ToyMatches(count, ending)
    return Collector(matches, behaviours, lineups, length, np.random.default_rng(0))


def watch_minibatches(monkeypatch):
    """A list that gets the rows of each gradient step."""
    seen, minibatches = [], Descent._minibatches

    def watched(*arguments):
        for rows in minibatches(*arguments):
            seen.append(rows.tolist())
            yield rows

    monkeypatch.setattr(Descent, "_minibatches", watched)
    return seen


def mixed_endings(serial, age):
    """Episodes of 1 to 23 steps, ended and cut off by turns."""
    return ("end", "cut")[serial % 2] if age > serial * 7 % 23 else ""
