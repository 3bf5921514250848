"""What a policy chooses among. Controls are throttle, steer, pitch, yaw, roll, jump, boost and
handbrake."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, partial
from itertools import product
from typing import Any

import numpy as np

from scrim.arrays import Array, Flags, Floats
from scrim.errors import UserError
from scrim.games.rocket.adapters.batch import PlayerSettings, playing_origins
from scrim.games.rocket.adapters.parsers import Parsing
from scrim.games.rocket.adapters.probing import parsed_table
from scrim.games.rocket.state import State
from scrim.games.spaces import MAX_CHOICES, ActionSpace, Reflection
from scrim.usercode.parts import Part, find, name_and_options

THREE = (-1, 0, 1)
# The last row of Opti's table. It was meant as a stall, but that needs yaw against the roll.
SIDE_FLIP = (0, 1, 0, 0, -1, 1, 0, 0)
MIRRORED = (1, -1, 1, -1, -1, 1, 1, 1)  # steer, yaw and roll have a side
MOST_MIRRORED = 1000  # rows of a table; the cost grows with their square


@dataclass(frozen=True)
class Controller:
    space: ActionSpace
    controls: Callable[[Array], Floats]  # (seats, ...) actions to (seats, 8)
    presses: Flags | None  # (3, logits): which jump, which boost, and which only tilt
    reflection: Reflection | None  # of the logits; a table may be lopsided
    parses: bool = False  # an RLGym parser has the last word, and `controls` is only its habit

    def meanings(self, actions: Array) -> Floats:
        """The controls with each button at ±1, which makes them a continuous action too."""
        controls = self.controls(actions)
        return np.concatenate([controls[:, :5], 2 * controls[:, 5:] - 1], axis=1)

    def mask(self, state: State) -> Flags:
        """(matches, cars, logits): false for a choice that can add nothing to another."""
        if self.presses is None:
            raise UserError("game.action_masks needs actions that are one choice from a table.")
        cars = state.cars
        on_its_back = (cars.up[..., 2] < 0.7) & (cars.position[..., 2] < 100)  # a jump rights it
        can_jump = (cars.on_ground + cars.is_jumping > 0) | cars.has_flip | on_its_back
        cases = ~can_jump, cars.boost <= 0, cars.on_ground > 0
        return self._masks.take(np.ravel_multi_index(cases, (2, 2, 2)), axis=0)

    @cached_property
    def _masks(self) -> Flags:
        """(8, logits): for each case of which kinds of press are useless."""
        allowed = ~(np.array(list(product((False, True), repeat=3))) @ np.asarray(self.presses))
        return np.asarray(allowed | ~allowed.any(axis=-1, keepdims=True))


@cache
def table_90() -> Floats:
    """RLGym's lookup table, in its order."""
    return table_on_levels(THREE, THREE, THREE)


def table_373() -> Floats:
    tilts = (-1, -0.75, -0.5, 0, 0.5, 0.75, 1)
    rows = table_on_levels((-1, 0, 0.5, 1), (-1, -0.5, 0, 0.5, 1), tilts)
    return np.concatenate([rows, [SIDE_FLIP]], dtype=np.float32)


def table_on_levels(
    throttles: Sequence[float], steers: Sequence[float], tilts: Sequence[float]
) -> Floats:
    """Rows for the ground and then for the air, without those that repeat another."""
    ground = [
        (throttle, steer, 0, steer, 0, 0, boost, slide)
        for throttle, steer, boost, slide in product(throttles, steers, (0, 1), (0, 1))
        if throttle == 1 or not boost
    ]
    air = [
        (boost, yaw, pitch, yaw, roll, jump, boost, jump and any((pitch, roll)))
        for pitch, yaw, roll, jump, boost in product(tilts, tilts, THREE, (0, 1), (0, 1))
        if (not yaw if jump else any((pitch, roll)))
    ]
    return np.array([*ground, *air], np.float32)


def _keyboard(actions: Array) -> Floats:
    """Forward or back, left or right, and three buttons. The handbrake turns yaw into roll."""
    ahead, steer, jump, boost, slide = (actions - [1, 1, 0, 0, 0]).T
    controls = [ahead, steer, ahead, steer * (1 - slide), steer * slide, jump, boost, slide]
    return np.stack(controls, axis=1, dtype=np.float32)


def _multi_discrete(actions: Array) -> Floats:
    return np.asarray(actions - [1, 1, 1, 1, 1, 0, 0, 0], np.float32)


def _continuous(actions: Array) -> Floats:
    """A button is down above 0."""
    return np.concatenate([actions[:, :5].clip(-1, 1), actions[:, 5:] > 0], 1, dtype=np.float32)


def _with_buttons(axes: int, controls: Callable[[Array], Floats]) -> Controller:
    space = ActionSpace(choices=(3,) * axes + (2, 2, 2))
    jump, boost = 3 * axes + 1, 3 * axes + 3
    presses = np.arange(space.outputs) == [[jump], [boost], [-1]]
    order = [3 * axis + 1 + MIRRORED[axis] * way for axis in range(axes) for way in THREE]
    return Controller(space, controls, presses, Reflection.of(order, size=space.outputs))


def _table_reflection(table: Floats) -> Reflection | None:
    if len(table) > MOST_MIRRORED:
        return None
    rows = {row: number for number, row in enumerate(map(tuple, table.tolist()))}
    twins = [rows.get(row, -1) for row in map(tuple, (table * MIRRORED).tolist())]
    # It has no mirror image in the table. Stored policies were trained with it standing for itself.
    if tuple(table[-1]) == SIDE_FLIP and twins[-1] < 0:
        twins[-1] = len(table) - 1
    return None if -1 in twins else Reflection.of(twins)


TABLES = {"table90": table_90, "table373": table_373}
OTHERS = {
    "multi_discrete": _with_buttons(5, _multi_discrete),
    "keyboard": _with_buttons(2, _keyboard),
    "continuous": Controller(
        ActionSpace(floats=8), _continuous, None, Reflection.of((), MIRRORED, 16)
    ),
}


def controller(actions: str | Mapping[str, Any]) -> Controller:
    """Of built-in actions, or of the user's table."""
    name, options = name_and_options(actions)
    if name in OTHERS:
        return OTHERS[name]
    part = Part("action table", name, find(name, TABLES), options)
    table = part.checked(part(), np.zeros(0))
    if table.shape[1:] != (8,) or not 2 <= len(table) <= MAX_CHOICES or abs(table).max() > 1:
        raise part.fault(f"gave shape {table.shape}, where rows of 8 from −1 to 1 were due")
    return _of_table(table)


def controller_for(settings: PlayerSettings) -> Controller:
    """Of any actions, an RLGym parser's among them."""
    if not (parser := playing_origins(settings)[1]):
        return controller(settings.actions)
    space = Parsing(parser, settings.tick_skip).space
    if not space.shape:
        return _of_table(parsed_table(settings, np.arange(space.outputs)), parses=True)
    parsed_table(settings, np.zeros((1, *space.shape), space.dtype))  # to find a fault now
    return Controller(space, partial(parsed_table, settings), None, None, parses=True)


def _of_table(table: Floats, parses: bool = False) -> Controller:
    jumps, boosts = table[:, 5] > 0.5, table[:, 6] > 0.5
    tilts = table[:, [2, 4]].any(axis=1) & ~jumps
    presses = np.stack([jumps, boosts, tilts])
    space = ActionSpace.of(len(table))
    return Controller(space, table.__getitem__, presses, _table_reflection(table), parses)
