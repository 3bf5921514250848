"""The starts of the built-in drills. At a difficulty of 1, most are the start of the same skill."""

import numpy as np

from scrim.arrays import Floats
from scrim.games.rocket import field
from scrim.games.rocket.starts import recovery, skills
from scrim.games.rocket.starts.kickoff import kickoff
from scrim.games.rocket.starts.skills import Rng, drive_at
from scrim.games.rocket.state import CARS_AT, Ball, Cars, State
from scrim.games.rocket.vectors import attitude, norm, unit

UP = np.array([0, 0, 1], np.float32)
FALL = -field.GRAVITY * UP
ON_THE_FLOOR = np.array([1, 1, 0], np.float32)

# A flight to the ball, as `_fly` plans it.
JUMP_SPEED, THRUST, BOOST_A_SECOND = 450, 800, 33
FLIGHTS = np.linspace(0.8, 2.6, 10, dtype=np.float32)  # the seconds that one may take
LAST_MOMENT, NOSE_UP_SECONDS = 0.3, 0.4
TAKE_OFF = 0.75  # the difficulty from which a car begins on the ground


def shots(state: State, rng: Rng, difficulty: Floats) -> None:
    """Easier: nearer to the goal, with a ball that hardly moves."""
    ball, car = _alone(skills.shot, state, rng)
    scale = _between(0.35, 1, difficulty)[:, None]
    for body in (ball, car):
        body.position += (field.ORANGE_GOAL - body.position) * ON_THE_FLOOR * (1 - scale)
    ball.velocity *= scale


def saves(state: State, rng: Rng, difficulty: Floats) -> None:
    """Easier: the shot comes down on the car. An opponent stands where it was taken."""
    ball, car = _alone(skills.goalie, state, rng)
    seconds = (-field.BACK_WALL_Y - ball.position[:, 1:2]) / ball.velocity[:, 1:2]
    miss = car.position + 100 * UP - _ballistic(ball.position, ball.velocity, FALL, seconds)
    ball.velocity += miss * [1, 0, 1] * (1 - difficulty[:, None]) / seconds
    if state.teams[-1]:
        state.cars.position[:, -1, :2] = ball.position[:, :2] + [0, 400]
        state.cars.axes[:, -1] = attitude(np.array(-np.pi / 2))


def walls(state: State, rng: Rng, difficulty: Floats) -> None:
    """Easier: further up the field, with a lower ball, and more often with nobody back."""
    ball, car = _alone(skills.wall, state, rng)
    ahead = (1500 - ball.position[:, 1]) * (1 - difficulty) / 2
    for body in (ball, car):
        body.position[:, 1] += ahead
        body.velocity *= _between(0.7, 1, difficulty)[:, None]
    beaten = (rng.random(len(state)) > difficulty)[:, None] & (state.teams != state.teams[0])
    match, seat = beaten.nonzero()
    state.cars.position[match, seat, 0] = rng.uniform(-2500, 2500, len(match))
    state.cars.position[match, seat, 1] = 250 * (seat % 4) - 4900  # a lane each
    state.cars.axes[match, seat] = attitude(rng.uniform(-np.pi, np.pi, len(match)))


def aerials(state: State, rng: Rng, difficulty: Floats) -> None:
    """Easier: the car is already on its way up."""
    _fly(*_alone(skills.aerial, state, rng), difficulty, lowest=500)


def air_dribbles(state: State, rng: Rng, difficulty: Floats) -> None:
    """A low, slow ball, which the car can meet gently. Easier: it is already on its way up."""
    near = {"height": (300, 500), "rise": (600, 800), "distance": (500, 1000)}
    _fly(*_alone(skills.aerial, state, rng, **near), difficulty, lowest=450)


def pinches(state: State, rng: Rng, difficulty: Floats) -> None:
    """Easier: the car is already on its way to the ball, and faster."""
    ball, car = _alone(skills.pinch, state, rng)
    line = ball.position - car.position
    drive_at(car, ball.position, _between(2200, norm(car.velocity), difficulty))
    seconds = (norm(line) / norm(car.velocity))[:, None]
    meeting = _ballistic(ball.position, ball.velocity, FALL, seconds) - 40 * UP
    rise = (meeting - car.position) / seconds - FALL * seconds / 2
    flown = np.maximum(1 - difficulty / TAKE_OFF, 0)[:, None] * (seconds - LAST_MOMENT / 2)
    _advance(ball, car, flown[:, 0], rise, FALL, unit(line * ON_THE_FLOOR))


def recoveries(state: State, rng: Rng, difficulty: Floats) -> None:
    """Easier: lower, and nearer to level with the nose along the way that it moves."""
    _, car = _alone(recovery.tumbling, state, rng)
    heading = np.arctan2(car.velocity[:, 1], car.velocity[:, 0])
    yaw, pitch, roll = rng.uniform(-np.pi, np.pi, (3, len(state))) * difficulty
    car.axes[:] = attitude(heading + yaw, pitch, roll)
    car.position[:, 2] = _between(150, car.position[:, 2], difficulty)
    car.spin *= difficulty[:, None]


def kickoffs(state: State, rng: Rng, difficulty: Floats) -> None:
    """The drill is for blue's nearest car. Easier: every car is already rolling."""
    kickoff(state, rng)
    cars, blue = state.cars, np.count_nonzero(state.teams == 0)
    order = norm(state.to_ball[:, :blue]).argsort(axis=1)
    cars.data[:, :blue] = np.take_along_axis(cars.data[:, :blue], order[..., None], axis=1)
    cars.velocity = cars.forward * (1400 * (1 - difficulty))[:, None, None]


def dribbles(state: State, rng: Rng, difficulty: Floats) -> None:
    """Easier: the ball lies still on the middle of the roof."""
    ball, car = _alone(skills.dribble, state, rng)
    ball.position = _between(car.position + 135 * UP, ball.position, difficulty[:, None])
    ball.velocity += rng.uniform(-120, 120, (len(state), 3)) * ON_THE_FLOOR * difficulty[:, None]


def flicks(state: State, rng: Rng, difficulty: Floats) -> None:
    """Easier: more of the cars have already jumped, so that only the flip is left."""
    ball, car = _alone(skills.dribble, state, rng)
    jumped = rng.random(len(state)) > difficulty
    for body in (ball, car):
        body.position[jumped, 2] += 40
        body.velocity[jumped, 2] = 350
    _leave_the_ground(car, 0.15 * jumped)


def _alone(start: skills.Start, state: State, rng: Rng, **options: object) -> tuple[Ball, Cars]:
    """Sets the ball and the first car up by a start, and gives views of them."""
    start(alone := State.blank(len(state), state.teams[:1]), rng, **options)
    state.data[:, :CARS_AT], state.cars.data[:, 0] = alone.data[:, :CARS_AT], alone.cars.data[:, 0]
    return state.ball, Cars(state.cars.data[:, 0])


def _between(easy: Floats | float, hard: Floats | float, difficulty: Floats) -> Floats:
    return easy + (hard - easy) * difficulty


def _ballistic(position: Floats, velocity: Floats, push: Floats, seconds: Floats) -> Floats:
    return np.asarray(position + velocity * seconds + push * seconds**2 / 2)


def _fly(ball: Ball, car: Cars, difficulty: Floats, lowest: float) -> None:
    """Plans the soonest flight to the ball on a steady thrust, and plays a part of it."""
    times, rows = FLIGHTS[:, None, None], np.arange(len(difficulty))
    launch = car.velocity + JUMP_SPEED * UP
    meetings = _ballistic(ball.position, ball.velocity, FALL, times)
    under = unit(ball.position - car.position) * 100  # it meets the ball's edge
    thrusts = 2 * (meetings - under - _ballistic(car.position, launch, FALL, times)) / times**2
    strain = np.maximum(norm(thrusts), THRUST) + 10 * np.maximum(lowest - meetings[..., 2], 0)
    best = strain.argmin(axis=0)
    thrust = thrusts[best, rows]
    flown = np.maximum(1 - difficulty / TAKE_OFF, 0) * (FLIGHTS[best] - LAST_MOMENT)
    turned = np.minimum(flown / NOSE_UP_SECONDS, 1)[:, None]
    nose = _between(car.forward, unit(thrust), turned)
    _advance(ball, car, flown, launch, thrust + FALL, nose)
    car.boost = np.maximum(car.boost - BOOST_A_SECOND * flown, 25)


def _advance(
    ball: Ball, car: Cars, flown: Floats, launch: Floats, push: Floats, nose: Floats
) -> None:
    """Plays these seconds of a flight that begins with the velocity `launch`."""
    flying, seconds = flown > 0, flown[:, None]
    ball.position = _ballistic(ball.position, ball.velocity, FALL, seconds)
    ball.velocity += FALL * seconds
    car.position = _ballistic(car.position, launch, push, seconds)
    car.position[:, 2] = np.maximum(car.position[:, 2], field.CAR_REST_Z)
    car.velocity[flying] = (launch + push * seconds)[flying]
    # A car that is flown past the vertical keeps its heading, and is then on its back.
    heading = np.arctan2(car.forward[:, 1], car.forward[:, 0])
    level = attitude(heading)
    ahead, aside, above = (level @ unit(nose)[..., None])[..., 0].T
    turn = attitude(np.arcsin(aside.clip(-1, 1)))
    car.axes[flying] = (turn @ attitude(heading, np.arctan2(above, ahead)))[flying]
    _leave_the_ground(car, flown)


def _leave_the_ground(car: Cars, seconds: Floats) -> None:
    """As if it had jumped so long ago, where that is above 0."""
    flying = seconds > 0
    car.on_ground[flying] = car.wheel_bits[flying] = 0
    car.has_jumped[flying] = 1
    car.jump_time[flying] = seconds[flying]
    car.time_since_jump[flying] = np.maximum(seconds[flying] - 0.2, 0)
