"""An exported policy at the wheel."""

import json
import os
import sys
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime

from scrim.arrays import Array, Floats
from scrim.export.rlbot import LEFT_OUT, MODEL, OWN_CODE
from scrim.export.rlbot.sight import Sight
from scrim.games.rocket.actions import controller_for
from scrim.games.rocket.settings import RocketSettings
from scrim.games.rocket.state import State
from scrim.games.spaces import ObservationSpace
from scrim.storage.formats import require_known_format
from scrim.usercode.rlgym1 import supply_rlgym1
from scrim.usercode.stand_ins import stand_in_for


def open_model(model: Path) -> tuple[Any, RocketSettings, ObservationSpace]:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # a pool would spin beside the game, and wake late
    session = onnxruntime.InferenceSession(model.read_bytes(), options, ["CPUExecutionProvider"])
    metadata = json.loads(session.get_modelmeta().custom_metadata_map["scrim"])
    require_known_format(model, "export", metadata["format"])
    settings = RocketSettings.model_validate(metadata["game"])
    return session, settings, ObservationSpace.model_validate(metadata["layout"])


def enter(folder: Path) -> Path:
    """Makes the user's own code, if there is any, the current folder, as it was in training."""
    folder = folder.resolve()
    if (folder / OWN_CODE).is_dir():
        os.chdir(folder / OWN_CODE)
        sys.path.insert(0, str(folder / OWN_CODE))
    if (folder / LEFT_OUT).is_file():
        stand_in_for((folder / LEFT_OUT).read_text("utf-8").split())
    supply_rlgym1(hide_simulator=True)
    return folder


class Driver:
    def __init__(self, model: Path, temperature: float) -> None:
        self._session, settings, space = open_model(model)
        self.tick_skip = settings.tick_skip
        self.action_delay = settings.action_delay
        self._controller = controller_for(settings)
        self.sight = Sight(settings, self._controller, space)
        self._temperature = temperature
        self._rng = np.random.default_rng()
        self._choose(np.ones(space.size, space.dtype))  # the first run is slow

    @classmethod
    def in_folder(cls, folder: Path, temperature: float) -> "Driver":
        return cls(enter(folder) / MODEL, temperature)

    def controls(self, state: State, me: int, found: Array | None = None) -> Floats:
        """(ticks, 8) for car `me`, until the next decision. The last row is held.

        `found` is the action of a search, if there is one.
        """
        seen = self.sight.observe(state, me)  # even then, for an observation with a memory
        return self.sight.controls(self._choose(seen) if found is None else found)

    def _choose(self, observation: Array) -> Array:
        logits, best, spread = self._session.run(None, {"observation": observation[None]})
        space, temperature = self._controller.space, self._temperature
        if not temperature:
            return np.asarray(best)
        if space.floats:
            return np.asarray(self._rng.normal(best, spread * temperature**0.5))
        # The largest of logits with Gumbel noise is a draw from their softmax.
        return space.highest(logits + temperature * self._rng.gumbel(size=space.outputs))
