"""Another library's environment or a user's batched game, behind the `Game` protocol."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np

from scrim.arrays import Array, Flags, Floats, Ints
from scrim.errors import UserError
from scrim.games.adapters.env_spec import spec_of
from scrim.games.adapters.environments import make_env
from scrim.games.adapters.matches import AdapterFullGames, AdapterMatches, AdapterRewardManager
from scrim.games.adapters.settings import AdapterSettings
from scrim.games.adapters.vector_env import VectorEnv
from scrim.games.protocol import Bot, Player, RewardManager
from scrim.games.spaces import MASK, ActionSpace, ObservationSpace, named
from scrim.usercode.imports import load, user_code_errors
from scrim.usercode.script import Script

MODE = "all"
VECTOR_ENV_SEATS = 48  # an environment costs far more than inference, and each copy takes memory
VECTOR_ENV_BYTES = 512 << 20  # for the copies of one that loads much, such as replays


class AdapterGame:
    tick_skip = 1
    action_delay = 0
    duel = MODE
    why_not_states: str | None = "its observations come from the environment, not from a state"

    def __init__(self, settings: AdapterSettings) -> None:
        self.modes = {MODE: 1.0}
        self.ticks_per_second = settings.steps_per_second
        self._name = settings.env
        self._note = ""
        make = load(settings.env)
        self._batch: Callable[[int, np.random.Generator], Any]
        with user_code_errors(f"The game {settings.env}"):
            self.seats_vary = not hasattr(make, "teams")
            if self.seats_vary:
                spec = spec_of(settings)
                copy = partial(make_env, settings.env, settings.options)
                self._batch, self.engine = partial(VectorEnv, copy, spec), spec.library
                teams, self.actions = spec.teams, spec.roles.actions
                self.observation_space = spec.roles.observation_space
                copies = VECTOR_ENV_BYTES // max(spec.copy_bytes, 1) or 1
                self.most_seats = min(VECTOR_ENV_SEATS, copies * len(teams))
                if spec.guessed_sides:
                    rivals = " and ".join(spec.sides.names)
                    self._note = f"\n{rivals} are taken for rivals. If not, set game.sides = 1."
            elif settings.sides:
                raise ValueError("game.sides is for an environment. A batched game has `teams`")
            else:
                self._batch = partial(make, **settings.options)
                sample = self._batch(3, np.random.default_rng(0))
                sample.reset(np.ones(3, bool))
                self.engine, self.most_seats = "batched", 256
                teams = make.teams
                self.observation_space = ObservationSpace.of(named(sample.observe()), 2)
                self.actions = ActionSpace.of(settings.actions or make.actions)
            self._teams = np.array(teams, np.int64)
            if self._teams.ndim != 1 or not set(teams) <= {0, 1} or not len(teams):
                raise ValueError(f"teams is 0 or 1 for each seat, not {teams!r}")

    def describe(self) -> str:
        sides = " against ".join(str(count) for count in np.bincount(self._teams) if count)
        sight = f"each seeing {self.observation_space.size} numbers"
        return f"{self._name} ({self.engine}): {sides} in a match, {sight}.{self._note}"

    def teams(self, mode: str) -> Ints:
        self.require_mode(mode)
        return self._teams

    def require_mode(self, mode: str) -> None:
        if mode != MODE:
            raise UserError(f"{self._name} has one mode, {MODE}")

    def episodes(self, mode: str, count: int, seed: int, steps: int) -> AdapterMatches:
        return self._matches(AdapterMatches, count, seed)

    def full_games(self, mode: str, count: int, seed: int) -> AdapterMatches:
        return self._matches(AdapterFullGames, count, seed)

    def observe(self, matches: AdapterMatches, which: Flags | None = None) -> Floats:
        seen = matches.observations if which is None else matches.observations[which]
        return seen.reshape(-1, seen.shape[-1])

    def control(self, matches: AdapterMatches, seats: Ints, actions: Array) -> None:
        chosen = actions.clip(-1, 1) if self.actions.floats else actions
        matches.actions[np.divmod(seats, len(self._teams))] = chosen

    def meanings(self, actions: Array) -> Floats:
        return actions.reshape(len(actions), -1).astype(np.float32)

    def reward_manager(self, matches: AdapterMatches) -> RewardManager:
        return AdapterRewardManager(matches)

    def bots(self) -> Mapping[str, Bot[AdapterMatches]]:
        return {"random": Bot(lambda weights, seed: _Random(self, seed))}

    def own_bot(self, reference: str) -> Player[AdapterMatches]:
        return _Scripted(self, reference)

    def _matches(self, kind: type[AdapterMatches], count: int, seed: int) -> AdapterMatches:
        with user_code_errors(f"The game {self._name}"):
            batch = self._batch(count, np.random.default_rng(seed))
        return kind(self._name, batch, count, self._teams, self.observation_space, self.actions)


class _Random:
    tick_skip = 1

    def __init__(self, game: AdapterGame, seed: int) -> None:
        self._game = game
        self._rng = np.random.default_rng(seed)

    def act(self, matches: AdapterMatches, seats: Ints) -> None:
        game, space = self._game, self._game.actions
        luck = self._rng.random((len(seats), space.floats or space.outputs))
        if MASK in game.observation_space.shapes:
            luck += game.observe(matches)[seats, -space.outputs :] > 0
        game.control(matches, seats, 2 * luck - 1 if space.floats else space.highest(luck))


class _Scripted:
    """The user's function from a batch of observations to a batch of actions."""

    tick_skip = 1

    def __init__(self, game: AdapterGame, reference: str) -> None:
        self._game = game
        self._script = Script(reference)

    def reset(self, matches: AdapterMatches, which: Flags) -> None:
        if self._script.remembers:
            seen = self._named(self._game.observe(matches).copy())
            self._script.reset(matches, seen, which.repeat(len(matches.teams)))

    def act(self, matches: AdapterMatches, seats: Ints) -> None:
        game, space, script = self._game, self._game.actions, self._script
        # One with a memory always sees every seat, so that a row stays the same seat.
        rows = np.arange(matches.count * len(matches.teams)) if script.remembers else seats
        seen = self._named(game.observe(matches)[rows])
        with user_code_errors(script.reference):
            actions = np.asarray(script.instance(seen), space.dtype)
            if actions.shape != (len(rows), *space.shape) or not space.allows(actions):
                raise ValueError(f"expected {(len(rows), *space.shape)} actions among {space}")
        game.control(matches, seats, actions[seats] if script.remembers else actions)

    def _named(self, observations: Floats) -> Any:
        parts = self._game.observation_space.split(observations)
        return parts if len(parts) > 1 else next(iter(parts.values()))
