"""RLGym's own loop around its parts, without the physics: a copy of each part for each match, and
one `shared_info` for them all."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Protocol, TypeAlias

import numpy as np

from scrim.arrays import Array, Flags, Floats, Ints
from scrim.games.rocket.adapters.origins import Origin, arity, copied, each, origin_of
from scrim.games.rocket.adapters.parsers import Parsing, as_controls
from scrim.games.rocket.adapters.states import agents_of, to_rlgym
from scrim.games.rocket.adapters.states1 import COUNTS, as_in_rlgym_sim, events, to_rlgym1
from scrim.games.rocket.state import State
from scrim.games.spaces import named
from scrim.usercode.parts import name_and_options, running

CONVERTING = "state in RLGym's form"


class PlayerSettings(Protocol):
    @property
    def tick_skip(self) -> int: ...
    @property
    def action_delay(self) -> int: ...
    @property
    def observation(self) -> Any: ...
    @property
    def actions(self) -> str | Mapping[str, Any]: ...
    @property
    def shared_info(self) -> str | Mapping[str, Any] | None: ...
    @property
    def modes(self) -> Mapping[str, Any]: ...


def playing_origins(settings: PlayerSettings) -> tuple[Origin | None, Origin | None, Origin | None]:
    """The observation builder, the action parser and the provider, where each is RLGym's."""
    sight = settings.observation.name, settings.observation.model_extra or {}
    actions = name_and_options(settings.actions)
    builder, parser = origin_of("observation", *sight), origin_of("action parser", *actions)
    if settings.shared_info:
        return builder, parser, origin_of("provider", *name_and_options(settings.shared_info))
    wholes = (
        entry for one, entry in ((builder, sight), (parser, actions)) if one and one.is_environment
    )
    return builder, parser, next((origin_of("provider", *entry) for entry in wholes), None)


@dataclass
class RLGymMatch:
    shared: dict[str, Any] = field(default_factory=dict)  # its `shared_info`
    states: dict[int, Any] = field(default_factory=dict)  # the latest, by RLGym's version
    seen: dict[str, Array] | None = None  # the observation of those
    answers: dict[int, Any] = field(default_factory=dict)  # of other parts to them, by id
    actions: Array | None = None  # that the parser was last given
    parsed: Floats | None = None  # (cars, 8) that it then gave, before any clipping
    previous_actions: list[Floats] = field(default_factory=list)  # RLGym 1's, a row for each car
    last_touch: int = 0  # the id of a car, in any episode
    prepared: bool = False  # for an episode that has not begun
    placed: dict[str, Any] | None = None  # what a mutator then added to `shared`
    _parts: dict[Origin, Any] = field(default_factory=dict)
    _copies: dict[int, Any] = field(default_factory=dict)

    def moved_on(self, held: Floats) -> None:
        """`held` are the (cars, 8) controls that led to the new state."""
        self.states, self.seen, self.answers = {}, None, {}
        self.write_previous_actions(held)

    def write_previous_actions(self, held: Floats) -> None:
        """In place, as RLGym 1 does. A part that keeps the array sees the newest action in it, and
        a bot that was trained so depends on that."""
        if self.parsed is not None:  # but another player may drive some of the cars
            ours = (as_controls(self.parsed, 1) == held).all(axis=1, keepdims=True)
            held = np.where(ours, self.parsed, held)
        self.previous_actions = self.previous_actions or list(np.zeros(held.shape))
        for row, controls in zip(self.previous_actions, held, strict=True):
            row[:] = controls

    def part(self, origin: Origin) -> Any:
        if origin not in self._parts:
            self._parts[origin] = origin.make(self._copies)
        return self._parts[origin]


class RLGymBatch:
    """A batch, as the parts of one player's settings follow it on that player's clock."""

    def __init__(self, settings: PlayerSettings, state: State) -> None:
        self.tick_skip = settings.tick_skip
        self.builder, parser, self.provider = playing_origins(settings)
        self.parsing = parser and Parsing(parser, settings.tick_skip)
        self.agents = agents_of(state.teams)
        self.matches = [RLGymMatch() for _ in range(len(state))]
        self._state, self._before = state.copy(), state.copy()  # at the last two decisions
        self._counts = np.zeros((len(state), len(state.teams), len(COUNTS)), np.int64)
        self._earlier_goals = np.zeros((len(state), 2), np.int64)
        self._for_simulator = False  # whether RLGym 1's states are to be as rlgym_sim has them

    def prepare(self, match: int) -> RLGymMatch:
        """Before a start."""
        own = self.matches[match]
        if self.provider and not own.prepared:
            with running(self.provider.label):
                own.shared = own.part(self.provider).create(own.shared)
        own.prepared = True
        return own

    def begin(self, state: State, which: Flags, episodes: bool = False) -> None:
        """RLGym 1's score never goes back, so over `episodes` it counts only the goals played."""
        if episodes:
            self._earlier_goals[which] += (self._state.score - state.score)[which].astype(np.int64)
        self._before.data[which] = self._state.data[which] = state.data[which]
        for match in np.flatnonzero(which).tolist():
            own = self.prepare(match)
            if own.placed is None or getattr(own.shared.get("scoreboard"), "is_over", False):
                _show_the_score(own.shared.get("scoreboard"), state, match)
            own.prepared, own.placed, own.parsed = False, None, None
            own.moved_on(state.cars.controls[match] * (state.tick[match] > 0))
        self._provide("set_state", which)
        if self.builder:
            self.reset(self.builder, which)
        if self.parsing and self.parsing.origin.version == 2:
            self.reset(self.parsing.origin, which)

    def reset(self, origin: Origin, which: Flags) -> None:
        with running(origin.label):
            for own, part, theirs in self.calls(origin, which):
                for one in each(part):
                    if origin.version == 2 and arity(one, "reset") == 2:  # RLGym 2's alphas
                        one.reset(theirs, own.shared)
                    elif origin.version == 2:
                        one.reset(self.agents, theirs, own.shared)
                    elif hasattr(one, "reset"):
                        one.reset(theirs)

    def due(self, state: State) -> Flags:
        """The matches that have reached another decision."""
        return np.asarray(state.tick // self.tick_skip > self._state.tick // self.tick_skip)

    def follow(self, state: State, which: Flags | None = None) -> None:
        """Takes a step in these matches, or in all that have played on."""
        which = state.tick != self._state.tick if which is None else which
        if which.any():
            self._build(which)  # nobody may have asked for an episode's first
            self._before.data[which] = self._state.data[which]
            self._state.data[which] = np.nan_to_num(state.data[which], posinf=0, neginf=0)
            for match in np.flatnonzero(which).tolist():
                self.matches[match].moved_on(self._state.cars.controls[match])
            self._provide("step", which)
            self._build(which)

    def observe(self, state: State) -> dict[str, Array]:
        """A state between two decisions is shown to a copy of the builder, and leaves no mark."""
        assert self.builder
        self.follow(state, self.due(state))
        self._build(current := state.tick == self._state.tick)
        rows = [own.seen or {} for own in self.matches]
        if len(others := np.flatnonzero(~current)):
            shown = state.take(others).since(self._state.take(others))
            states = self._converted(shown, others, self.builder.version, self._counts[others])
            with running(self.builder.label):
                for match, theirs, held in zip(others, states, shown.cars.controls, strict=True):
                    own = self.matches[match]
                    builder = copied(own.part(self.builder), but=own.previous_actions)
                    before = np.array(own.previous_actions)
                    own.write_previous_actions(held)
                    rows[match] = self._seen(
                        builder, theirs, dict(own.shared), own.previous_actions
                    )
                    own.write_previous_actions(before)
        return {name: np.stack([row[name] for row in rows]) for name in rows[0]}

    def parse(self, actions: Array, which: Flags) -> list[Floats]:
        """For each of these matches, (cars, ticks, 8) from its row of (matches, cars, ...)."""
        assert self.parsing
        self._build(which)
        for match in np.flatnonzero(which):
            self.matches[match].actions = actions[match]
        origin, plans = self.parsing.origin, []
        with running(origin.label):
            for own, parser, theirs in self.calls(origin, which):
                assert own.actions is not None
                plan = self.parsing.parse(parser, own.actions, self.agents, theirs, own.shared)
                own.parsed = plan[:, -1] if origin.version == 1 else None
                plans.append(as_controls(plan, origin.version))
        return plans

    def calls(self, origin: Origin, which: Flags) -> list[tuple[RLGymMatch, Any, Any]]:
        """Each of these matches, with its copy of the part and its state in the part's terms."""
        chosen, version = [self.matches[m] for m in np.flatnonzero(which)], origin.version
        if version == 1:  # parts share their state, and a policy depends on its builder's
            deciding = self.builder if self.builder and self.builder.version == 1 else origin
            self._for_simulator |= deciding.is_for_simulator
        lacking = np.flatnonzero(which)[np.array([version not in o.states for o in chosen], bool)]
        if len(lacking):
            state = self._state.take(lacking).since(self._before.take(lacking))
            if version == 1:
                self._counts[lacking] += events(state)
            states = self._converted(state, lacking, version, self._counts[lacking])
            for match, theirs in zip(lacking, states, strict=True):
                self.matches[match].states[version] = theirs
        return [(own, own.part(origin), own.states[version]) for own in chosen]

    def _provide(self, method: str, which: Flags) -> None:
        if self.provider:
            with running(self.provider.label):
                for own, provider, theirs in self.calls(self.provider, which):
                    own.shared = getattr(provider, method)(self.agents, theirs, own.shared)

    def _converted(self, state: State, matches: Ints, version: int, counts: Ints) -> list[Any]:
        with running(CONVERTING):
            if version == 2:
                return to_rlgym(state)
            scores = self._earlier_goals[matches] + state.score.astype(np.int64)
            states = to_rlgym1(state, counts, scores)
            if self._for_simulator:
                for match, theirs in zip(matches, states, strict=True):
                    own = self.matches[match]
                    as_in_rlgym_sim(theirs, own.last_touch)
                    own.last_touch = theirs.last_touch
            return states

    def _build(self, which: Flags) -> None:
        if self.builder and (which := which & [own.seen is None for own in self.matches]).any():
            with running(self.builder.label):
                for own, builder, theirs in self.calls(self.builder, which):
                    own.seen = self._seen(builder, theirs, own.shared, own.previous_actions)

    def _seen(
        self, builder: Any, theirs: Any, shared: dict[str, Any], previous_actions: list[Floats]
    ) -> dict[str, Array]:
        if self.builder and self.builder.version == 2:
            by_agent = builder.build_obs(self.agents, theirs, shared)
            cars = [named(by_agent[agent]) for agent in self.agents]
        else:
            if hasattr(builder, "pre_step"):
                builder.pre_step(theirs)
            pairs = zip(theirs.players, previous_actions, strict=True)
            cars = [named(builder.build_obs(player, theirs, last)) for player, last in pairs]
        return {name: np.array([car[name] for car in cars]) for name in cars[0]}


GetBatch: TypeAlias = Callable[[], RLGymBatch]


def _show_the_score(board: Any, state: State, match: int) -> None:
    """rlgym-tools' scoreboard waits for a mutator to fill it in. With none, it gets the game's."""
    if hasattr(board, "game_timer_seconds"):
        board.blue_score, board.orange_score = map(int, state.score[match])
        left = np.inf if state.overtime[match] else state.seconds_left[match]
        board.game_timer_seconds, board.is_over, board.go_to_kickoff = float(left), False, False
