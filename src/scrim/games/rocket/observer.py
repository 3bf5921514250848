"""Builds a policy's whole observation: the chosen one, its extras and the action mask."""

import copy
import inspect

import numpy as np

from scrim.arrays import Array, Flags, Floats, Ints
from scrim.games.rocket.actions import Controller
from scrim.games.rocket.adapters.batch import GetBatch, playing_origins
from scrim.games.rocket.adapters.parts import BuilderObservation
from scrim.games.rocket.observations import OwnObservation
from scrim.games.rocket.observations.extras import EXTRAS
from scrim.games.rocket.observations.gigalearn import gigalearn_mask
from scrim.games.rocket.observations.places import places
from scrim.games.rocket.parts import make_part
from scrim.games.rocket.settings import RocketSettings
from scrim.games.rocket.starts.kickoff import kickoff
from scrim.games.rocket.state import State
from scrim.games.spaces import CRITIC, MASK, PLAIN, ObservationSpace, named
from scrim.usercode.imports import unpinned
from scrim.usercode.parts import Part


class Observer:
    """One that holds an instance of the user's class serves a single batch."""

    def __init__(
        self, settings: RocketSettings, controller: Controller, get_batch: GetBatch | None = None
    ) -> None:
        """`get_batch` is for an RLGym builder that shares a batch with other RLGym parts."""
        mask = gigalearn_mask if settings.action_masks == "gigalearn" else controller.mask
        self._mask = mask if settings.action_masks else None
        self._extras = {
            prefix + unpinned(name): make_part("extra", name, EXTRAS, {})
            for prefix, names in (
                ("", settings.observation_extras),
                (CRITIC, settings.critic_extras),
            )
            for name in names
        }
        own = self._chosen = settings.observation
        self.is_rlgym = playing_origins(settings)[0] is not None
        if self.is_rlgym:
            options = {"settings": settings, "get_batch": get_batch}
            self._part = Part("observation", own.name, BuilderObservation, options)
        elif isinstance(own, OwnObservation):
            self._part = make_part("observation", own.name, {}, own.model_extra or {})
        else:
            self._part = Part("observation", own.name, own.build, {})
        for extra in self._extras.values():
            if self.is_rlgym and extra.remembers:  # the two would keep different clocks
                raise extra.fault("has a memory, so it cannot be added to an RLGym observation")
        parts = [self._part, *self._extras.values()]
        self.remembers = [part.name for part in parts if part.remembers]
        self.has_instance = any(part.own and not inspect.isroutine(part.instance) for part in parts)
        self.observation_space: ObservationSpace | None = None

    def reset(self, state: State, which: Flags) -> None:
        for part in (self._part, *self._extras.values()):
            part.reset(state.read_only(), which)

    def build(self, state: State) -> Floats:
        """(matches, cars, size)"""
        arrays = self._arrays(state)
        try:
            self.observation_space = self.observation_space or ObservationSpace.of(arrays, 2)
            return self.observation_space.join(arrays, 2)
        except ValueError as error:
            shapes = self.observation_space.shapes if self.observation_space else {}
            odd = (n for n, a in arrays.items() if (a.shape[2:] or (1,)) != shapes.get(n))
            part = self._extras.get(next(odd, ""), self._part)
            raise part.fault(f"cannot be used: {error}. Pad it to the largest mode") from error

    def build_some(self, state: State, which: Flags) -> Floats:
        return self.build(state)[which] if self.has_instance else self.build(state.take(which))

    def twin(self) -> "Observer":
        """With a copy of the memory."""
        twin = copy.copy(self)
        twin._part, twin._extras = copy.deepcopy((self._part, self._extras))
        return twin

    def try_out(self, teams: Ints) -> ObservationSpace:
        """Fixes the observation space, or refuses a mode in which it is another."""
        kickoff(state := State.blank(3, teams), np.random.default_rng(0))
        self.reset(state, np.ones(3, bool))
        self.build(state)
        assert self.observation_space
        return self.observation_space

    def places_of(self, before: RocketSettings) -> Ints:
        """Where each input of these earlier settings now is."""
        space = self.observation_space
        assert space
        numbers = space.inputs.split(np.arange(space.inputs.size))
        own = np.concatenate([a.ravel() for name, a in numbers.items() if name not in self._extras])
        extras = [numbers[name].ravel() for name in dict.fromkeys(before.observation_extras)]
        return np.concatenate([places(before.observation, self._chosen, own), *extras])

    def _arrays(self, state: State) -> dict[str, Array]:
        arrays = _arrays_of(self._part, state)
        for name, part in self._extras.items():
            if name in arrays:
                raise self._part.fault(f"has an array named {name}, like an extra. Rename it")
            if (own := _arrays_of(part, state)).keys() != {PLAIN}:
                raise part.fault("gave several arrays, where one was due")
            arrays[name] = own[PLAIN]
        return arrays | ({MASK: self._mask(state)} if self._mask else {})


def _arrays_of(part: Part, state: State) -> dict[str, Array]:
    result = part(state.read_only() if part.own else state)
    try:
        arrays = {name: part.checked(array, state.data) for name, array in named(result).items()}
    except (TypeError, ValueError) as error:
        raise part.fault(f"gave no arrays of numbers: {error}") from error
    for array in arrays.values():
        if array.shape[:2] != (len(state), len(state.teams)):
            raise part.fault(f"gave shape {array.shape}, where (matches, cars, ...) was due")
    return arrays
