"""What becomes of a whole observation when left and right change places."""

from collections.abc import Iterable

import numpy as np

from scrim.arrays import Ints
from scrim.games.rocket import field
from scrim.games.rocket.actions import MIRRORED
from scrim.games.rocket.modes import teams_of
from scrim.games.rocket.observations.extras import MIRROR_SIGNS, ON_FIELD
from scrim.games.rocket.observations.relative import POSITION_AT, RelativeObservation
from scrim.games.rocket.parts import make_part
from scrim.games.rocket.settings import RocketSettings
from scrim.games.rocket.state import State
from scrim.games.rocket.vectors import attitude, norm, unit
from scrim.games.spaces import Mirror, Reflection

PAD_TWINS = norm(field.PAD_POSITIONS[:, None] * ON_FIELD - field.PAD_POSITIONS).argmin(axis=1)
ROOM = np.array([field.SIDE_WALL_X, field.BACK_WALL_Y, field.CEILING_Z])
MATCHES, DECISIONS = 32, 16  # to try a user's extra on. Several decisions fill a memory
TOLERANCE = 1e-3  # of a number's mean square


def mirror_of(settings: RocketSettings, outputs: Reflection | None) -> Mirror | None:
    """None unless the settings ask for it, and the actions have one."""
    own = settings.observation
    if not (isinstance(own, RelativeObservation) and own.mirror and outputs):
        return None
    teams = max(map(teams_of, settings.modes), key=lambda teams: (len(set(teams)), len(teams)))

    def of_extras(names: list[str]) -> list[Reflection]:
        return [
            Reflection.of(signs=MIRROR_SIGNS[name]) if name in MIRROR_SIGNS else _found(name, teams)
            for name in dict.fromkeys(names)
        ]

    return Mirror(
        inputs=_joined([own.reflection, *of_extras(settings.observation_extras)]),
        critic_inputs=_joined(of_extras(settings.critic_extras)),
        outputs=outputs,
        side=POSITION_AT,
    )


def mirror_image(state: State) -> State:
    image = state.copy()
    cars = image.cars
    for body in (image.ball, cars):
        body.position, body.velocity = body.position * ON_FIELD, body.velocity * ON_FIELD
        body.spin = -body.spin * ON_FIELD
    cars.axes[:] *= np.array(ON_FIELD, np.float32)
    cars.right = -cars.right  # or the car would be left-handed
    cars.flip_torque, cars.controls = cars.flip_torque * ON_FIELD, cars.controls * MIRRORED
    cars.wheel_bits = cars.wheels @ np.array([2.0, 1, 8, 4])
    image.pads = state.pads[:, PAD_TWINS]
    return image


def _joined(reflections: Iterable[Reflection]) -> Reflection:
    order: list[int] = []
    signs: list[int] = []
    for reflection in reflections:
        order += [len(signs) + place for place in reflection.order]
        signs += reflection.signs
    return Reflection.of(order, signs)


def _found(name: str, teams: Ints) -> Reflection:
    """Of a user's extra, by showing it states and their mirror images."""
    rng = np.random.default_rng(0)
    states, answers = [_any_state(teams, rng) for _ in range(DECISIONS)], []
    for shown in (states, list(map(mirror_image, states))):
        part = make_part("extra", name, {}, {})
        part.reset(shown[0].read_only(), np.ones(MATCHES, bool))
        rows = [part.checked(part(state.read_only()), state.data).astype(float) for state in shown]
        answers.append(np.reshape(rows, (DECISIONS * MATCHES * len(teams), -1)))
    seen, image = answers
    squares = (seen**2).sum(axis=0)
    order, signs = [], []
    for place, numbers in enumerate(image.T):
        products = numbers @ seen
        gaps = squares + numbers @ numbers - 2 * abs(products)
        limit = TOLERANCE * (numbers @ numbers)
        twin = place if gaps[place] <= limit else int(gaps.argmin())
        if gaps[twin] > limit:
            raise part.fault(
                f"does not suit game.observation.mirror. In a mirror image, its number at index "
                f"{place} must equal one of its numbers, or the negative of one. Measure left and "
                "right from the middle, or turn the mirror off"
            )
        order.append(twin)
        signs.append(-1 if products[twin] < 0 else 1)
    return Reflection.of(order, signs)


def _any_state(teams: Ints, rng: np.random.Generator) -> State:
    """Not one that could be played: all that has a side varies, and so does what may gate it."""
    state = State.blank(MATCHES, teams)
    cars, ball, shape = state.cars, state.ball, state.cars.boost.shape
    for name in ("on_ground", "supersonic", "is_jumping", "has_jumped", "has_flipped"):
        setattr(cars, name, rng.random(shape) < 0.5)
    ball.position = rng.uniform(ROOM * [-1, -1, 0], ROOM, (MATCHES, 3))
    reach = np.exp(rng.uniform(np.log(100), np.log(8000), (*shape, 1)))
    cars.position = ball.position[:, None] + reach * unit(rng.normal(size=(*shape, 3)))
    cars.position = cars.position.clip(ROOM * [-1, -1, 0], ROOM)
    for body in (ball, cars):
        body.velocity = rng.normal(0, 800, body.velocity.shape)
        body.spin = rng.normal(0, 2, body.spin.shape)
    cars.axes[:] = attitude(*rng.uniform(-np.pi, np.pi, (3, *shape)))
    cars.flip_torque = rng.normal(size=(*shape, 3))
    cars.boost, cars.wheel_bits = rng.uniform(0, 100, shape), rng.integers(16, size=shape) * 1.0
    cars.controls = rng.integers([-1] * 5 + [0] * 3, 2, (*shape, 8)) * 1.0
    state.pads = rng.uniform(-4, 4, state.pads.shape).clip(0)
    return state
