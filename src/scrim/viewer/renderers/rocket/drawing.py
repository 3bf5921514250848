"""The field from high on the halfway line, blue's goal on the left."""

from collections.abc import Iterator
from functools import cache, partial
from itertools import pairwise

import numpy as np

from scrim.arrays import Floats
from scrim.games.rocket import field
from scrim.games.rocket.state import State
from scrim.games.rocket.vectors import norm, unit
from scrim.viewer.renderers.frames import SIDE_COLOURS, Shape, ring

HEIGHT = 0.515
EYE = np.array([-13_500.0, 0, 12_500])
AHEAD = unit(-EYE)
DOWN = np.cross([0, 1, 0], AHEAD)
FOCAL = 1.37
CENTRE = np.array([0.5, 0.245])

X, Y, CORNER, NET = field.SIDE_WALL_X, field.BACK_WALL_Y, 1152, 880
HALF = np.array(
    [(X, 0), (X, Y - CORNER), (X - CORNER, Y), (CORNER - X, Y), (-X, Y - CORNER), (-X, 0)]
)
WALL_HEIGHT = 700  # as much as is drawn
STRIPE = Y / 8
LINE = 0.0013
FLAT, UP = np.array([(1, 1, 0), (0, 0, 1)])

# At their true size a car would be 9 pixels long and the ball 14 wide, so both are drawn larger.
BALL_RADIUS = 1.6 * field.BALL_RADIUS
BODY = np.array([(-190, 240), (-135, 135), (-15, 75)])  # from and to: forward, right and up
CABIN = np.array([(-150, 50), (-100, 100), (75, 140)])
FLAME = np.array([(-190, 70, 30), (-620, 0, 30), (-190, -70, 30)])
SUN = unit(np.array([-0.4, 0.3, 1.0]))


def stadium() -> Iterator[Shape]:
    for side, turf in enumerate(("#15304a", "#3a2c26")):
        half = _floor(HALF * [1, 2 * side - 1])
        for near, far in pairwise(half[:4]):
            top = [far + WALL_HEIGHT * UP, near + WALL_HEIGHT * UP]
            yield _shape(np.array([near, far, *top]), SIDE_COLOURS[side] + "1c")
            yield _shape(np.array(top), SIDE_COLOURS[side] + "50", LINE)
        yield _shape(half, turf)
    for y in np.arange(-Y, Y, 2 * STRIPE):
        ys = np.linspace(y, y + STRIPE, 9)
        edge = np.stack([np.minimum(X, X + Y - CORNER - abs(ys)), ys], axis=1)
        yield _shape(_floor(np.concatenate([edge, edge[::-1] * [-1, 1]])), "#ffffff07")
    yield _shape(_floor(HALF[[0, -1]]), "#ffffff48", LINE)
    yield _shape(ring(np.zeros(3), 950), "#ffffff48", LINE)
    for side, colour in enumerate(SIDE_COLOURS):
        yield from _end(2 * side - 1, colour)
    for position, big in zip(field.PAD_POSITIONS * FLAT, field.LARGE_PADS, strict=True):
        yield _shape(ring(position, 190 if big else 95), "#00000048")


def play(state: State) -> Iterator[Shape]:
    """The pads, cars and ball of the first match."""
    yield from map(_lit_pad, np.flatnonzero(state.pads[0] <= 0).tolist())
    cars, ball = state.cars, state.ball.position[0]
    things = [(ball, partial(_ball, ball, state.ball.velocity[0]))]
    for car in np.flatnonzero(~cars.demolished[0]):
        boosting = bool(cars.boost_time[0, car] > 0)
        position, colour = cars.position[0, car], SIDE_COLOURS[state.teams[car]]
        things.append((position, partial(_car, position, cars.axes[0, car], colour, boosting)))
    for position, _ in things:
        yield _shape(ring(position * FLAT, 180 if position is ball else 250), "#00000060")
        yield _shape(np.array([position * FLAT, position]), "#ffffff40", LINE)
    for _, draw in sorted(things, key=lambda thing: -norm(thing[0] - EYE)):
        yield from draw()


@cache
def _lit_pad(pad: int) -> Shape:
    radius, colour = (130, "#ffd25a") if field.LARGE_PADS[pad] else (52, "#ffd25ab0")
    return _shape(ring(field.PAD_POSITIONS[pad] * FLAT, radius), colour)


def _end(sign: int, colour: str) -> Iterator[Shape]:
    """One side's boundary, box and goal."""
    mirror, post, bar = np.array([1, sign, 1]), field.GOAL_HALF_WIDTH, field.GOAL_HEIGHT
    yield _shape(_floor(HALF) * mirror, colour + "c0", 1.5 * LINE)
    box = _floor(np.array([(1800, Y), (1800, Y - 1400), (-1800, Y - 1400), (-1800, Y)]))
    yield _shape(box * mirror, "#ffffff38", LINE)
    mouth = np.array([(post, Y, 0), (post, Y, bar), (-post, Y, bar), (-post, Y, 0)]) * mirror
    back = mouth * [1, 1 + NET / Y, 0.7]
    for panel in (back, *([mouth[n], mouth[n - 1], back[n - 1], back[n]] for n in range(4))):
        yield _shape(np.array(panel), colour + "2c")
    yield _shape(np.array([mouth[0], back[0], back[3], mouth[3]]), colour + "80", LINE)
    yield _shape(mouth, colour, 2.5 * LINE)


def _ball(position: Floats, velocity: Floats) -> Iterator[Shape]:
    position = position + (BALL_RADIUS - field.BALL_RADIUS) * UP
    radius, (centre,) = FOCAL * BALL_RADIUS / ((position - EYE) @ AHEAD), _project(position[None])
    for seconds in (0.1, 0.2, 0.3):
        yield _shape(np.array([position, position - velocity * seconds]), "#ffffff20", 1.2 * radius)
    yield Shape(ring(centre, radius), "#aab4c4")
    yield Shape(ring(centre - 0.13 * radius, 0.8 * radius), "#ffffff")


def _car(position: Floats, axes: Floats, colour: str, boosting: bool) -> Iterator[Shape]:
    if boosting:
        yield _shape(position + FLAME @ axes, "#ffd25ad0")
    boxes = [(BODY, colour), (CABIN, "#dfe8f5")]
    for box, paint in boxes if axes[2] @ AHEAD < 0 else boxes[::-1]:
        for axis, end in np.ndindex(3, 2):
            normal = axes[axis] * (2 * end - 1)
            if normal @ (position - EYE) < 0:
                ends = np.roll([(end, 0, 0), (end, 0, 1), (end, 1, 1), (end, 1, 0)], axis, axis=1)
                corners = position + box[np.arange(3), ends] @ axes
                yield _shape(corners, _lit(paint, 0.62 + 0.38 * max(normal @ SUN, -0.5)))


def _lit(colour: str, light: float) -> str:
    return "#" + bytes(round(part * light) for part in bytes.fromhex(colour[1:])).hex()


def _floor(points: Floats) -> Floats:
    return np.pad(points.astype(float), ((0, 0), (0, 1)))


def _project(points: Floats) -> Floats:
    seen = points - EYE
    across = np.stack([seen[:, 1], seen @ DOWN], axis=1)
    return np.asarray(CENTRE + FOCAL * across / (seen @ AHEAD)[:, None])


def _shape(points: Floats, colour: str, width: float = 0.0) -> Shape:
    return Shape(_project(points), colour, width)
