"""An exported bot's search, which begins a few ticks before the decision that it is for."""

import copy
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from scrim.arrays import Array, Flags, Floats, Ints
from scrim.export.rlbot import CRITIC, MODEL
from scrim.export.rlbot.driver import open_model
from scrim.export.rlbot.sight import ONE
from scrim.games.rocket.copies import RocketCopies
from scrim.games.rocket.game import RocketLeague
from scrim.games.rocket.observer import Observer
from scrim.games.rocket.state import State
from scrim.games.rocket.view import View
from scrim.search.candidates import perturbed
from scrim.search.planner import Planner


@dataclass(frozen=True)
class Request:
    rows: Floats  # of a state with one match
    teams: Ints
    seat: int
    ticks: int  # until the decision
    controls: Floats  # that the seat has chosen
    delay: int  # ticks until they take hold
    budget: int
    follows_on: bool  # whether the last search's action was taken at the last decision
    decided: Sequence[Floats | None]  # the decisions' rows since the last request; None is a start


class _Network:
    def __init__(self, model: Path) -> None:
        self._session, settings, _ = open_model(model)
        self.game = RocketLeague(settings)
        self.tick_skip, self.actions = settings.tick_skip, self.game.actions
        self._output = [self._session.get_outputs()[0].name]

    def outputs(self, matches: View, seats: Ints | slice) -> Floats:
        seen = self.game.observe(matches)[seats]
        return np.asarray(self._session.run(self._output, {"observation": seen})[0])

    def values(self, matches: View) -> Floats:
        return self.outputs(matches, slice(None)).reshape(len(matches.state), -1)

    def meanings(self, actions: Array) -> Floats:
        return self.game.meanings(actions)

    def control(self, matches: Any, seats: Ints, actions: Array) -> None:
        self.game.control(matches, seats, actions)


class _Present(View):
    """One match, whose memories move on with each state that is observed."""

    def __init__(self, teams: Ints) -> None:
        super().__init__(State.blank(1, teams))
        self.teams = teams
        self._remembered: dict[str, Observer] = {}

    def at(self, rows: Floats) -> "_Present":
        self.state = State(rows, self.teams)
        self.changed()
        return self

    def fork(self) -> "_Present":
        fork = copy.copy(self)
        fork._remembered = {key: own.twin() for key, own in self._remembered.items()}
        return fork

    def recall(
        self, key: str, make: Callable[[], Observer], which: Flags | None, tick_skip: int
    ) -> Floats:
        if key not in self._remembered:
            self._remembered[key] = make()
            self._remembered[key].reset(self.state, ONE)
        if key not in self._observed:
            self._observed[key] = self._remembered[key].build(self.state)
        return self._observed[key]

    def twin(self, key: str) -> Observer:
        return self._remembered[key].twin()


class EarlySearch:
    def __init__(self, folder: Path, temperature: float) -> None:
        actor, critic = _Network(folder / MODEL), _Network(folder / CRITIC)
        self._planner = Planner(actor.game, actor, critic.values, budget=0)
        self._plans = self._planner.no_plans(1)
        self._temperature, self._rng = temperature, np.random.default_rng()
        self._present = _Present(np.zeros(0, np.int64))
        self.usual_teams = actor.game.teams(next(iter(actor.game.modes)))
        self._remembering = [own.game for own in (actor, critic) if own.game.why_not_states]
        self.remembers = bool(self._remembering)

    def action(self, request: Request) -> Array:
        """A batch of one, for the state that is expected if everybody else holds their controls."""
        self._catch_up(request)
        seats, ahead, planner = np.array([request.seat]), self._ahead, self._planner
        ahead.load(View(State(request.rows, request.teams)), np.zeros(1, np.int64))
        ahead.control(seats, request.controls[None], min(request.delay, request.ticks))
        ahead.step(request.ticks)
        expected = self._observe(self._present.fork().at(ahead.state.data.copy()))
        outputs = perturbed(planner.actor.outputs(expected, seats), self._temperature, self._rng)
        planner.budget = request.budget
        decision = planner.decide(expected, seats, outputs, self._plans * request.follows_on)
        self._plans = decision.plans
        return decision.actions

    def _catch_up(self, request: Request) -> None:
        if not np.array_equal(request.teams, self._present.teams):
            self._present, self._ahead = _Present(request.teams), RocketCopies(request.teams)
        for rows in request.decided:
            if rows is None:
                self._present = _Present(request.teams)
            elif rows.shape == request.rows.shape:
                self._observe(self._present.at(rows))

    def _observe(self, present: _Present) -> _Present:
        for game in self._remembering:
            game.observe(present)
        return present
