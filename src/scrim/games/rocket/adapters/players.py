"""The RLGym parts of all the players in one batch."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from itertools import product
from typing import TypeAlias

import numpy as np

from scrim.arrays import Array, Flags, Floats, Ints
from scrim.games.rocket.adapters.batch import (
    GetBatch,
    PlayerSettings,
    RLGymBatch,
    RLGymMatch,
    playing_origins,
)
from scrim.games.rocket.adapters.probing import guessed_actions, parsed_table
from scrim.games.rocket.clock import FORGOTTEN_TICKS
from scrim.games.rocket.state import State

Control: TypeAlias = Callable[[Ints, Floats, int], None]  # flat seats, controls, and their delay


@dataclass
class _Player:
    settings: PlayerSettings
    batch: RLGymBatch
    idle: int = 0  # ticks
    chosen: dict[int, Array] = field(default_factory=dict)  # actions to parse, by flat seat
    planned: dict[int, dict[int, Floats]] = field(default_factory=dict)  # by flat seat, and tick

    @cached_property
    def table(self) -> Floats:
        assert self.batch.parsing
        return parsed_table(self.settings, np.arange(self.batch.parsing.space.outputs))


class RLGymPlayers:
    """Players with the same parts and clock share their copies, and each match's `shared_info`.

    Starts and endings belong to the settings that the batch was made with.
    """

    def __init__(self, settings: PlayerSettings, state: State) -> None:
        self._settings, self._state = settings, state
        self._players: dict[str, _Player] = {}
        self._keys: dict[int, tuple[PlayerSettings, str]] = {}  # the settings keep their id taken
        self._begun = False

    def batch_of(self, settings: PlayerSettings) -> GetBatch:
        """It costs nothing until it is called."""
        return lambda: self._player(settings).batch

    def before_start(self, match: int | None) -> RLGymMatch:
        """With no match, one that is thrown away."""
        if match is None:
            return RLGymBatch(self._settings, self._state.take(np.array([0]))).prepare(0)
        return self._player(self._settings).batch.prepare(match)

    def begin(self, which: Flags, episodes: bool) -> None:
        """Once these matches are in their new states."""
        self._begun, width = True, len(self._state.teams)
        if self._players and (home := self._players.get(self._key(self._settings))):
            for match, player in product(np.flatnonzero(which), self._players.values()):
                if placed := home.batch.matches[match].placed:
                    player.batch.prepare(match).shared.update(placed)
        for player in self._players.values():
            player.batch.begin(self._state, which, episodes)
            for by_seat in (player.chosen, player.planned):
                for seat in [seat for seat in by_seat if which[seat // width]]:
                    del by_seat[seat]

    def choose(self, settings: PlayerSettings, seats: Ints, actions: Array) -> None:
        """They are parsed when play goes on, since a parser takes all the cars of a match."""
        self._player(settings).chosen.update(zip(seats.tolist(), np.array(actions), strict=True))

    def before_play(self, chosen: Floats, control: Control) -> list[int]:
        """Before play goes on. `chosen` are every car's controls. Gives ticks at which to stop."""
        stops, state = [], self._state
        for player in self._players.values():
            batch = player.batch
            if batch.builder or batch.provider or batch.parsing:
                batch.follow(state, batch.due(state))
                stops.append(int((batch.tick_skip - state.tick % batch.tick_skip).min()))
            if batch.parsing:
                self._parse(player, chosen, control)
                stops += self._carry_out(player, control)
        return stops

    def forget_idle(self, ticks: int) -> None:
        """After `ticks` of play."""
        for key, player in list(self._players.items()):
            player.idle += ticks
            if player.idle > FORGOTTEN_TICKS and key != self._key(self._settings):
                del self._players[key]

    def _parse(self, player: _Player, chosen: Floats, control: Control) -> None:
        batch, state, width = player.batch, self._state, len(self._state.teams)
        which = state.tick % batch.tick_skip == 0
        which[[seat // width for seat in player.chosen]] = True
        if not which.any():
            return
        assert batch.parsing
        actions = guessed_actions(batch.parsing.space, lambda: player.table, chosen.reshape(-1, 8))
        for seat, action in player.chosen.items():
            actions[seat] = action
        plans = batch.parse(actions.reshape(len(state), width, *actions.shape[1:]), which)
        by_match = dict(zip(np.flatnonzero(which).tolist(), plans, strict=True))
        delay, steady = player.settings.action_delay, {}
        for seat in player.chosen:
            plan, now = by_match[seat // width][seat % width], int(state.tick[seat // width])
            changes = [0, *(np.flatnonzero((plan[1:] != plan[:-1]).any(axis=1)) + 1).tolist()]
            if len(changes) == 1 and seat not in player.planned:
                steady[seat] = plan[0]
            else:
                later = {now + delay + tick: plan[tick] for tick in changes}
                player.planned.setdefault(seat, {}).update(later)
        if steady:
            control(np.array(list(steady)), np.array(list(steady.values())), delay)
        player.chosen.clear()

    def _carry_out(self, player: _Player, control: Control) -> list[int]:
        """For controls that change between two decisions."""
        stops, width = [], len(self._state.teams)
        for seat, plan in list(player.planned.items()):
            now = int(self._state.tick[seat // width])
            for tick in sorted(tick for tick in plan if tick <= now):
                control(np.array([seat]), plan.pop(tick), 0)
            if plan:
                stops.append(min(plan) - now)
            else:
                del player.planned[seat]
        return stops

    def _player(self, settings: PlayerSettings) -> _Player:
        if (key := self._key(settings)) not in self._players:
            self._players[key] = _Player(settings, RLGymBatch(settings, self._state))
            if self._begun:
                self._players[key].batch.begin(self._state, np.ones(len(self._state), bool))
        self._players[key].idle = 0
        return self._players[key]

    def _key(self, settings: PlayerSettings) -> str:
        if id(settings) not in self._keys:
            builder, parser, _ = playing_origins(settings)
            parts = [builder and settings.observation, parser and settings.actions]
            clock = [settings.tick_skip, parser and settings.action_delay]
            self._keys[id(settings)] = settings, repr([*parts, settings.shared_info, *clock])
        return self._keys[id(settings)][1]
