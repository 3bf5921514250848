"""How RLGym's action parsers are called."""

import inspect
from typing import Any

import numpy as np

from scrim.arrays import Array, Floats
from scrim.errors import UserError
from scrim.games.adapters.rlgym_envs import parser_input
from scrim.games.adapters.spaces import read_actions
from scrim.games.rocket.adapters.origins import Origin
from scrim.usercode.imports import user_code_errors


class Parsing:
    def __init__(self, origin: Origin, tick_skip: int) -> None:
        self.origin, self._tick_skip = origin, tick_skip
        # An RLBot bot's copy of its parser may take no state.
        self._reads = len(inspect.signature(origin.model.parse_actions).parameters) > 1
        with user_code_errors(f"The {origin.label}"):
            declared = origin.model.get_action_space(*["blue-0"] * (origin.version == 2))
        try:
            self.space, self._as_theirs = read_actions(declared, limit=1)
        except (TypeError, ValueError) as error:
            raise UserError(
                f"The {origin.label} has the action space {declared!r:.80}. Make get_action_space "
                'return ("discrete", 90), ("continuous", 8), or a space of Gymnasium\'s.'
            ) from error

    def parse(
        self, parser: Any, actions: Array, agents: list[str], theirs: Any, shared: dict[str, Any]
    ) -> Floats:
        """(cars, ticks, 8) from each car's action. A single tick's controls are held throughout."""
        given = list(map(self._as_theirs, actions))
        if self.origin.version == 1:
            parsed = parser.parse_actions(parser_input(np.array(given)), *[theirs] * self._reads)
            parsed = np.atleast_2d(parsed)  # one that squeezes has lost a lone car's axis
        else:
            by_agent = parser.parse_actions(dict(zip(agents, given, strict=True)), theirs, shared)
            parsed = [by_agent[agent] for agent in agents]
        shapes = {np.shape(own) for own in parsed}
        if len(parsed) != len(agents) or any(shape[-1:] != (8,) for shape in shapes):
            raise self._fault(f"gave shape {np.shape(parsed[0])}, where a car has 8 controls")
        if odd := {int(np.prod(shape)) // 8 for shape in shapes} - {1, self._tick_skip}:
            raise self._fault(
                f"gave controls for {min(odd)} ticks, and game.tick_skip is {self._tick_skip}. "
                "Make the two equal. If that number varies, use the whole environment as game.env"
            )
        controls = np.array(parsed, np.float32).reshape(len(agents), -1, 8)
        if not np.isfinite(controls).all():
            raise self._fault("gave NaN or infinity")
        return controls

    def _fault(self, problem: str) -> UserError:
        return UserError(f"The {self.origin.label} {problem}.")


def as_controls(parsed: Floats, version: int) -> Floats:
    """What the physics makes of a parser's numbers, in this version of RLGym."""
    controls, buttons = parsed.clip(-1, 1), parsed[..., 5:]
    controls[..., 5:] = buttons > 0 if version == 1 else buttons != 0
    return controls
