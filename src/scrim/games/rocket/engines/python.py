"""RocketSim 2, from PyPI: the physics of stock RLGym, with no compiler needed."""

import contextlib
import math
from functools import cache, lru_cache
from typing import Any

import numpy as np
import RocketSim

from scrim.arrays import Flags, Floats, Ints
from scrim.games.rocket import field
from scrim.games.rocket.engines import mesh_folder
from scrim.games.rocket.state import PADS_AT, Cars, State

TICK = np.float32(1 / field.TICKS_PER_SECOND)
BOOST_PER_SECOND = 33.3  # RLGym's figure; RocketSim's own is 100 / 3
SUPERSONIC, STILL_SUPERSONIC = 2200, 2100  # uu/s, to become so and to stay so

# In `get_gym_state`, where position, velocity and spin are, and for a car its axes too.
BALL_COLUMNS = np.r_[0:3, 7:13]
CAR_COLUMNS = np.r_[11:14, 18:33]
TIMERS = slice(18, 35)  # the car fields that `_read_timers` gives, before the wheels
WHEEL_BITS = np.array([2, 1, 8, 4], np.float32)  # RocketSim 2 lists right before left


class PythonEngine:
    def __init__(self, state: State) -> None:
        load_meshes()
        self._state = state
        self._pitches = [self._new_pitch(match) for match in range(len(state))]

    def load(self, which: Flags) -> None:
        matches = self._sound(which)
        for match in matches:
            if self._pitches[match].broken:
                self._pitches[match] = self._new_pitch(match)
            self._pitches[match].load(self._state.take(np.array([match])))
        self._read(matches)

    def step(self, which: Flags, ticks: int, delays: Ints) -> None:
        matches = self._sound(which)
        controls = self._state.cars.controls[matches].tolist()
        for match, rows, waits in zip(matches, controls, delays[matches].tolist(), strict=True):
            self._pitches[match].step(rows, ticks, waits)
        # Reading 34 pads a match is slow, so they count down here, rounding as RocketSim does.
        timers = self._state.pads[matches]
        for _ in range(ticks):
            timers -= TICK
        self._state.pads[matches] = np.maximum(timers, 0)
        self._read(matches)

    def _new_pitch(self, match: int) -> "_Pitch":
        return _Pitch(Cars(self._state.cars.data[match]), self._state.goal[match : match + 1])

    def _sound(self, which: Flags) -> Ints:
        """The chosen matches, less those whose rows hold a NaN."""
        finite = np.isfinite(self._state.data).all(axis=1)
        self._state.data[which & ~finite, :PADS_AT] = np.nan
        return np.flatnonzero(which & finite)

    def _read(self, matches: Ints) -> None:
        state, read, snapshots = self._state, [], []
        for match in matches.tolist():
            try:
                snapshots.append(self._pitches[match].arena.get_gym_state())
                read.append(match)
            except RuntimeError:  # how RocketSim reports a NaN
                self._pitches[match].broken = True
                state.data[match, :PADS_AT] = np.nan
        if not read:
            return
        shape = (len(read), len(state.teams), -1)
        balls = np.array([snapshot[2] for snapshot in snapshots])
        cars = np.array([car for snapshot in snapshots for car in snapshot[3:]])
        cars = cars[:, 0].reshape(shape)
        # The arena lists cars in no fixed order, but their ids rise in ours.
        cars = np.take_along_axis(cars, cars[..., :1].argsort(axis=1), axis=1)
        timers = [_read_timers(car) for match in read for car in self._pitches[match].cars]
        state.data[read, :PADS_AT] = balls[:, 0, BALL_COLUMNS]
        state.cars.data[read, :, : TIMERS.start] = cars[..., CAR_COLUMNS]
        numbers = np.array(timers, np.float32).reshape(shape)
        state.cars.data[read, :, TIMERS] = numbers[..., :-4]
        state.cars.wheel_bits[read] = numbers[..., -4:] @ WHEEL_BITS
        # A demolished car's body turns on for a tick after its state is frozen.
        for row, seat in np.argwhere(state.cars.demolished[read]).tolist():
            frozen = self._pitches[read[row]].cars[seat].get_state().rot_mat
            state.cars.axes[read[row], seat] = frozen.as_numpy().reshape(3, 3)
        active = np.array([snapshot[1] for snapshot in snapshots])[:, 0]
        for row, pad in np.argwhere((active == 0) & (state.pads[read] == 0)).tolist():
            state.pads[read[row], pad] = self._pitches[read[row]].pads[pad].get_state().cooldown


class _Pitch:
    """One arena. Its events go straight into the match's row."""

    def __init__(self, row: Cars, goal: Floats) -> None:
        self.arena = RocketSim.Arena(
            RocketSim.GameMode.SOCCAR, memory_weight_mode=RocketSim.MemoryWeightMode.LIGHT
        )
        self.pads = self.arena.get_boost_pads()
        self.cars: list[Any] = []
        self.broken = False
        # The callbacks must not hold `self`, or the arena would never be freed.
        self._seat_of = seat_of = dict[int, int]()
        self._lag = lag = [0]  # of the match's tick behind the arena's

        def touch(arena: Any, car: Any, **_: object) -> None:
            seat = seat_of[car.id]
            row.contacts[seat] += 1
            row.touch_tick[seat] = arena.tick_count + 1 - lag[0]

        def bump(arena: Any, bumper: Any, victim: Any, is_demo: bool, **_: object) -> None:
            seat = seat_of[bumper.id]
            (row.demolitions if is_demo else row.bumps)[seat] += 1
            row.bump_tick[seat] = arena.tick_count + 1 - lag[0]
            row.bump_victim[seat] = seat_of[victim.id]

        def pickup(car: Any, boost_pad: Any, **_: object) -> None:
            (row.large_pads if boost_pad.is_big else row.small_pads)[seat_of[car.id]] += 1

        def scored(team: int, **_: object) -> None:
            goal[0] = 1 - 2 * team

        self.arena.set_goal_score_callback(scored)
        self.arena.set_ball_touch_callback(touch)
        self.arena.set_car_bump_callback(bump)
        self.arena.set_boost_pickup_callback(pickup)

    def load(self, state: State) -> None:
        self.arena.ball.set_state(ball_state(state))
        mutators = RocketSim.MutatorConfig()
        mutators.gravity = RocketSim.Vec(0, 0, -field.GRAVITY * float(state.gravity[0]))
        mutators.boost_used_per_second = BOOST_PER_SECOND * float(state.boost_consumption[0])
        self.arena.set_mutator_config(mutators)
        self._lag[0] = self.arena.tick_count - int(state.tick[0])
        # New cars, since setting a car's state leaves its wheels and controls as they were.
        for car in self.cars:
            self.arena.remove_car(car)
        self.cars = []
        self._seat_of.clear()
        for seat, team in enumerate(state.teams.tolist()):
            body = RocketSim.CarConfig(int(state.cars.hitbox[0, seat]))
            body.dodge_deadzone = float(state.dodge_deadzone[0])
            self.cars.append(car := self.arena.add_car(team, body))
            self._seat_of[car.id] = seat
            car.set_state(car_state(Cars(state.cars.data[0, seat])))
            car.set_controls(_controls(*state.cars.controls[0, seat].tolist()))
        for pad, cooldown in zip(self.pads, state.pads[0].tolist(), strict=True):
            pad.set_state(RocketSim.BoostPadState(is_active=cooldown == 0, cooldown=cooldown))

    def step(self, controls: list[list[float]], ticks: int, delays: list[int]) -> None:
        played = 0
        for delay, seat in sorted(zip(delays, range(len(delays)), strict=True)):
            if delay > ticks:
                break
            if delay > played:
                self.arena.step(delay - played)
                played = delay
            self.cars[seat].set_controls(_controls(*controls[seat]))
        self.arena.step(ticks - played)


@cache
def load_meshes() -> None:
    folder = str(mesh_folder())
    with contextlib.suppress(RuntimeError):  # RLGym may have loaded them in this process
        if folder.isascii():
            RocketSim.init(folder)
        else:  # on Windows, RocketSim would read the path's UTF-8 as the local code page
            with contextlib.chdir(folder):
                RocketSim.init(".")


@lru_cache(maxsize=1024)
def _controls(*row: float) -> Any:
    controls = RocketSim.CarControls()
    controls.throttle, controls.steer, controls.pitch, controls.yaw, controls.roll = row[:5]
    controls.jump, controls.boost, controls.handbrake = (button > 0.5 for button in row[5:])
    return controls


def _vector(values: Floats) -> Any:
    return RocketSim.Vec(*values.tolist())


def ball_state(state: State) -> Any:
    ball = RocketSim.BallState()
    ball.pos, ball.vel, ball.ang_vel = map(_vector, state.data[0, :PADS_AT].reshape(3, 3))
    if ball.pos.z > field.BALL_REST_Z + 1 and not state.data[0, 3:PADS_AT].any():
        ball.vel = RocketSim.Vec(0, 0, -1e-6)  # RocketSim 2 lets a still ball hang in the air
    return ball


def car_state(car: Cars) -> Any:
    state = RocketSim.CarState()
    state.pos, state.vel, state.ang_vel = map(_vector, car.vectors[:3])
    state.rot_mat = RocketSim.RotMat(*car.axes.ravel().tolist())
    state.flip_rel_torque = _vector(car.flip_torque)
    state.boost = float(car.boost)
    state.time_spent_boosting = float(car.boost_time)
    state.is_on_ground = bool(car.on_ground)
    state.wheels_with_contact = (bool(car.on_ground),) * 4
    speed = math.hypot(*state.vel.as_tuple())
    state.is_supersonic = speed >= (STILL_SUPERSONIC if car.supersonic else SUPERSONIC)
    state.supersonic_time = float(TICK) * state.is_supersonic
    state.handbrake_val = float(car.handbrake)
    state.is_demoed = bool(car.demolished)
    state.demo_respawn_timer = float(car.respawn_time)
    state.last_controls.jump = bool(car.holding_jump)
    state.is_jumping = bool(car.is_jumping)
    state.has_jumped = bool(car.has_jumped)
    state.has_double_jumped = bool(car.has_double_jumped)
    state.has_flipped = bool(car.has_flipped)
    state.is_flipping = bool(car.is_flipping)
    state.jump_time = float(car.jump_time)
    state.flip_time = float(car.flip_time)
    state.air_time_since_jump = float(car.time_since_jump)
    return state


def _read_timers(car: Any) -> tuple[float, ...]:
    state = car.get_state()
    wheels = state.wheels_with_contact
    return (
        *state.flip_rel_torque.as_tuple(),
        state.boost,
        state.time_spent_boosting,
        sum(wheels) >= 3,
        state.supersonic_time > 0,
        state.handbrake_val,
        state.demo_respawn_timer,
        state.last_controls.jump,
        state.is_jumping,
        state.has_jumped,
        state.has_double_jumped,
        state.has_flipped,
        state.jump_time,
        state.flip_time,
        state.air_time_since_jump,
        *wheels,
    )
