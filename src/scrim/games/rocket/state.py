"""The state of a batch of matches: one float32 row a match, with named views into it.

`native/src/row.rs` repeats the layout, and the engine tests hold the two together.
"""

from functools import cached_property
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from scrim.arrays import Flags, Floats, Ints
from scrim.games.rocket import field
from scrim.games.rocket.flight import fly

PerCar: TypeAlias = Floats  # (matches, cars)

PADS_AT = 9
TICK_AT = PADS_AT + len(field.PAD_POSITIONS)
SCOREBOARD = slice(TICK_AT + 2, TICK_AT + 6)
CARS_AT = SCOREBOARD.stop + 3
CAR_WIDTH = 55
USUAL_HITBOX = -1  # in a start: the one that the settings name
GAME_SECONDS = 300
TEAM_FRAMES = np.array([[1, 1, 1], [-1, -1, 1]], np.float32)
TEAM_PADS = np.array([np.arange(len(field.PAD_POSITIONS))[::step] for step in (1, -1)])


class _Column:
    """A writable view of some of the last axis of its owner's `data`."""

    def __init__(self, start: int, width: int | None = None) -> None:
        self._index = start if width is None else slice(start, start + width)

    def __get__(self, owner: "_Fields", kind: type) -> Floats:
        return owner.data[..., self._index]

    def __set__(self, owner: "_Fields", value: Floats | Flags | float) -> None:
        owner.data[..., self._index] = value


class _Fields:
    def __init__(self, data: Floats) -> None:
        self.data = data

    @classmethod
    def fields(cls) -> list[str]:
        return [name for name, value in vars(cls).items() if isinstance(value, _Column)]


class Ball(_Fields):
    """Each field is (matches, 3)."""

    position = _Column(0, 3)
    velocity = _Column(3, 3)
    spin = _Column(6, 3)


class Cars(_Fields):
    """Each field is (matches, cars), or (matches, cars, 3) for a vector. A flag is 0 or 1."""

    position = _Column(0, 3)
    velocity = _Column(3, 3)
    spin = _Column(6, 3)
    forward = _Column(9, 3)
    right = _Column(12, 3)
    up = _Column(15, 3)
    flip_torque = _Column(18, 3)
    boost = _Column(21)  # 0 to 100
    boost_time = _Column(22)  # seconds of boosting without a break
    on_ground = _Column(23)
    supersonic = _Column(24)
    handbrake = _Column(25)  # eases between 0 and 1
    respawn_time = _Column(26)  # seconds left; 0 unless demolished
    holding_jump = _Column(27)
    is_jumping = _Column(28)
    has_jumped = _Column(29)
    has_double_jumped = _Column(30)
    has_flipped = _Column(31)
    jump_time = _Column(32)
    flip_time = _Column(33)
    time_since_jump = _Column(34)  # seconds in the air since the jump ended
    # These two count up from the start, so that no event is lost on a player with a slower clock.
    contacts = _Column(35)  # with the ball; one touch can make several
    demolitions = _Column(36)
    controls = _Column(37, 8)  # throttle, steer, pitch, yaw, roll, jump, boost, handbrake
    wheel_bits = _Column(45)  # see `wheels`
    touch_tick = _Column(46)  # the match's tick at its last touch; 0 before the first
    bumps = _Column(47)  # those that it made, demolitions apart
    bump_tick = _Column(48)  # at its last bump or demolition; 0 before the first
    bump_victim = _Column(49)  # the car that it hit then
    small_pads = _Column(50)  # picked up
    large_pads = _Column(51)
    hitbox = _Column(52)  # an index of `field.HITBOXES`
    learner = _Column(53)  # 0 where training has seated another player
    drill = _Column(54)  # above 0 while the car attempts a drill, and below as it succeeds

    EVENTS = (
        *("contacts", "touch_tick", "demolitions", "bumps", "bump_tick", "bump_victim"),
        *("small_pads", "large_pads"),
    )  # what has happened since the start

    @property
    def vectors(self) -> Floats:
        """(matches, cars, 6, 3): position, velocity, spin, forward, right and up."""
        return self.data[..., :18].reshape(*self.data.shape[:-1], 6, 3)

    @property
    def axes(self) -> Floats:
        """(matches, cars, 3, 3): forward, right and up."""
        return self.vectors[..., 3:, :]

    @property
    def wheels(self) -> Flags:
        """(matches, cars, 4): which touch anything. Front left and right, then back."""
        return np.asarray((self.wheel_bits.astype(np.uint8)[..., None] & [1, 2, 4, 8]) > 0)

    @property
    def demolished(self) -> Flags:
        return self.respawn_time > 0

    @property
    def has_flip(self) -> Flags:
        used = self.has_flipped + self.has_double_jumped
        return (used < 1) & (self.time_since_jump < field.FLIP_WINDOW)

    @property
    def is_flipping(self) -> Flags:
        return (self.has_flipped > 0) & (self.flip_time < field.FLIP_TORQUE_TIME)


class State(_Fields):
    """Matches with the same cars, blue's first, in the world's frame."""

    pads = _Column(PADS_AT, TICK_AT - PADS_AT)  # (matches, 34) seconds until each is back
    tick = _Column(TICK_AT)  # (matches,) since the start or the last kickoff
    goal = _Column(TICK_AT + 1)  # (matches,) 1 if blue has just scored, −1 if orange has
    score = _Column(SCOREBOARD.start, 2)  # (matches, 2) blue's and orange's goals
    seconds_left = _Column(SCOREBOARD.start + 2)  # (matches,)
    overtime = _Column(SCOREBOARD.start + 3)  # (matches,) ticks into it; 0 before
    # (matches,) each. Like the hitboxes, these are obeyed when a match is loaded.
    gravity = _Column(SCOREBOARD.stop)  # times the usual
    boost_consumption = _Column(SCOREBOARD.stop + 1)  # times the usual
    dodge_deadzone = _Column(SCOREBOARD.stop + 2)  # with less stick, a second jump is no flip

    def __init__(self, data: Floats, teams: Ints, previous: "State | None" = None) -> None:
        super().__init__(data)
        self.teams = teams  # (cars,) 0 for blue, 1 for orange
        self.ball = Ball(data)
        self.cars = Cars(data[:, CARS_AT:].reshape(len(data), len(teams), CAR_WIDTH))
        self._previous = previous
        # (matches,) for rewards: this is the episode's last step; and it was ended, not cut off.
        self.over = self.ended = np.zeros(len(data), bool)

    @classmethod
    def blank(cls, count: int, teams: Ints) -> "State":
        """The ball at rest on the centre spot, and every car level at the origin."""
        state = cls(np.zeros((count, CARS_AT + len(teams) * CAR_WIDTH), np.float32), teams)
        state.ball.position[:, 2] = field.BALL_REST_Z
        state.cars.position[..., 2] = field.CAR_REST_Z
        state.cars.axes[:] = np.eye(3)
        state.cars.on_ground = state.cars.learner = state.gravity = state.boost_consumption = 1
        state.cars.wheel_bits, state.cars.hitbox, state.dodge_deadzone = 15, USUAL_HITBOX, 0.5
        state.seconds_left = GAME_SECONDS
        return state

    def __len__(self) -> int:
        return len(self.data)

    def why_unplayable(self) -> str | None:
        """What is wrong with the rules that a start has set."""
        if not np.isin(self.cars.hitbox, range(USUAL_HITBOX, len(field.HITBOXES))).all():
            known = ", ".join(f"{index} ({name})" for index, name in enumerate(field.HITBOXES))
            return f"cars.hitbox must be one of {known}"
        for name in ("boost_consumption", "dodge_deadzone"):
            if (getattr(self, name) < 0).any():
                return f"{name} must not be negative"
        return None

    def take(self, which: Flags | Ints) -> "State":
        """A copy of the chosen matches."""
        return State(self.data[which], self.teams)

    def copy(self) -> "State":
        return State(self.data.copy(), self.teams)

    def read_only(self) -> "State":
        """The same numbers, for code that must not change them."""
        view = State(self.data.view(), self.teams, self._previous and self._previous.read_only())
        view.data.flags.writeable = view.cars.data.flags.writeable = False
        view.over, view.ended = self.over, self.ended
        return view

    def since(self, previous: "State") -> "State":
        """This state, with `previous` as the one that events are counted from."""
        return State(self.data, self.teams, previous)

    @property
    def previous(self) -> "State":
        """The state at the learner's decision before this one."""
        return self if self._previous is None else self._previous

    @cached_property
    def touched(self) -> Flags:
        """(matches, cars): whether each car touched the ball since `previous`."""
        return self.cars.contacts > self.previous.cars.contacts

    @cached_property
    def bumped(self) -> Flags:
        """(matches, cars, cars): [m, i, j] is whether i bumped j since `previous`."""
        made = self.cars.bumps > self.previous.cars.bumps
        victims = self.cars.bump_victim[..., None] == np.arange(len(self.teams))
        return np.asarray(made[..., None] & victims)

    @property
    def touched_last(self) -> Flags:
        """(matches, cars): who touched the ball last. Nobody at first, and several in a tie."""
        ticks = self.cars.touch_tick
        return np.asarray((ticks > 0) & (ticks == ticks.max(axis=1, keepdims=True)))

    @property
    def seconds_since_touch(self) -> Floats:
        """(matches,): since anyone touched the ball, or else since the start."""
        return np.asarray((self.tick - self.cars.touch_tick.max(axis=1)) / field.TICKS_PER_SECOND)

    def predict_ball(self, seconds: ArrayLike) -> Ball:
        """The ball after each of these times, if no car touches it: (matches, times, 3) fields."""
        times = np.atleast_1d(np.asarray(seconds, np.float32))
        return Ball(fly(self.data[:, :PADS_AT], self.gravity * field.GRAVITY, times))

    @property
    def to_ball(self) -> Floats:
        """(matches, cars, 3): from each car to the ball."""
        return self.ball.position[:, None] - self.cars.position

    @cached_property
    def attack(self) -> Floats:
        """(cars,): the sign of y at the goal that each car attacks."""
        return (1 - 2 * self.teams).astype(np.float32)

    @cached_property
    def team_frame(self) -> Floats:
        """(cars, 3): multiply a vector by it to see it as each car's team does, attacking +y."""
        return TEAM_FRAMES[self.teams]

    @property
    def team_pads(self) -> Floats:
        """(matches, cars, 34): the pad timers as each car's team sees them."""
        return self.pads[:, TEAM_PADS[self.teams]]
