"""Rocket League behind the `Game` protocol."""

import inspect
from collections.abc import Mapping
from functools import partial
from pathlib import Path

import numpy as np

from scrim.arrays import Array, Flags, Floats, Ints
from scrim.errors import UserError
from scrim.extras import require
from scrim.games.protocol import Bot, Dones, Player, RewardManager
from scrim.games.rocket.actions import controller_for
from scrim.games.rocket.adapters.batch import GetBatch, playing_origins
from scrim.games.rocket.adapters.origins import is_rlgym_part
from scrim.games.rocket.adapters.parts import make_any_part
from scrim.games.rocket.box_score import RocketBoxScore
from scrim.games.rocket.copies import RocketCopies, what_matters, worth_searching
from scrim.games.rocket.engines import HOW_TO_GET_NATIVE, choose_engine
from scrim.games.rocket.field import TICKS_PER_SECOND
from scrim.games.rocket.kickoff_player import KickoffPlayer
from scrim.games.rocket.matches import RocketMatches
from scrim.games.rocket.mirror import mirror_of
from scrim.games.rocket.modes import teams_of
from scrim.games.rocket.observer import Observer
from scrim.games.rocket.reward_manager import RocketRewardManager
from scrim.games.rocket.rlgym_matches import (
    EpisodesWithRLGym,
    FullGamesWithRLGym,
    PointsWithRLGym,
    rlgym_players,
)
from scrim.games.rocket.settings import RocketSettings
from scrim.games.rocket.starts.points import point_starts
from scrim.games.rocket.state import State
from scrim.games.rocket.view import View
from scrim.metrics import MetricsAccumulator
from scrim.usercode.imports import is_reference, load


class RocketLeague:
    ticks_per_second = float(TICKS_PER_SECOND)
    seats_vary = False
    most_seats = 512
    duel = "1v1"

    def __init__(self, settings: RocketSettings) -> None:
        self.settings = settings
        self.controller = controller_for(settings)
        self._observer = Observer(settings, self.controller)
        # Players that see the same way share the work. A memory also depends on the clock.
        keys = {*settings.NETWORK_KEYS, "action_masks", "shared_info"} - {"critic_extras"}
        self._actors_sight = settings.model_dump_json(include=keys)
        self._sight = self._actors_sight + " ".join(settings.critic_extras)
        self._sight += f" {settings.tick_skip}" * bool(self._observer.remembers)
        self.engine = choose_engine(settings.engine)
        self.modes = settings.modes
        self.tick_skip = settings.tick_skip
        self.action_delay = settings.action_delay
        self.actions = self.controller.space
        first, *others = self.modes
        self.observation_space = self._observer.try_out(teams_of(first))
        for mode in others:
            self._new_observer().try_out(teams_of(mode))
        if mirror := mirror_of(settings, self.controller.reflection):
            self.observation_space = self.observation_space.model_copy(update={"mirror": mirror})
        space = self.observation_space
        self._critics_part = slice(space.inputs.size, space.inputs.size + space.critic_inputs.size)
        self.why_not_states = (
            f"its observation, {', '.join(self._observer.remembers)}, has a memory, so it is not a "
            "pure function of the state"
            if self._observer.remembers
            else None
        )
        self.why_not_copies = (
            "it plays with RLGym's parts, which keep their own state and cannot be copied. Give "
            "it built-in or batched ones"
            if self._observer.is_rlgym or self.controller.parses
            else None
        )

    def describe(self) -> str:
        lines = [f"Rocket League {', '.join(self.modes)} on the {self.engine} engine."]
        lines += [HOW_TO_GET_NATIVE] * (choose_engine("auto") != "native")
        if rlgym := [
            name for name in dict.fromkeys(self.settings.code) if is_rlgym_part(load(name))
        ]:
            lines.append(
                f"Stock RLGym parts run match by match, and each can cost more than the physics: "
                f"{', '.join(rlgym)}. `scrim check` shows how much."
            )
        older = any(one and one.version == 1 for one in playing_origins(self.settings))
        if older and self.action_delay != self.tick_skip - 1:
            lines.append(
                f"Actions take hold after {self.action_delay} of {self.tick_skip} ticks "
                f"(game.action_delay). In RLGym 1 it was {self.tick_skip - 1}."
            )
        return "\n".join(lines)

    def teams(self, mode: str) -> Ints:
        try:
            return teams_of(mode)
        except ValueError as error:
            raise UserError(f"Rocket League: {error}") from error

    def require_mode(self, mode: str) -> None:
        try:
            self.settings.require_mode(mode)
        except ValueError as error:
            raise UserError(str(error)) from error
        self._new_observer().try_out(teams_of(mode))

    def episodes(self, mode: str, count: int, seed: int, steps: int) -> RocketMatches:
        return EpisodesWithRLGym(self.settings, mode, count, seed, steps)

    def full_games(self, mode: str, count: int, seed: int) -> RocketMatches:
        return FullGamesWithRLGym(self.settings, mode, count, seed)

    def point_starts(self, mode: str, name: str, count: int, seed: int) -> Floats:
        return point_starts(name, self.teams(mode), count, np.random.default_rng(seed))

    def points(self, mode: str, starts: Floats, seed: int) -> RocketMatches:
        return PointsWithRLGym(self.settings, mode, starts, seed)

    def box_score(self) -> RocketBoxScore:
        return RocketBoxScore()

    def copies(self, teams: Ints) -> RocketCopies:
        return RocketCopies(teams)

    def worth_searching(self, matches: View) -> Flags:
        return worth_searching(matches.state)

    def what_matters(self, matches: View, seats: Ints) -> Floats:
        return what_matters(matches.state, seats)

    def with_kickoff(self, player: Player[RocketMatches]) -> Player[RocketMatches]:
        return KickoffPlayer(player, getattr(player, "hitbox", None) or self.settings.hitbox)

    def observe(self, matches: View, which: Flags | None = None) -> Floats:
        if self._observer.is_rlgym:  # the batch keeps its memory, match by match
            make = partial(self._new_observer, rlgym_players(matches).batch_of(self.settings))
            seen = matches.observe(self._sight, make, which)
        elif self._observer.remembers:
            seen = matches.recall(self._sight, self._new_observer, which, self.tick_skip)
        else:
            seen = matches.observe(self._sight, self._new_observer, which)
            if which is None and self.settings.critic_extras:  # a past self sees all the rest
                actors_part = np.delete(seen, self._critics_part, axis=-1)
                matches.cache_observation(self._actors_sight, actors_part)
        return seen.reshape(-1, seen.shape[-1])

    def places_of(self, before: RocketSettings) -> Ints:
        return self._observer.places_of(before)

    def state_size(self, mode: str) -> int:
        return int(State.blank(1, teams_of(mode)).data.size)

    def states(self, matches: RocketMatches) -> Floats:
        return matches.state.data

    def observe_states(self, mode: str, states: Floats) -> Floats:
        observer = self._new_observer() if self._observer.has_instance else self._observer
        seen = observer.build(State(states, teams_of(mode)))
        return seen.reshape(-1, self.observation_space.size)

    def control(self, matches: RocketMatches, seats: Ints, actions: Array) -> None:
        matches.use_hitbox(seats, self.settings.hitbox)
        if self.controller.parses:
            rlgym_players(matches).choose(self.settings, seats, actions)
        else:
            matches.control(seats, self.controller.controls(actions), self.action_delay)

    def meanings(self, actions: Array) -> Floats:
        return self.controller.meanings(actions)

    def reward_manager(self, matches: RocketMatches) -> RewardManager:
        make_part = partial(make_any_part, rlgym_players(matches).batch_of(self.settings))
        return RocketRewardManager(self.settings, matches.state, make_part)

    def rewards_between(
        self, mode: str, before: Floats, after: Floats, dones: Dones, steps: int
    ) -> Floats | None:
        own = [load(name) for name in self.settings.rewards if is_reference(name)]
        if not all(map(inspect.isfunction, own)):  # a class may be slow to make
            return None
        quiet = {"statistics": False, "own_statistics": [], "success": ""}
        state = State(before.copy(), teams_of(mode))
        manager = RocketRewardManager(self.settings.model_copy(update=quiet), state)
        state.data[:] = after
        seats = np.ones((len(state), len(state.teams)), bool)
        return manager.compute(seats, dones, steps, MetricsAccumulator())

    def bots(self) -> Mapping[str, Bot[RocketMatches]]:
        from scrim.games.rocket.bots import BOTS  # it imports PyTorch

        return BOTS

    def own_bot(self, reference: str) -> Player[RocketMatches]:
        from scrim.games.rocket.bots.own import OwnBot

        return OwnBot(reference)

    def rlbot_player(self, path: Path) -> Player[RocketMatches]:
        require("rlbot_flatbuffers", "rlbot")
        from scrim.games.rocket.rlbot.player import RLBotPlayer

        return RLBotPlayer(path)

    def _new_observer(self, get_batch: GetBatch | None = None) -> Observer:
        observer = Observer(self.settings, self.controller, get_batch)
        observer.observation_space = self.observation_space
        return observer
