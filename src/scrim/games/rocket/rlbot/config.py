"""Reads a `bot.toml` and its loadout, by the keys of RLBot's `ConfigParser.cs`."""

import sys
import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self, TypeVar

from scrim.errors import UserError
from scrim.games.rocket.rlbot.cars import HITBOX_OF, NO_CAR, unknown_car
from scrim.storage.files import read_text

MOST_BYTES = 256 * 1024
LOADOUTS = ("blue_loadout", "orange_loadout")
KINDS = {str: "text in quotes", bool: "true or false", int: "a whole number", dict: "a table"}
Value = TypeVar("Value")


@dataclass(frozen=True)
class BotConfig:
    path: Path
    name: str
    agent_id: str
    folder: Path  # that the command runs in
    command: str
    environment: dict[str, str]
    hivemind: bool  # one process drives all its cars of a team
    cars: tuple[int, ...]  # blue's and orange's

    @classmethod
    def read(cls, path: Path) -> Self:
        if not (settings := _get(path, _read(path), "settings", dict[str, Any]())):
            raise UserError(f"{path} is not an RLBot v5 bot.toml: it has no [settings].")

        def text(key: str) -> str:
            return _get(path, settings, key, "").strip()

        def beside(key: str) -> Path:
            return path.parent / text(key).replace("\\", "/")

        own = "run_command" if sys.platform == "win32" else "run_command_linux"
        if not (command := text(own) or text("run_command")):
            raise UserError(f"{path} has no {own}, so Scrim cannot start the bot.")
        if not (folder := beside("root_dir")).is_dir():
            raise UserError(f"{path}: its root_dir, {folder}, is not a folder.")
        variables = _get(path, settings, "environment", dict[str, Any]())
        if not all(isinstance(value, str) for value in variables.values()):
            raise UserError(f"{path}: each value in environment must be {KINDS[str]}.")
        return cls(
            path,
            text("name") or path.resolve().parent.name,
            text("agent_id"),
            folder.resolve(),
            command,
            variables,
            _get(path, settings, "hivemind", False),
            cars_in(beside("loadout_file")) if text("loadout_file") else (NO_CAR, NO_CAR),
        )


def cars_in(loadout: Path) -> tuple[int, ...]:
    """Blue's and orange's."""
    tables = _read(loadout)
    if not any(_get(loadout, tables, key, {}) for key in LOADOUTS):
        raise UserError(f"{loadout} is not an RLBot v5 loadout: it has no [{LOADOUTS[0]}].")
    cars = tuple(_get(loadout, _get(loadout, tables, k, {}), "car_id", NO_CAR) for k in LOADOUTS)
    for car in cars:
        if car not in HITBOX_OF:
            raise UserError(f"{loadout}: {unknown_car(car)}")
    return cars


def _read(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(read_text(path, MOST_BYTES))
    except (ValueError, RecursionError) as error:
        raise UserError(f"{path} is not valid TOML: {error}.") from error


def _get(path: Path, table: dict[str, Any], key: str, default: Value) -> Value:
    value = next((value for own, value in table.items() if own.lower() == key), default)
    if not isinstance(value, type(default)):
        raise UserError(f"{path}: {key} must be {KINDS[type(default)]}.")
    return value
