"""A run's settings as layers that know where they came from. The last layer wins.

    defaults, the preset, the bot that the run began from, the user's files,
    and then in the order in which they came: --set, stages that have begun, edits and callbacks

Nothing here reads a file or changes a value in place.
"""

import contextlib
import json
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal, NamedTuple, Self, TypeAlias

from pydantic import BaseModel

from scrim.config import loading
from scrim.config.schedules import Clock, all_advanced, schedules_in
from scrim.config.schema import Config, with_drill_inputs
from scrim.config.stages import CHANGED_TABLES
from scrim.config.tables import (
    KeyPath,
    Table,
    changes,
    leaves,
    merged,
    overlap,
    patched,
    value_in,
)
from scrim.errors import UserError
from scrim.games.registry import GameSettings
from scrim.games.settings import DRILL_EXTRA

# "stored" is all that a run had before it had layers. "implied" follows from the user's parts.
# "saved" lifts a new value in the user's file above later layers. "derived" is Scrim's own change.
# "pending" holds a value as it was, while the one in the user's file waits for a restart.
Kind: TypeAlias = Literal[
    "default", "preset", "stored", "bot", "teacher", "implied", "file",
    "set", "stage", "saved", "edit", "derived", "pending",
]  # fmt: skip
BASE: tuple[Kind, ...] = ("default", "preset", "stored", "bot", "teacher", "implied", "file")
IN_TRAINING: tuple[Kind, ...] = ("stage", "saved", "edit")
CHANGES: tuple[Kind, ...] = ("saved", "edit", "derived", "pending")  # a newer one replaces these
DEFAULT_TABLES = ("modes", "starts", "rewards")  # a file replaces their defaults, but an edit adds
TEAM_SIZE = ("game", "observation", "team_size")


class Layer(NamedTuple):
    kind: Kind
    name: str
    value: Any  # a table to lay over the settings, or the one value at `path`, None to remove it
    path: KeyPath = ()

    @property
    def label(self) -> str:
        words = {"preset": "the preset ", "stage": "the stage ", "bot": "the bot "}
        return words.get(self.kind, "") + self.name

    @property
    def table(self) -> Table:
        table = self.value
        for key in reversed(self.path):
            table = {key: table}
        return dict(table)

    def laid_over(self, table: Table) -> Table:
        if self.kind == "set":
            return loading.with_value(table, self.path, self.value)
        if self.kind == "bot":  # its observation or its rewards are whole, and take no more keys
            return patched(table, leaves(self.value, depth=2))
        return patched(table, {self.path: self.value}) if self.path else merged(table, self.value)

    def touches(self, path: KeyPath) -> bool:
        own = [self.path] if self.path else leaves(self.value)
        return any(overlap(path, other) for other in own)


class Layers(BaseModel, frozen=True):
    stack: list[Layer] = []
    clock: Clock = Clock()
    team_size: int = 0  # that the network has inputs for. One that follows the modes keeps them
    drill_inputs: bool = False  # whether the critic has them. It keeps them when the drills end
    said: Table = {}  # each value that the user's files gave last, even if they have lost it since
    held: dict[str, Any] = {}  # stages that a rollback undid, as they were. An edit frees one

    def resolve(self) -> Table:
        """The settings, not yet checked."""
        table = _folded(self._in_force())
        if isinstance(table.get("stages"), dict):
            begun = [name for name in self.begun if isinstance(table["stages"].get(name), dict)]
            table = patched(table, {("stages", name, "begun"): True for name in begun})
        with contextlib.suppress(ValueError):  # checking the settings names the mistake
            table = with_drill_inputs(table) if self.drill_inputs else table
        return _with_team_size(table, self.team_size)

    def origin(self, path: KeyPath) -> Layer | None:
        """The layer that gives a setting its value."""
        if path[:1] + path[2:] == ("stages", "begun") and path[1] in self.begun:
            return self.of("stage")[self.begun.index(path[1])]
        return next((layer for layer in reversed(self._in_force()) if layer.touches(path)), None)

    def of(self, *kinds: Kind) -> list[Layer]:
        return [layer for layer in self.stack if layer.kind in kinds]

    def only(self, *kinds: Kind) -> Table:
        return _folded(self.of(*kinds))

    @property
    def begun(self) -> list[str]:
        return [layer.name for layer in self.of("stage")]

    def is_held(self, stage: str) -> bool:
        return stage in self.held and self.held[stage] == self.stage_table(stage)

    def stage_table(self, stage: str) -> Any:
        return value_in(_folded(self._in_force()), ("stages", stage))

    def but(self, **fields: Any) -> Self:
        return self.model_copy(update=fields)

    def with_base(self, kind: Kind, *layers: Layer) -> Self:
        """With these in place of the layers of that kind."""
        stack = [*(layer for layer in self.stack if layer.kind != kind), *layers]
        stack.sort(key=lambda layer: BASE.index(layer.kind) if layer.kind in BASE else len(BASE))
        return self.but(stack=stack)

    def with_preset(self, name: str | None) -> Self:
        """As it is today. Its schedules go by the bot's age."""
        if name is None:
            return self.with_base("preset")
        table, clock = loading.read(name), self.clock
        clock = clock.model_copy(update={"followed": clock.followed or schedules_in(table, 0)})
        layer = Layer("preset", name, all_advanced(table, clock.age))
        return self.with_base("preset", layer).but(clock=clock)

    def with_input(
        self, files: Sequence[tuple[str, Table]] | None, assignments: Iterable[tuple[str, Any]]
    ) -> Self:
        """With these files in place of the earlier ones, if there are any, and with --set.

        What the user has changed wins over every layer. What is only given again changes nothing,
        and an earlier --set stays.
        """
        result = self if files is None else self._with_files(files)
        wanted: list[Layer] = []
        for key, written in assignments:
            path, value = loading.path_and_value(key, written, _folded([*result.stack, *wanted]))
            table, clock = result.clock.read(Layer("set", "", value, path).table, "--set")
            wanted = [own for own in wanted if own.path[: len(path)] != path]
            wanted.append(Layer("set", "--set", _plain(value_in(table, path)), path))
            result = result.but(clock=clock)
        for layer in wanted:
            if not (self._was_overtaken(layer) or result._is_in_force(layer)):
                result = result._with_edit(layer, ("set", *CHANGES))
        return result._with_stages_in_step()

    def with_edits(self, name: str, values: Mapping[KeyPath, Any], kind: Kind = "edit") -> Self:
        result = self
        for path, value in values.items():
            result = result._with_edit(Layer(kind, name, value, path))
        return result._with_stages_in_step()

    def with_stage(self, name: str) -> Self:
        """That a stage has begun is state: it holds even if the stage leaves the settings."""
        layer = Layer("stage", name, _changes_of(self.stage_table(name)))
        return self.but(stack=[*self.stack, layer])

    def frozen_at(self, config: Config) -> Self:
        """Keeps what later layers must build on, and only checking the settings has filled in."""
        game, given = config.table()["game"], self.resolve()
        tables = {
            k: game[k] for k in DEFAULT_TABLES if k in game and not value_in(given, ("game", k))
        }
        defaults = [Layer("default", "the default", {"game": tables})] if tables else []
        result = self.with_base("default", *self.of("default"), *defaults)
        drill_inputs = DRILL_EXTRA in game.get("critic_extras", ())
        return result.but(team_size=config.game.seen_team_size or 0, drill_inputs=drill_inputs)

    def require_still_begun(self, edits: Mapping[KeyPath, Any], source: str) -> None:
        for name in self.begun:
            if edits.get(("stages", name, "begun")) is False:
                raise UserError(
                    f"{source}: the stage {name} has begun, and no file can undo that. "
                    "`scrim rollback` can."
                )

    def _with_files(self, files: Sequence[tuple[str, Table]]) -> Self:
        clock, layers = self.clock, []
        for name, written in files:
            table, clock = clock.read(written, name)
            layers.append(Layer("file", name, _plain(table)))
        result = self.but(stack=[layer for layer in self.stack if layer.kind != "pending"])
        result, values = result.with_base("file", *layers), leaves(_folded(layers))
        later = [layer for layer in result.stack if layer.kind not in BASE]
        for path, value in values.items():
            if value != value_in(self.said, path) and any(own.touches(path) for own in later):
                name = next(own.name for own in reversed(layers) if own.touches(path))
                result = result._with_edit(Layer("saved", name, value, path))
        return result.but(clock=clock, said=patched(self.said, values))

    def _in_force(self) -> list[Layer]:
        files = self.only("file") if self.of("saved") else {}
        return [
            layer
            for layer in self.stack
            if layer.kind != "saved" or value_in(files, layer.path) is not None
        ]

    def _with_edit(self, edit: Layer, replacing: Sequence[Kind] = CHANGES) -> Self:
        def is_outdated(layer: Layer) -> bool:
            return layer.kind in replacing and layer.path[: len(edit.path)] == edit.path

        return self.but(stack=[*(own for own in self.stack if not is_outdated(own)), edit])

    def _was_overtaken(self, assignment: Layer) -> bool:
        """Whether an earlier command had this too, and something has changed the setting since."""
        if assignment in self.stack:
            later = self.stack[self.stack.index(assignment) :]
        else:
            had = self.of("stored") and value_in(self.said, assignment.path) == assignment.value
            later = self.stack if had else []
        return any(own.kind in IN_TRAINING and own.touches(assignment.path) for own in later)

    def _is_in_force(self, assignment: Layer) -> bool:
        table = _folded(self._in_force())
        return assignment in self.stack and assignment.laid_over(table) == table

    def _with_stages_in_step(self) -> Self:
        """Begins those that say `begun = true`, and follows edits to those that have begun."""
        result, stages = self, _folded(self._in_force()).get("stages")
        for name, stage in stages.items() if isinstance(stages, dict) else ():
            if name in self.begun and isinstance(stage, dict):
                result = result._with_stage_edited(name, _changes_of(stage))
            elif str(value_in(stage, ("begun",))).strip().lower() in ("true", "1", "yes", "on"):
                result = result.with_stage(name)
        return result

    def _with_stage_edited(self, name: str, table: Table) -> Self:
        old = next(layer for layer in self.of("stage") if layer.name == name)
        new = [path for path, value in changes(old.value, table).items() if value is not None]
        stack = [
            layer._replace(value=table) if layer is old else layer
            for layer in self.stack
            if not (layer.kind in ("saved", "edit") and any(map(layer.touches, new)))
        ]
        return self.but(stack=stack)


def edits_between(old: Table, new: Table) -> dict[KeyPath, Any]:
    """Of two checked tables. An observation is one value, as its name says what keys it has."""
    paths = [p[:2] if p[:2] == TEAM_SIZE[:2] else p for p in changes(old, new)]
    return {path: value_in(new, path) for path in paths}


def _plain(value: Any) -> Any:
    """As a checkpoint will give it back. From Python, a number may be NumPy's."""
    return json.loads(json.dumps(value, default=lambda own: getattr(own, "tolist", own.__str__)()))


def _folded(layers: Iterable[Layer]) -> Table:
    table: Table = {}
    for layer in layers:
        table = layer.laid_over(table)
    return table


def _changes_of(stage: Table) -> Table:
    return {key: stage[key] for key in CHANGED_TABLES if stage.get(key)}


def _with_team_size(table: Table, least: int) -> Table:
    if least > 1 and value_in(table, TEAM_SIZE) is None:
        with contextlib.suppress(ValueError):  # checking the settings names the mistake
            game = _game_of(table)
            if least > (game.seen_team_size or least):
                seen = game.model_dump(mode="json")["observation"]
                return patched(table, {TEAM_SIZE[:2]: seen | {"team_size": least}})
    return table


def with_open_team_size(checked: Table) -> Table:
    """Without a team size that has room for the modes, so that it follows other modes too."""
    if not isinstance(size := value_in(checked, TEAM_SIZE), int):
        return checked
    opened = patched(checked, {TEAM_SIZE: None})
    with contextlib.suppress(ValueError):
        return opened if (_game_of(opened).seen_team_size or size + 1) <= size else checked
    return checked


def _game_of(table: Table) -> GameSettings:
    return Config.model_validate(
        {k: table[k] for k in ("game", "stages", "learners") if k in table}
    ).game
