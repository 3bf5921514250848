"""Batches of matches: training episodes, full games by the clock, and points."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping

import numpy as np

from scrim.arrays import Flags, Floats, Ints
from scrim.games.protocol import Dones
from scrim.games.rocket.clock import abandoned, run_clock
from scrim.games.rocket.drills.coach import Coach
from scrim.games.rocket.endings import ENDINGS, Stopwatch
from scrim.games.rocket.engines import Engine, choose_engine
from scrim.games.rocket.engines.native import NativeEngine
from scrim.games.rocket.engines.python import PythonEngine
from scrim.games.rocket.field import HITBOXES, REAL_DELAY, TICKS_PER_SECOND
from scrim.games.rocket.modes import teams_of
from scrim.games.rocket.parts import make_part, per_car
from scrim.games.rocket.settings import RocketSettings
from scrim.games.rocket.starts.kickoff import varied_kickoff
from scrim.games.rocket.starts.sampler import StartSampler
from scrim.games.rocket.state import SCOREBOARD, USUAL_HITBOX, State
from scrim.games.rocket.view import View
from scrim.usercode.parts import Part

POINT_TICKS = 40 * TICKS_PER_SECOND
SCORERS = np.array([1, -1], np.float32)  # a state's `goal` for blue, and for orange


class RocketMatches(View, ABC):
    """What episodes and full games share: the state, and the engine that steps it."""

    present: Flags | None = None

    def __init__(self, settings: RocketSettings, mode: str, count: int, seed: int) -> None:
        self.count = count
        self.teams = teams_of(mode)
        super().__init__(State.blank(count, self.teams))
        # Each hears, in check_done and before any new kickoff: the state with its `previous` and
        # its `goal`, the ticks between the two, and which matches were playing.
        self.listeners: list[Callable[[State, int, Flags], None]] = []
        self._settings = settings
        self._rng = np.random.default_rng(seed)
        self._engine: Engine = (
            NativeEngine(self.state, seed)
            if choose_engine(settings.engine) == "native"
            else PythonEngine(self.state)
        )
        self._playing = np.ones(count, bool)
        self._watch = Stopwatch(count)
        self._goal = np.zeros(count, np.float32)  # held back until the next check_done
        self._previous = self.state.copy()  # at the last check_done
        self._ticks = 0  # since then
        # Seats whose hitbox neither their start nor their driver has chosen yet.
        self._any_hitbox = np.zeros((count, len(self.teams)), bool)
        # Chosen controls enter the state only as they take hold, so no player sees another's early.
        self._chosen = np.zeros_like(self.state.cars.controls)
        self._delays = np.zeros((count, len(self.teams)), np.int64)  # ticks until they take hold
        self._earlier: dict[tuple[int, int], View] = {}  # by period, and the clock's place in it

    @property
    def age(self) -> Ints:
        return self.state.tick.astype(np.int64)

    def control(self, seats: Ints, controls: Floats, delay: int = REAL_DELAY) -> None:
        """The controls take hold after `delay` ticks, which must pass before the next are given."""
        self._chosen.reshape(-1, controls.shape[-1])[seats] = controls
        self._delays.reshape(-1)[seats] = delay

    def use_hitbox(self, seats: Ints, name: str) -> None:
        """Gives these seats their driver's own hitbox, once after each start that sets none."""
        if not np.count_nonzero(undecided := self._any_hitbox.reshape(-1)[seats]):
            return
        seated = np.divmod(seats[undecided], len(self.teams))
        self._any_hitbox[seated] = False
        hitboxes, changed = self.state.cars.hitbox, np.zeros(self.count, bool)
        changed[seated[0][hitboxes[seated] != HITBOXES.index(name)]] = True
        if changed.any():
            hitboxes[seated] = HITBOXES.index(name)
            self._engine.load(changed)

    def mark_learners(self, seats: Flags) -> None:
        for state in (self.state, self._previous, *(v.state for v in self._earlier.values())):
            state.cars.learner = seats

    def earlier(self, ticks: int, period: int) -> View:
        """The matches as they were `ticks` ago, for a caller that asks at multiples of `period`.

        The first call gives the present. So does a match that has just been reset.
        """
        key = period, (self._clock - ticks) % period
        if key not in self._earlier:
            self._earlier[key] = View(self.state.copy(), self)
        return self._earlier[key]

    def step(self, ticks: int) -> None:
        while ticks:
            stops = self._advance_memories()
            stops += [(place - self._clock) % period or period for period, place in self._earlier]
            part = min([ticks, *stops])
            np.copyto(self.state.cars.controls, self._chosen, where=self._delays[..., None] <= part)
            self._advance(part)
            ticks -= part
            for (period, place), view in self._earlier.items():
                if self._clock % period == place:
                    view.state.data[:] = self.state.data
                    view.changed()
        self.changed()

    def _advance(self, ticks: int) -> None:
        state = self.state
        state.goal = 0
        self._engine.step(self._playing, ticks, self._delays)
        np.copyto(self._goal, state.goal, where=state.goal != 0)
        state.goal = 0
        self._delays -= np.minimum(self._delays, ticks)
        self._ticks += ticks
        self._clock += ticks
        state.tick += ticks

    def load(self, which: Flags, rows: Floats) -> None:
        """Puts the chosen matches in new states."""
        self.state.data[which] = rows
        hitbox = self.state.cars.hitbox
        self._any_hitbox[which] = hitbox[which] == USUAL_HITBOX
        hitbox[hitbox == USUAL_HITBOX] = HITBOXES.index(self._settings.hitbox)
        self._engine.load(which)
        self._chosen[which] = self.state.cars.controls[which]
        self._previous.data[which] = self.state.data[which]
        self.changed(which)
        for view in self._earlier.values():
            view.state.data[which] = self.state.data[which]
            view.changed(which)

    def reset(self, which: Flags, steps: int) -> None:
        self._watch.reset(which)
        self._playing |= which
        self.load(which, self._starts(which, steps))

    def check_done(self) -> Dones:
        state = self.state.since(self._previous)
        broken = ~np.isfinite(state.data).all(axis=1)
        if np.count_nonzero(broken):  # whoever reads the state before the reset must not meet a NaN
            state.data[broken] = self._previous.data[broken]
            state.data[broken] = np.nan_to_num(state.data[broken], posinf=0, neginf=0)
            self._goal[broken] = 0
        state.goal = self._goal
        if np.count_nonzero(self._goal):
            state.score += state.goal[:, None] == SCORERS
            self._goal[:] = 0
        ticks, self._ticks = self._ticks, 0
        self._watch.run(ticks, np.asfortranarray(state.touched).any(axis=1))
        for listener in self.listeners:
            listener(state, ticks, self._playing & ~broken)
        dones = self._dones(state, ticks, broken)
        self._previous.data[:] = state.data
        return dones

    @abstractmethod
    def _starts(self, which: Flags, steps: int) -> Floats: ...

    @abstractmethod
    def _dones(self, state: State, ticks: int, broken: Flags) -> Dones: ...


class Episodes(RocketMatches):
    def __init__(self, settings: RocketSettings, mode: str, count: int, seed: int, steps: int):
        super().__init__(settings, mode, count, seed)
        self._start_sampler = self._new_start_sampler(self._rng)
        self._ends: dict[str, Part] = {}
        self._cuts: dict[str, Part] = {}
        self._coach = Coach(settings.drills, self.state, self._rng)
        self.present = self._coach.present
        self.reset(self._playing, steps)
        self.configure(settings)

    def configure(self, settings: RocketSettings) -> None:
        """Takes new starts, drills and endings. A part that is unchanged keeps its memory."""
        if settings.drills != self._settings.drills:
            self._coach.configure(settings.drills)
            self.changed()
        self._settings = settings
        self._start_sampler.configure(settings.starts, settings.mid_game)
        self._ends, self._cuts = (
            {name: known.get(name) or self._ending(kind, name) for name in names}
            for kind, known, names in (
                ("ending", self._ends, settings.endings.ends),
                ("cut", self._cuts, settings.endings.cuts),
            )
        )

    def set_difficulties(self, difficulties: Mapping[str, float]) -> None:
        self._coach.difficulties = difficulties

    def attempting(self) -> Flags:
        return self.state.cars.drill > 0

    def succeeded(self) -> Flags:
        return np.asarray((self.state.cars.drill < 0).any(axis=1))

    def _new_start_sampler(self, rng: np.random.Generator) -> StartSampler:
        return StartSampler(self._settings.starts, self.teams, rng, self._settings.mid_game)

    def _new_ending(self, kind: str, name: str) -> Part:
        return make_part(kind, name, ENDINGS, {})

    def _ending(self, kind: str, name: str) -> Part:
        part = self._new_ending(kind, name)
        part.reset(self.state.read_only(), np.ones(self.count, bool))
        return part

    def load(self, which: Flags, rows: Floats) -> None:
        super().load(which, rows)
        self._coach.begin(which)
        for part in [*self._ends.values(), *self._cuts.values()]:
            part.reset(self.state.read_only(), which)

    def _starts(self, which: Flags, steps: int) -> Floats:
        rows, drilled = self.state.data[which], np.zeros_like(which)
        if self._settings.drills:
            drilled, attempts = self._coach.deal(which, steps, self._settings.mid_game)
            rows[drilled[which]] = np.reshape(attempts, (-1, rows.shape[1]))
        if matches := np.flatnonzero(which & ~drilled).tolist():
            rows[~drilled[which]] = self._start_sampler.sample(len(matches), steps, matches)
        return rows

    def _dones(self, state: State, ticks: int, broken: Flags) -> Dones:
        won, _ = run_clock(state, ticks)
        ended, cut_off = state.goal != 0, self._watch.out_of_time(self._settings.endings)
        if self._settings.mid_game:
            ended |= won
        for flags, parts in ((ended, self._ends), (cut_off, self._cuts)):
            for part in parts.values():
                flags |= per_car(part, state, per_match_too=True).any(axis=1)
        if self._settings.drills:
            in_match = (state.cars.drill <= 0).all(axis=1)  # a drill has endings of its own
            drill_ended, drill_cut_off = self._coach.judge(state, ticks)
            ended = (ended & in_match) | (state.goal != 0) | drill_ended
            cut_off = (cut_off & in_match) | drill_cut_off
        score = (state.goal[:, None] == SCORERS).astype(np.int64)  # of this episode alone
        return Dones(ended & ~broken, cut_off & ~(ended | broken), broken, score)


class FullGames(RocketMatches):
    def __init__(self, settings: RocketSettings, mode: str, count: int, seed: int) -> None:
        super().__init__(settings, mode, count, seed)
        self.reset(self._playing, 0)

    def _starts(self, which: Flags, steps: int) -> Floats:
        varied_kickoff(state := State.blank(int(which.sum()), self.teams), self._rng)
        return state.data

    def _dones(self, state: State, ticks: int, broken: Flags) -> Dones:
        won, overtime = run_clock(state, ticks)
        self._playing &= ~(won | abandoned(state, self._watch.untouched))
        # A failed play is simply taken again.
        kickoff = ((state.goal != 0) | overtime | broken) & self._playing
        if kickoff.any():
            rows = self._starts(kickoff, 0)
            rows[:, SCOREBOARD] = state.data[kickoff, SCOREBOARD]
            self.load(kickoff, rows)
        never = np.zeros(self.count, bool)
        return Dones(~self._playing, never, never, state.score.astype(np.int64))


class Points(RocketMatches):
    """Each match is played from a given state to the first goal, or for 40 s."""

    def __init__(self, settings: RocketSettings, mode: str, starts: Floats, seed: int) -> None:
        super().__init__(settings, mode, len(starts), seed)
        self._states = starts
        self.load(self._playing, starts)

    def _starts(self, which: Flags, steps: int) -> Floats:
        return self._rng.choice(self._states, int(which.sum()))

    def _dones(self, state: State, ticks: int, broken: Flags) -> Dones:
        run_clock(state, ticks)  # for an observation that shows it
        self._playing &= (state.goal == 0) & (self._watch.played < POINT_TICKS) & ~broken
        never = np.zeros(self.count, bool)
        return Dones(~self._playing, never, never, state.score.astype(np.int64))
