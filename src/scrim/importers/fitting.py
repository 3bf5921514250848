"""Works out the settings that a checkpoint needs, and that its user has not given."""

import contextlib
import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from operator import attrgetter
from typing import Any

from scrim.config import loading
from scrim.config.schema import LearnerConfig
from scrim.config.tables import Table, flat
from scrim.config.writing import as_value
from scrim.errors import UserError
from scrim.games.registry import open_game
from scrim.games.rocket.actions import OTHERS, TABLES, controller
from scrim.games.rocket.modes import MAX_TEAM_SIZE
from scrim.games.rocket.settings import RocketSettings
from scrim.importers.trainers import CPP, GIGALEARN, PYTHON, RLGYM_PPO, ROCKET_LEARN, Foreign
from scrim.runs.layering import first_layers, settings_for
from scrim.runs.request import Request

# Those of simulators in which an action takes hold one tick before the next decision.
LATE_OBSERVATIONS = {*PYTHON, *CPP, "gigalearn_mended"} - {"default"}


class Fitting:
    """What the user wrote is obeyed or refused. What a preset says gives way to the checkpoint."""

    def __init__(self, found: Foreign, request: Request, log: Callable[[str], None]) -> None:
        self._found, self._request, self._log = found, request, log
        self._changes: Table = {}
        self._written = _written(request)
        self._fit_networks()
        if isinstance(self.own.game, RocketSettings):
            self._fit_actions()
            self._fit_observation()
            self._fit_habits()
        game = open_game(self.own.game)
        self._require_size("outputs", found.actor.sizes[-1], game.actions.outputs, "game.actions")
        inputs = game.observation_space.inputs.size
        self._require_size("inputs", found.input_size, inputs, "game.observation")

    @property
    def request(self) -> Request:
        return self._with({})

    @property
    def own(self) -> LearnerConfig:
        return _first_learner(self.request)

    def _with(self, changes: Table) -> Request:
        assignments = [*self._request.assignments, *(self._changes | changes).items()]
        return replace(self._request, assignments=assignments)

    def _is_written(self, key: str) -> bool:
        return any(f"{written}.".startswith(f"{key}.") for written in self._written)

    def _suggest(self, key: str, value: Any) -> None:
        """Sets a key, unless the user has."""
        if key not in self._written:
            self._changes[key] = value
        elif (theirs := attrgetter(key)(self.own)) != value:
            self._log(
                f"Note: your {key} is {as_value(theirs)}, and a checkpoint like this one usually "
                f"needs {as_value(value)}."
            )

    def _fit_networks(self) -> None:
        found = self._found
        network = {
            "network": "mlp",
            "trunk": found.trunk.sizes[1:] if found.trunk else [],
            # A new critic's first gradients would spoil a trunk that it shared.
            "shared": bool(found.trunk and found.critic),
            "actor": found.actor.sizes[1:-1],
            "layer_norm": found.actor.layer_norm,
            "normalise_observations": found.inputs is not None,
        } | ({"critic": found.critic.sizes[1:-1]} if found.critic else {})
        for name, value in network.items():
            self._changes[key := f"policy.{name}"] = value
            if self._written.get(key, value) != value:
                self._log(f"{key} is {as_value(value)}, to fit the checkpoint.")
        if found.trainer.activation:
            self._suggest("policy.activation", found.trainer.activation)
        unscaled = found.trainer is ROCKET_LEARN or (found.returns and not found.returns.count)
        if found.critic and unscaled:
            self._suggest("ppo.scale_rewards", False)

    def _fit_actions(self) -> None:
        if not self._is_written("game.action_masks"):
            self._changes["game.action_masks"] = False  # GigaLearn's comes once the actions fit
        if not self._is_written("game.actions"):
            for name in [*TABLES, *OTHERS]:
                if controller(name).space.outputs == self._found.actor.sizes[-1]:
                    self._changes["game.actions"] = name

    def _fit_observation(self) -> None:
        game, trainer = self.own.game, self._found.trainer
        assert isinstance(game, RocketSettings)
        if open_game(game).observation_space.inputs.size == self._found.input_size:
            return
        own = game.observation.model_dump(mode="json")
        sized = "team_size" in type(game.observation).model_fields
        meant = self._is_written("game.observation") or own["name"] in trainer.observations
        resizable = sized and meant and not self._is_written("game.observation.team_size")
        fits = list(self._fitting_sizes(own)) if resizable else []
        if not fits:
            # Most bots with RLGym 2's DefaultObs scale it as its quick start does.
            usual = {"default": loading.read(RLGYM_PPO.preset)["game"]["observation"]}
            tables = [usual.get(name, {"name": name}) for name in trainer.observations]
            fits = [fit for table in tables for fit in self._fitting_sizes(table)]
            if len(fits) != 1 or self._is_written("game.observation"):
                raise self._no_single_observation(fits)
        self._changes["game.observation"] = fits[0]
        if not self._is_written("game.modes"):
            try:
                _first_learner(self.request)
            except UserError:  # it has no room for the preset's modes
                self._changes["game.modes"] = _only_mode(fits[0]["team_size"])

    def _fitting_sizes(self, observation: Table) -> Iterator[Table]:
        """The observation with its smallest team size that gives the network's inputs, if any."""
        for size in range(1, MAX_TEAM_SIZE + 1):
            table = observation | {"team_size": size}
            with contextlib.suppress(UserError):
                request = self._with({"game.observation": table, "game.modes": _only_mode(size)})
                space = open_game(_first_learner(request).game).observation_space
                if space.inputs.size == self._found.input_size:
                    yield table
                    return

    def _no_single_observation(self, fits: list[Table]) -> UserError:
        found, ours = self._found, open_game(self.own.game).observation_space.inputs.size
        yours = f", and your observation has {ours}" * self._is_written("game.observation")
        lines = [f"{self._request.start_from} has {found.input_size} inputs{yours}."]
        if fits:
            lines.append("These fit. Add the one that it was trained with:")
            lines += [f'  --set "game.observation={_for_a_shell(fit)}"' for fit in fits]
            lines.append("Or name your own observation builder as game.observation.")
            return UserError("\n".join(lines))
        lines.append(
            "No built-in observation of its trainer has that many. In --config, name your own "
            "observation builder as game.observation, or your whole environment as game.env."
        )
        if found.trainer.observations == CPP:
            lines.append("A builder in C++ must first be written in Python.")
            if not found.trunk:
                lines.append("If it has a shared trunk, put its SHARED_HEAD.lt beside it.")
        return UserError(" ".join(lines))

    def _fit_habits(self) -> None:
        """What a bot needs in order to play well, though its sizes do not show it."""
        game, trainer = self.own.game, self._found.trainer
        assert isinstance(game, RocketSettings)
        if trainer.observations == CPP or game.observation.name in LATE_OBSERVATIONS:
            self._suggest("game.action_delay", game.tick_skip - 1)
        if trainer is GIGALEARN and game.actions == "table90":
            self._suggest("game.action_masks", "gigalearn")

    def _require_size(self, what: str, theirs: int, ours: int, key: str) -> None:
        if theirs != ours:
            key = key if isinstance(self.own.game, RocketSettings) else "the game"
            raise UserError(
                f"{self._request.start_from} has {theirs} {what}, and this game has {ours}. In "
                f"--config, set {key} to what it was trained with."
            )


def _first_learner(request: Request) -> LearnerConfig:
    return next(iter(settings_for(request).each_learner().values()))


def _only_mode(team_size: int) -> Table:
    return {f"{team_size}v{team_size}": 1}


def _for_a_shell(table: Table) -> str:
    return as_value(table).replace('"', "'")


def _written(request: Request) -> Table:
    """What --set and the user's own files say, by dotted key."""
    return flat(first_layers(request, None, 0, print).only("file", "set"))


def assumptions(own: LearnerConfig) -> list[str]:
    """The settings that change how a bot plays, and that no checkpoint holds."""
    settings: Table = {}
    if isinstance(game := own.game, RocketSettings):
        seen = game.observation
        settings["game.observation"] = {"name": seen.name} | seen.model_dump(exclude_defaults=True)
        for key in ("actions", "action_masks", "tick_skip", "action_delay"):
            settings[f"game.{key}"] = game.model_dump(include={key})[key]
    settings["policy.activation"] = own.policy.activation
    lines = ["The file does not say how it was trained. Check that these are right:"]
    for key, value in settings.items():
        rounded = re.sub(r"\d\.\d{6,}", lambda long: f"{float(long[0]):.4g}", as_value(value))
        lines.append(f"  {key} = {rounded}")
    if open_game(own.game).actions.floats:
        lines.append("The noise that its continuous actions explore with changes a little.")
    return lines
