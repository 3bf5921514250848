"""Plays one learner's seats in a batch of matches, and records what happens."""

import secrets
from collections.abc import Callable

import numpy as np

from scrim.arrays import Array, Flags, Floats, Ints
from scrim.games.protocol import Dones, Matches, ReplayableRewards, StateGame
from scrim.metrics import MetricsAccumulator
from scrim.rollouts.behaviour import Behaviour
from scrim.rollouts.reward_samples import RewardSampler
from scrim.rollouts.segment import SERIAL_BITS, Segment, bootstrap_steps


class RolloutBuffer:
    def __init__(
        self, behaviour: Behaviour, matches: Matches, length: int, rng: np.random.Generator
    ):
        self.tick_skip = behaviour.game.tick_skip
        self._behaviour = behaviour
        self._matches = matches
        self._rng = rng
        self._reward_manager = behaviour.game.reward_manager(matches)
        self._width = len(matches.teams)
        self._running_return = np.zeros(matches.count * self._width, np.float32)
        self._teachers_due = 1.0
        self._serial = secrets.randbits(SERIAL_BITS)  # not seeded: no two workers may share one
        self._sampler = None
        if behaviour.samples_rewards and isinstance(behaviour.game, ReplayableRewards):
            self._sampler = RewardSampler(behaviour.game, matches)
        self.resize(length)

    def resize(self, length: int) -> None:
        """Between two segments: the next has this many decisions."""
        shape, actions = (length, len(self._running_return)), self._behaviour.game.actions
        self._actions: Array = np.zeros((*shape, *actions.shape), actions.dtype)
        self._log_probs, self._rewards, self._returns = np.zeros((3, *shape), np.float32)
        self._begin()

    def _begin(self) -> None:
        self.stats = MetricsAccumulator()
        self._row = 0
        self._valid, self._terminated, self._truncated = np.zeros((3, *self._rewards.shape), bool)
        self._decided = self._valid.copy()  # the steps of a match that broke stay in this one
        self._observations: list[Array] = []  # of those
        self._episode_start = np.zeros(self._matches.count, np.int64)  # a row of this segment
        self._last: dict[int, tuple[Flags, Array]] = {}  # row: cut-off seats, and what they saw
        self._teacher_probs: dict[int, tuple[Ints, Floats]] = {}  # row: seats, and theirs
        self._states: list[Floats] = []
        self._cut_states: dict[int, Floats] = {}  # by row

    def configure(self, game: object) -> None:
        """Takes the learner's new settings of the game."""
        if configure := getattr(self._reward_manager, "configure", None):
            configure(game)

    def observe(self) -> None:
        self._seen = self._behaviour.game.observe(self._matches)
        if self._behaviour.keeps_states:
            self._states.append(self._state().copy())
        if self._sampler:
            self._sampler.before_step()

    def decide(self, seats: Flags | None) -> Callable[[], None]:
        """Asks for actions in the learner's (count, seats). What it gives must then be called."""
        if seats is not None and (present := self._matches.present) is not None:
            seats = seats & present
        if seats is None or not seats.any():
            return lambda: None
        row, mine, behaviour = self._row, np.flatnonzero(seats), self._behaviour
        seen = self._seen[mine]
        pending = behaviour.submit(seen, behaviour.game.actions.noise(len(mine), self._rng))
        if not behaviour.remote:
            self._observations.append(seen)
        self._valid[row, mine] = self._decided[row, mine] = True
        if teachers := behaviour.teachers:
            # All seats in some steps, and not some in all, so that a teacher's batch is large.
            if self._teachers_due >= 1:
                self._teacher_probs[row] = mine, teachers.probabilities(self._matches, mine)
            self._teachers_due = self._teachers_due % 1 + teachers.share

        def act() -> None:
            actions, self._log_probs[row, mine] = pending()
            self._actions[row, mine] = actions
            behaviour.game.control(self._matches, mine, actions)

        return act

    def record(self, dones: Dones | None, steps: int) -> None:
        """Closes the step. With a slower learner in the match, not every step has its dones."""
        row = self._row
        valid = self._valid.reshape(len(self._valid), -1, self._width)
        if dones is not None:
            for match in np.flatnonzero(dones.broken):
                valid[self._episode_start[match] :, match] = False
            self._record_endings(dones)
        rewards = self._reward_manager.compute(valid[row], dones, steps, self.stats)
        if self._sampler:
            self._sampler.after_step(row, rewards, dones, steps)
        self._rewards[row], gamma = rewards.ravel(), self._behaviour.gamma(steps)
        self._running_return = self._running_return * gamma + self._rewards[row]
        self._returns[row] = self._running_return
        if dones is not None:
            stopped = self._terminated[row] | self._truncated[row]  # a seat may, before its match
            self._running_return[stopped | dones.over.repeat(self._width)] = 0
        self._row += 1

    def _record_endings(self, dones: Dones) -> None:
        row, game = self._row, self._behaviour.game
        ended, cut_off = dones.by_seat or (dones.terminated[:, None], dones.truncated[:, None])
        self._terminated[row].reshape(-1, self._width)[:] = ended
        self._truncated[row].reshape(-1, self._width)[:] = cut_off
        if (matches := np.asarray(cut_off.any(axis=1))).any():
            seats = self._truncated[row]
            seen = game.observe(self._matches, matches)[seats[matches.repeat(self._width)]]
            self._last[row] = seats, seen
            if self._behaviour.keeps_states:
                self._cut_states[row] = self._state().copy()

    def reset(self, which: Flags) -> None:
        """Called when these matches have begun anew."""
        self._reward_manager.reset(which)
        self._episode_start[which] = self._row

    def take_segment(self) -> Segment:
        """Gives the segment, and begins the next."""
        valid, final_row = self._valid, self._row - 1
        bootstrap = bootstrap_steps(valid, self._terminated, self._truncated)
        final = self._behaviour.game.observe(self._matches).copy()
        if final_row in self._last:
            seats, seen = self._last.pop(final_row)
            final[seats] = seen
        last = [seen[bootstrap[row, seats]] for row, (seats, seen) in self._last.items()]
        segment = Segment(
            version=self._behaviour.version,
            valid=valid,
            terminated=self._terminated,
            truncated=self._truncated,
            observations=np.concatenate([final[:0], *self._observations]),
            actions=self._actions[valid],
            log_probs=self._log_probs[valid],
            rewards=self._rewards[valid],
            returns=self._returns[valid],
            last_observations=np.concatenate([*last, final[bootstrap[final_row]]]),
            stats=self.stats,
            serial=self._serial,
        )
        if not (kept := valid[self._decided]).all():
            if self._behaviour.remote:
                segment.kept = kept
            else:
                segment.observations = segment.observations[kept]
        if self._teacher_probs:
            segment.has_teacher = np.isin(valid.nonzero()[0], list(self._teacher_probs))
            # A match that broke has lost steps that teachers were asked about.
            asked = self._teacher_probs.items()
            rows = [probs[valid[row, seats]] for row, (seats, probs) in asked]
            segment.teacher_probs = np.concatenate(rows)
        if self._behaviour.keeps_states:
            segment.states, segment.last_states = (
                np.stack(self._states),
                self._last_states(bootstrap),
            )
        if self._sampler:
            segment.sample_states, segment.sample_places = self._sampler.take()
        self._serial += valid.shape[1]
        self._begin()
        return segment

    def _state(self) -> Floats:
        game = self._behaviour.game
        assert isinstance(game, StateGame)
        return game.states(self._matches)

    def _last_states(self, bootstrap: Flags) -> Floats:
        final_row, final = self._row - 1, self._state()
        # A match that was cut off in the last step has been reset since.
        reset = self._truncated[final_row, :: self._width, None]
        final = np.where(reset, self._cut_states.get(final_row, final), final)
        wanted = bootstrap.reshape(len(bootstrap), -1, self._width).any(axis=2)
        by_row = self._cut_states | {final_row: final}
        return np.concatenate([states[wanted[row]] for row, states in by_row.items()])
