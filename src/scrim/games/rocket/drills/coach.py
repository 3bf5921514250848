"""Mixes drills into a batch of training episodes.

An attempt is the opening of an ordinary episode, in which cars are paid as in a match. `cars.drill`
marks the one car that is paid the drill's rewards too. Only the critic sees the mark, and the mark
is gone when the episode is cut off, so what follows is valued as match play.
"""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from scrim.arrays import Flags, Floats, Ints
from scrim.games.rocket.drills.attempts import as_in_a_match, park, set_up
from scrim.games.rocket.drills.drill import Judge, number_of
from scrim.games.rocket.drills.settings import drill_options, load_drill
from scrim.games.rocket.field import TICKS_PER_SECOND
from scrim.games.rocket.scoreboard import mid_game
from scrim.games.rocket.starts.files import FileStart
from scrim.games.rocket.state import State
from scrim.settings import value_at
from scrim.usercode.parts import Weighted, options_of, weight_of

BLOCK = 128  # attempts are set up many at a time
STALE = 0.05  # the change of difficulty at which those that are left are thrown away
SPREAD = 0.25  # of the attempts around the difficulty, so that the next stage is always in sight
PLAY_ON = 0.07  # of the attempts; or the critic would never learn what their last states are worth
# In this share of the attempts the other cars stand still, half of the time in a goal. A bot that
# meets only opponents who rush in learns to use its skill only then.
UNOPPOSED = 1 / 3
TOGETHER = 0.06  # of the matches are cut off at once, which costs no more than cutting one
PATIENCE = 20 * TICKS_PER_SECOND  # a share that is behind by so long is owed one more match
MATCH = -1  # in place of a drill's index


class _Station:
    """One drill in one batch."""

    def __init__(self, name: str, entry: Weighted, state: State, rng: np.random.Generator) -> None:
        self.options, self.number = options_of(entry), number_of(name)
        options, self._drill = drill_options(entry), load_drill(name, entry)
        if options.start:
            self._drill = replace(self._drill, start=FileStart(options.start, state.teams, True))
        self.fixed = options.difficulty if self._drill.graded else 1.0
        self.judge = Judge(name, self._drill)
        self.judge.reset(state, np.ones(len(state), bool))
        self._name, self._teams, self._rng = name, state.teams, rng
        self._rows: list[tuple[Floats, Flags]] = []
        self._fill(0.0, False)  # now, so that a faulty start is found before it is due
        self._rows.clear()

    def attempt(self, difficulty: float, in_mid_game: bool) -> tuple[Floats, Flags]:
        """Its row, and the cars that are driven."""
        if not self._rows or (self.fixed is None and abs(difficulty - self._difficulty) > STALE):
            self._fill(difficulty, in_mid_game)
        return self._rows.pop()

    def _fill(self, difficulty: float, in_mid_game: bool) -> None:
        self._difficulty, rng = difficulty, self._rng
        levels = (difficulty + rng.uniform(-SPREAD, SPREAD, BLOCK)).clip(0, 1)
        if self.fixed is not None:
            levels[:] = self.fixed
        state, left_out = set_up(self._name, self._drill, self._teams, levels, rng)
        state.cars.drill[:, 0] = self.number
        if in_mid_game:  # or the scoreboard would give the drill away
            mid_game(state, rng)
        chance = rng.random(BLOCK)
        in_goal = left_out & (chance < UNOPPOSED / 2)[:, None]
        park(state, in_goal)
        as_in_a_match(state, left_out & ~in_goal, rng)
        driven = (state.cars.drill > 0) | (chance >= UNOPPOSED)[:, None]
        self._rows = list(zip(state.data, driven, strict=True))


class Coach:
    def __init__(self, drills: Mapping[str, Weighted], state: State, rng: np.random.Generator):
        self.difficulties: Mapping[str, float] = {}  # by drill, from the learner
        self._state, self._rng = state, rng
        self._stations: dict[str, _Station] = {}
        self._kinds: Ints = np.full(len(state), MATCH)  # what each match is playing
        self._finished = np.zeros(len(state), bool)  # attempts that wait to be cut off
        self.present = np.ones(state.cars.boost.shape, bool)  # the cars that are driven
        self.configure(drills)

    def configure(self, drills: Mapping[str, Weighted]) -> None:
        """An attempt at a drill that has gone or changed plays on as a match."""
        before, self._drills = self._stations, drills
        self._stations = {
            name: before[name]
            if name in before and before[name].options == options_of(entry)
            else _Station(name, entry, self._state, self._rng)
            for name, entry in drills.items()
        }
        now = list(self._stations.values())
        places = [now.index(own) if own in now else MATCH for own in before.values()]
        self._kinds = np.array([*places, MATCH])[self._kinds]
        self._state.cars.drill[self._kinds == MATCH] = 0
        self.present[self._kinds == MATCH], self._finished[:] = True, False
        self._shares = np.append(np.zeros(len(now)), 1)  # the last is that of matches
        self._owed = np.zeros_like(self._shares)  # matches

    def deal(self, which: Flags, steps: int, in_mid_game: bool) -> tuple[Flags, list[Floats]]:
        """Which of these new episodes are drills, and their rows.

        A drill is far shorter than a match, so each is given its share of the matches in play.
        """
        shares = [value_at(weight_of(entry), steps) for entry in self._drills.values()]
        self._shares[:] = *shares, max(1 - sum(shares), 0)
        self.present[which], self._finished[which] = True, False
        wanted = np.where(self._shares > 1e-9, self._lacking(~which) + self._owed, -np.inf)
        stations, rows = list(self._stations.items()), []
        for match in np.flatnonzero(which).tolist():
            wanted[kind := int(wanted.argmax())] -= 1
            self._kinds[match] = kind if kind < len(stations) else MATCH
            if kind < len(stations):
                name, station = stations[kind]
                difficulty = self.difficulties.get(name, 0.0)
                row, self.present[match] = station.attempt(difficulty, in_mid_game)
                rows.append(row)
        return which & (self._kinds != MATCH), rows

    def begin(self, which: Flags) -> None:
        """Once these matches are in their new states."""
        for station in self._stations.values():
            station.judge.reset(self._state, which)

    def judge(self, state: State, ticks: int) -> tuple[Flags, Flags]:
        """The matches that a drill's end ends, and those that it cuts off.

        It turns the mark of a success negative for one step, and takes that of a failure away.
        """
        marks, over = state.cars.drill, np.zeros(len(state), bool)
        np.maximum(marks, 0, out=marks)
        self._owed = (self._owed + self._lacking(~over) * ticks / PATIENCE).clip(-2, 2)
        for station in self._stations.values():
            if (trying := marks == station.number).any():
                ended, succeeded = station.judge(state.since(state.previous))
                marks[trying & ended] = (-station.number * succeeded)[trying & ended]
                over |= (trying & ended).any(axis=1)
        self._kinds[over] = MATCH
        if self._shares[MATCH] <= 1e-9:  # with no matches, no critic knows what would follow
            return over, np.zeros_like(over)
        may_play_on = over & self.present.all(axis=1)
        over[may_play_on] = self._rng.random(np.count_nonzero(may_play_on)) > PLAY_ON
        self._finished |= over
        enough = np.count_nonzero(self._finished) >= TOGETHER * len(over)
        return np.zeros_like(over), self._finished & enough

    def _lacking(self, playing: Flags) -> Floats:
        """The matches by which each drill, and last match play, is short of its share."""
        kinds, sizes = self._kinds % len(self._shares), self.present.mean(axis=1)
        counts = np.bincount(kinds[playing], sizes[playing], len(self._shares))
        return np.asarray(self._shares * sizes.sum() - counts)
